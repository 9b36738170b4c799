"""A bench as a Markdown table, which reads as well in a terminal."""

from collections.abc import Callable, Sequence

from lumen_rf.benchmarking.results import Bench, Part, Range
from lumen_rf.units import format_si

_ROWS: dict[str, Callable[[Part], str]] = {
    "Duration (s)": lambda part: f"{part.duration_s:.1f}",
    "Iterations": lambda part: f"{part.iterations:,}",
    "Mean (ms)": lambda part: f"{part.latency.mean_ms:.3f}",
    "Mean at the start (ms)": lambda part: f"{part.initial_mean_ms:.3f}",
    "Median (ms)": lambda part: f"{part.latency.median_ms:.3f}",
    "p95 (ms)": lambda part: f"{part.latency.p95_ms:.3f}",
    "p99 (ms)": lambda part: f"{part.latency.p99_ms:.3f}",
    "Worst (ms)": lambda part: f"{part.latency.worst_ms:.3f}",
    "Over 3 ms": lambda part: f"{part.over_3_ms:,}",
    "Over 5 ms": lambda part: f"{part.over_5_ms:,}",
    "Over twice the median": lambda part: f"{part.over_twice_median:,}",
    "Longer than a segment": lambda part: f"{part.over_segment:,}",
    "Per second": lambda part: f"{part.per_second:,.0f}",
    "Times real time": lambda part: f"{part.times_real_time:,.1f}",
    "CPU, % of one core": lambda part: f"{part.process_cpu_percent.mean:.1f}",
    "CPU, % of the system": lambda part: f"{part.system_cpu_percent.mean:.1f}",
    "RSS (MB)": lambda part: f"{part.rss_mb.lowest:.0f} to {part.rss_mb.highest:.0f}",
}


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Names on the left, and figures aligned to the right."""
    widths = [max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    return "\n".join(
        f"| {' | '.join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])} |"
        for name, *cells in (header, rule, *rows)
    )


def describe(result: Bench) -> str:
    parts = result.parts.values()
    rows = [[name, *map(cell, parts)] for name, cell in _ROWS.items()]
    sensors = sorted({name for part in parts for name in part.temperatures_c})
    rows += [
        [f"{name} (°C)", *(_degrees(part.temperatures_c.get(name)) for part in parts)] for name in sensors
    ]
    return (
        f"{result.model} ({result.arch}) on the {result.device} of {result.machine.name}, one thread.\n"
        f"Simulated {result.format} samples at {format_si(result.sample_rate_hz, 'S/s')}, "
        f"in segments of {result.segment_s:g} s.\n\n"
        + markdown_table(["", *(name.replace("-", " ").capitalize() for name in result.parts)], rows)
        + "\n\nThis machine has no temperature sensors." * (not sensors)
    )


def _degrees(readings: Range | None) -> str:
    return "-" if readings is None else f"{readings.mean:.1f}, at most {readings.highest:.1f}"
