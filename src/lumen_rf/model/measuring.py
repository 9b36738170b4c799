"""Where a link is and how strong, from the cells that the field network marks as the link's."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lumen_rf.compiled import compiled
from lumen_rf.features.waterfall import LEVELS_DB, SHARE_CELL

_SURE = np.log(0.7 / 0.3)
"""The logit of the share above which a cell's power counts as the link's."""
_LEAST_DB, _PLATEAU_DB = 2.0, 2.0
_VOTES = np.sqrt(np.where(LEVELS_DB > _LEAST_DB, LEVELS_DB, 0))
"""The marks are coarse, and take in some Wi-Fi. So the channel is chosen more by time than by power."""
_MOST_ROWS = 48
"""A burst's spectrum is the median of no more than so many."""


def measure_link(
    cells: Sequence[NDArray], coded: Sequence[NDArray], noise: Sequence[NDArray], shares: Sequence[NDArray]
) -> tuple[float, float, float] | None:
    """The middle and the width, in bins, of the link's busiest channel, and its power during a burst.

    The arguments hold one item for each segment. None means that it cannot be told from its neighbours.
    """
    floor = np.mean(noise, 0)
    marks = [
        (share[0, 0] > _SURE).repeat(SHARE_CELL[0], 0)[: len(rows)]
        for share, rows in zip(shares, cells, strict=True)
    ]
    weights = np.sum(
        [_votes(np.ascontiguousarray(each), at, _VOTES) for each, at in zip(coded, marks, strict=True)], 0
    )
    if not weights.any():
        return None
    peak = int(np.convolve(weights, (1, 2, 1), "same").argmax())
    near = slice(max(0, peak - 1), peak + 2)
    marked = np.concatenate([each[:, peak // SHARE_CELL[1]] for each in marks])
    channel = np.concatenate([rows[:, near] for rows in cells]) @ (1 / floor[near])
    by_row = 10 * np.log10(np.maximum(channel / len(floor[near]), 1))
    usual_db = _lowest_plateau(by_row[marked & (by_row > _LEAST_DB)])
    if usual_db is None:
        return None
    alike = np.abs(by_row - usual_db) <= _PLATEAU_DB
    if marked[alike].mean() < 0.2:
        return None
    chosen = np.flatnonzero(alike & marked)
    chosen = chosen[:: -(-len(chosen) // _MOST_ROWS)]
    segment_of, row_of = np.divmod(chosen, len(cells[0]))
    spectra = np.array([cells[at][row] for at, row in zip(segment_of, row_of, strict=True)])
    burst = np.sort(spectra.T)[:, len(spectra) // 2] - floor
    low, high = _around(burst, peak, 0.05)
    fainter = (by_row > _LEAST_DB) & (by_row < usual_db - 2 * _PLATEAU_DB)
    if high - low > SHARE_CELL[1] and fainter.sum() > alike.sum() / 2:
        return None  # This may be busy Wi-Fi, with the link showing in its gaps.
    total = float(burst[low:high].sum())
    return ((low + high - 1) / 2, high - low, total) if total > 0 else None


@compiled
def _votes(coded: NDArray, marks: NDArray, votes: NDArray) -> NDArray:
    """For each bin, the sum of the votes of its marked cells."""
    total, width = np.zeros(coded.shape[1], np.float32), SHARE_CELL[1]
    for row in range(len(marks)):
        for column in range(marks.shape[1]):
            if marks[row, column]:
                for band in range(np.uint64(column * width), np.uint64(column * width + width)):
                    total[band] += votes[coded[row, band]]
    return total


def _lowest_plateau(levels_db: NDArray) -> float | None:
    """The lowest level that a quarter of the rows share. Whatever lies over the link can only add to it."""
    levels_db = np.sort(levels_db)
    ends = levels_db.searchsorted(levels_db + _PLATEAU_DB, "right")
    wide = np.flatnonzero(ends - np.arange(len(ends)) >= len(ends) / 4)
    return float(levels_db[(wide[0] + ends[wide[0]]) // 2]) if len(wide) else None


def _around(spectrum: NDArray, peak: int, fraction: float) -> tuple[int, int]:
    """The bins next to the peak that stay above a fraction of it. A dip of up to two bins is bridged."""
    above, low, high = (spectrum > fraction * spectrum[peak]).tolist(), peak, peak + 1
    while any(above[max(0, low - 3) : low]):
        low -= 1
    while any(above[high : high + 3]):
        high += 1
    return low, high
