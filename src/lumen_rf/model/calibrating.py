"""Setting the decision layer's figures: prototypes from training windows, all else from validation ones."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize, minimize_scalar
from scipy.special import log_expit, log_softmax

from lumen_rf.data.augmenting import Mixer
from lumen_rf.data.bank import STRANGER
from lumen_rf.data.entry import BACKGROUND
from lumen_rf.data.sky import Sky
from lumen_rf.data.split import Stretch
from lumen_rf.data.windows import Window, at_most, screened_windows
from lumen_rf.model.card import Calibration, Prototypes
from lumen_rf.model.decision import EVEN_ODDS, Evidence, likeliest
from lumen_rf.model.listening import as_recorded, in_pairs, in_the_field
from lumen_rf.model.model import Model
from lumen_rf.model.prototypes import centers_of, distances_to, embeddings, enrolled_prototypes, whitening

_WINDOWS = 1200
"""Of each kind, shared among the classes."""
_KEPT_CLEAN, _KEPT_FIELD = 0.98, 0.95
"""The shares of validation windows that the novelty threshold leaves `known`."""
_FALSE_SHARE = 0.004
"""The share of background windows that any one class, or `unknown`, may claim."""
_UNMET_SKIES = 2.5
"""Over many more skies than calibration hears, background reaches about this much more presence."""
_MOST_EXTRA = 3.0
"""Background that passes a class's least threshold has a long tail: twice the excess is added, up to this."""
_CLOCKED = 0.1
"""A class keeps a clock if its windows' timing averages more. A stray Bluetooth packet's gives less."""
_STORED_SKIES = 1500
"""The background windows that a model file keeps, at 64 bytes each: those most like links."""
_PRESENCE, _AS_STRANGER, _NOVELTY = 5.5, (6.0, 7.2), (1.7, 1.9)
"""A few validation sessions can put a threshold anywhere, so a field network's are kept to what works."""
_LEAST_AS_TRAINED = ((5, 14), (5.5, 3.0))
"""Two numbers of classes, and what each class then needs. Of few, each has better odds against any sky."""


@dataclass(frozen=True)
class Heard:
    """The evidence that calibration works from. The first three have an item for each class."""

    train: list[list[Evidence]]
    clean: list[list[Evidence]]
    field: list[list[Evidence]]
    background: list[Evidence]
    strangers: list[list[Evidence]]
    """For each built-in stranger, a window from each of its recordings."""


def uncalibrated() -> Calibration:
    """A placeholder, so that a model can give the evidence for its own calibration."""
    return Calibration(whitening=np.eye(1), trained=[Prototypes(label="", centers=np.eye(1), radius=1)])


def listen(
    model: Model, train: Sequence[Stretch], validation: Sequence[Stretch], built_in: Sequence[Stretch]
) -> Heard:
    """Run the network over a sample of each side."""
    front_end, classes = model.card.front_end, model.card.classes
    each = int(np.clip(_WINDOWS // len(classes), 30, 200))
    fitted, checked, others = (
        screened_windows(side, front_end.depth) for side in (train, validation, built_in)
    )
    sky = Sky(Mixer(front_end), checked, others) if front_end.feature == "waterfall" else None
    fitted_by, checked_by = (
        _grouped(at_most(side, each), lambda window: window.label) for side in (fitted, checked)
    )

    def disturbed(windows: list[Window], count: int) -> list[Evidence]:
        return in_the_field(model, sky, windows, count) if sky else []

    quiet = at_most([window for window in (*checked, *others) if window.label == BACKGROUND], _WINDOWS)
    strangers = _grouped(
        [w for w in others if w.label == STRANGER], lambda window: window.recording.entry.session
    )
    pools = [fitted_by[label] for label in classes]
    paired = in_pairs(model, sky, pools, each * len(classes) // 2) if sky else [[] for _ in classes]
    return Heard(
        train=[
            as_recorded(model, own) + disturbed(own, 2 * each) + pairs
            for own, pairs in zip(pools, paired, strict=True)
        ],
        clean=[as_recorded(model, checked_by[label]) for label in classes],
        field=[disturbed(checked_by[label], min(each, 60)) for label in classes],
        background=as_recorded(model, quiet) + disturbed([], _WINDOWS // 2 if quiet else 30),
        strangers=[as_recorded(model, windows) for windows in strangers.values()],
    )


def calibrate(classes: Sequence[str], heard: Heard, taught_neighbours: bool) -> Calibration:
    """Fit the decision layer. A network that was not taught the neighbours gets prototypes of them."""
    matrix = whitening([embeddings(group) for group in (*heard.train, *heard.strangers)])
    centers = [centers_of(embeddings(group) @ matrix) for group in heard.train]
    checked = [clean + field for clean, field in zip(heard.clean, heard.field, strict=True)]
    spreads = np.array(
        [
            np.log(distances_to(at, embeddings(group) @ matrix)).mean()
            for at, group in zip(centers, checked, strict=True)
        ]
    )
    radii = np.exp((spreads + spreads.mean()) / 2)  # A class's few sessions tell only half of its spread.

    def matches(windows: Sequence[Evidence]) -> list[tuple[int, float]]:
        points = embeddings(windows).reshape(-1, len(matrix)) @ matrix
        remoteness = np.stack([distances_to(at, points) for at in centers], 1) / radii
        return [
            likeliest(each, row, taught_neighbours) for each, row in zip(windows, remoteness, strict=True)
        ]

    def novelties(groups: Sequence[Sequence[Evidence]]) -> NDArray:
        return np.array([novelty for group in groups for _, novelty in matches(group)])

    clean, field, strange = novelties(heard.clean), novelties(heard.field), novelties(heard.strangers)
    threshold = max(
        np.quantile(values, kept)
        for values, kept in ((clean, _KEPT_CLEAN), (field, _KEPT_FIELD))
        if len(values)
    )
    idle = np.array([each.presence for each in heard.background] or [0.0])
    busy = np.array([each.presence for group in checked for each in group])
    calibration = Calibration(
        whitening=matrix,
        trained=[
            Prototypes(label=c, centers=at, radius=r)
            for c, at, r in zip(classes, centers, radii, strict=True)
        ],
        enrolled_radius=_enrolled_radius(heard.strangers or checked, matrix),
        temperature=_temperature(checked),
        presence_threshold=EVEN_ODDS,
        unknown_presence_threshold=EVEN_ODDS,
        novelty_threshold=max(threshold, 0),
        quiet_curve=_logistic_fit(idle, busy),
        unknown_curve=_logistic_fit(strange if len(strange) else clean + 2, np.concatenate([clean, field])),
    )
    if taught_neighbours:
        timings = (fmean(each.timing for each in group) for group in checked)
        clocked = [label for label, timing in zip(classes, timings, strict=True) if timing > _CLOCKED]
        calibration = calibration.model_copy(update={"clocked": clocked})
        return _bounded(calibration, heard.background, matches(heard.background))
    loud = [each for each in heard.background if each.presence > calibration.presence_threshold]
    neighbours = [enrolled_prototypes(BACKGROUND, loud, calibration)] if loud else []
    return calibration.model_copy(update={"enrolled": neighbours})


def _grouped(windows: Sequence[Window], key: Callable[[Window], str]) -> dict[str, list[Window]]:
    groups = defaultdict(list)
    for window in windows:
        groups[key(window)].append(window)
    return groups


def _bounded(
    calibration: Calibration, background: Sequence[Evidence], matches: Sequence[tuple[int, float]]
) -> Calibration:
    """The thresholds of a network that knows background.

    A class that looks like background, as a drone on ordinary Wi-Fi does, must be heard more surely.
    """
    threshold = float(np.clip(calibration.novelty_threshold, *_NOVELTY))
    tops, novelties = map(np.array, zip(*matches, strict=True))
    presence, familiar = np.array([each.presence for each in background]), novelties <= threshold
    as_trained, as_stranger, timing = np.array(
        [(e.as_trained, e.as_stranger, e.timing) for e in background]
    ).T
    as_trained += timing * np.array([each.label in calibration.clocked for each in calibration.trained])[tops]
    as_stranger += timing

    def reach(claims: NDArray, claimed: NDArray) -> float:
        return float(np.quantile(np.where(claimed, claims, claims.min()), 1 - _FALSE_SHARE))

    reaches = np.array(
        [reach(as_trained, familiar & (tops == top)) for top in range(len(calibration.trained))]
    )
    least = np.interp(len(reaches), *_LEAST_AS_TRAINED)
    excess = np.maximum(reaches + _UNMET_SKIES - least, 0)
    needed = (least + excess + np.minimum(2 * excess, _MOST_EXTRA)).tolist()
    skies = embeddings(background)[presence.argsort()[-_STORED_SKIES:]] @ calibration.whitening
    step = float(np.abs(skies).max()) / 127
    return calibration.model_copy(
        update={
            "skies": np.round(skies / step).astype(np.int8),
            "sky_step": step,
            "novelty_threshold": threshold,
            "presence_threshold": _PRESENCE,
            "presence_thresholds": {
                each.label: value for each, value in zip(calibration.trained, needed, strict=True)
            },
            "unknown_presence_threshold": float(np.clip(reach(as_stranger, ~familiar), *_AS_STRANGER)),
        }
    )


def _enrolled_radius(links: Sequence[Sequence[Evidence]], matrix: NDArray) -> float:
    """The distance within which most windows of a link lie from the middle of its others."""
    distances = [
        np.sum((points - points.mean(0)) ** 2, 1) * (len(points) / (len(points) - 1)) ** 2
        for points in (embeddings(link) @ matrix for link in links)
        if len(points) > 1
    ]
    return float(np.quantile(np.concatenate(distances), 0.94)) + 1e-6 if distances else 1.0


def _temperature(by_class: Sequence[Sequence[Evidence]]) -> float:
    """The softmax temperature under which the true classes are likeliest. It never sharpens by much."""
    scores = np.array([each.scores for group in by_class for each in group])
    truth = np.repeat(np.arange(len(by_class)), [len(group) for group in by_class])

    def surprise(temperature: float) -> float:
        return -float(log_softmax(scores / temperature, 1)[np.arange(len(truth)), truth].mean())

    return float(minimize_scalar(surprise, bounds=(0.6, 20)).x)


def _logistic_fit(positive: NDArray, negative: NDArray) -> tuple[float, float]:
    """Platt scaling, with both kinds weighted alike."""

    def surprise(curve: NDArray) -> float:
        fit = (
            log_expit(curve[0] * positive + curve[1]).mean()
            + log_expit(-curve[0] * negative - curve[1]).mean()
        )
        return float(1e-3 * curve[0] ** 2 - fit)

    slope, offset = minimize(surprise, np.zeros(2)).x
    return float(slope), float(offset)
