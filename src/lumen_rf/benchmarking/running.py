"""The paper's sustained run, for the network alone and for samples to verdict."""

import json
import logging
import math
import os
import threading
import time
from dataclasses import asdict
from pathlib import Path
from statistics import fmean

from lumen_rf.benchmarking import DURATION_S, FORMAT
from lumen_rf.benchmarking.latency import Histogram
from lumen_rf.benchmarking.machine import Meter, this_machine
from lumen_rf.benchmarking.results import Bench, Part, Point, Range
from lumen_rf.benchmarking.workloads import WORKLOADS, Loop, Step
from lumen_rf.console import progress
from lumen_rf.errors import LumenError, require_extra
from lumen_rf.model.model import Model, load_model
from lumen_rf.model.runtime import OnnxRuntime
from lumen_rf.writing import atomic_path, claim_output

log = logging.getLogger(__name__)

LONGEST_S = 30 * 86400
MOST_POINTS = 300
PICTURES = ("latency.png", "resources.png", "temperature.png")
_SHORTEST_INTERVAL_S = 0.25
_INITIAL_SHARE = 0.05


def bench(
    model: str | Path | Model,
    duration_s: float = DURATION_S,
    *,
    output: str | Path | None = None,
    only: str | None = None,
    format: str = FORMAT,
    force: bool = False,
    stop: threading.Event | None = None,
) -> Bench:
    """Time the network for half of `duration_s` and samples to verdict for the rest, or `only` one for all.

    The folder `output` gets bench.json, and plots if Matplotlib is there. Setting `stop` ends the run early.
    """
    if not 0 < duration_s <= LONGEST_S:
        raise LumenError(f"the duration must be above 0 and at most {LONGEST_S} seconds, not {duration_s:g}")
    if only not in (None, *WORKLOADS):
        raise LumenError(f"unknown part {only!r}; choose from {', '.join(WORKLOADS)}")
    loaded, stop = load_model(model), stop or threading.Event()
    front_end = loaded.card.front_end
    source = Loop(front_end, format)
    plots = output is not None and _claim(Path(output), force)
    steps = {name: make(loaded, source) for name, make in WORKLOADS.items() if only in (None, name)}
    parts: dict[str, Part] = {}
    for name, step in steps.items():
        if not (parts and stop.is_set()):
            parts[name] = _sustain(name, step, duration_s / len(steps), front_end.segment_s, stop)
    result = Bench(
        model=loaded.card.arch if isinstance(model, Model) else Path(model).name,
        arch=loaded.card.arch,
        device="CPU" if isinstance(loaded.runtime, OnnxRuntime) else "NPU",
        sample_rate_hz=front_end.sample_rate_hz,
        segment_s=front_end.segment_s,
        format=format,
        simulated=source.info.simulated,
        machine=this_machine(),
        parts=parts,
    )
    if output is not None:
        _write(result, Path(output), plots)
    return result


def _claim(folder: Path, force: bool) -> bool:
    """Find every obstacle before the run, not half an hour later. True if there can be plots."""
    if folder.exists() and not folder.is_dir():
        raise LumenError(f"{folder}: is a file; name a folder to write to")
    for name in ("bench.json", *PICTURES):
        claim_output(folder / name, force)
    if not os.access(folder, os.W_OK):
        raise LumenError(f"{folder}: is not writable")
    try:
        require_extra("report", "matplotlib")
    except LumenError as error:
        log.warning("There will be no plots: %s", error)
        return False
    return True


def _write(result: Bench, folder: Path, plots: bool) -> None:
    with atomic_path(folder / "bench.json") as scratch:
        scratch.write_text(json.dumps(asdict(result)))
    for name in PICTURES:  # None may be left from another run.
        (folder / name).unlink(missing_ok=True)
    if plots:
        from lumen_rf.benchmarking.plots import draw  # Only now, so that Matplotlib is not in the RSS.

        draw(result, *(folder / name for name in PICTURES))


def _sustain(name: str, step: Step, duration_s: float, segment_s: float, stop: threading.Event) -> Part:
    step()  # Compiles and plans.
    intervals = min(MOST_POINTS, math.ceil(duration_s / _SHORTEST_INTERVAL_S))
    whole, meter, timeline = Histogram(), Meter(), list[Point]()
    began = now = time.perf_counter()
    for number in progress(range(1, intervals + 1), name):
        recent, end = Histogram(), began + duration_s * number / intervals
        while not whole.count or (now < end and not stop.is_set()):
            before = time.perf_counter()
            step()
            now = time.perf_counter()
            recent.add(latency_ms := 1e3 * (now - before))
            whole.add(latency_ms)
        if recent.count:
            timeline.append(Point(round(now - began, 3), recent.count, recent.latency(), meter.read()))
    return _summary(whole, timeline, segment_s)


def _summary(whole: Histogram, timeline: list[Point], segment_s: float) -> Part:
    latency, usages = whole.latency(), [point.usage for point in timeline]
    first = timeline[: math.ceil(_INITIAL_SHARE * len(timeline))]
    initial_ms = fmean([each.latency.mean_ms for each in first], [each.iterations for each in first])
    per_second = 1e3 * whole.count / whole.total_ms
    return Part(
        duration_s=timeline[-1].time_s,
        iterations=whole.count,
        latency=latency,
        initial_mean_ms=round(initial_ms, 4),
        over_3_ms=whole.over(3),
        over_5_ms=whole.over(5),
        over_twice_median=whole.over(2 * latency.median_ms),
        over_segment=whole.over(1e3 * segment_s),
        per_second=round(per_second, 2),
        times_real_time=round(per_second * segment_s, 2),
        process_cpu_percent=_range([each.process_cpu_percent for each in usages]),
        system_cpu_percent=_range([each.system_cpu_percent for each in usages]),
        rss_mb=_range([each.rss_mb for each in usages]),
        temperatures_c={
            name: _range([each.temperatures_c[name] for each in usages if name in each.temperatures_c])
            for name in sorted({name for each in usages for name in each.temperatures_c})
        },
        timeline=timeline,
    )


def _range(values: list[float]) -> Range:
    return Range(min(values), round(fmean(values), 2), max(values))
