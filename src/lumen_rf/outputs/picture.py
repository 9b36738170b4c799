"""What is true now, as far as the events so far tell."""

import time

from lumen_rf.live.events import Detection, Event, Health

MISSED_REPORTS = 3
MIN_SILENCE_S = 5.0


def class_name(detection: Detection) -> str:
    return detection.label or "unknown link"


def report_valid_s(health: Health | None) -> float:
    """How long a report may be believed without another."""
    return max(MIN_SILENCE_S, MISSED_REPORTS * (health or Health).interval_s)


class Picture:
    """The detections that are not yet lost, and the newest health."""

    def __init__(self) -> None:
        self.active: dict[str, Detection] = {}
        self.health: Health | None = None
        self._reported_at = 0.0

    def apply(self, event: Event) -> None:
        """Applying an event twice, as a retry does, changes nothing. `active` is replaced, never changed."""
        if isinstance(event, Health):
            self._reported_at = time.monotonic()
            self.health = event
            if not event.active:  # A full queue may have dropped a `lost`.
                self.active = {key: other for key, other in self.active.items() if other.time >= event.time}
        elif event.type == "lost":
            self.active = {key: other for key, other in self.active.items() if key != event.id}
        else:
            self.active = {**self.active, event.id: event}

    def deafness(self) -> str | None:
        """Why silence cannot be taken for a quiet sky, or None while the sensor hears."""
        if self.health is None:
            return "the sensor is starting"
        if time.monotonic() - self._reported_at > report_valid_s(self.health):
            return "the sensor has stopped reporting"
        return None if self.health.hearing else self.health.reason or "the radio is deaf"
