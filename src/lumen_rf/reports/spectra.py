"""What the mean PSD alone shows: its shape for each class and flight state, and a linear classifier on it."""

import math
import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from lumen_rf.data.cache import Cached
from lumen_rf.data.entry import BACKGROUND
from lumen_rf.data.split import Stretch
from lumen_rf.data.windows import Window, at_most, screened_windows
from lumen_rf.features.segments import windows
from lumen_rf.features.settings import FrontEnd, default_fft_size
from lumen_rf.model.verdict import Verdict
from lumen_rf.reports.judging import Judged, bursts_s, by_session, overlapping, spans_s

BANDS = 512
_TRAINING_WINDOWS = 12_000
_WINDOWS_IN_A_CURVE = 40


@dataclass(frozen=True)
class Spectra:
    """Mean PSDs in dB over their own median, by class and then flight state."""

    offset_hz: NDArray[np.float64]
    curves: dict[str, dict[str, NDArray]]


def psd_front_end(front_end: FrontEnd) -> FrontEnd:
    """A model's own front end if it gives a PSD, and else the paper's at the same rate and segment length."""
    if front_end.feature == "psd":
        return front_end
    longest = 2 ** int(math.log2(front_end.segment_s * front_end.sample_rate_hz))
    size = min(default_fft_size("psd", front_end.sample_rate_hz), longest)
    return replace(front_end, feature="psd", fft_size=size)


def _shape_db(window: Window) -> NDArray[np.float32]:
    """A window's mean PSD in wider bands, less its median so that the receiver's gain drops out."""
    power = 10 ** (window.read().astype(np.float32) / 10)
    level_db = 10 * np.log10(power.reshape(len(power), min(BANDS, power.shape[1]), -1).mean((0, 2)))
    return level_db - np.median(level_db)


def mean_spectra(recordings: Sequence[Cached], front_end: FrontEnd) -> Spectra:
    """The paper's Figure 2."""
    by_state = defaultdict(list)
    for recording in recordings:
        by_state[recording.entry.state or ""].append(Stretch.whole(recording))
    shapes: dict[str, dict[str, list[NDArray]]] = defaultdict(lambda: defaultdict(list))
    for state, stretches in sorted(by_state.items()):
        for window in at_most(screened_windows(stretches, 1), _WINDOWS_IN_A_CURVE):
            shapes[window.label][state].append(10 ** (_shape_db(window) / 10))
    curves = {
        label: {state: 10 * np.log10(np.mean(powers, 0)) for state, powers in states.items()}
        for label, states in sorted(shapes.items())
    }
    bands = min(BANDS, front_end.fft_size)
    return Spectra(((np.arange(bands) + 0.5) / bands - 0.5) * front_end.sample_rate_hz, curves)


def linear_baseline(
    train: Sequence[Cached], test: Sequence[Cached], depth: int
) -> tuple[Judged, list[str], int] | None:
    """Logistic regression's verdicts on `test`, its classes and its parameters. It needs two classes."""
    links = [Stretch.whole(each) for each in train if each.entry.label != BACKGROUND]
    pool = screened_windows(links, depth)
    classes = sorted({window.label for window in pool})
    if len(classes) < 2:
        return None
    pool = at_most(pool, max(1, _TRAINING_WINDOWS // len(classes)))
    classifier = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced", max_iter=500))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        classifier.fit(np.array([_shape_db(window) for window in pool]), [window.label for window in pool])

    def judge(recording: Cached, session: int) -> tuple[Judged]:
        groups = list(windows(range(len(recording)), depth, recording.starts_run.item))
        parts = [int(recording.activity[group].sum(0).argmax()) for group in groups]
        whole, span_s = Stretch.whole(recording), recording.span_s
        shapes = [_shape_db(Window(whole, tuple(g), part)) for g, part in zip(groups, parts, strict=True)]
        verdicts = [
            Verdict("window", "", None, span_s[g[0], 0], span_s[g[-1], 1], "known", name, name, 1, 0, False)
            for g, name in zip(groups, classifier.predict(np.array(shapes)).tolist(), strict=True)
        ]
        holds = overlapping(spans_s(verdicts), bursts_s(recording))
        return (Judged.of(verdicts, recording.entry.label, session, holds),)

    weights = classifier[-1].coef_.size + classifier[-1].intercept_.size
    return by_session(test, judge, "Linear baseline")[0], classes, weights
