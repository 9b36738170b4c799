"""Adding a class to a model without training it."""

import logging
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np

from lumen_rf.data.augmenting import Mixer
from lumen_rf.data.entry import BACKGROUND, Entry
from lumen_rf.data.preparing import features_of
from lumen_rf.data.sky import Sky
from lumen_rf.data.split import Stretch
from lumen_rf.data.windows import Window, at_most, screened_windows
from lumen_rf.errors import LumenError
from lumen_rf.model.card import Calibration, Card
from lumen_rf.model.decision import EVEN_ODDS, Decider, Evidence
from lumen_rf.model.file import write_model
from lumen_rf.model.listening import as_recorded, in_the_field
from lumen_rf.model.model import Model, load_model
from lumen_rf.model.prototypes import distances_to, embeddings, enrolled_prototypes
from lumen_rf.model.provenance import session_record
from lumen_rf.model.runtime import OnnxRuntime
from lumen_rf.sources.base import SourceOptions
from lumen_rf.sources.formats import NO_OPTIONS
from lumen_rf.sources.opening import Locations, names_of, recordings_in
from lumen_rf.writing import claim_output

log = logging.getLogger(__name__)

_MOST_WINDOWS = 3000
_DISTURBED_WINDOWS = 120
_LEAST_SURE = ((1, 5), (0.7, 0.4))
"""Two presences with timing, and at each the share of a faint link's radius that must be free of background.

Its other sessions reach the second share. Bluetooth can leave half free, so less evidence needs more room.
"""


@dataclass(frozen=True)
class Enrolment:
    """How an enrolment went, judged on its own recordings."""

    label: str
    windows: int
    recognised: float
    """The share of those windows that the new model names, or for background, calls quiet."""
    confused_with: str | None
    """The existing class, or background, that most of those windows were taken for before."""


def enroll(
    model: str | Path | Model,
    label: str,
    recordings: Locations,
    output: str | Path,
    *,
    options: SourceOptions = NO_OPTIONS,
    force: bool = False,
) -> Enrolment:
    """Write a model that also knows `label`, from files or folders. `background` teaches it a site's sky."""
    model = load_model(model)
    if not isinstance(model.runtime, OnnxRuntime):
        raise LumenError("enrol into the .onnx model, and export the result again")
    label = BACKGROUND if label.strip().lower() == BACKGROUND else label.strip()
    if not label:
        raise LumenError("the label is empty")
    claim_output(Path(output), force)
    named = names_of(recordings)
    locations = [location for item in named for location in recordings_in(item, options)]
    entries = [Entry(location, label, f"{label}/{Path(location).name}", options) for location in locations]
    cached = features_of(entries, model.card.front_end)
    windows = at_most(screened_windows(map(Stretch.whole, cached), model.card.front_end.depth), _MOST_WINDOWS)
    if not windows:
        raise LumenError(f"{', '.join(named)}: holds no signal above the noise, so there is nothing to enrol")
    heard = as_recorded(model, windows)
    if label == BACKGROUND:
        examples = [each for each in heard if _is_loud(model, each) or model.decide(each).status != "quiet"]
    elif not (examples := _link_examples(model, label, windows, heard)):
        raise LumenError(f"{label!r} cannot be told from background by this model. Train one on it instead")
    card = _with_class(model.card, label, examples, all(each.simulated for each in cached))
    card = card.model_copy(
        update={"sessions": card.sessions + [session_record([each], "enrolled") for each in cached]}
    )
    write_model(model.runtime.graph, card, Path(output))
    return _review(model.card, card, label, heard)


def _is_loud(model: Model, evidence: Evidence) -> bool:
    return evidence.presence > model.card.calibration.presence_threshold


def _link_examples(model: Model, label: str, windows: list[Window], heard: list[Evidence]) -> list[Evidence]:
    """The windows that hold the link, and weakened versions of those in which the network hears it."""
    front_end = model.card.front_end
    own = [window for window, each in zip(windows, heard, strict=True) if _is_loud(model, each)]
    if len(own) < len(windows) / 2 and (faint := _faint_link(label, heard, model.card.calibration)):
        return faint
    if own and front_end.feature == "waterfall":
        heard = heard + in_the_field(model, Sky(Mixer(front_end), own, []), own, _DISTURBED_WINDOWS)
    return [each for each in heard if _is_loud(model, each)]


def _faint_link(label: str, heard: list[Evidence], calibration: Calibration) -> list[Evidence]:
    """All the windows, if they are suspect, alike and unlike any background, as a sparse hopper's are."""
    group = enrolled_prototypes(label, heard, calibration)
    points = embeddings(heard) @ calibration.whitening
    spread = distances_to(points.mean(0, keepdims=True), points).max()
    suspected = fmean(each.presence for each in heard) > EVEN_ODDS
    least_sure = np.interp(fmean(each.presence + each.timing for each in heard), *_LEAST_SURE)
    return heard if suspected and max(spread, least_sure * group.radius) < group.sure_radius else []


def _with_class(card: Card, label: str, examples: list[Evidence], simulated: bool) -> Card:
    added = [enrolled_prototypes(label, examples, card.calibration)] if examples else []
    calibration = card.calibration.model_copy(update={"enrolled": card.calibration.enrolled + added})
    only_simulated = (
        simulated and label != BACKGROUND and (label in card.simulated or label not in card.labels)
    )
    return card.model_copy(
        update={
            "calibration": calibration,
            "has_background": card.has_background or label == BACKGROUND,
            "simulated": sorted(set(card.simulated) - {label}) + [label] * only_simulated,
        }
    )


def _review(before: Card, after: Card, label: str, heard: list[Evidence]) -> Enrolment:
    def names(card: Card) -> Counter[str | None]:
        decisions = map(Decider(card), heard)
        return Counter({"known": each.nearest, "quiet": BACKGROUND}.get(each.status) for each in decisions)

    rivals = [(count, name) for name, count in names(before).items() if name not in (None, label)]
    count, rival = max(rivals, default=(0, None))
    confused_with = rival if count > len(heard) / 2 else None
    if confused_with == BACKGROUND:
        log.warning(
            "The model took %r for background. It will name it now, and so whatever else these recordings "
            "hold: make sure that the link was on, and nothing else.",
            label,
        )
    elif confused_with:
        log.warning(
            "%r cannot be told from %r, which the model already called %.0f %% of these windows. "
            "Expect the two to be mixed up.",
            *(label, confused_with, 100 * count / len(heard)),
        )
    return Enrolment(label, len(heard), names(after)[label] / len(heard), confused_with)
