"""Where the page listens, who may see it, and how much history it keeps."""

import ipaddress
import os
from dataclasses import dataclass, field
from pathlib import Path

from lumen_rf.errors import LumenError

TOKEN_VARIABLE = "LUMEN_RF_WEB_TOKEN"
MIN_TOKEN_LENGTH = 16
MAX_HISTORY_DAYS = 3650
MAX_HISTORY_ROWS = 10_000_000


@dataclass(frozen=True)
class WebSettings:
    port: int = 8080
    """0 takes any free port."""
    host: str = "127.0.0.1"
    token: str | None = field(default_factory=lambda: os.environ.get(TOKEN_VARIABLE) or None, repr=False)
    history: Path | None = None
    """By default, a file named after the sensor in the user's state folder."""
    history_days: float = 30.0
    history_rows: int = 100_000

    def __post_init__(self) -> None:
        if not 0 <= self.port <= 65535:
            raise LumenError(f"the page's port must be from 0 to 65535, not {self.port}")
        if self.token is None and not is_loopback(self.host):
            raise LumenError(
                f"other machines could open the page on {self.host!r}, so it needs a token: "
                f"export {TOKEN_VARIABLE}=$(openssl rand -hex 16)"
            )
        if self.token is not None and len(self.token.strip()) < MIN_TOKEN_LENGTH:
            raise LumenError(f"the page's token must have at least {MIN_TOKEN_LENGTH} characters")
        if not 0 < self.history_days <= MAX_HISTORY_DAYS:
            raise LumenError(f"history_days must be above 0 and at most {MAX_HISTORY_DAYS}")
        if not 1 <= self.history_rows <= MAX_HISTORY_ROWS:
            raise LumenError(f"history_rows must be from 1 to {MAX_HISTORY_ROWS}")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
