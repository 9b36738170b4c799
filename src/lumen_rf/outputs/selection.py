"""Which events an output sends, and which of them matter most."""

from collections.abc import Hashable
from dataclasses import replace

from lumen_rf.live.events import Detection, Event, Health


class KnownOnly:
    """Leaves unknown links out, while each id still goes `detected`, `updated`..., `lost`.

    A link is announced when it first gets a class. If it later turns unknown it is still on the air,
    so nothing is said until it is known again or lost, and it is lost under the class it last had.
    """

    def __init__(self) -> None:
        self._announced: dict[str, Detection] = {}

    def select(self, event: Event) -> list[Event]:
        if isinstance(event, Health):
            return [replace(event, active=len(self._announced))]
        last = self._announced.get(event.id)
        if event.type == "lost":
            self._announced.pop(event.id, None)
        if event.status == "unknown":
            if last is None or event.type != "lost":
                return []
            kept = ("status", "label", "nearest", "confidence", "simulated")
            return [replace(event, **{name: getattr(last, name) for name in kept})]
        opening: list[Event] = [] if last else [replace(event, type="detected")]
        if event.type == "lost":
            return [*opening, event]
        self._announced[event.id] = event
        return opening or [event]


class Changes:
    """Tells news from repeats: `updated` with the same class, and `health` with the same `hearing`."""

    def __init__(self) -> None:
        self._last: dict[str | None, Hashable] = {}

    def is_news(self, event: Event) -> bool:
        if event.type == "lost":
            self._last.pop(event.id, None)
            return True
        key, gist = (None, event.hearing) if isinstance(event, Health) else (event.id, (event.label,))
        news = self._last.get(key) != gist
        self._last[key] = gist
        return news
