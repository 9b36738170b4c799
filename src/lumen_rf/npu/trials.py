"""The windows on which an export is calibrated and checked."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from lumen_rf.data.cache import Cached
from lumen_rf.data.catalog import load_catalog
from lumen_rf.data.preparing import features_of
from lumen_rf.data.split import Stretch, sessions_of
from lumen_rf.data.windows import Window, at_most, screened_windows
from lumen_rf.errors import LumenError
from lumen_rf.model.card import Card
from lumen_rf.sim.profiles import catalogue
from lumen_rf.sources.base import SourceOptions

CALIBRATION_WINDOWS = 200
_SIMULATED_RATES_HZ = (250e3, 100e6)
_WINDOWS_PER_SCENE = 8


def trial_windows(
    card: Card, data: Sequence[str | Path], options: SourceOptions, count: int, calibrate: bool
) -> tuple[list[Window], list[Window]]:
    """Windows to calibrate on and about `count` to check on, which share no segment."""
    data = data or [_simulated_set(card, count)]
    recordings = features_of(load_catalog(data, options), card.front_end)
    sides = _halves(recordings) if calibrate else ([], [Stretch.whole(each) for each in recordings])
    calibration, check = (screened_windows(side, card.front_end.depth) for side in sides)
    if not check or (calibrate and not calibration):
        raise LumenError(f"{', '.join(map(str, data))}: holds too little signal to check an export on")
    return _thinned(calibration, min(count, CALIBRATION_WINDOWS)), _thinned(check, count)


def _simulated_set(card: Card, count: int) -> str:
    """The model's own classes where the simulator knows them, other links, and background."""
    front_end, known = card.front_end, catalogue(None)
    lowest, highest = _SIMULATED_RATES_HZ
    if front_end.sample_rate_hz > highest:
        raise LumenError("this model is wider than the simulator; give --data to check it on recordings")
    names = [*known.sets["starter"], *(name for name in card.simulated if name in known.names)]
    sessions = -(-count // (len(names) * _WINDOWS_PER_SCENE))
    seconds = (_WINDOWS_PER_SCENE + front_end.depth - 1) * front_end.segment_s
    rate_hz = max(lowest, front_end.sample_rate_hz)
    return f"sim:{','.join(names)}?seed=3588&sessions={sessions}&seconds={seconds:g}&rate={rate_hz:.0f}"


def _halves(recordings: list[Cached]) -> tuple[list[Stretch], list[Stretch]]:
    """A class's sessions go to the two sides in turn. A class with only one is cut in time."""
    groups = sessions_of(recordings)
    totals, seen = Counter(group[0].entry.label for group in groups), Counter[str]()
    sides: tuple[list[Stretch], list[Stretch]] = ([], [])
    for group in groups:
        label = group[0].entry.label
        seen[label] += 1
        for recording in group:
            if totals[label] > 1:
                sides[seen[label] % 2].append(Stretch.whole(recording))
            else:
                # One segment is left out, since a recording's last reaches back into the one before.
                middle = (len(recording) - 1) // 2
                sides[0].append(Stretch(recording, 0, middle))
                sides[1].append(Stretch(recording, middle + (middle > 0), len(recording)))
    return sides


def _thinned(windows: list[Window], count: int) -> list[Window]:
    return at_most(windows, -(-count // max(1, len({window.label for window in windows}))))
