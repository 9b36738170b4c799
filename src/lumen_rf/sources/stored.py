"""Samples that lie in a file or in memory, and so can be read from any point."""

import mmap
import os
from abc import abstractmethod
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from lumen_rf.errors import LumenError
from lumen_rf.sources.base import Block, Source, SourceInfo

Reader = Callable[[int, int], NDArray]
"""Takes the first stored sample and a count, and gives shape (count, 2)."""

SMALLEST_MAP_BYTES = 1 << 20
"""Below this a copy is cheaper than a map, and holds no file descriptor."""


@dataclass(frozen=True)
class Run:
    """Samples with no gap among them. A run lasts until the next begins."""

    stored: int
    """Index of its first sample among those that are stored."""
    start: int
    """Index of the same sample when lost samples count, as in `Block.start`."""
    center_hz: float | None = None
    time: datetime | None = None


def stored_index(runs: Sequence[Run], start: int) -> int:
    """Where a `Block.start` index is stored. A lost sample maps to the next that was kept."""
    at = max(bisect_right(runs, start, key=lambda run: run.start) - 1, 0)
    index = runs[at].stored + max(start - runs[at].start, 0)
    return min(index, runs[at + 1].stored) if at + 1 < len(runs) else index


def run_at(runs: Sequence[Run], stored: int) -> Run:
    """The run that holds a stored sample."""
    return runs[max(bisect_right(runs, stored, key=lambda run: run.stored) - 1, 0)]


def start_index(runs: Sequence[Run], stored: int) -> int:
    """The `Block.start` index of a stored sample."""
    run = run_at(runs, stored)
    return run.start + stored - run.stored


def native_pairs(pairs: NDArray) -> NDArray:
    """Meet `Block.samples`' terms, copying only if byte order, stride or alignment demand it."""
    return np.require(pairs, pairs.dtype.newbyteorder("="), ["C", "A", "E"])


class StoredSource(Source):
    """Cuts runs into blocks. Subclasses say how to read a stretch of samples."""

    def __init__(self, info: SourceInfo, runs: Sequence[Run] = ()) -> None:
        self.info = info
        self.runs = runs or [Run(0, 0, info.center_hz)]

    @abstractmethod
    def reading(self) -> AbstractContextManager[Reader]:
        """Hold open whatever the reader needs."""

    def blocks(self, size: int) -> Iterator[Block]:
        ends = [*(run.stored for run in self.runs[1:]), self.info.samples or 0]
        with self.reading() as read:
            for run, end in zip(self.runs, ends, strict=True):
                for done in range(0, end - run.stored, size):
                    first = run.stored + done
                    yield Block(
                        native_pairs(read(first, min(size, end - first))),
                        run.start + done,
                        run.center_hz,
                        gap=done == 0 and first > 0,
                        time=run.time and run.time + timedelta(seconds=done / self.info.sample_rate_hz),
                    )


@dataclass(frozen=True)
class FileLayout:
    """Where in a file the samples are."""

    path: Path
    dtype: np.dtype
    pieces: Sequence[tuple[int, int]] = ((0, 0),)
    """First sample and byte offset of each stretch between headers."""
    channels: int = 1
    channel: int = 0


class FileSource(StoredSource):
    """Each block is a view of its own map of the file, which goes when the block does."""

    def __init__(self, info: SourceInfo, layout: FileLayout, runs: Sequence[Run] = ()) -> None:
        super().__init__(info, runs)
        self.layout = layout

    @contextmanager
    def reading(self) -> Iterator[Reader]:
        with self.layout.path.open("rb") as file:
            yield partial(self._read, file)

    def _read(self, file: BinaryIO, first: int, count: int) -> NDArray:
        layout = self.layout
        frame_bytes = 2 * layout.dtype.itemsize * layout.channels
        at = bisect_right(layout.pieces, first, key=lambda piece: piece[0])
        parts, end = [], first + count
        while first < end:
            piece_first, offset = layout.pieces[at - 1]
            stop = min(end, layout.pieces[at][0]) if at < len(layout.pieces) else end
            data = self._bytes(
                file, offset + (first - piece_first) * frame_bytes, (stop - first) * frame_bytes
            )
            parts.append(data.view(layout.dtype).reshape(-1, layout.channels, 2)[:, layout.channel])
            first, at = stop, at + 1
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def _bytes(self, file: BinaryIO, offset: int, count: int) -> NDArray[np.uint8]:
        if offset + count > os.fstat(file.fileno()).st_size:
            raise LumenError(f"{self.info.name}: was cut short while it was being read")
        if count < SMALLEST_MAP_BYTES:
            file.seek(offset)
            return np.frombuffer(file.read(count), np.uint8)
        lead = offset % mmap.ALLOCATIONGRANULARITY
        mapped = mmap.mmap(file.fileno(), lead + count, offset=offset - lead, access=mmap.ACCESS_READ)
        return np.frombuffer(mapped, np.uint8, count, lead)
