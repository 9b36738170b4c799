"""The windows of a data set, and the paper's balanced sampling of them."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from lumen_rf.data.cache import Cached
from lumen_rf.data.entry import BACKGROUND
from lumen_rf.data.split import Stretch
from lumen_rf.features.segments import windows

Item = TypeVar("Item")


@dataclass(frozen=True, slots=True)
class Window:
    """Consecutive segments of one recording, in the slice of its band where the signal is strongest."""

    stretch: Stretch
    segments: tuple[int, ...]
    part: int

    @property
    def recording(self) -> Cached:
        return self.stretch.recording

    @property
    def label(self) -> str:
        return self.recording.entry.label

    @property
    def source(self) -> tuple[str, str]:
        """Its label and session. One session may hold several classes."""
        return self.label, self.recording.entry.session

    @property
    def active(self) -> NDArray[np.bool_]:
        """Whether screening found a signal in each segment."""
        return self.recording.activity[list(self.segments), self.part] > 1

    def read(self) -> NDArray:
        """The features, one row for each segment."""
        first = self.segments[0]
        values = self.recording.read(first, self.segments[-1] - first + 1, self.part)
        return values[[segment - first for segment in self.segments]]


def screened_windows(stretches: Iterable[Stretch], depth: int) -> list[Window]:
    """All windows but the empty ones, which must not pass for their recording's class."""
    found = []
    for stretch in stretches:
        recording = stretch.recording
        for group in windows(range(stretch.first, stretch.stop), depth, recording.starts_run.item):
            activity = recording.activity[group]
            if recording.entry.label == BACKGROUND:
                found.append(Window(stretch, tuple(group), group[0] % activity.shape[1]))
            elif activity.max() > 1:
                strength = np.log(np.maximum(activity, 1)).sum(0)
                strongest = np.flatnonzero(strength >= 0.9 * strength.max())
                found.append(Window(stretch, tuple(group), int(strongest[len(strongest) // 2])))
    return found


class Lottery(Generic[Item]):
    """Draws from a pool by weight. It spares each draw the checks that `rng.choice` makes."""

    def __init__(self, pool: Sequence[Item], weights: Iterable[float]) -> None:
        self.pool, self._bounds = pool, list(accumulate(weights))

    def draw(self, rng: np.random.Generator) -> Item:
        return self.pool[bisect_right(self._bounds, rng.random() * self._bounds[-1])]


def balanced(pool: Sequence[Window]) -> Lottery[Window]:
    """Draws every class equally often, and within a class every flight state."""
    keys = [(window.label, window.recording.entry.state) for window in pool]
    sizes = Counter(keys)
    states = Counter(label for label, _ in sizes)
    return Lottery(pool, (1 / (sizes[key] * states[key[0]]) for key in keys))


def at_most(pool: Sequence[Window], per_class: int) -> list[Window]:
    """Thin each class evenly."""
    by_label = defaultdict(list)
    for window in pool:
        by_label[window.label].append(window)
    return [
        members[index]
        for members in by_label.values()
        for index in np.linspace(0, len(members) - 1, min(per_class, len(members))).astype(int)
    ]
