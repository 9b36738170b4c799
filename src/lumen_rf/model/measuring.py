"""Where a link is and how strong, from the cells that the field network marks as the link's."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lumen_rf.features.waterfall import SHARE_CELL

_SURE = np.log(0.7 / 0.3)
"""The logit of the share above which a cell's power counts as the link's."""


def measure_link(
    cells: Sequence[NDArray], noise: Sequence[NDArray], shares: Sequence[NDArray]
) -> tuple[float, float, float] | None:
    """The middle and the width, in bins, of the link's busiest channel, and its power during a burst.

    The arguments hold one item for each segment. None means that no cell is surely the link's.
    """
    excess = np.concatenate([power - floor for power, floor in zip(cells, noise, strict=True)])
    marks = [
        (share[0, 0] > _SURE).repeat(SHARE_CELL[0], 0).repeat(SHARE_CELL[1], 1)[: len(power)]
        for share, power in zip(shares, cells, strict=True)
    ]
    marked = np.concatenate(marks)
    if not marked.any():
        return None
    spectrum = np.where(marked, excess, 0).sum(0)
    low, high = _around(spectrum, int(spectrum.argmax()), 0.25)
    # The marks are coarse, so the rows in which this channel is on give its edges.
    by_row = np.where(marked[:, low:high].any(1), excess[:, low:high].sum(1), 0)
    if by_row.max() <= 0:
        return None
    loud = by_row > 0.5 * np.average(by_row, weights=np.maximum(by_row, 0))
    burst = np.median(excess[loud], 0)
    low, high = _around(burst, low + int(burst[low:high].argmax()), 0.05)
    power = float(burst[low:high].sum())
    return ((low + high - 1) / 2, high - low, power) if power > 0 else None


def _around(spectrum: NDArray, peak: int, fraction: float) -> tuple[int, int]:
    """The bins next to the peak that stay above a fraction of it. A dip of up to two bins is bridged."""
    above = np.union1d(np.flatnonzero(spectrum > fraction * spectrum[peak]), [peak])
    runs = np.split(above, np.flatnonzero(np.diff(above) > 3) + 1)
    run = next(run for run in runs if run[-1] >= peak)
    return int(run[0]), int(run[-1]) + 1
