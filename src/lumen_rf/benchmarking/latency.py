"""Latency statistics in a fixed amount of memory."""

import math
from dataclasses import dataclass

import numpy as np

_SHORTEST_MS, _LONGEST_MS = 1e-3, 1e6
_BINS_PER_E = 1000
"""Each bin is 0.1 % wider than the one before."""
_BINS = math.ceil(_BINS_PER_E * math.log(_LONGEST_MS / _SHORTEST_MS))


@dataclass(frozen=True)
class Latency:
    """The mean and the worst are exact, and the percentiles good to 0.1 %."""

    mean_ms: float
    median_ms: float
    p95_ms: float
    p99_ms: float
    worst_ms: float


class Histogram:
    """Counts latencies, however many, in logarithmic bins."""

    def __init__(self) -> None:
        self._counts = np.zeros(_BINS, np.int64)
        self.count, self.total_ms, self._worst_ms = 0, 0.0, 0.0

    def add(self, latency_ms: float) -> None:
        self._counts[_bin(latency_ms)] += 1
        self.count += 1
        self.total_ms += latency_ms
        self._worst_ms = max(self._worst_ms, latency_ms)

    def over(self, limit_ms: float) -> int:
        return int(self._counts[_bin(limit_ms) + 1 :].sum())

    def latency(self) -> Latency:
        bins = self._counts.cumsum().searchsorted(np.array([0.5, 0.95, 0.99]) * self.count)
        middles = np.minimum(_SHORTEST_MS * np.exp((bins + 0.5) / _BINS_PER_E), self._worst_ms)
        return Latency(
            *(round(float(ms), 4) for ms in (self.total_ms / self.count, *middles, self._worst_ms))
        )


def _bin(latency_ms: float) -> int:
    return min(int(_BINS_PER_E * math.log(max(latency_ms / _SHORTEST_MS, 1))), _BINS - 1)
