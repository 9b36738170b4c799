"""Random numbers and trigonometry that the compiler can vectorise.

Each random number is a hash of a key and a counter, so any stretch of a scene can be made on its own.
"""

from functools import partial
from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import intrinsic
from numpy import float32 as f32
from numpy import int32, uint32, uint64
from numpy.typing import NDArray

from lumen_rf.compiled import compiled

kernel: Any = partial(compiled, fastmath=True)
inline: Any = njit(fastmath=True, error_model="numpy", forceinline=True)
_in_llvm: Any = intrinsic

TURN = 2.0**32
"""Phases are 32-bit integers that wrap at one turn."""


@inline
def hash64(key: int, counter: int) -> uint64:
    """SplitMix64."""
    x = uint64(key) + uint64(counter) * uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> uint64(27))) * uint64(0x94D049BB133111EB)
    return x ^ (x >> uint64(31))


@_in_llvm
def _scramble(_: Any, start: Any, stride: Any, counter: Any) -> Any:
    """Wellons' lowbias32 of `start + stride * counter`. Numba would do it in 64 bits, at half speed."""

    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        x = builder.add(values[0], builder.mul(values[1], values[2]))
        for shift, factor in ((16, 0x7FEB352D), (15, 0x846CA68B), (16, 1)):
            x = builder.mul(builder.xor(x, builder.lshr(x, x.type(shift))), x.type(factor))
        return x

    return types.uint32(types.uint32, types.uint32, types.uint32), emit


@inline
def hash32(key: int, counter: int) -> uint32:
    """A quicker hash for inner loops, under a key from `hash64`."""
    return _scramble(uint32(key), uint32((uint64(key) >> uint64(32)) | uint64(1)), uint32(counter))


@inline
def share(key: int, counter: int) -> float:
    """From 0 up to 1."""
    return float(hash64(key, counter) >> uint64(11)) * 2.0**-53


@kernel
def shares(key: int, counters: NDArray[np.int64]) -> NDArray[np.float64]:
    """One number from 0 up to 1 for each counter."""
    out = np.empty(len(counters))
    for i in range(len(counters)):
        out[i] = share(key, counters[i])
    return out


@inline
def phase_of(turns: float) -> uint32:
    return uint32(np.int64((turns - np.floor(turns)) * TURN))


@inline
def cos_sin(phase: uint32) -> tuple[f32, f32]:
    """Taylor series of the half angle, good to 1e-5."""
    x = f32(int32(phase)) * f32(np.pi / TURN)
    y = x * x
    s = x * (f32(1) + y * (f32(-1 / 6) + y * (f32(1 / 120) + y * (f32(-1 / 5040) + y * f32(2.66e-6)))))
    c = f32(1) + y * (f32(-0.5) + y * (f32(1 / 24) + y * (f32(-1 / 720) + y * f32(2.414e-5))))
    return c * c - s * s, f32(2) * s * c


@inline
def rayleigh(bits: uint32) -> f32:
    """The magnitude of a complex Gaussian of power 1: the square root of minus the log of a uniform."""
    uniform = f32(f32(int32(bits >> uint32(1))) + f32(0.5))
    pattern = uniform.view(int32)
    exponent = int32(int32(pattern - int32(0x3F3504F3)) >> int32(23))
    mantissa = int32(pattern - int32(exponent << int32(23))).view(f32)
    z = (mantissa - f32(1)) / (mantissa + f32(1))
    y = z * z
    log = z * (f32(2) + y * (f32(2 / 3) + y * f32(0.41)))
    return np.sqrt(abs(f32(int32(31 - exponent)) * f32(np.log(2.0)) - log))
