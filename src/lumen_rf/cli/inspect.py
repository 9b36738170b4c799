"""`lumen-rf inspect`."""

import json
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from lumen_rf.cli.options import Force, Format, Freq, Json, Rate, Scale, source_options
from lumen_rf.errors import LumenError


def command(
    path: Annotated[str, typer.Argument(metavar="PATH", help="A recording, '-', a data set or a model.")],
    as_json: Json = False,
    plot: Annotated[
        Path | None, typer.Option("--plot", metavar="PNG", help="Draw a recording's PSD and waterfall.")
    ] = None,
    force: Force = False,
    format: Format = None,
    rate: Rate = None,
    freq: Freq = None,
    scale: Scale = 1.0,
) -> None:
    """Say what a recording or a model is, or audit a data set."""
    from lumen_rf.inspection import inspect
    from lumen_rf.inspection.audit import DataSetReport
    from lumen_rf.inspection.text import show

    report = inspect(path, source_options(format, rate, freq, scale), plot=plot, force=force)
    if as_json:
        print(json.dumps(asdict(report), default=datetime.isoformat))
    else:
        show(report)
    if isinstance(report, DataSetReport) and report.errors:
        raise LumenError("\n".join([f"{len(report.errors)} recording(s) could not be read:", *report.errors]))
