"""How this package compiles its inner loops."""

import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any, TypeVar, cast

import numba

from lumen_rf.machine_code import CodeCache

Function = TypeVar("Function", bound=Callable[..., Any])

_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}
"""Everything but the flags that assume there is no NaN or infinity, which we must be able to report."""
_BLAS = "scipy.linalg.cython_blas"

if _BLAS not in sys.modules:
    # Numba asks whether there is a BLAS by loading SciPy's, which takes 25 MB and 0.2 s. We use none.
    sys.modules[_BLAS] = None  # type: ignore[assignment]
    try:
        import_module("numba.np.arraymath")
    finally:
        del sys.modules[_BLAS]


def compiled(function: Function, fastmath: bool | set[str] = _FAST_MATH) -> Function:
    """Compile on first use, and run without the GIL. The result is kept, if there is a folder to write in."""
    dispatcher: Any = numba.njit(nogil=True, fastmath=fastmath, error_model="numpy")(function)
    with suppress(RuntimeError):
        dispatcher._cache = CodeCache(function)
    return cast(Function, dispatcher)
