"""How this package compiles its inner loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}
"""Everything but the flags that assume there is no NaN or infinity, which we must be able to report."""


def compiled(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and run without the GIL."""
    return cast(
        Function, numba.njit(cache=True, nogil=True, fastmath=_FAST_MATH, error_model="numpy")(function)
    )
