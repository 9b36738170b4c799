"""From a segment to its features, for a recording as wide as the model or wider."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lumen_rf import fftw
from lumen_rf.errors import LumenError
from lumen_rf.features import waterfall
from lumen_rf.features.floor import receiver_noise, steady_level
from lumen_rf.features.screening import activity, patch_thresholds
from lumen_rf.features.settings import MAX_RATE_RATIO, MAX_SEGMENT_SAMPLES, FrontEnd
from lumen_rf.features.spectra import Framing, Spectra, looks, measure, waterfall_framing
from lumen_rf.sources.base import Block, SourceInfo
from lumen_rf.units import format_si

_EPSILON = 1e-10
"""The paper's guard for the logarithm."""
_SCREENING_ROWS, _SCREENING_BANDS = 64, 128
_KEPT_BYTES = 4_000_000
"""Under the 4 MiB from which NumPy asks for huge pages, which would add 5 MB to the RSS."""
_FEWEST_LOOKS = 16
"""With fewer samples than this to a band, there is no floor to tell a signal from."""
_RATE_TOLERANCE = 1e-3
"""A radio that delivers this close to the model's rate counts as having it."""


@dataclass(frozen=True)
class Features:
    """One segment over the recording's whole band."""

    values: NDArray
    """A PSD in dB, or a waterfall's bytes. Frequency is the last axis."""
    activity: NDArray[np.float32]
    """For each slice of the band, more than 1 if screening found a signal."""
    spectra: Spectra
    noise: NDArray[np.float32]
    power_dbfs: float

    @property
    def clipped(self) -> float:
        """The share of I and Q values at full scale."""
        return self.spectra.clipped

    def spectrum_dbfs(self) -> NDArray[np.float32]:
        """Mean power in each FFT bin, with DC in the middle."""
        return _decibels(self.spectra.mean / len(self.spectra.mean), 1e-20)

    def waterfall_db(self) -> NDArray[np.float32]:
        """Time by frequency, over the noise floor."""
        return waterfall.LEVELS_DB[waterfall.encode(self.spectra.cells, self.noise)]


class Extractor:
    """Computes features for one source. Several threads may call it at once.

    A wider recording gets a proportionally longer FFT, so that its bins are as wide as the model's, and is
    judged in slices that overlap by at least half.
    """

    def __init__(self, front_end: FrontEnd, info: SourceInfo, repeatable: bool = False) -> None:
        """`repeatable` gives the same bits in every process, for a little speed."""
        self.front_end, self.info, self._repeatable = front_end, info, repeatable
        self.segment_samples = round(front_end.segment_s * info.sample_rate_hz)
        ratio, width = rate_ratio(front_end, info), front_end.fft_size
        if front_end.feature == "psd":
            pool = max(1, width // _SCREENING_BANDS)
            self.framing = Framing(pool * _fast_size(ratio * width / pool), pool, _SCREENING_ROWS, False)
        else:
            plain_frames = front_end.segment_s * front_end.sample_rate_hz / width
            self.framing = waterfall_framing(_fast_size(ratio * width), waterfall.ROWS, plain_frames)
        spare = self.framing.fft_size - width
        self.first_bins = np.linspace(0, spare, math.ceil(2 * spare / width) + 1).round().astype(int).tolist()
        # Once glibc has freed this much at a stroke, it stops handing a segment's arrays back to the kernel.
        np.empty(_KEPT_BYTES, np.uint8)
        self.bin_hz = info.sample_rate_hz / self.framing.fft_size
        self.offsets_hz = [(first - spare / 2) * self.bin_hz for first in self.first_bins]

    def __call__(self, segment: Block) -> Features:
        count, framing = len(segment.samples), self.framing
        if count < self.segment_samples and framing.tapered:
            framing = framing._replace(rows=max(1, framing.rows * count // self.segment_samples))
        elif not framing.tapered:
            framing = framing._replace(rows=max(1, min(framing.rows, count // framing.fft_size)))
        spectra = measure(segment.samples, self.info.scale, framing, self._repeatable)
        if not math.isfinite(spectra.power):
            raise LumenError(
                f"{self.info.name}: samples after {segment.start / self.info.sample_rate_hz:.3f} s are NaN, "
                f"infinite or absurdly large. Is the sample type really {self.info.format}?"
            )
        steady = steady_level(spectra.cells, count, framing)
        noise = receiver_noise(steady)
        by_band = activity(spectra.cells, steady, noise, patch_thresholds(count, framing))
        if count < _FEWEST_LOOKS * len(noise):
            by_band[:] = 0
        pool, width = framing.bins_per_band, self.front_end.fft_size
        by_slice = np.array(
            [by_band[first // pool : (first + width) // pool].max() for first in self.first_bins]
        )
        if self.front_end.feature == "psd":
            # A periodogram of noise grows with the sample rate; the model knows that of its own rate.
            values = _decibels(spectra.mean * np.float32(width / framing.fft_size), _EPSILON)
        else:
            values = waterfall.encode(spectra.cells, noise)
            if len(values) < waterfall.ROWS:
                values = waterfall.fill_with_noise(values, looks(count, framing))
        return Features(values, by_slice, spectra, noise, 10 * math.log10(spectra.power + 1e-20))


def rate_ratio(front_end: FrontEnd, info: SourceInfo) -> float:
    """How many times as wide as the model a source is. One that cannot be judged is refused."""
    ratio = info.sample_rate_hz / front_end.sample_rate_hz
    ours, theirs = (format_si(each.sample_rate_hz, "S/s") for each in (front_end, info))
    if ratio < 1 - _RATE_TOLERANCE:
        raise LumenError(
            f"{info.name}: sampled at {theirs}, which is narrower than the model's {ours}. "
            "Record at that rate or more, or train a model at this one"
        )
    if ratio > MAX_RATE_RATIO or round(front_end.segment_s * info.sample_rate_hz) > MAX_SEGMENT_SAMPLES:
        raise LumenError(f"{info.name}: {theirs} is too wide to judge with a model of {ours}")
    return ratio


def _fast_size(ideal: float) -> int:
    """An even FFT length near the ideal: a quick one if that is within 1 %."""
    nearest = 2 * round(ideal / 2)
    quick = filter(fftw.is_quick, range(2 * math.ceil(0.495 * ideal), int(1.01 * ideal) + 1, 2))
    return min(quick, key=lambda size: abs(size - ideal), default=nearest)


def _decibels(power: NDArray, guard: float) -> NDArray:
    return 10 * np.log10(power + np.float32(guard))
