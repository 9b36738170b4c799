"""NumPy arrays, in memory or in a .npy file."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from tokenize import TokenError

import numpy as np
from numpy.typing import NDArray

from lumen_rf.errors import LumenError
from lumen_rf.sources.base import SourceInfo, SourceOptions
from lumen_rf.sources.formats import describe
from lumen_rf.sources.stored import FileLayout, FileSource, Reader, StoredSource


def _as_pairs(name: str, array: NDArray) -> NDArray:
    """A view of shape (n, 2)."""
    if array.dtype.kind == "c" and array.ndim and (array.size in array.shape):
        return array.reshape(-1)[:, np.newaxis].view(array.real.dtype)
    if array.dtype.kind in "iuf" and array.shape[1:] == (2,):
        return array
    raise LumenError(
        f"{name}: holds {'real-valued ' if array.dtype.kind in 'iuf' else ''}{array.dtype} of shape "
        f"{array.shape}; IQ samples are one row of complex numbers, or I and Q in shape (n, 2)"
    )


class ArraySource(StoredSource):
    """Complex samples, or I and Q pairs, in memory."""

    def __init__(self, array: NDArray, options: SourceOptions, name: str = "array") -> None:
        self._pairs = _as_pairs(name, array)
        if options.sample_rate_hz is None:
            raise LumenError(f"{name}: the sample rate is not known; give sample_rate_hz")
        super().__init__(describe(name, self._pairs.dtype, len(self._pairs), options))

    def reading(self) -> AbstractContextManager[Reader]:
        return nullcontext(lambda first, count: self._pairs[first : first + count])


class _ColumnSource(StoredSource):
    """A .npy file in Fortran order, where all of I comes before all of Q."""

    def __init__(self, info: SourceInfo, path: Path) -> None:
        super().__init__(info)
        self._path = path

    @contextmanager
    def reading(self) -> Iterator[Reader]:
        yield lambda first, count: np.load(self._path, mmap_mode="r")[first : first + count]


def open_npy(name: str, path: Path, options: SourceOptions) -> StoredSource:
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, OverflowError, SyntaxError, TokenError) as error:
        raise LumenError(f"{name}: is cut short, or is not a .npy file of samples ({error})") from error
    pairs = _as_pairs(name, array)
    info = describe(name, pairs.dtype, len(pairs), options)
    if not pairs.flags.c_contiguous:
        return _ColumnSource(info, path)
    return FileSource(info, FileLayout(path, pairs.dtype, [(0, array.offset)]))
