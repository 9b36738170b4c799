"""The front end's settings, which travel in the model file."""

import math
from dataclasses import dataclass
from typing import Literal

from lumen_rf.errors import LumenError
from lumen_rf.units import format_si

Feature = Literal["psd", "waterfall"]

MAX_SEGMENT_SAMPLES = 2**28
MAX_RATE_RATIO = 1024
"""A recording may be this many times wider than the model."""


@dataclass(frozen=True)
class FrontEnd:
    """How samples become the network's input."""

    feature: Feature
    """`psd` is the paper's mean periodogram; `waterfall` keeps time, and is measured against the noise."""
    sample_rate_hz: float
    fft_size: int
    segment_s: float = 0.1
    depth: int = 3
    """Segments in a window."""

    def __post_init__(self) -> None:
        if not (128 <= self.fft_size <= 65536 and self.fft_size.bit_count() == 1):
            raise LumenError(f"the FFT size must be a power of two from 128 to 65536, not {self.fft_size}")
        if not 1 <= self.depth <= 32:
            raise LumenError(f"the stack depth must be from 1 to 32, not {self.depth}")
        if not self.fft_size <= self.segment_s * self.sample_rate_hz <= MAX_SEGMENT_SAMPLES:
            raise LumenError(
                f"a segment of {self.segment_s:g} s at {format_si(self.sample_rate_hz, 'S/s')} must hold "
                f"from {self.fft_size} samples (the FFT size) to {MAX_SEGMENT_SAMPLES}"
            )


def default_fft_size(feature: Feature, sample_rate_hz: float) -> int:
    """The paper's 8192 points, or for a waterfall, bins narrow enough to tell hopping links apart."""
    if feature == "psd":
        return 8192
    return max(128, 2 ** math.ceil(math.log2(sample_rate_hz / 250e3)))
