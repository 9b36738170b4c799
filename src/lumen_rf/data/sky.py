"""Skies for the field network to learn from: recorded links among recorded and built-in neighbours."""

from collections.abc import Sequence

import numpy as np

from lumen_rf.data.augmenting import Cast, Mixer
from lumen_rf.data.bank import LONE, STRANGER
from lumen_rf.data.entry import BACKGROUND
from lumen_rf.data.split import Stretch
from lumen_rf.data.windows import Lottery, Window, balanced, screened_windows

_AROUND_A_LINK = Lottery(range(3), (0.21, 0.46, 0.33))
_WITH_NO_LINK = Lottery(range(4), (0.04, 0.54, 0.36, 0.06))
"""How many layers of background a sky has."""
_LONE_SHARE = 0.55
"""Of the skies with no link, those in which one kind of neighbour takes the link's place.

It gets the company that a link would, or a crowd would count as evidence of a link.
"""
_LONE_WEIGHT = 0.2
"""In any other layer they are rare, or links would seldom be seen under Wi-Fi."""


class Sky:
    """Draws scenes. `recorded` and `built_in` hold windows of any one depth."""

    def __init__(self, mixer: Mixer, recorded: Sequence[Window], built_in: Sequence[Window]) -> None:
        self.mixer = mixer
        self.links = balanced([window for window in recorded if window.label != BACKGROUND])
        self.strangers = [window for window in built_in if window.label == STRANGER]
        self._lone = [window for window in built_in if window.recording.entry.state == LONE]
        own, busy = (
            [w for w in windows if w.label == BACKGROUND and w.recording.entry.state != LONE]
            for windows in (recorded, built_in)
        )
        weights = np.sqrt([len(own), len(busy), len(self._lone)]) * (1, 1, _LONE_WEIGHT)
        self._backgrounds = Lottery([own, busy, self._lone], weights)

    @classmethod
    def of(cls, mixer: Mixer, recorded: Sequence[Stretch], built_in: Sequence[Stretch], depth: int) -> "Sky":
        return cls(mixer, screened_windows(recorded, depth), screened_windows(built_in, depth))

    def sources(self) -> list[tuple[str, str]]:
        """The label and session of all that it draws from."""
        pools = (self.links.pool, self.strangers, *self._backgrounds.pool)
        return sorted({window.source for pool in pools for window in pool})

    def neighbours(self, rng: np.random.Generator, layers: Lottery[int] = _AROUND_A_LINK) -> list[Window]:
        """None, one or more layers of background."""
        if not any(self._backgrounds.pool):
            return []
        return [_any_of(rng, self._backgrounds.draw(rng)) for _ in range(layers.draw(rng))]

    def linked(self, rng: np.random.Generator, count: int) -> Cast:
        return Cast([self.links.draw(rng) for _ in range(count)], self.neighbours(rng))

    def background(self, rng: np.random.Generator) -> Cast:
        if self._lone and rng.random() < _LONE_SHARE:
            return Cast([], [_any_of(rng, self._lone), *self.neighbours(rng)])
        return Cast([], self.neighbours(rng, _WITH_NO_LINK))

    def stranger(self, rng: np.random.Generator) -> Cast:
        if not self.strangers or rng.random() < 0.08:
            return Cast([], self.neighbours(rng), continuous=True)
        return Cast([_any_of(rng, self.strangers)], self.neighbours(rng))

    def window(self, rng: np.random.Generator, cast: Cast, depth: int) -> list[np.ndarray]:
        """Consecutive waterfalls under one and the same channel."""
        seed = rng.integers(2**32)
        return [self.mixer.mix(np.random.default_rng(seed), cast, place).coded for place in range(depth)]


def _any_of(rng: np.random.Generator, windows: Sequence[Window]) -> Window:
    return windows[int(rng.integers(len(windows)))]
