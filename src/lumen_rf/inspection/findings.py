"""The faults of a data set that would waste a training run or flatter its result."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from lumen_rf.data.entry import BACKGROUND
from lumen_rf.inspection.recording import CLIPPING_LIMIT
from lumen_rf.inspection.survey import Survey
from lumen_rf.units import format_si


@dataclass(frozen=True)
class Finding:
    """One fault. docs/datasets.md lists the kinds."""

    kind: str
    message: str
    labels: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Tell:
    """Something other than the link that could tell classes apart."""

    kind: str
    name: str
    value: Callable[[Survey], float | None]
    resolution: float
    """Values this close count as the same."""


_TELLS = (
    _Tell("gain_giveaway", "gain", lambda each: each.entry.gain_db, 0.5),
    _Tell("center_giveaway", "centre frequency", lambda each: each.info.center_hz, 1e3),
    _Tell("rate_giveaway", "sample rate", lambda each: each.info.sample_rate_hz, 1.0),
    _Tell(
        "noise_giveaway", "noise floor", lambda each: None if each.is_constant else each.noise_dbfs_hz, 3.0
    ),
)


def find_faults(surveys: Sequence[Survey], sessions: Mapping[str, int]) -> list[Finding]:
    """`sessions` counts each class's independent sessions."""
    checks = (
        _duplicates(surveys),
        _levels(surveys),
        _rates(surveys),
        _classes(sessions),
        _giveaways(surveys),
    )
    return [finding for check in checks for finding in check]


def _about(kind: str, message: str, surveys: Sequence[Survey]) -> Iterator[Finding]:
    if surveys:
        labels = sorted({each.entry.label for each in surveys})
        yield Finding(kind, message, labels, [each.entry.location for each in surveys])


def _duplicates(surveys: Sequence[Survey]) -> Iterator[Finding]:
    owners: dict[int, int] = {}
    copies = defaultdict(list)
    for index, each in enumerate(surveys):
        marks = each.fingerprints[each.fingerprints != 0].tolist()
        for owner in {owners.setdefault(mark, index) for mark in marks} - {index}:
            copies[owner].append(each)
    for owner, others in copies.items():
        group = [surveys[owner], *others]
        one_label = len({each.entry.label for each in group}) == 1
        outcome = "so they count as one session" if one_label else "under different labels"
        yield from _about("duplicate", f"Duplicates: these recordings share samples, {outcome}.", group)


def _levels(surveys: Sequence[Survey]) -> Iterator[Finding]:
    silent = [s for s in surveys if s.is_constant or not (s.active or s.entry.label == BACKGROUND)]
    yield from _about(
        "silent", f"{len(silent)} silent recording(s): screening finds no signal to learn.", silent
    )
    clipped = sorted((s for s in surveys if s.clipped > CLIPPING_LIMIT), key=lambda each: -each.clipped)
    if clipped:
        message = (
            f"Clipping in {len(clipped)} recording(s), with up to {clipped[0].clipped:.1%} of values at full "
            "scale. Lower the gain: a model can learn the distortion."
        )
        yield from _about("clipping", message, clipped)


def _rates(surveys: Sequence[Survey]) -> Iterator[Finding]:
    rates_hz = sorted({each.info.sample_rate_hz for each in surveys})
    if len(rates_hz) > 1:
        listed = ", ".join(format_si(rate_hz, "S/s") for rate_hz in rates_hz)
        slowest = [each for each in surveys if each.info.sample_rate_hz == rates_hz[0]]
        yield from _about(
            "mixed_rates", f"Mixed rates ({listed}). Training uses the lowest, that of:", slowest
        )


def _classes(sessions: Mapping[str, int]) -> Iterator[Finding]:
    for kind, count, words in (
        ("single_session", 1, "A single session"),
        ("two_sessions", 2, "Only two sessions"),
    ):
        if labels := [label for label, found in sessions.items() if found == count]:
            message = f"{words} for {', '.join(labels)}: it takes three to test a class independently."
            yield Finding(kind, message, labels)
    if sessions and BACKGROUND not in sessions:
        message = "No background class. Record your site with no drone on the air, or expect false alarms."
        yield Finding("no_background", message)


def _giveaways(surveys: Sequence[Survey]) -> Iterator[Finding]:
    for tell in _TELLS:
        seen = {(each.entry.label, each.entry.session, tell.value(each)) for each in surveys}
        known = [(label, value) for label, _, value in seen if value is not None]
        labels, values = np.array([label for label, _ in known]), np.array([value for _, value in known])
        given_away = [
            label
            for label in np.unique(labels).tolist()
            if _stands_apart(values[labels == label], values[labels != label], tell.resolution)
        ]
        if given_away:
            message = (
                f"The {tell.name} alone would give away {', '.join(given_away)}, so a good score may "
                "not come from the link. Record all classes with the same settings, or vary them alike."
            )
            yield Finding(tell.kind, message, given_away)


def _stands_apart(own: np.ndarray, others: np.ndarray, resolution: float) -> bool:
    """Whether each of a class's values is clear of the other classes', and nearer to one of its own."""
    if not len(others):
        return False
    own, others = np.sort(own), np.concatenate([[-np.inf], np.sort(others), [np.inf]])
    above = np.searchsorted(others, own)
    to_others = np.minimum(others[above] - own, own - others[above - 1])
    steps = np.diff(own, prepend=-np.inf, append=np.inf)
    to_own = np.minimum(steps[:-1], steps[1:]) if len(own) > 1 else 0.0
    return bool((to_others > np.maximum(to_own, resolution)).all())
