"""Memory for the blocks of a stream."""

import weakref
from collections import deque

import numpy as np
from numpy.typing import NDArray


class Stock:
    """Arrays of `size` samples, whose memory is used again once nothing refers to it.

    Left to the allocator, blocks this large cost page faults each time, and its leftovers add to the RSS.
    """

    def __init__(self, size: int, dtype: np.dtype) -> None:
        self._size, self._dtype = size, dtype
        self._free: deque[memoryview] = deque()

    def take(self) -> NDArray:
        """Shape (size, 2). One thread takes, and any may hold the array or views of it."""
        memory = (
            self._free.pop() if self._free else np.empty(2 * self._size * self._dtype.itemsize, np.uint8).data
        )
        values = np.frombuffer(memory, self._dtype)
        weakref.finalize(values, self._free.append, memory)
        return values.reshape(-1, 2)
