"""Making field conditions out of clean waterfalls.

Everything happens to power, after the FFT, which is fifty times cheaper than disturbing the samples. A
waterfall is in units of its own noise, so turning one down by a gain g leaves room for 1 - g of fresh noise.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lumen_rf.compiled import compiled
from lumen_rf.data.windows import Window
from lumen_rf.features.extractor import Extractor
from lumen_rf.features.floor import receiver_noise, steady_level
from lumen_rf.features.settings import FrontEnd
from lumen_rf.features.spectra import looks
from lumen_rf.features.waterfall import LEVELS, ROWS, SHARE_CELL, encode
from lumen_rf.sources.base import Block, SourceInfo

_CHANNELS = 1024
_WEAKEST_DB, _AMPLE_SAMPLES = -6.0, 2e6
"""The lowest burst power, over the whole band's noise, to which a link is turned down in so long a segment.

With fewer samples the limit rises as their square root falls, or a class would be learned from mere noise.
"""
_WEAK_RANGE_DB = 18.0
"""Most links are turned down to within this much of the limit."""
_SLIVER_SHARE = 0.12
"""Of the layers of background, those that the band's edge cuts to a sliver."""
_COLLISION_SHARE = 0.18
"""And those that a second sender repeats nearby at the same moments, which a hopping link never does."""


@dataclass(frozen=True)
class Cast:
    """Who is on the air."""

    links: list[Window]
    neighbours: list[Window]
    continuous: bool = False
    """Adds a made-up wide link that never pauses."""


@dataclass(frozen=True)
class Scene:
    """A mixed waterfall."""

    coded: NDArray[np.uint8]
    share: NDArray[np.float32]
    """The part of the power in each coarse cell that is the links'."""


class Mixer:
    """Mixes segments of links and of neighbours under a random channel and receiver."""

    def __init__(self, front_end: FrontEnd) -> None:
        extractor = Extractor(
            front_end, SourceInfo("noise", "cf32_le", front_end.sample_rate_hz), repeatable=True
        )
        self._samples, self._framing = extractor.segment_samples, extractor.framing
        self._weakest_db = _WEAKEST_DB + 5 * np.log10(max(_AMPLE_SAMPLES / self._samples, 1))
        rng = np.random.default_rng(0)
        drawn = (Block(rng.standard_normal((self._samples, 2), np.float32), 0) for _ in range(3))
        self._noise = np.concatenate([extractor(block).spectra.cells for block in drawn])
        self._noise /= self._noise.mean()
        # Two signals' powers add up to this term, which averaging over frames shrinks.
        beat = (
            2
            * np.cos(rng.uniform(0, np.pi, self._noise.shape))
            / np.sqrt(looks(self._samples, self._framing))
        )
        self._beat = beat.astype(np.float32)
        self._across = np.linspace(0, 1, front_end.fft_size, dtype=np.float32)
        self._ripples = _fading(rng, self._across, 8)
        depth_db, peak = rng.uniform(0, 18, (_CHANNELS // 6, 1)), rng.normal(0.5, 0.06, (_CHANNELS // 6, 1))
        self._ripples[: len(peak)] *= 10 ** (
            -0.4 * depth_db * (self._across - peak) ** 2
        )  # A drooping filter.
        inside = np.minimum(self._across, 1 - self._across) + 0.004  # The anti-alias filter dims both ends.
        self._ripples[::2] *= np.minimum(inside / rng.uniform(0.01, 0.025, (_CHANNELS // 2, 1)), 1) ** 3
        self._fades = _fading(rng, np.linspace(0, 1, ROWS), 12)

    def mix(self, rng: np.random.Generator, cast: Cast, place: int | None = None) -> Scene:
        """Each window gives its segment at `place`, or else a segment's length from around its first."""
        own_noise = np.zeros((ROWS, len(self._across)), np.float32)
        power = self._continuous(rng) if cast.continuous else np.zeros_like(own_noise)
        for window in cast.links:
            self._add(rng, cut(rng, window, place), power, own_noise, is_link=True)
        link_power = _coarse_excess(power, own_noise)
        for window in cast.neighbours:
            self._add(rng, cut(rng, window, place), power, own_noise, is_link=False)
        share = link_power / (_coarse_excess(power, own_noise) + 0.3)
        cells = self._receive(rng, power, own_noise)
        noise = receiver_noise(steady_level(cells, self._samples, self._framing))
        return Scene(encode(cells, noise), np.minimum(share, 1))

    def _add(
        self, rng: np.random.Generator, coded: NDArray, power: NDArray, own_noise: NDArray, is_link: bool
    ) -> None:
        by_row, by_band = _margins(coded, LEVELS)
        if rng.random() < 0.5:
            coded, by_band = np.ascontiguousarray(coded[:, ::-1]), by_band[::-1]
        burst_db = 10 * np.log10(max(np.partition(by_row, -4)[-4:].mean(), 1e-3))
        shifts = [_shift(rng, by_band)] if is_link else _neighbour_shifts(rng, by_band)
        for shift in shifts:
            gain_db = self._link_gain_db(rng, burst_db) if is_link else _neighbour_gain_db(rng, burst_db)
            across = self._ripples[rng.integers(_CHANNELS)] * np.float32(10 ** (gain_db / 10))
            along = self._fades[rng.integers(_CHANNELS)]
            if is_link and rng.random() < 0.05:
                along = along * _partly(rng, by_row)
            _add_layer(coded, LEVELS, shift, across, along, power, own_noise)

    def _link_gain_db(self, rng: np.random.Generator, burst_db: float) -> float:
        if rng.random() < 0.15:
            return 0.0
        highest_db = min(burst_db, self._weakest_db + _WEAK_RANGE_DB) if rng.random() < 0.75 else burst_db
        return min(0, self._weakest_db + rng.random() * (highest_db - self._weakest_db) - burst_db)

    def _continuous(self, rng: np.random.Generator) -> NDArray[np.float32]:
        """A wide link that never pauses, and has no structure but its edges."""
        width = 0.92 - 0.8 * rng.random() ** 1.5
        middle = 0.5 + rng.uniform(-0.5, 0.5) * (1 - width) * rng.random()
        inside = (width / 2 - np.abs(self._across - middle)) / rng.uniform(0.001, 0.005)
        level = (
            10 ** rng.uniform(0.4, 3.5)
            * (1 + np.tanh(inside / 2))
            / 2
            * self._ripples[rng.integers(_CHANNELS)] ** rng.random()
        )
        return (self._rows_of(rng, self._noise) * level).astype(np.float32)

    @staticmethod
    def _rows_of(rng: np.random.Generator, table: NDArray) -> NDArray:
        return table[rng.integers(len(table) - ROWS) :][:ROWS]

    def _receive(self, rng: np.random.Generator, power: NDArray, own_noise: NDArray) -> NDArray[np.float32]:
        """Add noise, an image, spurs, the splatter of clipping, an uneven response and a step in gain."""
        if rng.random() < 0.35:  # Otherwise a loud link and its image would pass for a collision.
            power = power + power[:, ::-1] * np.float32(10 ** rng.uniform(-4.5, -2.3))
        bands = np.arange(len(self._across))
        spurs = np.zeros(len(bands), np.float32)
        for place in (len(bands) / 2, *rng.uniform(0, len(bands), 3)):
            if rng.random() < 0.15:
                distance = np.abs(bands - place) * self._framing.frame_samples / len(bands) + 1e-3
                spurs += 10 ** rng.uniform(0, 3.5) * (np.sinc(distance) / (1 - distance**2)) ** 2
        splatter = np.zeros(ROWS, np.float32)
        if rng.random() < 0.15:
            splatter = power.mean(1) * np.float32(10 ** rng.uniform(-3, -1.1))
        tilt, cycles, phase = rng.normal(0, 0.4), rng.uniform(0, 3), rng.uniform(0, 7)
        response = (10 ** (tilt * np.cos(np.pi * cycles * self._across + phase) / 10)).astype(np.float32)
        gain = np.ones(ROWS, np.float32)
        if rng.random() < 0.06:
            first, stop = np.sort(np.clip(rng.integers(-ROWS // 2, 3 * ROWS // 2, 2), 0, ROWS))
            gain[first:stop] = 10 ** rng.uniform(-4, 4)
        noise, beat = (self._rows_of(rng, table) for table in (self._noise, self._beat))
        return _finish(power, own_noise, noise, beat, spurs, splatter, response, gain)


def _fading(rng: np.random.Generator, axis: NDArray, most_cycles: float) -> NDArray[np.float32]:
    """Power gains of a direct path and two echoes, whose phases turn along the axis. A third are flat."""
    strength, cycles, phase = rng.random((3, 2, _CHANNELS, 1))
    strength[:, ::3] = 0
    echoes = 0.5 * strength**2 * np.exp(2j * np.pi * ((2 * cycles - 1) ** 3 * most_cycles * axis + phase))
    return (np.abs(1 + echoes.sum(0)) ** 2).astype(np.float32)


def cut(rng: np.random.Generator, window: Window, place: int | None = None) -> NDArray[np.uint8]:
    """A segment's length that reaches into the next segment, or else the one before, if that holds a signal.

    Only a segment with neither wraps around, since the seam breaks a link's rhythm.
    """
    recording, part, own = window.recording, window.part, window.segments[place or 0]
    if place is not None:
        return recording.read(own, 1, part)[0]
    first = next((first for first in (own, own - 1) if window.stretch.runs_on(first, part)), None)
    if first is None:
        return np.roll(recording.read(own, 1, part)[0], rng.integers(ROWS), 0)
    pair = recording.read(first, 2, part)
    rows, start = pair.reshape(2 * ROWS, -1), rng.integers(ROWS + 1)
    by_row = _margins(rows, LEVELS)[0]
    keeps_signal = by_row[start : start + ROWS].sum() >= 0.2 * by_row.reshape(2, ROWS)[own - first].sum()
    return rows[start : start + ROWS] if keeps_signal else pair[own - first]


def _neighbour_gain_db(rng: np.random.Generator, burst_db: float) -> float:
    return -(max(0, rng.uniform(-0.7, 1)) ** 2) * min(max(burst_db + 6, 0), 30)


def _partly(rng: np.random.Generator, by_row: NDArray) -> NDArray[np.float32]:
    """Gains that switch a link on or off midway, as a short recording does, but keep its busier side."""
    before = np.arange(ROWS) < rng.integers(ROWS // 4, 3 * ROWS // 4)
    return (before if by_row[before].mean() > by_row[~before].mean() else ~before).astype(np.float32)


def _shift(rng: np.random.Generator, by_band: NDArray) -> int:
    """A shift in frequency that keeps much of the signal, and brings no edge that cut it into the band."""
    bands = len(by_band)
    weights = np.maximum(by_band - 0.15, 0)
    weights[bands // 2 - 1 : bands // 2 + 2] = weights[bands // 2 - 2 : bands // 2 + 3].min()  # Not DC.
    for shift in rng.integers(-bands // 2, bands // 2 + 1, 4) // (1, 1, 4, 16):
        kept, edge = (
            (weights[: bands - shift], weights[:2]) if shift >= 0 else (weights[-shift:], weights[-2:])
        )
        if kept.sum() >= 0.4 * weights.sum() and edge.max() <= 0.05 * weights.max():
            return int(shift)
    return 0


def _neighbour_shifts(rng: np.random.Generator, by_band: NDArray) -> list[int]:
    """A shift for each sender."""
    if rng.random() < _SLIVER_SHARE:
        return [_sliver(rng, by_band)]
    first = _shift(rng, by_band)
    if rng.random() < _COLLISION_SHARE:
        return [first, first + round(rng.triangular(-0.4, 0, 0.4) * len(by_band))]
    return [first]


def _sliver(rng: np.random.Generator, by_band: NDArray) -> int:
    """A shift that leaves only one edge of the signal in the band, where Wi-Fi looks like narrow packets."""
    first, last = np.flatnonzero(by_band >= 0.2 * by_band.max())[[0, -1]]
    kept = rng.integers(len(by_band) // 64, len(by_band) // 8)
    return int(len(by_band) - first - kept if rng.random() < 0.5 else kept - last)


@compiled
def _margins(coded: NDArray, levels: NDArray) -> tuple[NDArray, NDArray]:
    by_row, by_band = np.zeros(len(coded), np.float32), np.zeros(coded.shape[1], np.float32)
    for row in range(len(coded)):
        cells, total = coded[row], np.float32(0)
        for band in range(len(cells)):
            total += levels[cells[band]]
            by_band[band] += levels[cells[band]]
        by_row[row] = total
    return by_row / len(by_band) - 1, np.maximum(by_band / len(by_row) - 1, 0)


@compiled
def _add_layer(
    coded: NDArray,
    levels: NDArray,
    shift: int,
    across: NDArray,
    along: NDArray,
    power: NDArray,
    own_noise: NDArray,
) -> None:
    first = max(0, shift)
    gains = across[first : len(across) + min(0, shift)]
    for row in range(len(coded)):
        cells, into, noise = coded[row, first - shift :], power[row, first:], own_noise[row, first:]
        for band in range(len(gains)):
            gain = gains[band] * along[row]
            into[band] += gain * levels[cells[band]]
            noise[band] += gain


@compiled
def _coarse_excess(power: NDArray, own_noise: NDArray) -> NDArray:
    rows, bands = SHARE_CELL
    excess = np.zeros((len(power) // rows, power.shape[1] // bands), np.float32)
    for row in range(len(power)):
        for cell in range(excess.shape[1]):
            loud, noise = power[row, cell * bands :], own_noise[row, cell * bands :]
            total = np.float32(0)
            for band in range(bands):
                total += loud[band] - noise[band]
            excess[row // rows, cell] += total
    return np.maximum(excess / np.float32(rows * bands), np.float32(0))


@compiled
def _finish(
    power: NDArray,
    own_noise: NDArray,
    noise: NDArray,
    beat: NDArray,
    spurs: NDArray,
    splatter: NDArray,
    response: NDArray,
    gain: NDArray,
) -> NDArray:
    cells = np.empty_like(power)
    one = np.float32(1)
    for row in range(len(power)):
        mixed, own, fresh, cross, out = power[row], own_noise[row], noise[row], beat[row], cells[row]
        for band in range(len(out)):
            room = one / (own[band] if own[band] > one else one)
            signal = mixed[band] * room + spurs[band]
            added = abs(one - own[band] * room + splatter[row]) * fresh[band]
            total = signal + added + np.sqrt(signal * added) * cross[band]
            out[band] = abs(total) * response[band] * gain[row]
    return cells
