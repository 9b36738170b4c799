"""What the sensor says about a stretch of signal."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["known", "unknown", "quiet"]


@dataclass(frozen=True)
class Verdict:
    """One line of `identify --json`. docs/identify.md explains each field."""

    type: Literal["window", "summary"]
    source: str
    center_hz: float | None
    start_s: float
    end_s: float
    status: Status
    label: str | None
    nearest: str
    confidence: float
    novelty: float
    simulated: bool


@dataclass(frozen=True)
class LinkMeasurement:
    """Where the judged link is and how strong, with its neighbours left out."""

    offset_hz: float
    """From the recording's centre frequency. For a hopper, the channel that carried most."""
    bandwidth_hz: float
    level_dbfs: float
    """Power while a burst is on."""
