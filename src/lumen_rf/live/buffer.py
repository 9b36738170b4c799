"""A bounded queue between two threads, which passes on the producer's end and its error."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

Item = TypeVar("Item")

POLL_S = 0.1


class Buffer(Generic[Item]):
    """When it is full the producer waits, unless it is `lossy`: then the whole backlog is dropped.

    Dropping one item at a time would leave a slow consumer with nothing but scraps between gaps.
    """

    def __init__(self, capacity: int, lossy: bool) -> None:
        self.closed = False
        self._capacity, self._lossy = capacity, lossy
        self._items: deque[Item] = deque()
        self._error: BaseException | None = None
        self._changed = threading.Condition()

    def put(self, item: Item) -> list[Item]:
        """Returns what was dropped to make room."""
        with self._changed:
            self._changed.wait_for(lambda: self._lossy or self.closed or len(self._items) < self._capacity)
            if self.closed:
                return []
            dropped = []
            if len(self._items) == self._capacity:
                dropped, self._items = list(self._items), deque()
            self._items.append(item)
            self._changed.notify_all()
            return dropped

    def close(self, error: BaseException | None = None) -> None:
        """Take no more. The consumer still gets what is queued, and then the error."""
        with self._changed:
            if not self.closed:
                self.closed, self._error = True, error
            self._changed.notify_all()

    def drain(self, check: Callable[[], None] = lambda: None) -> Iterator[Item]:
        """Yield every item. `check` is called before each, and every POLL_S while there is none."""
        while True:
            check()
            with self._changed:
                if not self._changed.wait_for(lambda: self._items or self.closed, POLL_S):
                    continue
                if not self._items:
                    break
                item = self._items.popleft()
                self._changed.notify_all()
            yield item
        if self._error:
            raise self._error
