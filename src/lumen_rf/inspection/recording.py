"""Levels and spectrum of one recording, in a single pass that needs no model."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from lumen_rf.console import progress
from lumen_rf.errors import LumenError
from lumen_rf.features.spectra import Framing, measure
from lumen_rf.sources.base import Block, Source, to_complex

BLOCK_SAMPLES = 1 << 19
FFT_SIZE = 8192
MAX_CENTERS = 64
CLIPPING_LIMIT = 1e-3
"""With more than this share of values at full scale, the gain was too high."""


@dataclass(frozen=True)
class RecordingReport:
    """What `inspect` says of a recording. docs/recordings.md explains each field."""

    type: str = field(default="recording", init=False)
    source: str
    format: str
    sample_rate_hz: float
    center_hz: float | None
    samples: int
    duration_s: float
    power_dbfs: float
    peak_offset_hz: float | None
    dc_dbfs: float
    clipped: float
    gaps: int
    centers_hz: list[float]
    time: datetime | None
    simulated: bool


def decibels(power: float | NDArray) -> NDArray:
    """Exact silence reads -200 dB, which JSON can carry."""
    return 10 * np.log10(np.maximum(power, 1e-20))


def measure_recording(
    source: Source, limit_s: float | None = None, on_block: Callable[[Block], None] = lambda _: None
) -> tuple[RecordingReport, NDArray[np.float64]]:
    """The report, and the mean power in each FFT bin, with DC in the middle."""
    info = source.info
    framing = Framing(FFT_SIZE, 1, 1, tapered=True)
    spectrum = np.zeros(FFT_SIZE)
    samples, gaps, energy, clipped, total, time = 0, 0, 0.0, 0.0, 0j, None
    centers_hz: set[float] = set()
    for block in _blocks(source, limit_s):
        count = len(block.samples)
        with np.errstate(all="ignore"):
            values = to_complex(block.samples, info.scale)
            energy += float(np.vdot(values, values).real)
        if not math.isfinite(energy):
            raise LumenError(
                f"{info.name}: samples after {block.start / info.sample_rate_hz:.3f} s are NaN, "
                f"infinite or absurdly large. Is the sample type really {info.format}?"
            )
        spectra = measure(block.samples, info.scale, framing)
        spectrum += spectra.mean.astype(np.float64) * count
        clipped += spectra.clipped * count
        total += complex(values.sum())
        gaps += bool(block.gap and samples)
        time = time if samples else block.time
        samples += count
        if block.center_hz is not None and len(centers_hz) < MAX_CENTERS:
            centers_hz.add(block.center_hz)
        on_block(block)
    if not samples:
        raise LumenError(f"{info.name}: is empty: no samples arrived")
    spectrum /= samples * FFT_SIZE
    report = RecordingReport(
        source=info.name,
        format=info.format,
        sample_rate_hz=info.sample_rate_hz,
        center_hz=info.center_hz,
        samples=samples,
        duration_s=samples / info.sample_rate_hz,
        power_dbfs=round(float(decibels(energy / samples)), 2),
        peak_offset_hz=round(_peak_cycles(spectrum) * info.sample_rate_hz, 1) if spectrum.any() else None,
        dc_dbfs=round(float(decibels(abs(total / samples) ** 2)), 2),
        clipped=clipped / samples,
        gaps=gaps,
        centers_hz=sorted(centers_hz),
        time=time,
        simulated=info.simulated,
    )
    return report, spectrum


def _blocks(source: Source, limit_s: float | None) -> Iterator[Block]:
    info = source.info
    wanted = math.inf if limit_s is None else limit_s * info.sample_rate_hz
    total = info.samples and math.ceil(info.samples / BLOCK_SAMPLES)
    for block in progress(source.blocks(BLOCK_SAMPLES), "Reading", total):
        if len(block.samples):
            yield block
        if (wanted := wanted - len(block.samples)) <= 0:
            return


def _peak_cycles(spectrum: NDArray) -> float:
    """The strongest frequency, in cycles per sample, from a parabola through the top three bins in dB."""
    top = int(spectrum.argmax())
    before, at, after = decibels(spectrum.take([top - 1, top, top + 1], mode="wrap")).tolist()
    curve = before - 2 * at + after
    return (top + (0.5 * (before - after) / curve if curve else 0.0)) / len(spectrum) - 0.5
