"""Using several cores. The inner loops release the GIL, so threads suffice."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextvars import ContextVar
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

core_share: ContextVar[int | None] = ContextVar("core_share", default=None)
"""Set by a task that runs beside others, to the number of cores that are its own."""


def cores() -> int:
    """How many cores this process may run on."""
    if share := core_share.get():
        return share
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ordered_map(function: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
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


def in_spurts(items: Iterable[Item], size: int) -> Iterator[Item]:
    """The same items, made `size` in a row, which keeps their maker's code and tables in the CPU's cache."""
    rest, more = iter(items), True
    while more:
        made: list[Item] = []
        try:
            for item in islice(rest, size):
                made.append(item)
        finally:  # What came before an error is not lost.
            more = len(made) == size
            yield from made
