"""Timing rivals fairly: on the same cores, in turn, round after round."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

CORES = sorted(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Lap:
    """One run over some segments."""

    seconds: dict[str, float]
    """By the `wall` clock and the `cpu` clock."""
    segments: int
    result: Any = None


Runner = Callable[[], Lap]


def timed(work: Callable[[], Any], segments: int) -> Runner:
    def run() -> Lap:
        wall_s, cpu_s = time.perf_counter(), time.process_time()
        result = work()
        return Lap(
            {"wall": time.perf_counter() - wall_s, "cpu": time.process_time() - cpu_s}, segments, result
        )

    return run


def race(runners: dict[str, Runner], rounds: int, clock: str) -> dict[str, NDArray]:
    """Milliseconds a segment in each round. Another runner goes first each time, after an untimed round."""
    names, laps = list(runners), {name: [] for name in runners}
    for number in range(rounds + 1):
        for name in np.roll(names, number).tolist():
            lap = runners[name]()
            laps[name].append(1e3 * lap.seconds[clock] / lap.segments)
    return {name: np.array(times[1:]) for name, times in laps.items()}


def fastest(runners: dict[str, Runner], clock: str) -> str:
    """The name of the best of several settings."""
    times = race(runners, 3, clock)
    return min(times, key=lambda name: np.median(times[name]))


@contextmanager
def pinned(count: int) -> Iterator[None]:
    """Threads and processes that start inside the block inherit its cores."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, CORES[-count:])
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def spread(values: NDArray) -> str:
    """The median of the rounds, and their range."""
    return f"{np.median(values):.2f} ({values.min():.2f} to {values.max():.2f})"
