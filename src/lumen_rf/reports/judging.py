"""A model's verdicts on labelled recordings, as a table with one row for each window."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from lumen_rf.console import progress
from lumen_rf.data.cache import Cached
from lumen_rf.data.split import sessions_of
from lumen_rf.model.card import Card
from lumen_rf.model.model import Model
from lumen_rf.model.provenance import unseen
from lumen_rf.model.summary import Summary
from lumen_rf.model.verdict import Verdict
from lumen_rf.parallel import cores, ordered_map


@dataclass(frozen=True)
class Judged:
    """Columns of equal length."""

    truth: NDArray[np.str_]
    session: NDArray[np.intp]
    holds_burst: NDArray[np.bool_]
    status: NDArray[np.str_]
    nearest: NDArray[np.str_]
    confidence: NDArray[np.float64]
    novelty: NDArray[np.float64]
    new_s: NDArray[np.float64]
    """The time that the window adds to those before it."""
    embedding: NDArray[np.float32]

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def label(self) -> NDArray[np.str_]:
        """The class where the status is `known`, and else an empty text."""
        return np.where(self.status == "known", self.nearest, "")

    def where(self, rows: NDArray) -> "Judged":
        return Judged(**{name: column[rows] for name, column in vars(self).items()})

    def renamed(self, names: Mapping[str, str]) -> "Judged":
        def rename(column: NDArray[np.str_]) -> NDArray[np.str_]:
            old, rows = np.unique(column, return_inverse=True)
            return np.array([names.get(name, name) for name in old.tolist()], str)[rows]

        return replace(self, truth=rename(self.truth), nearest=rename(self.nearest))

    @classmethod
    def joined(cls, parts: Sequence["Judged"]) -> "Judged":
        return cls(**{name: np.concatenate([vars(part)[name] for part in parts]) for name in vars(parts[0])})

    @classmethod
    def of(cls, verdicts: Sequence[Verdict], truth: str, session: int, holds_burst: NDArray) -> "Judged":
        """One recording's rows, with no embeddings."""
        starts_s, ends_s = spans_s(verdicts).T
        return cls(
            truth=np.full(len(verdicts), truth),
            session=np.full(len(verdicts), session),
            holds_burst=holds_burst,
            status=np.array([each.status for each in verdicts]),
            nearest=np.array([each.nearest for each in verdicts]),
            confidence=np.array([each.confidence for each in verdicts]),
            novelty=np.array([each.novelty for each in verdicts]),
            new_s=ends_s - np.maximum(starts_s, np.r_[starts_s[0], ends_s[:-1]]),
            embedding=np.empty((len(verdicts), 0), np.float32),
        )


def spans_s(verdicts: Sequence[Verdict]) -> NDArray[np.float64]:
    return np.array([(each.start_s, each.end_s) for each in verdicts])


def bursts_s(recording: Cached) -> NDArray[np.float64]:
    """The true bursts where the recording lists them, and else the segments in which screening found any."""
    if recording.truth is not None:
        return recording.truth
    return recording.span_s[recording.activity.max(1) > 1]


def overlapping(spans: NDArray[np.float64], bursts: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Whether each span overlaps any burst."""
    begun = np.sort(bursts[:, 0]).searchsorted(spans[:, 1], "left")
    ended = np.sort(bursts[:, 1]).searchsorted(spans[:, 0], "right")
    return begun > ended


def held_out(card: Card, recordings: Sequence[Cached]) -> list[Cached]:
    """The recordings of the sessions that did not shape the model.

    A simulated session that is drawn again with other keys has new samples and its old hop set, so it is
    known by its name as well.
    """
    redrawn = {session.name for session in card.sessions if session.name.startswith("sim-")}
    return [each for each in unseen(card, recordings) if each.entry.session not in redrawn]


def by_session(
    recordings: Sequence[Cached], judge: Callable[[Cached, int], tuple[Judged, ...]], description: str
) -> list[Judged]:
    """Join the tables that `judge` makes of each recording and the number of its session."""
    numbered = [(each, number) for number, group in enumerate(sessions_of(recordings)) for each in group]
    tables = progress(ordered_map(lambda pair: judge(*pair), numbered, cores()), description, len(numbered))
    return [Judged.joined(parts) for parts in zip(*tables, strict=True)]


def judge_all(model: Model, recordings: Sequence[Cached]) -> list[Judged]:
    """Two tables: of windows, and of whole recordings as `identify` sums them up."""

    def judge(recording: Cached, session: int) -> tuple[Judged, Judged]:
        verdicts, evidence = zip(*model.judge_cached(recording), strict=True)
        holds = overlapping(spans_s(verdicts), bursts_s(recording))
        summary = Summary()
        for verdict in verdicts:
            summary.add(verdict)
        windows = Judged.of(verdicts, recording.entry.label, session, holds)
        return (
            replace(windows, embedding=np.array([each.embedding for each in evidence], np.float32)),
            Judged.of([summary.verdict()], recording.entry.label, session, np.array([holds.any()])),
        )

    return by_session(recordings, judge, "Scoring")
