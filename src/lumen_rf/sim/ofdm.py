"""OFDM bursts: QAM and Zadoff-Chu symbols with a cyclic prefix."""

import numpy as np
from numpy import float32 as f32
from numpy import int32, uint32
from numpy.typing import NDArray

from lumen_rf.sim import fft
from lumen_rf.sim.design import Ofdm
from lumen_rf.sim.fastmath import hash32, hash64, kernel

SYMBOLS_IN_FRAME = 15
TRAINING_SYMBOLS = 2


@kernel
def _fill(
    grid: NDArray, counts: NDArray, keys: NDArray, weight: NDArray, bits: int, fixed: NDArray, which: NDArray
) -> None:
    """Symbol s of a burst is row `which[s]` of `fixed`, or data where that is negative."""
    levels = 1 << (bits // 2)
    mask, middle = uint32(levels - 1), f32((levels - 1) / 2)
    scale = f32(np.sqrt(6 / (levels * levels - 1)))
    row = 0
    for burst in range(len(counts)):
        for symbol in range(counts[burst]):
            out = grid[row]
            row += 1
            known = which[
                symbol if symbol < SYMBOLS_IN_FRAME else symbol % SYMBOLS_IN_FRAME + SYMBOLS_IN_FRAME
            ]
            if known >= 0:
                source = fixed[known]
                for i in range(len(out)):
                    out[i] = source[i]
                continue
            key = hash64(keys[burst], symbol)
            for i in range(len(weight)):
                random = hash32(key, i)
                size = scale * weight[i]
                out[2 * i] = (f32(int32(random & mask)) - middle) * size
                out[2 * i + 1] = (f32(int32((random >> uint32(8)) & mask)) - middle) * size


@kernel
def _string(
    out: NDArray, edges: NDArray, counts: NDArray, symbols: NDArray, pitch: float, fade: NDArray
) -> None:
    """Lay symbols end to end, each behind its prefix, which fades in as the symbol before runs on."""
    size = symbols.shape[1]
    row = 0
    for burst in range(len(counts)):
        wave = out[2 * edges[burst] : 2 * edges[burst + 1]]
        for symbol in range(counts[burst]):
            begin, end = 2 * int(symbol * pitch + 0.5), 2 * int((symbol + 1) * pitch + 0.5)
            body = symbols[row]
            prefix = end - begin - size
            target, source = wave[begin : begin + prefix], body[size - prefix :]
            for i in range(len(target)):
                target[i] = source[i]
            if symbol:
                before = symbols[row - 1]
                for i in range(min(len(fade), len(target))):
                    target[i] = before[i] + fade[i] * (target[i] - before[i])
            target = wave[begin + prefix : end]
            for i in range(len(target)):
                target[i] = body[i]
            row += 1


class OfdmModulator:
    """The carrier spacing is the nearest that a fast FFT gives at `rate_hz`; width and timing are exact."""

    def __init__(self, wave: Ofdm, rate_hz: float) -> None:
        self._bits = wave.bits
        size = self._size = max(8, fft.nearest_fast(rate_hz / (wave.spacing_khz * 1e3)))
        self._pitch = max(size, min(2 * size - 1, rate_hz / (wave.spacing_khz * 1e3) * (1 + wave.prefix)))
        half = max(1, min(size // 2 - 1, round((wave.width_mhz * 1e6 * size / rate_hz - 1) / 2)))
        carrier = np.fft.fftfreq(size, 1 / size)
        used = (np.abs(carrier) <= half) & (carrier != 0)
        self._weight = (np.where(used, 1, 10 ** (wave.shoulder_db / 20)) / np.sqrt(2 * half)).astype(f32)
        steps = int(wave.taper * (self._pitch - size))
        self._fade = np.repeat(np.sin(np.pi / 2 * (np.arange(steps) + 0.5) / max(steps, 1)) ** 2, 2).astype(
            f32
        )

        place, length = carrier + half, 2 * half + 1
        roots = np.array([length - 1, 147 if np.gcd(147, length) == 1 else 2, 1])
        fixed = np.exp(-1j * np.pi * (roots[:, None] * place * (place + 1) % (2 * length)) / length)
        fixed[2] *= 2 * (carrier % 4 == 0)
        self._fixed = (fixed * self._weight).astype(np.complex64).view(f32)
        which = np.full(SYMBOLS_IN_FRAME, -1)
        for turn, symbol in enumerate(wave.zadoff_chu):
            which[symbol % SYMBOLS_IN_FRAME] = turn % 2
        self._which = np.tile(which, 2)
        if wave.training:
            self._which[:TRAINING_SYMBOLS] = 2

    def __call__(self, out: NDArray, edges: NDArray, keys: NDArray, start_s: NDArray) -> None:
        counts = ((edges[1:] - edges[:-1]) / self._pitch).astype(np.int64) + 1
        grid = fft.rows("frames", int(counts.sum()), self._size)
        _fill(grid, counts, keys, self._weight, self._bits, self._fixed, self._which)
        _string(out, edges, counts, fft.transform(grid, inverse=True), self._pitch, self._fade)
