"""The audit of a data set, which is quick however large the set is."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lumen_rf.console import progress
from lumen_rf.data.catalog import load_catalog
from lumen_rf.data.entry import Entry
from lumen_rf.errors import LumenError
from lumen_rf.inspection.findings import Finding, find_faults
from lumen_rf.inspection.survey import Survey, survey
from lumen_rf.parallel import cores, ordered_map
from lumen_rf.sources.base import SourceOptions
from lumen_rf.sources.formats import NO_OPTIONS

BUDGET_SAMPLES = 2**31
"""Shared evenly among the recordings."""


@dataclass(frozen=True)
class ClassReport:
    """One class. Sessions that share samples count once."""

    label: str
    recordings: int
    sessions: int
    duration_s: float
    active: float
    sample_rates_hz: list[float]
    centers_hz: list[float]
    gains_db: list[float]
    simulated: bool


@dataclass(frozen=True)
class DataSetReport:
    """What `inspect` says of a data set. docs/datasets.md explains each field."""

    type: str = field(default="dataset", init=False)
    source: str
    recordings: int
    sessions: int
    duration_s: float
    measured_s: float
    classes: list[ClassReport]
    findings: list[Finding]
    errors: list[str]


def audit(data: Sequence[str | Path], options: SourceOptions = NO_OPTIONS) -> DataSetReport:
    """Recordings that cannot be read are named in `errors`, and left out of everything else."""
    from lumen_rf.data.split import sessions_of

    entries = load_catalog(data, options)

    def attempt(entry: Entry) -> Survey | str:
        try:
            return survey(entry, BUDGET_SAMPLES // len(entries))
        except LumenError as error:
            return str(error)

    outcomes = list(progress(ordered_map(attempt, entries, cores()), "Auditing", len(entries)))
    surveys = [outcome for outcome in outcomes if isinstance(outcome, Survey)]
    groups = sessions_of(surveys)
    sessions = Counter(label for group in groups for label in {each.entry.label for each in group})
    by_label = defaultdict(list)
    for each in surveys:
        by_label[each.entry.label].append(each)
    classes = [_describe(label, by_label[label], sessions[label]) for label in sorted(by_label)]
    return DataSetReport(
        source=" ".join(map(str, data)),
        recordings=len(surveys),
        sessions=len(groups),
        duration_s=round(sum(each.duration_s for each in surveys), 6),
        measured_s=round(sum(each.measured_s for each in surveys), 6),
        classes=classes,
        findings=find_faults(surveys, {each.label: each.sessions for each in classes}),
        errors=[outcome for outcome in outcomes if isinstance(outcome, str)],
    )


def _describe(label: str, surveys: list[Survey], sessions: int) -> ClassReport:
    measured_s = sum(each.measured_s for each in surveys)
    return ClassReport(
        label=label,
        recordings=len(surveys),
        sessions=sessions,
        duration_s=round(sum(each.duration_s for each in surveys), 6),
        active=round(sum(each.active * each.measured_s for each in surveys) / measured_s, 3),
        sample_rates_hz=sorted({each.info.sample_rate_hz for each in surveys}),
        centers_hz=sorted({each.info.center_hz for each in surveys if each.info.center_hz is not None}),
        gains_db=sorted({each.entry.gain_db for each in surveys if each.entry.gain_db is not None}),
        simulated=all(each.info.simulated for each in surveys),
    )
