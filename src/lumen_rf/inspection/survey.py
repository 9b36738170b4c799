"""One recording of a data set, as the front end sees it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lumen_rf.data.entry import BACKGROUND, Entry
from lumen_rf.data.fingerprints import fingerprint
from lumen_rf.errors import LumenError
from lumen_rf.features.extractor import Extractor
from lumen_rf.features.segments import segments
from lumen_rf.features.settings import FrontEnd, default_fft_size
from lumen_rf.inspection.recording import decibels
from lumen_rf.sources.base import SourceInfo
from lumen_rf.sources.opening import open_source

_LEAST_SEGMENTS = 3


@dataclass(frozen=True)
class Survey:
    """Measurements of the part of a recording that was read."""

    entry: Entry
    info: SourceInfo
    duration_s: float
    measured_s: float
    active: float
    """The share of segments in which screening found a signal."""
    clipped: float
    is_constant: bool
    noise_dbfs_hz: float
    fingerprints: NDArray[np.uint64]


def survey(entry: Entry, budget_samples: int) -> Survey:
    """Read from the start until the budget is spent, and beyond that while a link has yet to show."""
    source = open_source(entry.location, entry.options)
    info, rate_hz = source.info, source.info.sample_rate_hz
    if info.samples is None:
        raise LumenError(f"{entry.location}: is a stream with no known end; record it to a file first")
    try:
        extractor = Extractor(FrontEnd("waterfall", rate_hz, default_fft_size("waterfall", rate_hz)), info)
    except LumenError as error:
        raise LumenError(f"{entry.location}: {error}") from error
    wanted = max(budget_samples, _LEAST_SEGMENTS * extractor.segment_samples)
    rows, read, heard, is_constant = [], 0, entry.label == BACKGROUND, True
    for segment in segments(source, extractor.segment_samples):
        features = extractor(segment)
        active = bool(features.activity.max() > 1)
        rows.append((active, features.clipped, float(features.noise.max()), fingerprint(segment.samples)))
        is_constant = is_constant and bool((segment.samples == segment.samples[0]).all())
        read += len(segment.samples)
        heard |= active
        if read >= wanted and heard:
            break
    actives, clipped, noise, prints = zip(*rows, strict=True)
    return Survey(
        entry,
        info,
        duration_s=info.samples / rate_hz,
        measured_s=min(read, info.samples) / rate_hz,
        active=float(np.mean(actives)),
        clipped=float(np.mean(clipped)),
        is_constant=is_constant,
        noise_dbfs_hz=float(decibels(np.median(noise) / rate_hz)),
        fingerprints=np.array(prints, np.uint64),
    )
