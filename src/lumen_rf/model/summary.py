"""One verdict for a whole recording, gathered in constant memory."""

from collections import defaultdict
from dataclasses import dataclass, replace

from lumen_rf.model.verdict import Verdict

_UNKNOWN_TO_KNOWN = 2
"""Weak or cut-off windows of a trained link often look strange, so `unknown` needs this majority to win."""


@dataclass
class _Tally:
    windows: int = 0
    confidence: float = 0.0
    novelty: float = 0.0
    best: Verdict | None = None

    def add(self, verdict: Verdict) -> None:
        self.windows += 1
        self.confidence += verdict.confidence
        self.novelty += verdict.novelty
        if self.best is None or verdict.novelty < self.best.novelty:
            self.best = verdict


class Summary:
    """Names the class best supported by the windows that are not quiet, however few they are."""

    def __init__(self) -> None:
        self.windows = 0
        self._start_s = self._end_s = 0.0
        self._tallies: dict[tuple[str, str], _Tally] = defaultdict(_Tally)

    def add(self, verdict: Verdict) -> None:
        if not self.windows:
            self._start_s = verdict.start_s
        self.windows += 1
        self._end_s = verdict.end_s
        self._tallies[verdict.status, verdict.nearest].add(verdict)

    def verdict(self) -> Verdict:
        known, unknown = (self._count(status) for status in ("known", "unknown"))
        status = "unknown" if unknown > _UNKNOWN_TO_KNOWN * known else "known" if known else "quiet"
        support: dict[str, float] = defaultdict(float)
        for (kind, nearest), tally in self._tallies.items():
            if status == "quiet":  # The least quiet windows know most about the nearest class.
                support[nearest] += tally.windows * (1 + 1e-6) - tally.confidence
            elif kind != "quiet":
                support[nearest] += tally.confidence if kind == "known" else tally.windows / _UNKNOWN_TO_KNOWN
        tally = self._tallies[
            status, max((n for kind, n in self._tallies if kind == status), key=support.__getitem__)
        ]
        assert tally.best is not None
        agreeing = (
            [tally] if status == "known" else [t for (kind, _), t in self._tallies.items() if kind == status]
        )
        count = sum(each.windows for each in agreeing)
        return replace(
            tally.best,
            type="summary",
            start_s=self._start_s,
            end_s=self._end_s,
            confidence=round(
                sum(each.confidence for each in agreeing) / (known if status == "known" else count), 4
            ),
            novelty=round(sum(each.novelty for each in agreeing) / count, 4),
        )

    def _count(self, status: str) -> int:
        return sum(tally.windows for (kind, _), tally in self._tallies.items() if kind == status)
