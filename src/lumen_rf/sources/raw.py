"""Samples with no header, from a file or a pipe."""

import logging
import sys
from collections.abc import Iterator
from io import FileIO
from pathlib import Path

import numpy as np

from lumen_rf.errors import LumenError
from lumen_rf.sources.base import Block, Source, SourceOptions
from lumen_rf.sources.formats import describe, required_dtype, whole_samples
from lumen_rf.sources.stock import Stock
from lumen_rf.sources.stored import FileLayout, FileSource, native_pairs

log = logging.getLogger(__name__)


def open_raw(name: str, path: Path, options: SourceOptions) -> FileSource:
    dtype = required_dtype(name, options)
    samples = whole_samples(name, path.stat().st_size, 2 * dtype.itemsize)
    return FileSource(describe(name, dtype, samples, options), FileLayout(path, dtype))


class PipeSource(Source):
    """A named pipe or, with no path, standard input. It can be read once."""

    def __init__(self, name: str, path: Path | None, options: SourceOptions) -> None:
        self._path = path
        self._dtype = required_dtype(name, options)
        self.info = describe(name, self._dtype, None, options)

    def blocks(self, size: int) -> Iterator[Block]:
        sample_bytes = 2 * self._dtype.itemsize
        stock, start, count, extra = Stock(size, self._dtype), 0, size, 0
        # Unbuffered: a buffered reader holds a lock that hangs the exit while a thread waits on it.
        with FileIO(self._path or sys.stdin.fileno(), closefd=self._path is not None) as pipe:
            if pipe.isatty():
                raise LumenError(f"{self.info.name}: is a terminal; pipe samples into it")
            while count == size:
                data = stock.take().reshape(-1).view(np.uint8)
                filled = 0
                while filled < len(data) and (got := pipe.readinto(data[filled:].data)):
                    filled += got
                count, extra = divmod(filled, sample_bytes)
                if count:
                    pairs = data[: filled - extra].view(self._dtype).reshape(-1, 2)
                    yield Block(native_pairs(pairs), start, self.info.center_hz)
                    start += count
        if start == 0:
            raise LumenError(f"{self.info.name}: is empty: no samples arrived")
        if extra:
            log.warning(
                "%s: ended partway through a sample; if it was not cut, check --format", self.info.name
            )
