"""The live sensor's long runs. Each prints one JSON object. All of their signals are simulated.

    python -m benchmarks.soak radio        30 minutes at 20 MS/s through SoapySDR: lost samples and memory
    python -m benchmarks.soak background   an hour of busy background, flat out: false detections
    python -m benchmarks.soak latency      many links that come and go: time to `detected`, and event counts

Run them from the repository's root. `radio` needs g++ and libsoapysdr-dev.
"""

import json
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import numpy as np
import psutil
import typer
from scipy.stats import chi2

from lumen_rf.console import progress
from lumen_rf.live.events import Detection
from lumen_rf.live.watching import watch
from lumen_rf.model.model import Model, load_model
from lumen_rf.sim.datasets import PAPER_CENTERS
from lumen_rf.sources.opening import open_source
from tests.sources.radios.driver import install_driver

app = typer.Typer(help=__doc__, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

NATIVE = {"ci8": "CS8", "ci16": "CS16", "cf32": "CF32"}
LINKS = "ocusync-3,ocusync-4,symax,bayang,elrs-lora-500,elrs-lora-50,frsky-d16,flysky,dsmx"
LATENCY_GOAL_S = 0.6


def _report(**figures: Any) -> None:
    print(json.dumps({"signals": "simulated", **figures}, indent=1))


def _detections(model: Model, scene: str) -> list[Detection]:
    return [event for event in watch(model, scene) if isinstance(event, Detection)]


@app.command()
def radio(
    model: str = "starter",
    seconds: float = 1800,
    format: Annotated[str, typer.Option(help="ci8, ci16 or cf32.")] = "ci16",
    scene: Annotated[str, typer.Option(help="What the radio loops over.")] = "symax?seconds=6&on=1&off=2",
    fifo_s: Annotated[float, typer.Option(help="The radio's own buffer.")] = 0.1,
) -> None:
    """Run the command as a service would, and read its memory from outside at each `health`."""
    install_driver()
    with TemporaryDirectory() as folder:
        loop, config = Path(folder, "loop"), Path(folder, "sensor.toml")
        with loop.open("wb") as file:
            for block in open_source(f"sim:{scene}&format={format}").blocks(1 << 21):
                block.samples.tofile(file)
        config.write_text(f"health_s = {max(1, seconds / 180)}")
        source = f"soapy:driver=lumentest,native={NATIVE[format]},file={loop},fifo={fifo_s}"
        command = [sys.executable, "-m", "lumen_rf", "watch", model, source, "--config", str(config)]
        counts: Counter[str] = Counter()
        course: list[dict[str, Any]] = []
        with psutil.Popen(command, stdout=subprocess.PIPE) as sensor:
            for event in map(json.loads, sensor.stdout):
                counts[event["type"]] += 1
                if event["type"] == "health" and (not course or course[-1]["uptime_s"] < seconds):
                    kept = ("uptime_s", "hearing", "segments", "lost_samples", "gaps", "load")
                    usage = {"rss_mb": sensor.memory_info().rss / 1e6, "cpu_s": sum(sensor.cpu_times()[:2])}
                    course.append({key: event[key] for key in kept} | usage)
                    if event["uptime_s"] >= seconds:
                        sensor.terminate()
    if sensor.returncode:
        raise typer.Exit(sensor.returncode)
    first, last, later = course[0], course[-1], course[(len(course) - 1) // 2 :]
    hours, rss_mb = [each["uptime_s"] / 3600 for each in later], [each["rss_mb"] for each in later]
    _report(
        format=format,
        seconds=last["uptime_s"],
        lost_samples=last["lost_samples"],
        gaps=last["gaps"],
        deaf_reports=sum(not each["hearing"] for each in course),
        events=counts,
        cpu_ms_per_segment=1e3 * (last["cpu_s"] - first["cpu_s"]) / (last["segments"] - first["segments"]),
        most_rss_mb=max(each["rss_mb"] for each in course),
        second_half_rss_mb_per_hour=np.polyfit(hours, rss_mb, 1)[0],
        course=[*course[: -1 : max(1, len(course) // 10)], last],
    )


@app.command()
def background(
    model: str = "starter",
    seconds: float = 3600,
    scene_s: Annotated[float, typer.Option(help="Each scene has other neighbours and another tuning.")] = 60,
    keys: Annotated[str, typer.Option(help="More keys for each scene.")] = "env=field",
    seed: int = 900_000,
) -> None:
    """Count detections where there is no drone. The bound is Poisson's, one-sided."""
    loaded, count, began = load_model(model), max(1, round(seconds / scene_s)), time.monotonic()
    false = []
    for number in progress(range(count), "Listening", count):
        freq = PAPER_CENTERS[number % len(PAPER_CENTERS)]
        scene = f"sim:background?seconds={seconds / count}&seed={seed + number}&freq={freq}&{keys}"
        false += [
            {"scene": scene, "label": event.label, "signal_s": event.signal_s}
            for event in _detections(loaded, scene)
            if event.type == "detected"
        ]
    _report(
        seconds=seconds,
        scenes=count,
        detections=len(false),
        per_hour=len(false) * 3600 / seconds,
        per_hour_upper_95=chi2.ppf(0.95, 2 * len(false) + 2) / 2 * 3600 / seconds,
        wall_s=time.monotonic() - began,
        false=false,
    )


@app.command()
def latency(
    model: str = "starter",
    appearances: int = 180,
    links: Annotated[str, typer.Option(help="Simulated links, taken in turn.")] = LINKS,
    keys: Annotated[str, typer.Option(help="More keys for each scene.")] = "env=clean",
    seed: int = 900_000,
) -> None:
    """Each link is on for 3 s from a random moment. The delay runs from its first burst in the band."""
    loaded, names, chance = load_model(model), links.split(","), np.random.default_rng(seed)
    runs: dict[str, list[tuple[float, bool]]] = {name: [] for name in names}
    for number in progress(range(appearances), "Listening", appearances):
        name, on_s = names[number % len(names)], round(chance.uniform(0.5, 0.6), 3)
        scene = f"sim:{name}?seconds=7.2&on={on_s}&off={on_s + 3}&seed={seed + number}&{keys}"
        bursts = open_source(scene).truth()
        if bursts is not None and len(bursts):
            events = [event for event in _detections(loaded, scene) if event.type != "updated"]
            delay_s = events[0].signal_s - bursts[0, 0] if events else np.inf
            once = [(event.type, event.reason) for event in events] == [
                ("detected", None),
                ("lost", "silent"),
            ]
            runs[name].append((delay_s, once))
    runs["all"] = [run for each in runs.values() for run in each]
    _report(keys=keys, links={name: _summary(each) for name, each in runs.items() if each})


def _summary(runs: list[tuple[float, bool]]) -> dict[str, Any]:
    delays_s = [delay_s for delay_s, _ in runs if delay_s < np.inf]
    return {
        "appearances": len(runs),
        "missed": len(runs) - len(delays_s),
        "detected_once_and_lost_once": sum(once for _, once in runs),
        "within_goal": sum(bool(0 < delay_s <= LATENCY_GOAL_S) for delay_s in delays_s),
        "median_s": round(float(np.median(delays_s)), 3) if delays_s else None,
        "slowest_s": round(max(delays_s), 3) if delays_s else None,
    }


if __name__ == "__main__":
    app()
