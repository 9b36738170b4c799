"""The queue and the retries that stand between the sensor and every destination."""

import logging
import math
import threading
import time
from collections import deque
from contextlib import suppress
from itertools import count

from lumen_rf.live.events import Event, OutputState
from lumen_rf.outputs.address import Options
from lumen_rf.outputs.base import Channel, Rejected
from lumen_rf.outputs.selection import Changes, KnownOnly

log = logging.getLogger(__name__)

THREAD_NAME = "lumen-rf output"
FIRST_RETRY_S = 0.25
LAST_RETRY_S = 5.0
IDLE_S = 1.0


class Backlog:
    """Events in order. When full it drops the oldest repeat, so heartbeats never push a detection out."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._news: deque[tuple[int, Event]] = deque()
        self._repeats: deque[tuple[int, Event]] = deque()
        self._numbers = count()

    def __len__(self) -> int:
        return len(self._news) + len(self._repeats)

    def add(self, event: Event, news: bool) -> Event | None:
        """Returns the event that had to go, if any."""
        (self._news if news else self._repeats).append((next(self._numbers), event))
        return (self._repeats or self._news).popleft()[1] if len(self) > self._size else None

    def take(self) -> Event | None:
        lines = [line for line in (self._news, self._repeats) if line]
        return min(lines, key=lambda line: line[0][0]).popleft()[1] if lines else None


class QueuedOutput:
    """Delivers events to a channel from a thread of its own: in order, and at least once."""

    def __init__(self, channel: Channel, options: Options, repeats: bool = True) -> None:
        self._channel = channel
        self._repeats = repeats
        self._known_only = None if options.unknown else KnownOnly()
        self._changes = Changes()
        self._backlog = Backlog(options.queue)
        self._in_hand: Event | None = None
        self._dropped = 0
        self._open = False
        self._working: bool | None = None
        self._deadline = math.inf
        self._closing = threading.Event()
        self._wake = threading.Condition()
        self._thread = threading.Thread(target=self._run, name=THREAD_NAME, daemon=True)
        self._thread.start()

    def send(self, event: Event) -> None:
        with self._wake:
            for selected in self._known_only.select(event) if self._known_only else [event]:
                news = self._changes.is_news(selected)
                if (news or self._repeats) and self._backlog.add(selected, news):
                    self._dropped += 1
            self._wake.notify()

    def state(self) -> OutputState:
        with self._wake:
            queued = len(self._backlog) + (self._in_hand is not None)
            return OutputState(self._channel.name, bool(self._working), queued, self._dropped)

    def close(self, timeout_s: float) -> None:
        with self._wake:
            self._deadline = time.monotonic() + timeout_s
            self._closing.set()
            self._wake.notify()
        self._thread.join(timeout_s)
        state = self.state()
        if missed := state.queued + state.dropped:
            log.warning("%s: events that were not delivered: %d", state.name, missed)

    def _run(self) -> None:
        retry_s = FIRST_RETRY_S
        while time.monotonic() < self._deadline and not (self._closing.is_set() and not self.state().queued):
            try:
                self._step()
                retry_s = FIRST_RETRY_S
            except Rejected as error:
                self._drop(str(error))
            except OSError as error:
                self._report(f"{error.strerror or error}; will keep trying")
                self._hang_up()
                self._pause(retry_s)
                retry_s = min(2 * retry_s, LAST_RETRY_S)
            except Exception as error:  # One odd event must not silence the output. Its text might be secret.
                self._drop(f"unexpected {type(error).__name__}")
                self._hang_up()
                self._pause(retry_s)
        if self._open:
            with suppress(OSError):
                self._channel.farewell()
        self._hang_up()

    def _step(self) -> None:
        if not self._open:
            self._channel.connect()
            self._open = True
            if self._channel.connects and not self.state().queued:
                self._report(None)
        with self._wake:
            self._wake.wait_for(lambda: self._in_hand or self._backlog or self._closing.is_set(), IDLE_S)
            self._in_hand = self._in_hand or self._backlog.take()
        if self._in_hand is None:
            self._channel.idle()
        else:
            self._channel.deliver(self._in_hand)
            self._report(None)
            self._in_hand = None

    def _drop(self, problem: str) -> None:
        self._report(f"{problem}; dropping the event")
        with self._wake:
            self._dropped += self._in_hand is not None
            self._in_hand = None

    def _hang_up(self) -> None:
        self._open = False
        with suppress(OSError):
            self._channel.disconnect()

    def _pause(self, seconds: float) -> None:
        """Closing cuts a long pause short, so that the time left is spent on fresh tries."""
        if self._closing.wait(seconds):
            time.sleep(FIRST_RETRY_S)

    def _report(self, problem: str | None) -> None:
        """Log changes only: a destination that is down for a week writes one line."""
        if problem and self._working is not False:
            log.warning("%s: %s", self._channel.name, problem)
        elif not problem and self._working is False:
            log.info("%s: working again", self._channel.name)
        self._working = not problem
