"""Many short FFTs through FFTW, and the scratch memory that they work in."""

import threading

import numpy as np
from numpy.typing import NDArray

from lumen_rf import fftw
from lumen_rf.compiled import compiled

BATCH_SAMPLES = 8192


class _Workspace(threading.local):
    """Shared by all scenes on a thread, so that opening one allocates next to nothing."""

    def __init__(self) -> None:
        self.buffers: dict[str, NDArray[np.float32]] = {}


_workspace = _Workspace()


def scratch(name: str, floats: int) -> NDArray[np.float32]:
    """Aligned memory that lasts until the next call with the same name on this thread."""
    buffer = _workspace.buffers.get(name)
    if buffer is None or len(buffer) < floats:
        buffer = _workspace.buffers[name] = fftw.buffer(floats)
        buffer[:] = 0
    return buffer[:floats]


def _batch(size: int) -> int:
    """An even size keeps every batch aligned when it has a multiple of four rows."""
    return 4 * max(1, BATCH_SAMPLES // (4 * size))


def rows(name: str, count: int, size: int) -> NDArray[np.float32]:
    """Scratch for `count` or a few more rows of `size` complex samples, as interleaved I and Q."""
    batch = _batch(size)
    return scratch(name, -(-count // batch) * batch * 2 * size).reshape(-1, 2 * size)


def batch_plan(size: int, inverse: bool) -> int:
    """FFTW's plan for one batch of rows."""
    return fftw.plan(size, _batch(size), inverse, measured=False)


def transform(source: NDArray[np.float32], inverse: bool) -> NDArray[np.float32]:
    """The unscaled FFT of each of `rows`, in scratch memory."""
    size = source.shape[1] // 2
    target = rows("transformed", len(source), size)
    _in_batches(batch_plan(size, inverse), _batch(size), source, target)
    return target


@compiled
def _in_batches(plan: int, batch: int, source: NDArray, target: NDArray) -> None:
    for first in range(0, len(source), batch):
        fftw.execute(plan, source[first].ctypes.data, target[first].ctypes.data)


FAST_SIZES = np.unique(np.outer(2 ** np.arange(2, 21), [1, 3, 5, 7, 9, 13, 15, 21, 25, 27, 45, 75, 125]))
"""Lengths that FFTW is quick at."""


def cost(size: int) -> float:
    """Roughly the nanoseconds that a transform of one of FAST_SIZES takes."""
    return size * (1.1 if size // (size & -size) in (1, 5) else 2.2)


def nearest_fast(size: float) -> int:
    above = max(1, int(np.searchsorted(FAST_SIZES, size)))
    return int(min(FAST_SIZES[above - 1 : above + 1], key=lambda fast: abs(fast - size)))
