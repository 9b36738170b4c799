"""From a verdict every segment to a few events for each link."""

import math
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal

from lumen_rf.live.events import Detection
from lumen_rf.live.settings import Debounce
from lumen_rf.model.verdict import LinkMeasurement, Verdict

UNKNOWN_WEIGHT = 0.75
"""What an unknown window scores."""
QUIET_PENALTY = 1.0
TRACKED_PENALTY = 2.0
"""A second class has to win two windows in three from one that is already tracked."""
RIVALRY_S = 1.5
"""For this long after a tracked link was heard, another class may be that link, misjudged."""
MISSES_TO_LOSE = 8
"""Windows without the link at each tuning where it was heard, however long the radio was away."""
SMOOTHING = 0.2

Band = float | None
Label = str | None
"""None is the unknown class."""


@dataclass(frozen=True)
class Window:
    """A verdict, and what an event needs besides."""

    verdict: Verdict
    time: datetime
    """When its last sample was received."""
    center_hz: float | None = None
    """Where the radio was tuned."""
    link: Callable[[], LinkMeasurement | None] = lambda: None
    clearance: float = 1.0
    """A window that barely rises out of the background keeps a detection alive, but cannot raise one."""


@dataclass
class _Suspicion:
    """Evidence at one tuning that no detection explains yet."""

    since: datetime
    scores: dict[Label, float] = field(default_factory=dict)

    @property
    def total(self) -> float:
        return sum(self.scores.values())


@dataclass
class _Track:
    event: Detection
    """The last one sent."""
    score: float
    confidence: float
    heard_s: float
    heard_time: datetime
    misses: dict[Band, int]


class Tracker:
    """Keeps one detection for each class that is on the air, over all tunings.

    Evidence is a cumulative sum at each tuning: windows with a link add to it, and other windows take away.
    Classes pool their evidence, so a link that flickers between two is found as soon as a steady one.
    """

    def __init__(self, debounce: Debounce, window_s: float, simulated_source: bool = False) -> None:
        self._debounce, self._window_s, self._simulated_source = debounce, window_s, simulated_source
        self._tracks: dict[Label, _Track] = {}
        self._suspicions: dict[Band, _Suspicion] = {}
        self._now: tuple[datetime, float] | None = None

    @property
    def active(self) -> int:
        return len(self._tracks)

    def id_of(self, label: Label) -> str | None:
        """The id of this class's detection, while there is one."""
        return self._tracks[label].event.id if label in self._tracks else None

    def update(self, window: Window) -> list[Detection]:
        """Take the next window, and return the events that it causes."""
        verdict = window.verdict
        self._now = window.time, verdict.end_s
        for track in self._tracks.values():
            if window.center_hz in track.misses:
                track.misses[window.center_hz] += 1
        if verdict.status == "quiet":
            self._doubt(window.center_hz, QUIET_PENALTY)
            events = []
        elif verdict.label in self._tracks:
            self._doubt(window.center_hz, TRACKED_PENALTY)
            events = list(self._follow(self._tracks[verdict.label], window))
        else:
            events = list(self._suspect(window))
        silent = [label for label, track in self._tracks.items() if self._is_gone(track, verdict.end_s)]
        return events + [self._lose(label, "silent") for label in silent]

    def finish(self) -> list[Detection]:
        """The `lost` events that are pending when listening stops."""
        return [self._lose(label, "stopped") for label in list(self._tracks)]

    def _weight(self, window: Window) -> float:
        """A window that a gap cut short counts for less."""
        verdict = window.verdict
        whole = min(1.0, (verdict.end_s - verdict.start_s) / self._window_s + 1e-6)
        share = whole * min(window.clearance, 1.0)
        if verdict.status != "known":
            return share * UNKNOWN_WEIGHT
        # Once a link is beyond doubt, doubt about which of two like classes it is must not delay the news.
        return share * min(max(verdict.confidence, window.clearance - 1), 1.0)

    def _doubt(self, band: Band, penalty: float) -> None:
        if suspicion := self._suspicions.get(band):
            if suspicion.total <= penalty:
                del self._suspicions[band]
            else:
                kept = 1 - penalty / suspicion.total
                suspicion.scores = {label: score * kept for label, score in suspicion.scores.items()}

    def _suspect(self, window: Window) -> Iterator[Detection]:
        verdict, debounce = window.verdict, self._debounce
        band, label = window.center_hz, verdict.label
        suspicion = self._suspicions.setdefault(band, _Suspicion(window.time))
        suspicion.scores[label] = suspicion.scores.get(label, 0.0) + self._weight(window)
        rivals = [
            track
            for track in self._tracks.values()
            if band in track.misses and self._is_fresh(track, band, verdict.end_s)
        ]
        needed = debounce.unknown_score if label is None or rivals else debounce.known_score
        if suspicion.total < needed or suspicion.scores[label] < max(suspicion.scores.values()):
            return
        del self._suspicions[band]
        event = Detection(
            type="detected",
            id=uuid.uuid4().hex[:16],
            time=window.time,
            status="unknown" if label is None else "known",
            label=label,
            nearest=verdict.nearest,
            confidence=verdict.confidence,
            simulated=verdict.simulated,
            first_seen=suspicion.since,
            last_seen=window.time,
            simulated_source=self._simulated_source,
        )
        # A detection with less behind it than its rival was a hasty name for the same link.
        if hasty := next((track for track in rivals if track.score < suspicion.total), None):
            del self._tracks[hasty.event.label]
            event = replace(event, type="updated", id=hasty.event.id, first_seen=hasty.event.first_seen)
        track = _Track(event, suspicion.total, verdict.confidence, verdict.end_s, window.time, {band: 0})
        self._tracks[label] = track
        yield self._describe(track, window)

    def _follow(self, track: _Track, window: Window) -> Iterator[Detection]:
        verdict = window.verdict
        track.score += self._weight(window)
        track.confidence += SMOOTHING * (verdict.confidence - track.confidence)
        track.heard_s, track.heard_time, track.misses[window.center_hz] = verdict.end_s, window.time, 0
        if verdict.end_s - track.event.signal_s >= self._debounce.update_s - 1e-6:
            track.event = replace(track.event, type="updated")
            yield self._describe(track, window)

    def _describe(self, track: _Track, window: Window) -> Detection:
        """A hopper is not in every segment, so the last measurement stands until there is another."""
        track.event = replace(
            track.event,
            time=window.time,
            last_seen=window.time,
            signal_s=round(window.verdict.end_s, 6),
            nearest=window.verdict.nearest,
            confidence=round(track.confidence, 4),
            center_hz=window.center_hz,
        )
        if (link := window.link()) and math.isfinite(link.level_dbfs):
            track.event = replace(
                track.event,
                frequency_hz=None if window.center_hz is None else round(window.center_hz + link.offset_hz),
                bandwidth_hz=round(link.bandwidth_hz),
                level_dbfs=round(link.level_dbfs, 1),
            )
        return track.event

    def _is_fresh(self, track: _Track, band: Band, now_s: float) -> bool:
        return now_s - track.heard_s < RIVALRY_S or track.misses[band] < MISSES_TO_LOSE

    def _is_gone(self, track: _Track, now_s: float) -> bool:
        missed = min(track.misses.values()) >= MISSES_TO_LOSE
        return missed and now_s - track.heard_s >= self._debounce.lost_s - 1e-6

    def _lose(self, label: Label, reason: Literal["silent", "stopped"]) -> Detection:
        assert self._now is not None
        track, (time, signal_s) = self._tracks.pop(label), self._now
        return replace(
            track.event,
            type="lost",
            time=time,
            last_seen=track.heard_time,
            signal_s=round(signal_s, 6),
            reason=reason,
        )
