"""What the page knows about the sensor now."""

import threading
import uuid
from collections import Counter
from datetime import UTC, datetime
from typing import Any

from lumen_rf.live.events import EVENT_VERSION, Event, Health, event_json, format_time
from lumen_rf.outputs.picture import Picture
from lumen_rf.web.history import History
from lumen_rf.web.waterfall import Waterfall


class Board:
    """The sensor's thread writes here, and the server's threads read."""

    def __init__(self, history: History, sensor: str, model: str, simulated_model: bool) -> None:
        self.history = history
        self.picture = Picture()
        self.waterfall = Waterfall()
        self._about = {"sensor": sensor, "model": model, "simulated_model": simulated_model}
        self._run = uuid.uuid4().hex
        self._counts: Counter[tuple[str, str]] = Counter()
        self._lock = threading.Lock()

    def apply(self, event: Event) -> None:
        with self._lock:
            self.picture.apply(event)
            if not isinstance(event, Health) and event.type == "detected":
                self._counts[event.status, event.label or ""] += 1

    def counts(self) -> dict[tuple[str, str], int]:
        """Detections since the start, by the status and label they began with."""
        with self._lock:
            return dict(self._counts)

    def status(self) -> dict[str, Any]:
        health, active, reason = self.picture.health, self.picture.active.values(), self.picture.deafness()
        if reason:
            status = "deaf" if health else "starting"
        else:
            status = min((detection.status for detection in active), default="quiet")  # known, then unknown
        return {
            "version": EVENT_VERSION,
            "time": format_time(datetime.now(UTC)),
            "run": self._run,
            **self._about,
            "simulated_source": any(event and event.simulated_source for event in (health, *active)),
            "status": status,
            "reason": reason,
            "active": [event_json(detection) for detection in active],
            "health": health and event_json(health),
            "history_revision": self.history.revision,
        }

    def with_state(self, events: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """A stored detection that is neither lost nor on the air was cut off when a sensor was killed."""
        active = self.picture.active
        for event in events:
            unfinished = "active" if event["id"] in active else "interrupted"
            event["state"] = "lost" if event["type"] == "lost" else unfinished
        return events
