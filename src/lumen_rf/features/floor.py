"""The receiver's own noise floor, found anew in each segment so that gain does not matter.

A percentile of the segment would rise with a wide link that never pauses. So time and frequency are used
in turn: what never goes away in a band is its *steady* level, and the part of that which has a receiver's
shape (symmetric, flat in the middle, falling gently to the edges) is the *noise*.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from lumen_rf.compiled import compiled
from lumen_rf.features.spectra import Framing, looks

_DYNAMIC_RANGE = 1e5
"""Without noise, as when most samples are exactly 0, the floor is put this far under the mean power."""
_ROLL_OFF_SHARE = 0.2
"""The share of the band, at each edge, in which a receiver's filter may fall."""
_CLIFF = 10 ** (4.5 / 10)
"""A transmitter's edge rises by this much within 2.3 % of the band, from a level shelf, and covers most of
its height in that step. A receiver's filter is gentler, or else goes on falling to the end of the band."""


def steady_level(cells: NDArray, samples: int, framing: Framing) -> NDArray:
    """Each band's mean over the times when no burst is in it.

    Rows are first averaged to calm the noise, but never so many that the gaps between bursts close.
    """
    return _quiet_mean(cells, *_grouping(samples, framing))


@lru_cache(maxsize=64)
def _grouping(samples: int, framing: Framing) -> tuple[int, float]:
    """How many rows make a block, and the looks in each of its bands."""
    wanted = round(48 * framing.rows / looks(samples, framing, framing.rows))
    group = max(1, min(wanted, 8, framing.rows // 8))
    return group, looks(samples, framing, group)


@compiled
def _quiet_mean(cells: NDArray, group: int, block_looks: float) -> NDArray:
    rows, bands = cells.shape
    blocks = np.empty((rows // group, bands), np.float32)
    level = np.full(bands, np.inf, np.float32)
    mean = np.zeros(bands, np.float32)
    for block in range(len(blocks)):
        for band in range(bands):
            blocks[block, band] = cells[block * group, band]
        for row in range(block * group + 1, block * group + group):
            for band in range(bands):
                blocks[block, band] += cells[row, band]
        for band in range(bands):
            level[band] = blocks[block, band] if blocks[block, band] < level[band] else level[band]
            mean[band] += blocks[block, band]
    reach = np.float32(1 + 3 / np.sqrt(block_looks))
    # Climb from the quietest block to the mean of those that are like it.
    for _ in range(3 if block_looks > 20 else 10):
        total, count = np.zeros(bands, np.float32), np.zeros(bands, np.float32)
        for block in range(len(blocks)):
            for band in range(bands):
                quiet = np.float32(blocks[block, band] <= reach * level[band])
                total[band] += quiet * blocks[block, band]
                count[band] += quiet
        level = total / count
    least = max(mean.mean() / len(blocks) / _DYNAMIC_RANGE, 1e-30)
    return np.maximum(level, np.float32(least)) / np.float32(group)


@compiled
def receiver_noise(steady: NDArray) -> NDArray:
    """The noise under a steady level, without its spurs and continuous links."""
    bands = len(steady)
    half = np.empty(bands // 2, np.float32)  # From the edge inwards, the quieter of the two sides.
    for band in range(len(half)):
        first, stop = max(0, band - min(band, 2)), band + min(band, 2) + 1
        half[band] = min(_median(steady[first:stop]), _median(steady[::-1][first:stop]))
    edge = int(_ROLL_OFF_SHARE * bands)
    middle = _median(half[edge:])
    plateau = min(middle, 1.1 * half[edge:].min() if middle > 2 * half[edge:].min() else middle)
    step = max(3, round(0.023 * bands))
    for band in range(2, edge):
        rise, before = half[band + step] / half[band], half[band] / half[max(0, band - step)]
        if rise > _CLIFF and rise > before**3 and rise**2 > plateau / half[band]:
            plateau = min(plateau, half[band])
            break
    noise = np.full(bands, plateau, np.float32)
    for band in range(edge - 1, -1, -1):
        noise[band] = noise[bands - 1 - band] = min(half[band], plateau)
    return noise


@compiled
def _median(values: NDArray) -> float:
    """By counting, which for a handful of values is quicker than sorting a copy."""
    for value in values:
        below, equal = 0, 0
        for other in values:
            below += other < value
            equal += other == value
        if below <= len(values) // 2 < below + equal:
            return float(value)
    return np.nan
