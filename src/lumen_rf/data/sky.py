"""Skies for the field network to learn from: recorded links among recorded and built-in neighbours."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np

from lumen_rf.data.augmenting import Cast, Mixer
from lumen_rf.data.bank import STRANGER
from lumen_rf.data.entry import BACKGROUND
from lumen_rf.data.split import Stretch
from lumen_rf.data.windows import BalancedSampler, Window, screened_windows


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
        self._weights = np.sqrt([len(pool) for pool in self._backgrounds]).tolist()

    @classmethod
    def of(cls, mixer: Mixer, recorded: Sequence[Stretch], built_in: Sequence[Stretch], depth: int) -> "Sky":
        return cls(mixer, screened_windows(recorded, depth), screened_windows(built_in, depth))

    def sessions(self) -> list[str]:
        """All that it draws from."""
        pools = (self.links.pool, self.strangers, *self._backgrounds)
        return sorted({window.recording.entry.session for pool in pools for window in pool})

    def neighbours(
        self, rng: np.random.Generator, odds: Sequence[float] = (0.25, 0.48, 0.27)
    ) -> list[Window]:
        """None, one or more layers of background, with the given odds for each number."""
        if not self._backgrounds:
            return []
        pools = [self._backgrounds[pick(rng, self._weights)] for _ in range(pick(rng, odds))]
        return [pool[rng.integers(len(pool))] for pool in pools]

    def linked(self, rng: np.random.Generator, count: int) -> Cast:
        return Cast([self.links.draw(rng) for _ in range(count)], self.neighbours(rng))

    def background(self, rng: np.random.Generator) -> Cast:
        return Cast([], self.neighbours(rng, (0.04, 0.54, 0.36, 0.06)))

    def stranger(self, rng: np.random.Generator) -> Cast:
        if not self.strangers or rng.random() < 0.08:
            return Cast([], self.neighbours(rng), continuous=True)
        return Cast([self.strangers[rng.integers(len(self.strangers))]], self.neighbours(rng))

    def window(self, rng: np.random.Generator, cast: Cast, depth: int) -> list[np.ndarray]:
        """Consecutive waterfalls under one and the same channel."""
        seed = rng.integers(2**32)

        def at(place: int) -> Cast:
            links, neighbours = (
                [replace(window, segments=window.segments[place:]) for window in windows]
                for windows in (cast.links, cast.neighbours)
            )
            return Cast(links, neighbours, cast.continuous)

        return [self.mixer.mix(np.random.default_rng(seed), at(place)).coded for place in range(depth)]


def pick(rng: np.random.Generator, weights: Sequence[float]) -> int:
    """An index, by weight. It spares each draw the checks that `rng.choice` makes."""
    bounds = list(accumulate(weights))
    return bisect_left(bounds, rng.random() * bounds[-1])
