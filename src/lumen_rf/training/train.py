"""From a data set to a model file."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lumen_rf.data.catalog import load_catalog
from lumen_rf.data.entry import BACKGROUND, Entry
from lumen_rf.data.preparing import features_of, lowest_rate_hz
from lumen_rf.data.split import Division, divide
from lumen_rf.data.windows import screened_windows
from lumen_rf.errors import LumenError, require_extra
from lumen_rf.model.model import Model, load_model
from lumen_rf.sources.base import SourceOptions
from lumen_rf.sources.formats import NO_OPTIONS
from lumen_rf.sources.opening import Locations
from lumen_rf.training.plan import Plan
from lumen_rf.writing import claim_output

log = logging.getLogger(__name__)


def train(
    data: Locations,
    output: str | Path,
    *,
    options: SourceOptions = NO_OPTIONS,
    force: bool = False,
    **choices: Any,
) -> Model:
    """Train on class folders, manifests or `sim:` sets, and write one .onnx file.

    `choices` are the fields of `Plan`: arch, epochs, seed, device, segment_s, fft_size, depth and kernels.
    `options` describes raw samples. A run that was interrupted resumes when it is asked for again.
    """
    plan = Plan(**choices)
    claim_output(Path(output), force)
    return train_entries(load_catalog(data, options), Path(output), plan)


def train_entries(entries: Sequence[Entry], output: Path, plan: Plan) -> Model:
    """Train on recordings that are already listed, replacing the output."""
    require_extra("train", "torch")
    from lumen_rf.training.fitting import check_device, fit_model

    check_device(plan.device)
    labels = sorted({entry.label for entry in entries})
    if not set(labels) - {BACKGROUND} or (plan.layout and len(labels) < 2):
        raise LumenError(f"{plan.arch} has nothing to tell apart in data whose only class is {labels[0]!r}")
    front_end = plan.front_end(lowest_rate_hz(entries))
    division = divide(features_of(entries, front_end), plan.seed)
    _review(division, labels)
    fit_model(division, front_end, plan, output)
    return load_model(output)


def _review(division: Division, labels: list[str]) -> None:
    """Refuse what cannot be learned, and say what the user should know."""
    heard = {window.label for window in screened_windows(division.train, 1)}
    if silent := sorted(set(labels) - heard):
        raise LumenError(
            f"no training recording of {', '.join(silent)} holds a signal above the noise. A steady tone "
            f"counts as a spur, and an empty sky belongs in the class {BACKGROUND!r}"
        )
    sides = (division.train, division.validation, division.test)
    log.info(
        "%d classes. Sessions: %d to train on, %d to validate on, %d kept for `evaluate`.",
        len(labels),
        *(len({stretch.recording.entry.session for stretch in side}) for side in sides),
    )
    if BACKGROUND not in labels:
        log.warning(
            "There is no %r class from your own receiver. Record one to cut false alarms.", BACKGROUND
        )
    if division.not_independently_tested:
        log.warning(
            "Not independently tested, with fewer than 3 sessions: %s. They are validated on the ends of "
            "their training recordings.",
            ", ".join(division.not_independently_tested),
        )
