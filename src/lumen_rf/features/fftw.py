"""FFTW's C interface, for calling from compiled loops.

pyFFTW supplies the library. Its own plans can only be run from Python, and a call for each frame would
cost more than the transform and hold the GIL.
"""

import ctypes
import threading
from functools import cache

import pyfftw
from numpy.typing import NDArray

_FORWARD, _MEASURE, _DESTROY_INPUT = -1, 0, 1

_library = ctypes.CDLL(pyfftw.pyfftw.__file__)
_planner = threading.Lock()
_library.fftwf_plan_dft_1d.restype = ctypes.c_void_p
_library.fftwf_plan_dft_1d.argtypes = [ctypes.c_int, *[ctypes.c_void_p] * 2, ctypes.c_int, ctypes.c_uint]

execute = _library.fftwf_execute_dft
"""execute(plan, input address, output address). Threads may share a plan."""
execute.restype = None
execute.argtypes = [ctypes.c_size_t] * 3


def buffer(size: int) -> NDArray:
    """Room for `size` complex values as float32 pairs, aligned as a plan expects."""
    return pyfftw.empty_aligned(2 * size, "float32", n=64)


@cache
def plan(size: int) -> int:
    """The address of a forward, out-of-place plan, which lasts as long as the process."""
    before, after = buffer(size), buffer(size)
    with _planner:
        return int(
            _library.fftwf_plan_dft_1d(
                size, before.ctypes.data, after.ctypes.data, _FORWARD, _MEASURE | _DESTROY_INPUT
            )
        )
