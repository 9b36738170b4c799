"""Whether a window's packets keep a clock, as a control link's do and sporadic traffic does not.

A sparse hopper shows the network two or three packets in a segment, which any packet radio might have sent.
Over a whole window there are enough to test.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lumen_rf.compiled import compiled
from lumen_rf.features.waterfall import LOWEST_DB, ROWS, SHARE_CELL, STEP_DB

_MARKED = 0.25
"""The least share of a marked cell. It must also be half the segment's greatest."""
_LONGEST_STEPS = 5
"""Of the coarse map, 8 ms by default. A longer mark is no single packet."""
_BUSY_LEVEL, _BUSY_CELLS = round((6 - LOWEST_DB) / STEP_DB), 6
"""A coarse cell holds a signal if so many of its own cells are 6 dB over the noise."""
_PATCH, _ASIDE_BINS, _RISE = (2, 4), 12, 4 / STEP_DB
"""A packet starts where a patch stands 4 dB over the one before it and over those to either side."""
_SAME_ROWS = 4
"""Packets that start within so many rows count as one."""
_MOST_SEGMENTS, _MOST_PACKETS = 3, 32
_PERIODS = np.geomspace(25, 128, 2500, dtype=np.float32)
"""In rows, or 5 to 25 ms, by steps that slip one row in three segments. Multiples cover other periods."""
_TOLERANCE_ROWS, _STRAYS = 1.6, 0.15
"""How far a packet may be off its turn, and the share that are someone else's."""
_EVEN, _WEIGHT, _BOUNDS = 3.5, 1.5, (-10.0, 7.0)
"""Odds are the log ratio's excess over the first, which sporadic packets pass once in 30 at most."""
_CLEAR_VIEW = (0.3, 0.8)
"""Neighbours hide a clock, so its lack counts only as the packets make up this much of all busy cells."""
_BLUETOOTH_S, _IN_STEP = 1.25e-3, 0.6
"""Bluetooth's and BLE's connections keep to this grid. Packets do if their mean phasor on it is this long."""


def timing_odds(
    waterfalls: Sequence[NDArray] | NDArray, shares: Sequence[NDArray], segment_s: float
) -> float:
    """What the timing of the packets that the network marks adds to the log odds of a link.

    The sequences hold one item for each segment. It is 0 for a wide link, a dense one, and long bursts.
    """
    found: list[tuple[int, int]] = []
    in_packets = busy = 0
    for place in range(len(shares))[-_MOST_SEGMENTS:]:
        coded, share = np.ascontiguousarray(waterfalls[place]), (1 + np.tanh(shares[place][0, 0] / 2)) / 2
        if place and np.array_equal(coded, waterfalls[place - 1]):
            continue  # A short recording is stretched by repeats, which would pass for a clock.
        packets, own, every = _packets(coded, share > max(_MARKED, share.max() / 2))
        found += [(place * ROWS + row, column) for row, column in packets]
        in_packets, busy = in_packets + own, busy + every
    starts = np.array(sorted(found), np.float32).reshape(-1, 2)
    rows, columns = starts[np.diff(starts[:, 0], prepend=-np.inf) > _SAME_ROWS][:_MOST_PACKETS].T.copy()
    odds = float(np.clip(_WEIGHT * (clock_ratio(rows) - _EVEN), *_BOUNDS))
    if odds <= 0:
        return odds * float(np.interp(in_packets / max(busy, 1), _CLEAR_VIEW, (0, 1)))
    return odds if _is_no_neighbour(rows * segment_s / ROWS, columns) else 0.0


def _is_no_neighbour(times_s: NDArray, columns: NDArray) -> bool:
    """Neighbours keep clocks too: a mouse on its one channel, and Bluetooth on its grid."""
    hops = np.abs(columns - np.median(columns)).mean() > 1
    return bool(hops and abs(np.exp(2j * np.pi * times_s / _BLUETOOTH_S).mean()) < _IN_STEP)


@compiled
def clock_ratio(times: NDArray[np.float32]) -> float:
    """The log likelihood ratio of a clock of any period against random times.

    With a clock, each packet is expected at the phase of any earlier one, so a frame may hold several.
    For random times the ratio's mean is 1, so it passes e^x with a chance of at most e^-x.
    """
    ratios, near = np.ones(len(_PERIODS)), np.empty_like(_PERIODS)
    rates, reaches = np.float32(1) / _PERIODS, _PERIODS / np.float32(_TOLERANCE_ROWS)
    for count in range(1, len(times)):
        near[:] = 0
        for gap in times[count] - times[:count]:
            for each in range(len(near)):
                cycles = gap * rates[each]
                near[each] += max(
                    np.float32(1) - abs(cycles - np.rint(cycles)) * reaches[each], np.float32(0)
                )
        new = max(_STRAYS, 1 / (count + 1))
        for each in range(len(near)):
            ratios[each] *= new + (1 - new) / count * near[each] * reaches[each]
    return float(np.log(ratios.mean()))


@compiled
def _packets(coded: NDArray, marks: NDArray) -> tuple[list[tuple[int, int]], int, int]:
    """Each marked packet's first row and coarse column; how many busy cells are theirs, and of how many."""
    (steps, columns), (height, width) = marks.shape, SHARE_CELL
    busy, starts, in_packets = _busy(coded), [], 0
    for column in range(columns):
        first = 0
        for stop in range(steps + 1):
            if stop < steps and marks[stop, column]:
                continue
            if 0 < stop - first <= _LONGEST_STEPS:
                row = _start(coded, first * height - height // 2, stop * height, column * width)
                if row:
                    starts.append((row, column))
                    in_packets += busy[first:stop, column].sum()
            first = stop + 1
    return starts, in_packets, busy.sum()


@compiled
def _busy(coded: NDArray) -> NDArray:
    height, width = SHARE_CELL
    busy = np.empty((len(coded) // height, coded.shape[1] // width), np.bool_)
    loud = np.empty(coded.shape[1], np.uint8)
    for step in range(len(busy)):
        loud[:] = 0
        for row in coded[step * height : (step + 1) * height]:
            for band in range(len(loud)):
                loud[band] += row[band] > _BUSY_LEVEL
        for column in range(busy.shape[1]):
            busy[step, column] = loud[column * width : (column + 1) * width].sum() >= _BUSY_CELLS
    return busy


@compiled
def _start(coded: NDArray, first: int, stop: int, first_bin: int) -> int:
    """Of these rows, the one with the steepest rise of something narrow in a coarse column, or else 0."""
    steepest, start = _RISE, 0
    for row in range(max(first, _PATCH[0]), min(stop, len(coded) - _PATCH[0] + 1)):
        for band in range(first_bin, first_bin + SHARE_CELL[1], _PATCH[1] // 2):
            level = _level(coded, row, band)
            rise = level - _level(coded, row - _PATCH[0], band)
            if rise > steepest:
                aside = max(_level(coded, row, band - _ASIDE_BINS), _level(coded, row, band + _ASIDE_BINS))
                if level - aside > _RISE:
                    steepest, start = rise, row
    return start


@compiled
def _level(coded: NDArray, row: int, band: int) -> float:
    """The mean of a patch. Outside the band there is nothing but noise."""
    if not 0 <= band <= coded.shape[1] - _PATCH[1]:
        return -LOWEST_DB / STEP_DB
    total = 0
    for down in range(_PATCH[0]):
        for across in range(_PATCH[1]):
            total += coded[row + down, band + across]
    return total / (_PATCH[0] * _PATCH[1])
