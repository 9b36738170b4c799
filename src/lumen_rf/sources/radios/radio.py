"""What all radios share: short reads gathered into blocks, gaps marked, and reopening after a fault."""

import logging
import threading
import time
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np
from numpy.typing import NDArray

from lumen_rf.sources.base import Block, Source
from lumen_rf.sources.stock import Stock

log = logging.getLogger(__name__)

READ_TIMEOUT_S = 0.1
STALL_S = 2.0
"""A radio that gives nothing for this long is closed and opened again."""
RETRY_S = (0.0, 0.5, 1.0, 2.0, 5.0)
"""The waits before successive attempts to reopen. The last one repeats."""


class RadioError(Exception):
    """The radio failed, and opening it again may cure it."""


@dataclass(frozen=True)
class Reading:
    """The outcome of one short read."""

    count: int = 0
    overflow: bool = False
    """The radio says that it has dropped samples."""
    skipped: int | None = None
    """Samples missing just before these, by the radio's own clock. None if it has no clock."""


class Radio(Source):
    """An endless stream. One thread reads and tunes it; any thread may call `stop` and read the counters."""

    dtype: np.dtype
    settle_s = 0.0

    def __init__(self, center_hz: float | None) -> None:
        self.center_hz = center_hz
        self.fault: str | None = None
        self.lost_samples = 0
        self.gaps = 0
        self.reopens = 0
        self.active_at = time.monotonic()
        """When the driver last returned from a call. It stands still if the driver hangs."""
        self._stopping = threading.Event()
        self._streaming = False
        self._failures = 0
        self._heard_at = self._started_at = self.active_at

    @abstractmethod
    def _start(self) -> None:
        """Begin streaming, or raise RadioError."""

    @abstractmethod
    def _read(self, into: NDArray) -> Reading:
        """Fill the start of `into`, waiting at most READ_TIMEOUT_S, or raise RadioError."""

    @abstractmethod
    def close(self) -> None:
        """Let go of the radio. `blocks` does so when it ends."""

    def stop(self) -> None:
        """Make `blocks` end, even while the radio is away."""
        self._stopping.set()

    def blocks(self, size: int) -> Iterator[Block]:
        """The driver writes straight into each block. A short block comes only before a gap or the end."""
        rate, stock = self.info.sample_rate_hz, Stock(size, self.dtype)
        samples, filled, start = stock.take(), 0, 0
        gap = broken = False
        center_hz = self.center_hz
        began = datetime.now(UTC)
        self._heard_at = time.monotonic()
        try:
            while not self._stopping.is_set():
                silent_since = self._heard_at
                if self.center_hz != center_hz:
                    center_hz, gap = self.center_hz, True
                    start, filled = start + filled + self._settle(samples), 0
                    continue
                reading = self._read_or_recover(samples[filled:])
                broken |= reading.overflow or bool(reading.skipped)
                if broken and filled:
                    yield Block(samples[:filled], start, center_hz, gap, began)
                    after_gap = samples[filled : filled + reading.count]
                    samples, start, filled = stock.take(), start + filled, 0
                    samples[: reading.count] = after_gap
                if not reading.count:
                    continue
                if broken:
                    by_the_clock = round((self._heard_at - silent_since) * rate) - reading.count
                    lost = max(0, by_the_clock) if reading.skipped is None else reading.skipped
                    self.lost_samples += lost
                    self.gaps += 1
                    start, gap, broken = start + lost, True, False
                if not filled:
                    began = datetime.now(UTC) - timedelta(seconds=reading.count / rate)
                filled += reading.count
                if filled == size:
                    yield Block(samples, start, center_hz, gap, began)
                    samples, start, filled, gap = stock.take(), start + size, 0, False
            if filled:
                yield Block(samples[:filled], start, center_hz, gap, began)
        finally:
            self.close()

    def _settle(self, scratch: NDArray) -> int:
        """Throw away the driver's backlog from before a retune, and what arrives while the tuner locks."""
        deadline, dropped = time.monotonic() + self.settle_s, 0
        while not self._stopping.is_set() and (
            time.monotonic() < deadline or dropped < self.settle_s * self.info.sample_rate_hz
        ):
            dropped += self._read_or_recover(scratch).count
        return dropped

    def _read_or_recover(self, into: NDArray) -> Reading:
        self.active_at = time.monotonic()
        try:
            if not self._streaming:
                if self._failures and self._stopping.wait(RETRY_S[min(self._failures, len(RETRY_S)) - 1]):
                    return Reading()
                self._start()
                self._streaming, self._started_at = True, time.monotonic()
            reading = self._read(into)
            if reading.count:
                self._heard_at = time.monotonic()
                if self._failures:
                    log.info("%s: samples are arriving", self.info.name)
                    self.reopens += 1
                    self.fault, self._failures = None, 0
            elif time.monotonic() - max(self._heard_at, self._started_at) > STALL_S:
                raise RadioError("no samples are arriving")
            return reading
        except RadioError as error:
            if str(error) != self.fault:
                log.warning("%s: %s; trying again", self.info.name, error)
            self.fault, self._streaming = str(error), False
            self._failures += 1
            self.close()
            return Reading(overflow=True)
