"""The feature cache: one folder for each recording and front end, written atomically, read out of core."""

import hashlib
import logging
import os
import shutil
import tempfile
import time
import zipfile
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import platformdirs
from numpy.typing import NDArray

from lumen_rf.data.entry import Entry
from lumen_rf.data.fingerprints import fingerprint
from lumen_rf.errors import LumenError
from lumen_rf.features.extractor import Extractor
from lumen_rf.features.segments import segments
from lumen_rf.features.settings import FrontEnd
from lumen_rf.sources.opening import file_identity, open_source

log = logging.getLogger(__name__)

FORMAT_VERSION = 3
"""Raise this whenever the front end would give other values."""
DEFAULT_CAP_GB = 20.0
_ABANDONED_S = 86400


@dataclass(frozen=True)
class Cached:
    """One recording's features. The arrays have one row for each segment."""

    entry: Entry
    folder: Path
    shape: tuple[int, ...]
    """Of one segment, over the recording's whole band."""
    dtype: np.dtype
    width: int
    first_bins: list[int]
    """Where each slice of the model's width begins."""
    simulated: bool
    center_hz: float | None
    span_s: NDArray[np.float64]
    starts_run: NDArray[np.bool_]
    activity: NDArray[np.float32]
    """A column for each slice. More than 1 where screening found a signal."""
    fingerprints: NDArray[np.uint64]
    truth: NDArray[np.float64] | None
    """Not by segment: the start and end of each burst, where the source knows them."""

    def __len__(self) -> int:
        return len(self.starts_run)

    def read(self, first: int, count: int = 1, part: int | None = None) -> NDArray:
        """Consecutive segments, over the whole band or in slice number `part`."""
        size = int(np.prod(self.shape))
        values = np.fromfile(
            self.folder / "values", self.dtype, count * size, offset=first * size * self.dtype.itemsize
        ).reshape(count, *self.shape)
        if part is None:
            return values
        return np.ascontiguousarray(values[..., self.first_bins[part] :][..., : self.width])


def cache_root() -> Path:
    """LUMEN_RF_CACHE, or else the user's cache folder."""
    return Path(os.environ.get("LUMEN_RF_CACHE") or platformdirs.user_cache_dir("lumen-rf")).absolute()


def cache_folder(entry: Entry, front_end: FrontEnd) -> Path:
    """Where a recording's features are, or will be."""
    key = repr((FORMAT_VERSION, file_identity(entry.location), entry.options, replace(front_end, depth=1)))
    return cache_root() / "features" / hashlib.sha256(key.encode()).hexdigest()[:32]


def fill(entry: Entry, front_end: FrontEnd, folder: Path) -> None:
    """Compute a recording's features. This is the whole of a worker's task, and is safe to repeat."""
    source = open_source(entry.location, entry.options)
    if source.info.samples is None:
        raise LumenError(f"{entry.location}: is a stream with no known end; record it to a file first")
    extractor = Extractor(front_end, source.info, repeatable=True)
    dtype = np.dtype(np.float16 if front_end.feature == "psd" else np.uint8)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".", ignore_cleanup_errors=True) as scratch:
        draft = Path(scratch, "draft")
        draft.mkdir()
        rows = []
        with (draft / "values").open("wb") as file:
            for segment in segments(source, extractor.segment_samples):
                features = extractor(segment)
                file.write(features.values.astype(dtype, copy=False).data)
                span = (segment.start, segment.start + len(segment.samples))
                rows.append((span, segment.gap, features.activity, fingerprint(segment.samples)))
        if not rows:
            raise LumenError(f"{entry.location}: holds no samples")
        spans, starts_run, activity, prints = zip(*rows, strict=True)
        truth = source.truth()
        np.savez(
            draft / "index.npz",
            template=np.empty((0, *features.values.shape), dtype),
            first_bins=extractor.first_bins,
            facts=[source.info.simulated, source.info.center_hz or 0.0, truth is not None],
            span_s=np.array(spans) / source.info.sample_rate_hz,
            starts_run=starts_run,
            activity=activity,
            fingerprints=np.array(prints, np.uint64),
            truth=np.empty((0, 2)) if truth is None else truth,
        )
        try:
            draft.rename(folder)
        except OSError:
            if not folder.exists():  # Otherwise another process has just done the same work.
                raise


def load(entry: Entry, front_end: FrontEnd, folder: Path) -> Cached | None:
    """Open a recording's features. A folder that is incomplete, as after a power cut, is dropped."""
    try:
        with np.load(folder / "index.npz") as index:
            template, (simulated, center_hz, has_truth) = index["template"], index["facts"]
            cached = Cached(
                entry,
                folder,
                template.shape[1:],
                template.dtype,
                front_end.fft_size,
                index["first_bins"].tolist(),
                bool(simulated),
                float(center_hz) or None,
                index["span_s"],
                index["starts_run"],
                index["activity"],
                index["fingerprints"],
                index["truth"] if has_truth else None,
            )
        cached.read(len(cached) - 1)
    except (OSError, ValueError, EOFError, KeyError, zipfile.BadZipFile):
        shutil.rmtree(folder, ignore_errors=True)
        return None
    with suppress(OSError):
        os.utime(folder)
    return cached


def trim(keep: Collection[Path]) -> None:
    """Drop the features that were used longest ago, until the cache fits LUMEN_RF_CACHE_GB."""
    try:
        cap = float(os.environ.get("LUMEN_RF_CACHE_GB", DEFAULT_CAP_GB)) * 1e9
    except ValueError as error:
        raise LumenError(f"LUMEN_RF_CACHE_GB must be a number of gigabytes: {error}") from error
    found = []
    for folder in (cache_root() / "features").iterdir():
        with suppress(OSError):
            used = folder.stat().st_mtime
            if not folder.name.startswith("."):
                found.append((used, sum(file.stat().st_size for file in folder.iterdir()), folder))
            elif time.time() - used > _ABANDONED_S:
                shutil.rmtree(folder)
    total = sum(size for _, size, _ in found)
    for _, size, folder in sorted(found):
        if total > cap and folder not in keep:
            shutil.rmtree(folder, ignore_errors=True)
            total -= size
    if total > cap:
        log.warning(
            "The features in use take %.1f GB, more than the cache's cap of %g GB.", total / 1e9, cap / 1e9
        )


def clear() -> None:
    """Remove all cached features and training checkpoints, and nothing else."""
    for name in ("features", "checkpoints"):
        shutil.rmtree(cache_root() / name, ignore_errors=True)
