"""Keeps the samples of unknown links, so that they can be named later with `enroll`."""

import logging
import os
import threading
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import groupby
from pathlib import Path

from lumen_rf.errors import LumenError
from lumen_rf.live.buffer import Buffer
from lumen_rf.sources.base import Block, SourceInfo
from lumen_rf.sources.sigmf_meta import DATA, META
from lumen_rf.sources.sigmf_writer import SigmfWriter
from lumen_rf.writing import room_in

log = logging.getLogger(__name__)

CLIP_S = 3.0
QUEUED_SEGMENTS = 3
FINISH_S = 10.0
_OURS = f"unknown-{'[0-9]' * 8}T{'[0-9]' * 6}Z-{'[0-9a-f]' * 16}{DATA}"


@dataclass
class _Clip:
    id: str
    name: str
    center_hz: float | None
    left: int
    """Samples still wanted."""
    due: int = 0


class StrangerClips:
    """Writes up to CLIP_S of each unknown detection, from a thread of its own. The oldest clips make room."""

    def __init__(self, folder: Path, limit_gb: float, info: SourceInfo, lossy: bool) -> None:
        if folder.is_file():
            raise LumenError(f"{folder}: is a file; --save-unknown needs a folder")
        folder.mkdir(parents=True, exist_ok=True)
        if not os.access(folder, os.W_OK):
            raise LumenError(f"{folder}: Permission denied")
        self._folder, self._limit_bytes, self._info = folder, limit_gb * 1e9, info
        self._clip: _Clip | None = None
        self._queue: Buffer[tuple[str, Block]] = Buffer(QUEUED_SEGMENTS, lossy)
        self._thread = threading.Thread(target=self._write, name="clips", daemon=True)
        self._thread.start()

    def offer(self, id: str, time: datetime, segment: Block) -> None:
        """Take a segment that was judged to hold the unknown link with this detection id."""
        if self._clip is None or self._clip.id != id:
            most = self._limit_bytes // (2 * segment.samples.itemsize)
            left = int(min(CLIP_S * self._info.sample_rate_hz, most))
            self._clip = _Clip(id, f"unknown-{time:%Y%m%dT%H%M%S}Z-{id}", segment.center_hz, left)
        clip, count = self._clip, len(segment.samples)
        if segment.center_hz == clip.center_hz and count <= clip.left and segment.start >= clip.due:
            clip.left, clip.due = clip.left - count, segment.start + count
            self._queue.put((clip.name, replace(segment, gap=False)))

    def close(self) -> None:
        self._queue.close()
        self._thread.join(FINISH_S)

    def _write(self) -> None:
        for name, items in groupby(self._queue.drain(), key=lambda item: item[0]):
            try:
                with SigmfWriter(self._folder / name, self._info, description="An unknown link") as writer:
                    log.info("saving an unknown link as %s", writer.meta_path)
                    for _, segment in items:
                        self._make_room(segment.samples.nbytes, writer.data_path)
                        writer.write(segment)
            except (LumenError, OSError) as error:
                log.warning("%s", error)

    def _make_room(self, needed_bytes: int, current: Path) -> None:
        """Only files with the names that we give are ever removed."""
        stats = {path: path.stat() for path in self._folder.glob(_OURS)}
        excess = sum(stat.st_size for stat in stats.values()) + needed_bytes - self._limit_bytes
        for path in sorted(stats.keys() - {current}, key=lambda path: stats[path].st_mtime_ns):
            if excess <= 0:
                break
            path.with_suffix(META).unlink(missing_ok=True)
            path.unlink()
            excess -= stats[path].st_size
        if room_in(self._folder) < needed_bytes:
            raise LumenError(f"{self._folder}: the disk is nearly full, so this unknown link is not saved")
