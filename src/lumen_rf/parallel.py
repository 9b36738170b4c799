"""Using several cores. The inner loops release the GIL, so threads suffice."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import closing
from contextvars import ContextVar
from functools import partial
from itertools import count, islice
from typing import Generic, TypeVar

Item = TypeVar("Item")
Half = TypeVar("Half")
Result = TypeVar("Result")

core_share: ContextVar[int | None] = ContextVar("core_share", default=None)
"""Set by a task that runs beside others, to the number of cores that are its own."""


def cores() -> int:
    """How many cores this process may run on."""
    if share := core_share.get():
        return share
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ordered_map(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Generator[Result, None, None]:
    """Like `map`, on threads, running only a few items ahead of its consumer. 0 uses the calling thread."""
    if threads == 0:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def unordered_map(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """Yield small results as they finish, so that one long item leaves no other thread idle."""
    pool = ThreadPoolExecutor(threads)
    try:
        for future in as_completed([pool.submit(function, item) for item in items]):
            yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def in_spurts(
    first: Callable[[Item], Half],
    second: Callable[[Half], Result],
    items: Iterable[Item],
    size: int,
    threads: int,
) -> Iterator[Result]:
    """Yield `second(first(item))` in order. An error is raised after the results that came before it.

    Each step takes `size` items in a row, which keeps its code and tables in the CPU's cache. Threads fetch
    their own items, one at a time, so that large ones do not pile up. 0 uses the calling thread.
    """
    feed = _Feed(items)

    def spurt(_: object) -> dict[int, Result | Exception]:
        halves = dict(islice(iter(partial(feed.take, first), None), size))
        return {place: _attempt(second, half) for place, half in halves.items()}

    ready: dict[int, Result | Exception] = {}
    due = 0
    with closing(ordered_map(spurt, iter(lambda: feed.ended, True), threads)) as spurts:
        for made in spurts:
            ready |= made
            made.clear()
            while due in ready:
                yield _result(ready.pop(due))
                due += 1


class _Feed(Generic[Item]):
    """Items for several threads to share."""

    def __init__(self, items: Iterable[Item]) -> None:
        self.ended = False
        self._items, self._places, self._lock = iter(items), count(), threading.Lock()

    def take(self, step: Callable[[Item], Half]) -> tuple[int, Half | Exception] | None:
        """The next item's place, and what `step` makes of it."""
        with self._lock:
            place, item = next(self._places), _attempt(next, self._items)
        if isinstance(item, StopIteration):
            self.ended = True
            return None
        return place, _attempt(step, item)


def _attempt(step: Callable[[Item], Result], item: Item | Exception) -> Result | Exception:
    try:
        return item if isinstance(item, Exception) else step(item)
    except Exception as error:
        return error


def _result(outcome: Result | Exception) -> Result:
    if isinstance(outcome, Exception):
        raise outcome
    return outcome
