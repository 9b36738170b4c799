"""Judging many recordings, where one that is bad must not stop the rest."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from lumen_rf.errors import LumenError
from lumen_rf.model.card import Card
from lumen_rf.model.model import Model
from lumen_rf.model.verdict import Verdict
from lumen_rf.parallel import cores, ordered_map
from lumen_rf.sources.annotating import Annotation, annotate
from lumen_rf.sources.base import SourceOptions
from lumen_rf.sources.opening import open_source, recordings_in

_SHORT_SEGMENTS = 200
"""Up to this length, recordings go one to a core. A longer one is spread over all of them."""


def identify_all(
    model: Model, inputs: Sequence[str], options: SourceOptions, threads: int | None = None
) -> Iterator[Verdict | LumenError]:
    """Yield the verdicts of files, folders and streams in order. A bad one ends in an error."""
    threads = threads or cores()

    def judge(location: str | LumenError, threads: int) -> Iterator[Verdict | LumenError]:
        try:
            if isinstance(location, LumenError):
                raise location
            yield from model.identify(open_source(location, options), threads=threads)
        except LumenError as error:
            yield error

    def judge_if_short(location: str | LumenError) -> Iterable[Verdict | LumenError]:
        return list(judge(location, 1)) if _is_short(model, location, options) else judge(location, threads)

    locations = list(_locations(inputs, options))
    if len(locations) < 2 * threads or threads == 1:
        for location in locations:
            yield from judge(location, threads)
    else:
        for results in ordered_map(judge_if_short, locations, threads):
            yield from results


def _locations(inputs: Sequence[str], options: SourceOptions) -> Iterator[str | LumenError]:
    for item in inputs:
        try:
            yield from recordings_in(item, options)
        except LumenError as error:
            yield error


def _is_short(model: Model, location: str | LumenError, options: SourceOptions) -> bool:
    try:
        info = None if isinstance(location, LumenError) else open_source(location, options).info
    except LumenError:
        return False
    if info is None or info.samples is None:
        return False
    return info.samples <= _SHORT_SEGMENTS * model.card.front_end.segment_s * info.sample_rate_hz


class Findings:
    """The runs of one recording's windows that agree and are not quiet."""

    def __init__(self, card: Card) -> None:
        self._half_band_hz = card.front_end.sample_rate_hz / 2
        self._runs: list[Verdict] = []
        self._windows = self._heard = 0

    @property
    def heard(self) -> float:
        """The share of windows that are not quiet."""
        return self._heard / self._windows

    def add(self, verdict: Verdict) -> None:
        self._windows += 1
        if verdict.status == "quiet":
            return
        self._heard += 1
        last = self._runs[-1] if self._runs else None
        if (
            last
            and (last.label, last.center_hz) == (verdict.label, verdict.center_hz)
            and verdict.start_s <= last.end_s
        ):
            self._runs[-1] = replace(
                last, end_s=verdict.end_s, confidence=max(last.confidence, verdict.confidence)
            )
        else:
            self._runs.append(verdict)

    def annotate(self, location: str, options: SourceOptions) -> None:
        """Draw one box for each run in the recording's SigMF metadata."""
        annotate(location, map(self._box, self._runs), options)

    def _box(self, run: Verdict) -> Annotation:
        comment = (
            f"confidence {run.confidence:.2f}" + ", class learned from simulated signals" * run.simulated
        )
        box = Annotation(run.start_s, run.end_s, run.label or "unknown", comment)
        if run.center_hz is None:
            return box
        return replace(
            box, low_hz=run.center_hz - self._half_band_hz, high_hz=run.center_hz + self._half_band_hz
        )
