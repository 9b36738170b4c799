"""Cutting a source's blocks into segments, and grouping segments into windows."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import timedelta
from typing import TypeVar

import numpy as np

from lumen_rf.sources.base import Block, Source

Item = TypeVar("Item")


def segments(source: Source, size: int) -> Iterator[Block]:
    """Yield blocks of `size` samples. `gap` marks the first segment of each unbroken run.

    A run's last part-segment reaches back into the segment before it, so that its features are as steady as
    any other's. Only a run that is shorter than one segment yields a shorter block.
    """
    rate_hz = source.info.sample_rate_hz
    previous: Block | None = None
    pending: list[Block] = []
    held = 0

    def finish_run() -> Iterator[Block]:
        if pending:
            reach_back = [] if previous is None else [_cut(previous, held, size, rate_hz)]
            yield _join(reach_back + pending, gap=previous is None)

    for block in source.blocks(size):
        if block.gap:
            yield from finish_run()
            previous, pending, held = None, [], 0
        if len(block.samples) == size and not pending and previous is not None:
            yield (previous := block)
            continue
        used = 0
        while used < len(block.samples):
            pending.append(_cut(block, used, used + size - held, rate_hz))
            used += len(pending[-1].samples)
            held += len(pending[-1].samples)
            if held == size:
                previous, pending, held = _join(pending, gap=previous is None), [], 0
                yield previous
    yield from finish_run()


def windows(items: Iterable[Item], depth: int, starts_run: Callable[[Item], bool]) -> Iterator[list[Item]]:
    """Yield each `depth` consecutive items of a run. A shorter run is stretched to one window by repeats."""
    window: deque[Item] = deque(maxlen=depth)

    def finish_run() -> Iterator[list[Item]]:
        if 0 < len(window) < depth:
            yield [window[(2 * place + 1) * len(window) // (2 * depth)] for place in range(depth)]
        window.clear()

    for item in items:
        if starts_run(item):
            yield from finish_run()
        window.append(item)
        if len(window) == depth:
            yield list(window)
    yield from finish_run()


def _cut(block: Block, first: int, stop: int, rate_hz: float) -> Block:
    time = block.time and block.time + timedelta(seconds=first / rate_hz)
    return Block(block.samples[first:stop], block.start + first, block.center_hz, block.gap, time)


def _join(pieces: list[Block], gap: bool) -> Block:
    samples = pieces[0].samples if len(pieces) == 1 else np.concatenate([piece.samples for piece in pieces])
    return replace(pieces[0], samples=samples, gap=gap)
