"""The thread that keeps reading a source while the rest of the pipeline is busy."""

import logging
import math
import threading
import time
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import takewhile

from lumen_rf.errors import LumenError
from lumen_rf.live.buffer import Buffer
from lumen_rf.live.tuning import Tour
from lumen_rf.sources.base import Block, Source
from lumen_rf.sources.radios.radio import Radio
from lumen_rf.sources.raw import PipeSource
from lumen_rf.sources.stored import StoredSource

log = logging.getLogger(__name__)

HUNG_S = 120.0
"""A driver call cannot be interrupted. After this long only a new process will get the radio back."""
RELEASE_S = 3.0


class Reader(Source):
    """Hands on another source's blocks, uncopied, through a buffer of `buffer_s` of signal.

    A radio, or a source played in `realtime`, never waits: when the buffer is full, samples are dropped
    and counted. Files, pipes and the simulator wait, and lose nothing.
    """

    def __init__(
        self,
        source: Source,
        buffer_s: float,
        *,
        realtime: bool = False,
        stop: threading.Event | None = None,
        patience_s: float = math.inf,
    ) -> None:
        self.info = source.info
        self.radio = source if isinstance(source, Radio) else None
        self._piped = isinstance(source, PipeSource)
        self._paced = realtime and not self.radio
        self.lossy = bool(self.radio) or self._paced
        self.live = self.lossy or self._piped
        """Samples come at their own pace, so their absence is a fault."""
        self.arrived_at = time.monotonic()
        self.waited_s = 0.0
        """How long the consumer has spent waiting for samples."""
        self.tour: Tour | None = None
        """Set it before `blocks` to visit several frequencies."""
        self._source, self._buffer_s, self._patience_s = source, buffer_s, patience_s
        self._stop = stop or threading.Event()
        self._stopped = False
        self._dropped_samples = self._drops = 0
        self._thread: threading.Thread | None = None

    @property
    def lost_samples(self) -> int:
        return self._dropped_samples + (self.radio.lost_samples if self.radio else 0)

    @property
    def gaps(self) -> int:
        return self._drops + (self.radio.gaps if self.radio else 0)

    def blocks(self, size: int) -> Iterator[Block]:
        if isinstance(self._source, StoredSource) and not self.live:  # The kernel reads ahead in a file.
            return takewhile(lambda _: not self._is_stopped, self._source.blocks(size))
        return self._buffered(size)

    def _buffered(self, size: int) -> Iterator[Block]:
        wanted = math.ceil(self._buffer_s * self.info.sample_rate_hz / size) if self.live else 0
        capacity = max(1, wanted - 1)  # The thread holds one more.
        buffer: Buffer[Block] = Buffer(capacity, self.lossy)
        self.arrived_at = asked_at = time.monotonic()
        self._thread = threading.Thread(target=self._fill, args=(buffer, size), name="reader", daemon=True)
        self._thread.start()
        due = None
        try:
            for block in buffer.drain(lambda: self._check(buffer)):
                self.waited_s += time.monotonic() - asked_at
                yield replace(block, gap=True) if self.lossy and due not in (None, block.start) else block
                due, asked_at = block.start + len(block.samples), time.monotonic()
        finally:
            buffer.close()
            self.close()

    def stop(self) -> None:
        """Make `blocks` end after what is buffered. Any thread may call it."""
        self._stopped = True

    def close(self) -> None:
        """Release the radio, if its driver lets go in time."""
        if self.radio:
            self.radio.stop()
            if self._thread is None:
                self.radio.close()
        if self._thread and not self._piped:  # Nothing can wake a thread that waits on a silent pipe.
            self._thread.join(RELEASE_S)

    @property
    def _is_stopped(self) -> bool:
        return self._stopped or self._stop.is_set()

    def _check(self, buffer: Buffer[Block]) -> None:
        now, name = time.monotonic(), self.info.name
        if self._is_stopped:
            buffer.close()
        elif self.radio and now - self.radio.active_at > HUNG_S:
            buffer.close(LumenError(f"{name}: the driver has not answered for {HUNG_S:g} s"))
        elif self.radio and now - self.arrived_at > self._patience_s:
            buffer.close(LumenError(f"{name}: {self.radio.fault}; gave up after {self._patience_s:g} s"))

    def _fill(self, buffer: Buffer[Block], size: int) -> None:
        try:
            blocks = (self.tour or self._source).blocks(size)
            for block in self._at_own_pace(blocks) if self._paced else blocks:
                self.arrived_at = time.monotonic()
                if self._paced or self._piped:
                    block = replace(block, time=datetime.now(UTC) - timedelta(seconds=self._length_s(block)))
                self._count(buffer.put(block))
                if buffer.closed:
                    break
        except BaseException as error:
            buffer.close(error)
        finally:
            if self.radio:
                self.radio.close()
            buffer.close()

    def _count(self, dropped: list[Block]) -> None:
        if dropped:
            if not self._drops:
                log.warning("%s: processing fell behind, so samples were dropped", self.info.name)
            self._drops += 1
            self._dropped_samples += sum(len(block.samples) for block in dropped)

    def _at_own_pace(self, blocks: Iterator[Block]) -> Iterator[Block]:
        """A source that is late stays late: catching up in a rush would overflow the buffer."""
        due = time.monotonic()
        for block in blocks:
            now = time.monotonic()
            due = max(due + self._length_s(block), now)
            time.sleep(due - now)
            yield block

    def _length_s(self, block: Block) -> float:
        return len(block.samples) / self.info.sample_rate_hz
