"""A verdict together with the segments that it was made from."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from lumen_rf.features.extractor import Extractor, Features
from lumen_rf.model.measuring import measure_link
from lumen_rf.model.runtime import Outputs
from lumen_rf.model.timing import timing_odds
from lumen_rf.model.verdict import LinkMeasurement, Verdict
from lumen_rf.sources.base import Block


@dataclass
class Reception:
    """How a segment was received."""

    features: Features
    center_hz: float | None
    ended: datetime | None
    segment: Block | None
    """Its samples, until they are let go."""


@dataclass
class Encoded:
    """One segment, with an item for each slice of the band."""

    starts_run: bool
    span_s: tuple[float, float]
    values: list[NDArray]
    active: list[bool]
    outputs: list[Outputs]
    """Empty where the network needs the whole window."""
    reception: Reception | None = None
    """None where the features came from the cache."""


def without_unused_samples(stream: Iterable[Encoded], depth: int) -> Iterator[Encoded]:
    """Let go of the samples of a run's first segments, which end no full window."""
    place = 0
    for encoded in stream:
        place = 1 if encoded.starts_run else place + 1
        if place < depth and encoded.reception:
            encoded.reception.segment = None
        yield encoded


@dataclass(frozen=True)
class Judgement:
    """A verdict, with what it was made from."""

    verdict: Verdict
    newest: Reception
    """The window's last segment. Its samples are there if the window is live and full."""
    clearance: float
    """How far the window stands above background, as in `Decision`."""
    _window: list[Encoded]
    _part: int
    _extractor: Extractor

    @property
    def features(self) -> Features:
        return self.newest.features

    def link(self) -> LinkMeasurement | None:
        """Measure the link. None if all is quiet, or if it cannot be told from its neighbours."""
        if self.verdict.status == "quiet" or not (marked := self._marked()):
            return None
        if (found := measure_link(*marked)) is None:
            return None
        middle, bins, power = found
        first = self._extractor.first_bins[self._part]
        size, bin_hz = self._extractor.framing.fft_size, self._extractor.bin_hz
        return LinkMeasurement(
            (first + middle - size / 2) * bin_hz, bins * bin_hz, 10 * float(np.log10(power / size))
        )

    def rehearse(self) -> None:
        """Run the steps that only a link calls for, so that they are compiled before one comes."""
        if marked := self._marked():
            _, coded, _, shares = marked
            measure_link(*marked)
            timing_odds(coded, shares, self._extractor.front_end.segment_s)

    def _marked(self) -> tuple[list[NDArray], list[NDArray], list[NDArray], list[NDArray]] | None:
        """Each segment's cells, waterfall, noise and marks, if the network gives any."""
        first, width = self._extractor.first_bins[self._part], self._extractor.front_end.fft_size
        cells, coded, noise, shares = [], [], [], []
        for each in self._window:
            if each.reception and each.outputs and (share := each.outputs[self._part].share) is not None:
                cells.append(each.reception.features.spectra.cells[:, first : first + width])
                coded.append(each.values[self._part])
                noise.append(each.reception.features.noise[first : first + width])
                shares.append(share)
        return (cells, coded, noise, shares) if shares else None
