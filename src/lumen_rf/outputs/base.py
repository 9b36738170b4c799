"""What an output looks like to the sensor, and what a destination looks like to an output."""

import re
import socket
import zlib
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Protocol

from lumen_rf.errors import LumenError
from lumen_rf.live.events import Event, OutputState

NETWORK_TIMEOUT_S = 10.0
MAX_RADIUS_M = 1e6
MAX_NAME_LENGTH = 100


@dataclass(frozen=True)
class Site:
    """Which sensor this is, where it stands (WGS 84 degrees) and how far it is thought to hear."""

    name: str = field(default_factory=socket.gethostname)
    latitude: float | None = None
    longitude: float | None = None
    radius_m: float = 500.0

    def __post_init__(self) -> None:
        if not (self.name.strip() and len(self.name) <= MAX_NAME_LENGTH):
            raise LumenError(f"the sensor's name must have 1 to {MAX_NAME_LENGTH} characters")
        if (self.latitude is None) != (self.longitude is None):
            raise LumenError("the sensor's position needs both a latitude and a longitude")
        for what, degrees, limit in (("latitude", self.latitude, 90), ("longitude", self.longitude, 180)):
            if degrees is not None and not abs(degrees) <= limit:
                raise LumenError(f"the sensor's {what} must be from -{limit} to {limit}, not {degrees}")
        if not 0 < self.radius_m <= MAX_RADIUS_M:
            raise LumenError(
                f"the coverage radius must be above 0 and at most 1000 km, not {self.radius_m} m"
            )

    @property
    def slug(self) -> str:
        """The name as it may stand in a topic or an id. Names that differ keep different slugs."""
        plain = re.sub(r"[^A-Za-z0-9_-]+", "-", self.name)
        if plain == self.name:
            return plain
        return f"{plain}-{zlib.crc32(ascii(self.name).encode()):08x}".lstrip("-")


class Output(Protocol):
    """Takes events from the sensor's thread, and never makes it wait."""

    def send(self, event: Event) -> None: ...

    def state(self) -> OutputState: ...

    def close(self, timeout_s: float) -> None:
        """Deliver what is queued for at most this long, then stop."""


class Rejected(Exception):
    """The destination answered that it will not take this event, so sending it again is of no use."""


class Channel(ABC):
    """One destination, driven from its output's own thread. It may block, and raises OSError to be retried.

    Its name and the messages of its errors are shown to people, so they hold no credentials.
    """

    name: str
    connects = True
    """False if only a delivery can show that the destination is there."""

    @abstractmethod
    def deliver(self, event: Event) -> None:
        """Return once the destination has the event."""

    def connect(self) -> None:  # noqa: B027
        """Called first, and again after each failure."""

    def idle(self) -> None:  # noqa: B027
        """Called about once a second while there is nothing to send."""

    def farewell(self) -> None:  # noqa: B027
        """Called on a working connection when the sensor stops."""

    def disconnect(self) -> None:  # noqa: B027
        """Let go of the connection, whatever its state."""
