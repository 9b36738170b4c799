"""Skies for the field network to learn from: recorded links among recorded and built-in neighbours."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from lumen_rf.data.augmenting import Mixer, Scene
from lumen_rf.data.entry import BACKGROUND, Entry
from lumen_rf.data.preparing import features_of
from lumen_rf.data.split import Stretch
from lumen_rf.data.windows import BalancedSampler, Window, screened_windows
from lumen_rf.features.settings import FrontEnd

STRANGER = "\0stranger"
"""The label of the built-in links that stand in for all that a model was not trained on."""
Purpose = Literal["train", "calibrate"]

FIRST_SEED = 7_000_000
"""Built-in signals use seeds from here on, which keeps them apart from users' simulated sets."""


@dataclass(frozen=True)
class BankSize:
    """How many built-in scenes of each kind to simulate."""

    neighbours: int
    clutter: int
    strangers: int


def hears_wifi(front_end: FrontEnd, centers_hz: Sequence[float | None]) -> bool:
    """Whether recordings are from a band with Wi-Fi in it. With no frequency given, a wide one may be."""
    return any(
        front_end.sample_rate_hz >= 2e6
        if center is None
        else 2.38e9 < center < 2.52e9 or 5.1e9 < center < 7.2e9
        for center in centers_hz
    )


def bank(front_end: FrontEnd, size: BankSize, purpose: Purpose, segments: int) -> list[Stretch]:
    """Simulated neighbours and strangers at the model's rate. The two purposes share none."""
    first = FIRST_SEED + 100_000 * (purpose == "calibrate")
    common = f"rate={front_end.sample_rate_hz:.0f}&seconds={segments * front_end.segment_s:g}"
    centers_hz = np.random.default_rng(first).uniform(2405e6, 2480e6, size.neighbours).round(-5)
    entries = [
        Entry(f"sim:background?seed={first + n}&freq={center:.0f}&{common}", BACKGROUND, f"sky-{n}")
        for n, center in enumerate(centers_hz)
    ]
    entries += [
        Entry(f"sim:random-clutter?variant={first + n}&seed={first + n}&{common}", BACKGROUND, f"clutter-{n}")
        for n in range(size.clutter)
    ]
    entries += random_links("any", STRANGER, range(first, first + size.strangers), common)
    return [Stretch.whole(each) for each in features_of(entries, front_end, "Built-in neighbours")]


def random_links(family: str, label: str, variants: range, keys: str) -> list[Entry]:
    """Three recordings of each made-up link, with other hop sets and levels, filed as one session."""
    return [
        Entry(
            f"sim:random-{family}?variant={variant}&seed={3 * variant + n}&{keys}",
            label,
            f"{family}-{variant}",
        )
        for variant in variants
        for n in range(3)
    ]


@dataclass(frozen=True)
class Cast:
    """Who is on the air."""

    links: list[Window]
    neighbours: list[Window]


class Sky:
    """Draws scenes. `recorded` and `built_in` hold windows of any one depth."""

    def __init__(self, mixer: Mixer, recorded: Sequence[Window], built_in: Sequence[Window]) -> None:
        self.mixer = mixer
        self.links = BalancedSampler([window for window in recorded if window.label != BACKGROUND])
        self.strangers = [window for window in built_in if window.label == STRANGER]
        pools = defaultdict(list)
        for origin, windows in enumerate((recorded, built_in)):
            for window in windows:
                if window.label == BACKGROUND:
                    pools[origin].append(window)
        self._backgrounds = list(pools.values())
        weights = np.sqrt([len(pool) for pool in self._backgrounds])
        self._weights = weights / weights.sum()

    @classmethod
    def of(cls, mixer: Mixer, recorded: Sequence[Stretch], built_in: Sequence[Stretch], depth: int) -> "Sky":
        return cls(mixer, screened_windows(recorded, depth), screened_windows(built_in, depth))

    def neighbours(self, rng: np.random.Generator, odds: Sequence[float] = (0.35, 0.45, 0.2)) -> list[Window]:
        """None, one or more layers of background, with the given odds for each number."""
        if not self._backgrounds:
            return []
        pools = rng.choice(len(self._backgrounds), rng.choice(len(odds), p=odds), p=self._weights)
        return [self._backgrounds[pool][rng.integers(len(self._backgrounds[pool]))] for pool in pools]

    def background(self, rng: np.random.Generator) -> Cast:
        return Cast([], self.neighbours(rng, (0.06, 0.56, 0.3, 0.08)))

    def stranger(self, rng: np.random.Generator) -> Cast:
        return Cast([self.strangers[rng.integers(len(self.strangers))]], self.neighbours(rng))

    def segment(self, rng: np.random.Generator, cast: Cast) -> Scene:
        return self.mixer.mix(rng, cast.links, cast.neighbours)

    def window(self, rng: np.random.Generator, cast: Cast, depth: int) -> list[np.ndarray]:
        """Consecutive waterfalls under one and the same channel."""
        seed = rng.integers(2**32)

        def at(place: int, windows: list[Window]) -> list[Window]:
            return [replace(window, segments=window.segments[place:]) for window in windows]

        return [
            self.mixer.mix(
                np.random.default_rng(seed), at(place, cast.links), at(place, cast.neighbours)
            ).coded
            for place in range(depth)
        ]
