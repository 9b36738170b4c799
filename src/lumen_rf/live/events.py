"""What the sensor tells its outputs. docs/watch.md is the contract for each field."""

from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from lumen_rf.model.judgement import Judgement

EVENT_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class Detection:
    """A link came on the air, is still there, or has gone."""

    type: Literal["detected", "updated", "lost"]
    id: str
    """The same from `detected` to `lost`, though `status` and `label` may change on the way."""
    time: datetime
    status: Literal["known", "unknown"]
    label: str | None
    nearest: str
    confidence: float
    simulated: bool
    """The class was learned from simulated signals alone."""
    first_seen: datetime
    last_seen: datetime
    simulated_source: bool = False
    """The samples came from the simulator, not from the air."""
    signal_s: float = 0.0
    """Seconds of signal from the start of the source to this event."""
    center_hz: float | None = None
    """Where the radio was tuned when it last heard the link."""
    frequency_hz: float | None = None
    bandwidth_hz: float | None = None
    level_dbfs: float | None = None
    reason: Literal["silent", "stopped"] | None = None
    """Why it is `lost`: the link fell silent, or the sensor stopped listening."""


@dataclass(frozen=True)
class OutputState:
    """How one output is doing. The name holds no credentials."""

    name: str
    connected: bool
    queued: int
    dropped: int


@dataclass(frozen=True, kw_only=True)
class Health:
    """Sent at a steady pace, and at once when the sensor goes deaf or hears again."""

    type: Literal["health"] = "health"
    time: datetime
    hearing: bool
    reason: str | None = None
    """Why the sensor is deaf."""
    warnings: tuple[str, ...] = ()
    """What makes it hear less well than it could."""
    source: str = ""
    simulated_source: bool = False
    uptime_s: float = 0.0
    interval_s: float = 10.0
    """The next report is due within this time."""
    center_hz: float | None = None
    sample_rate_hz: float | None = None
    revisit_s: float | None = None
    """Time for one round of several frequencies."""
    level_dbfs: float | None = None
    clipped: float | None = None
    """Share of samples at full scale since the last report."""
    segments: int = 0
    """Judged since the start. `lost_samples`, `gaps` and `reopens` also count from the start."""
    lost_samples: int = 0
    gaps: int = 0
    reopens: int = 0
    load: float | None = None
    """Time spent judging over the signal time judged. Above 1 the sensor falls behind."""
    temperature_c: float | None = None
    active: int = 0
    """Detections that are not yet lost."""
    outputs: tuple[OutputState, ...] = ()


Event = Detection | Health


@dataclass(frozen=True)
class Snapshot:
    """One judged segment, for the live page. It holds the segment's samples, so keep only the newest."""

    time: datetime
    center_hz: float | None
    sample_rate_hz: float
    judgement: "Judgement"


def format_time(time: datetime) -> str:
    """ISO 8601 in UTC, to the millisecond: 2027-01-02T06:31:26.500Z."""
    return time.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def event_json(event: Event) -> dict[str, Any]:
    """The event as every output sends it, ready for `json.dumps`."""
    fields = {
        name: format_time(value) if isinstance(value, datetime) else value
        for name, value in asdict(event).items()
    }
    return {**fields, "version": EVENT_VERSION}
