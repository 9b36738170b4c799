"""Gathering a network's evidence on recorded windows, as they are and under field conditions."""

from collections.abc import Sequence

import numpy as np

from lumen_rf.data.augmenting import Cast
from lumen_rf.data.sky import Sky
from lumen_rf.data.windows import Window
from lumen_rf.model.decision import Evidence
from lumen_rf.model.model import Model
from lumen_rf.parallel import cores, ordered_map


def as_recorded(model: Model, windows: Sequence[Window]) -> list[Evidence]:
    """The evidence on each window."""
    return list(ordered_map(lambda window: model.evidence(window.read(), window.active), windows, cores()))


def in_the_field(model: Model, sky: Sky, windows: Sequence[Window], count: int) -> list[Evidence]:
    """The evidence on weakened, faded and crowded versions of the windows; with none, on background."""
    depth = model.card.front_end.depth

    def hear(index: int) -> Evidence:
        rng = np.random.default_rng([index, len(windows)])
        cast = (
            Cast([windows[index * len(windows) // count]], sky.neighbours(rng))
            if windows
            else sky.background(rng)
        )
        return model.evidence(sky.window(rng, cast, depth), [True] * depth)

    return list(ordered_map(hear, range(count), cores()))


def in_pairs(
    model: Model, sky: Sky, by_class: Sequence[Sequence[Window]], count: int
) -> list[list[Evidence]]:
    """The evidence on skies that hold two classes, filed under whichever of the two the network names."""
    depth = model.card.front_end.depth

    def hear(index: int) -> tuple[list[int], Evidence]:
        rng = np.random.default_rng(index)
        pair = rng.permutation(len(by_class))[:2].tolist()
        links = [by_class[each][int(rng.integers(len(by_class[each])))] for each in pair]
        return pair, model.evidence(sky.window(rng, Cast(links, []), depth), [True] * depth)

    found: list[list[Evidence]] = [[] for _ in by_class]
    for pair, evidence in ordered_map(hear, range(count), cores()):
        if (top := int(evidence.scores.argmax())) in pair:
            found[top].append(evidence)
    return found
