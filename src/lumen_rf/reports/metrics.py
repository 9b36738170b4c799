"""From a table of verdicts to the figures of metrics.json. docs/evaluation.md defines each."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaincinv
from sklearn import metrics

from lumen_rf.data.entry import BACKGROUND
from lumen_rf.reports.judging import Judged
from lumen_rf.reports.views import View

Figures = dict[str, Any]

STATUSES = ("known", "unknown", "quiet")
_RESAMPLES = 1000
_CONFIDENCE_BINS = 10
_NOVELTY_BINS = 40


def share(hits: NDArray[np.bool_], session: NDArray[np.intp]) -> Figures:
    """The share of rows that are hits, with its interval."""
    rows = np.unique(session, return_inverse=True)[1]
    good, size = np.bincount(rows, hits), np.bincount(rows)
    return {
        "value": hits.mean(),
        "interval": _interval(lambda times: times @ good / (times @ size), len(size)),
    }


def _interval(statistic: Callable[..., NDArray], *sessions: int) -> list[float] | None:
    """The middle 95 % of a statistic of how many times each session is drawn, in each group of sessions.

    Windows overlap and share a channel, so resampling them would claim far too much. Where all sessions
    score alike, resampling learns nothing, and there is no interval.
    """
    if min(sessions) < 2:
        return None
    rng = np.random.default_rng(0)
    times = [rng.multinomial(count, np.full(count, 1 / count), _RESAMPLES) for count in sessions]
    low, high = np.quantile(statistic(*times), [0.025, 0.975]).tolist()
    return [low, high] if high - low > 1e-9 else None


def size_of(rows: Judged) -> Figures:
    return {"count": len(rows), "sessions": len(np.unique(rows.session))}


def status_shares(rows: Judged) -> Figures:
    return {status: np.mean(rows.status == status) for status in STATUSES}


def naming(rows: Judged, answers: NDArray[np.str_]) -> Figures:
    """Accuracy, and precision, recall and F1 as means over the classes that are present."""
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        rows.truth, answers, labels=np.unique(rows.truth), average="macro", zero_division=0
    )
    right = answers == rows.truth
    return {
        "accuracy": share(right, rows.session),
        "errors": np.sum(~right),
        **{"precision": precision, "recall": recall, "f1": f1},
    }


def trained_figures(rows: Judged) -> Figures | None:
    """How well rows of trained classes are named, by `nearest` and by `label`."""
    if not len(rows):
        return None
    answers = {"nearest": naming(rows, rows.nearest), "label": naming(rows, rows.label)}
    return size_of(rows) | answers | {"status": status_shares(rows)}


def view_figures(view: View, windows: Judged, recordings: Judged) -> Figures:
    """All that depends on the way of counting."""
    trained, strangers = view.bursts(windows)
    return {
        "merged": sorted(set(view.names.values())),
        "windows": trained_figures(trained),
        "recordings": trained_figures(view.bursts(recordings)[0]),
        "open_set": open_set(trained, strangers),
    }


def per_class(windows: Judged, trained: list[str]) -> dict[str, Figures]:
    """A row for each label of the data. Precision counts the windows of trained classes only."""
    named = windows.where(windows.holds_burst & np.isin(windows.truth, trained))
    found = {}
    for label in sorted(set(np.unique(windows.truth).tolist()) - {BACKGROUND}):
        own = windows.truth == label
        rows = windows.where(own & windows.holds_burst)
        found[label] = size_of(rows) | {
            "stranger": label not in trained,
            "share_without_burst": 1 - len(rows) / own.sum(),
            "status": status_shares(rows) if len(rows) else None,
        }
        if len(rows) and label in trained:
            for field in ("nearest", "label"):
                right, said = getattr(rows, field) == label, np.sum(getattr(named, field) == label)
                found[label][field] = {
                    "precision": right.sum() / said if said else None,
                    "recall": share(right, rows.session),
                    "f1": 2 * right.sum() / (said + len(rows)),
                }
        elif len(rows):
            names, counts = np.unique(rows.nearest, return_counts=True)
            found[label]["most_like"] = str(names[counts.argmax()])
    return found


def confusion(rows: Judged) -> Figures | None:
    """Counts of windows, with a row for each true class and a column for each `nearest`."""
    if not len(rows):
        return None
    labels = np.union1d(rows.truth, rows.nearest)
    counts = np.zeros((len(labels), len(labels)), int)
    np.add.at(counts, (labels.searchsorted(rows.truth), labels.searchsorted(rows.nearest)), 1)
    return {"labels": labels.tolist(), "counts": counts.tolist()}


def open_set(trained: Judged, strangers: Judged) -> Figures | None:
    """How well novelty tells links that the model never met from those that it knows."""
    if not len(strangers):
        return None
    edges = np.histogram_bin_edges(np.r_[trained.novelty, strangers.novelty], _NOVELTY_BINS)
    return size_of(strangers) | {
        "auroc": _auroc(trained, strangers) if len(trained) else None,
        "unknown": share(strangers.status == "unknown", strangers.session),
        "status": status_shares(strangers),
        "novelty": {
            "edges": edges.tolist(),
            "trained": np.histogram(trained.novelty, edges)[0].tolist(),
            "strangers": np.histogram(strangers.novelty, edges)[0].tolist(),
        },
    }


def _auroc(trained: Judged, strangers: Judged) -> Figures:
    """The chance that a stranger's window is the more novel of a pair, from each pair of sessions' wins."""
    sessions = [np.sort(trained.novelty[trained.session == each]) for each in np.unique(trained.session)]
    rows = np.unique(strangers.session, return_inverse=True)[1]
    wins = np.array(
        [
            np.bincount(rows, np.mean([own.searchsorted(strangers.novelty, s) for s in ("left", "right")], 0))
            for own in sessions
        ]
    )
    ours, theirs = np.array([len(own) for own in sessions]), np.bincount(rows)
    return {
        "value": wins.sum() / (ours.sum() * theirs.sum()),
        "interval": _interval(lambda a, b: ((a @ wins) * b).sum(1) / (a @ ours * (b @ theirs)), *wins.shape),
    }


def false_alarms(windows: Judged) -> Figures | None:
    """What the model says about background. An alarm is an unbroken run of windows that are not quiet."""
    rows = windows.where(windows.truth == BACKGROUND)
    if not len(rows):
        return None
    loud, hours = rows.status != "quiet", rows.new_s.sum() / 3600
    continued = np.r_[False, loud[:-1] & (rows.session[1:] == rows.session[:-1])]
    alarms = np.sum(loud & ~continued)
    return size_of(rows) | {
        "seconds": 3600 * hours,
        "not_quiet": share(loud, rows.session),
        "status": status_shares(rows),
        "windows_per_hour": loud.sum() / hours,
        "alarms": alarms,
        "alarms_per_hour": alarms / hours,
        "alarms_per_hour_at_most": gammaincinv(alarms + 1, 0.95) / hours,
    }


def reliability(trained: Judged) -> Figures | None:
    """Stated confidence against the share that is right, for `known` windows of trained classes."""
    rows = trained.where(trained.status == "known")
    if not len(rows):
        return None
    places = np.minimum(rows.confidence * _CONFIDENCE_BINS, _CONFIDENCE_BINS - 1).astype(int)
    right = rows.nearest == rows.truth
    bins = [
        {"count": own.sum(), "confidence": rows.confidence[own].mean(), "accuracy": right[own].mean()}
        for own in (places == place for place in np.unique(places))
    ]
    error = sum(each["count"] * abs(each["confidence"] - each["accuracy"]) for each in bins) / len(rows)
    return {"bins": bins, "expected_calibration_error": error}


def thinned(rows: Judged, most: int) -> Judged:
    """At most so many rows, drawn at random."""
    return rows.where(np.sort(np.random.default_rng(0).permutation(len(rows))[:most]))


def clusters(trained: Judged) -> Figures | None:
    """The paper's three indices of how well the embeddings separate the classes."""
    rows = thinned(trained, 3000)
    if not 1 < len(np.unique(rows.truth)) < len(rows):
        return None
    return {
        "count": len(rows),
        "silhouette": metrics.silhouette_score(rows.embedding, rows.truth),
        "davies_bouldin": metrics.davies_bouldin_score(rows.embedding, rows.truth),
        "calinski_harabasz": metrics.calinski_harabasz_score(rows.embedding, rows.truth),
    }
