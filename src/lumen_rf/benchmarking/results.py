"""What a bench finds. docs/bench.md explains each field."""

from dataclasses import dataclass, field

from lumen_rf.benchmarking.latency import Latency
from lumen_rf.benchmarking.machine import Machine, Usage

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Point:
    """One interval of a part, which ends `time_s` after the part began."""

    time_s: float
    iterations: int
    latency: Latency
    usage: Usage


@dataclass(frozen=True)
class Range:
    """A quantity over all intervals."""

    lowest: float
    mean: float
    highest: float


@dataclass(frozen=True)
class Part:
    """One workload, run flat out."""

    duration_s: float
    iterations: int
    latency: Latency
    initial_mean_ms: float
    over_3_ms: int
    over_5_ms: int
    over_twice_median: int
    over_segment: int
    per_second: float
    times_real_time: float
    process_cpu_percent: Range
    system_cpu_percent: Range
    rss_mb: Range
    temperatures_c: dict[str, Range]
    timeline: list[Point]


@dataclass(frozen=True)
class Bench:
    """A whole run."""

    format_version: int = field(default=FORMAT_VERSION, init=False)
    model: str
    arch: str
    device: str
    sample_rate_hz: float
    segment_s: float
    format: str
    simulated: bool
    machine: Machine
    parts: dict[str, Part]
