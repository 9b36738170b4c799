"""`lumen-rf bench`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from lumen_rf.benchmarking import DURATION_S, FORMAT
from lumen_rf.cli.options import Force, Json, ModelName


def command(
    model: ModelName,
    duration: Annotated[float, typer.Option(help="Seconds in all. The paper ran for 1800.")] = DURATION_S,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="DIR", help="Write bench.json and plots here.")
    ] = None,
    only: Annotated[str | None, typer.Option(help="Run just 'network' or 'samples-to-verdict'.")] = None,
    format: Annotated[str, typer.Option(help="Your radio's sample type: ci8, ci16, cf32...")] = FORMAT,
    as_json: Json = False,
    force: Force = False,
) -> None:
    """Measure latency, CPU, memory and temperature in a sustained run. Ctrl-C reports what there is."""
    from lumen_rf.benchmarking.running import bench
    from lumen_rf.benchmarking.text import describe
    from lumen_rf.live.stopping import stop_on_signal

    with stop_on_signal() as stop:
        result = bench(model, duration, output=output, only=only, format=format, force=force, stop=stop)
    print(json.dumps(asdict(result)) if as_json else describe(result))
