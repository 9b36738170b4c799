"""Gathering everything that a report shows, for one model or several."""

import json
import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version

from lumen_rf.data.cache import Cached
from lumen_rf.data.entry import BACKGROUND, Entry
from lumen_rf.data.preparing import features_of
from lumen_rf.errors import LumenError
from lumen_rf.model.card import Card
from lumen_rf.model.model import Model
from lumen_rf.reports import metrics
from lumen_rf.reports.judging import Judged, held_out, judge_all
from lumen_rf.reports.metrics import Figures
from lumen_rf.reports.spectra import Spectra, linear_baseline, mean_spectra, psd_front_end
from lumen_rf.reports.stress import CONDITIONS, is_scene, sample_of, stress
from lumen_rf.reports.views import View, views_of

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
_POINTS_IN_A_MAP = 900


@dataclass(frozen=True)
class Results:
    """The content of metrics.json, and what is only drawn."""

    metrics: Figures
    embedded: list[Judged]
    """For each model, a sample of the windows that hold a burst."""
    spectra: Spectra | None


@dataclass(frozen=True)
class _Scored:
    model: Model
    test: list[Cached]
    views: dict[str, View]
    figures: Figures
    embedded: Judged


def score(
    models: dict[str, Model], entries: Sequence[Entry], quick: bool, scheduler: str | None = None
) -> Results:
    """Score each model on the sessions that it has not met. `quick` skips all that reads samples again."""
    scored = [_score_one(name, model, entries, scheduler) for name, model in models.items()]
    common = set.intersection(*({each.entry for each in one.test} for one in scored))
    recordings = [each for each in scored[0].test if each.entry in common]
    found: Figures = {
        "format_version": FORMAT_VERSION,
        "lumen_rf_version": version("lumen-rf"),
        "signals": signals_of([each for one in scored for each in one.test]),
        "quick": quick,
        "models": [one.figures for one in scored],
        "baseline": None,
        "stress": None,
    }
    spectra = None
    if not quick:
        # The baseline gets a window as long as that of the first model that stacks segments.
        leader = next((one for one in scored if one.model.card.front_end.depth > 1), scored[0])
        front_end = psd_front_end(leader.model.card.front_end)
        psds = features_of(entries, front_end, "Spectra", scheduler)
        spectra = mean_spectra(psds, front_end)
        found["baseline"] = _baseline(leader, psds)
        found["stress"] = _add_stress(scored, recordings)
    plain = json.loads(json.dumps(found, default=lambda number: number.item()), parse_constant=lambda _: None)
    return Results(plain, [one.embedded for one in scored], spectra)


def signals_of(recordings: Sequence[Cached]) -> str:
    """`simulated`, `real` or `mixed`."""
    kinds = {"simulated" if each.simulated else "real" for each in recordings}
    return kinds.pop() if len(kinds) == 1 else "mixed"


def _score_one(name: str, model: Model, entries: Sequence[Entry], scheduler: str | None) -> _Scored:
    card = model.card
    recordings = features_of(entries, card.front_end, scheduler=scheduler)
    test = held_out(card, recordings)
    if not test:
        raise LumenError(
            f"{name}: every session of this data set shaped the model, so none can test it. Give other "
            "recordings, or for simulated ones another seed"
        )
    sessions = sorted({each.entry.session for each in test})
    left_out = sorted({entry.session for entry in entries} - set(sessions))
    log.info(
        "%s: scoring %d sessions, and leaving out %d that it has met.", name, len(sessions), len(left_out)
    )
    windows, summaries = judge_all(model, test)
    views = views_of(card, test)
    trained = views["by_class"].bursts(windows)[0]
    classes = metrics.per_class(windows, [label for label in card.labels if label != BACKGROUND])
    for label, row in classes.items():
        own = [each for each in test if each.entry.label == label]
        row["signals"] = signals_of(own)
        row["bursts_from"] = "truth" if all(each.truth is not None for each in own) else "screening"
        row["wifi_only"] = "wifi_only" in views and label in views["wifi_only"].labels
    figures = _describe(name, card) | {
        "sessions_scored": sessions,
        "sessions_left_out": left_out,
        "classes_not_scored": [label for label in card.labels if label not in {*classes, BACKGROUND}],
        "views": {key: metrics.view_figures(view, windows, summaries) for key, view in views.items()},
        "classes": classes,
        "confusion": metrics.confusion(trained),
        "false_alarms": metrics.false_alarms(windows),
        "reliability": metrics.reliability(trained),
        "clusters": metrics.clusters(trained),
        "snr": [],
        "impairments": [],
    }
    links = windows.where(windows.holds_burst & (windows.truth != BACKGROUND))
    return _Scored(model, test, views, figures, metrics.thinned(links, _POINTS_IN_A_MAP))


def _describe(name: str, card: Card) -> Figures:
    return {
        "name": name,
        "arch": card.arch,
        "parameters": card.parameters,
        "front_end": asdict(card.front_end),
        "seed": card.seed,
        "labels": [label for label in card.labels if label != BACKGROUND],
        "learned_from_simulation": card.simulated,
        "not_independently_tested": card.not_independently_tested,
        "novelty_threshold": card.calibration.novelty_threshold,
        "history": [epoch.model_dump() for epoch in card.history],
    }


def _baseline(leader: _Scored, psds: list[Cached]) -> Figures | None:
    """It learns from the sessions that shaped the model, and is scored on the same ones as the model."""
    tested = {each.entry for each in leader.test}
    train, test = ([each for each in psds if (each.entry in tested) == side] for side in (False, True))
    fitted = linear_baseline(train, test, leader.model.card.front_end.depth)
    if fitted is None:
        return None
    windows, classes, parameters = fitted
    if set(leader.figures["labels"]) - set(classes):
        return None
    rows = {key: view.bursts(windows)[0] for key, view in leader.views.items()}
    return {
        "parameters": parameters,
        "sessions_trained_on": len({each.entry.session for each in train}),
        "views": {
            key: metrics.size_of(own) | {"nearest": metrics.naming(own, own.nearest)} if len(own) else None
            for key, own in rows.items()
        },
    }


def _add_stress(scored: list[_Scored], recordings: list[Cached]) -> Figures | None:
    """Fill in each model's `snr` and `impairments`, and say how they were made."""
    sample = sample_of(recordings, set(scored[0].model.card.labels))
    if not sample:
        return None
    log.info("Judging %d recordings again under %d conditions.", len(sample), len(CONDITIONS))
    results = stress([one.model for one in scored], sample)
    for one, tables in zip(scored, results, strict=True):
        for condition in CONDITIONS:
            if condition.name in tables:
                rows = {key: view.bursts(tables[condition.name])[0] for key, view in one.views.items()}
                views = {key: metrics.trained_figures(own) for key, own in rows.items()}
                if condition.snr_db is None:
                    one.figures["impairments"].append({"name": condition.name, "views": views})
                else:
                    one.figures["snr"].append({"snr_db": condition.snr_db, "views": views})
    return {
        "scenes_redrawn": sum(map(is_scene, sample)),
        "recordings_spoilt": sum(not is_scene(each) for each in sample),
        "not_available": [each.name for each in CONDITIONS if each.name not in results[0]],
    }
