"""FFTW's C interface, for calling from compiled loops.

pyFFTW's wheel supplies the library. Its own plans can only be run from Python, where a call for each frame
would cost more than the transform and hold the GIL, and importing it loads SciPy and Dask.
"""

import ctypes
import threading
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec
from typing import Any

import llvmlite.binding
import numpy as np
from numba import types
from numpy.typing import NDArray

_MEASURE, _DESTROY_INPUT, _ESTIMATE = 0, 1, 64
_ALIGNMENT = 64
_PLANNING_LIMIT_S = 3.0


def _load() -> ctypes.CDLL:
    package = find_spec("pyfftw")
    extension = package and PathFinder.find_spec("pyfftw", package.submodule_search_locations)
    if not extension:
        raise ModuleNotFoundError("No module named 'pyfftw'")
    return ctypes.CDLL(extension.origin)


_library = _load()
_planner = threading.Lock()
"""FFTW's planner is not thread-safe, so every plan in the process is made here."""
_library.fftwf_plan_many_dft.restype = ctypes.c_void_p
_library.fftwf_set_timelimit(ctypes.c_double(_PLANNING_LIMIT_S))

llvmlite.binding.add_symbol("lumen_rf_fft", ctypes.cast(_library.fftwf_execute_dft, ctypes.c_void_p).value)
execute: Any = types.ExternalFunction("lumen_rf_fft", types.void(types.uintp, types.uintp, types.uintp))
"""execute(plan, input address, output address), for compiled code only. Threads may share a plan.

It is linked by name, so that the code can be kept on disk.
"""


def buffer(size: int) -> NDArray[np.float32]:
    """Room for `size` complex values as float32 pairs, aligned as a plan expects."""
    room = np.empty(2 * size + _ALIGNMENT // 4, np.float32)
    return room[-np.intp(room.ctypes.data) % _ALIGNMENT // 4 :][: 2 * size]


def is_quick(size: int) -> bool:
    """Whether a length has no prime factor above 7."""
    return pow(2 * 3 * 5 * 7, 32, size) == 0


def plan(size: int, batch: int = 1, inverse: bool = False, measured: bool = True) -> int:
    """The address of an out-of-place plan for `batch` consecutive transforms. It is never freed.

    A measured plan is faster. The other kind is made at once, and rounds the same way in every run.
    """
    with _planner:
        return _plan(size, batch, inverse, measured)


@cache
def _plan(size: int, batch: int, inverse: bool, measured: bool) -> int:
    before, after = buffer(batch * size), buffer(batch * size)
    layouts = [
        part for each in (before, after) for part in (ctypes.c_void_p(each.ctypes.data), None, 1, size)
    ]
    flags = _MEASURE | _DESTROY_INPUT if measured else _ESTIMATE
    length = ctypes.byref(ctypes.c_int(size))
    _library.fftwf_forget_wisdom()  # Or what an earlier plan measured would shape this one.
    return int(_library.fftwf_plan_many_dft(1, length, batch, *layouts, 1 if inverse else -1, flags))
