"""The paper's Figures 8 to 10, with a column for each part."""

from collections.abc import Callable
from pathlib import Path

from matplotlib.figure import Figure

from lumen_rf.benchmarking.results import Bench, Point
from lumen_rf.writing import atomic_path

Lines = Callable[[Point], dict[str, float]]

_LATENCY: dict[str, Lines] = {
    "Latency (ms)": lambda point: {"median": point.latency.median_ms, "p99": point.latency.p99_ms},
    "Worst latency (ms)": lambda point: {"worst of each interval": point.latency.worst_ms},
}
_RESOURCES: dict[str, Lines] = {
    "CPU (%)": lambda point: {
        "this process, of one core": point.usage.process_cpu_percent,
        "the system, of all cores": point.usage.system_cpu_percent,
    },
    "Memory (MB)": lambda point: {"RSS": point.usage.rss_mb},
}
_TEMPERATURE: dict[str, Lines] = {"Temperature (°C)": lambda point: point.usage.temperatures_c}


def draw(result: Bench, latency: Path, resources: Path, temperature: Path) -> None:
    """The last is left out on a machine with no sensors."""
    _figure(result, _LATENCY, latency, from_zero=True)
    _figure(result, _RESOURCES, resources, from_zero=True)
    if any(part.temperatures_c for part in result.parts.values()):
        _figure(result, _TEMPERATURE, temperature, from_zero=False)


def _figure(result: Bench, rows: dict[str, Lines], path: Path, from_zero: bool) -> None:
    figure = Figure((1 + 4.5 * len(result.parts), 1.2 + 2.3 * len(rows)), layout="constrained")
    figure.suptitle(f"{result.model} on the {result.device} of {result.machine.name}", parse_math=False)
    grid = figure.subplots(len(rows), len(result.parts), sharex="col", squeeze=False)
    for column, (title, part) in zip(grid.T, result.parts.items(), strict=True):
        unit, unit_s = ("minutes", 60) if part.duration_s > 180 else ("seconds", 1)
        for axes, (label, lines) in zip(column, rows.items(), strict=True):
            values = {point.time_s / unit_s: lines(point) for point in part.timeline}
            for name in dict.fromkeys(name for each in values.values() for name in each):
                axes.plot(list(values), [each.get(name) for each in values.values()], ".-", ms=2, label=name)
            if from_zero:
                axes.set_ylim(0, 1.25 * axes.get_ylim()[1])
            axes.set_ylabel(label)
            axes.grid(alpha=0.3)
            axes.legend(fontsize="small", ncols=2)
        column[0].set_title(title.replace("-", " ").capitalize())
        column[-1].set_xlabel(f"Time ({unit})")
    with atomic_path(path) as scratch:
        figure.savefig(scratch, dpi=120)
