"""`lumen-rf evaluate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from lumen_rf.cli.options import Data, Force, Format, Freq, ModelName, Rate, Scale, source_options

Folder = Annotated[Path, typer.Option("--output", "-o", help="The folder for report.html and metrics.json.")]
Quick = Annotated[
    bool, typer.Option("--quick", help="Leave out the spectra, the linear baseline, SNR and impairments.")
]


def command(
    model: ModelName,
    data: Data,
    output: Folder,
    quick: Quick = False,
    force: Force = False,
    format: Format = None,
    rate: Rate = None,
    freq: Freq = None,
    scale: Scale = 1.0,
) -> None:
    """Score a model on the sessions that it has never met, and write a report."""
    from lumen_rf.reports.evaluating import evaluate

    options = source_options(format, rate, freq, scale)
    show(evaluate(model, data, output, options=options, quick=quick, force=force), output)


def show(metrics: dict[str, Any], folder: Path) -> None:
    from lumen_rf.reports.evaluating import REPORT
    from lumen_rf.reports.wording import summary

    print(f"{summary(metrics)}\nReport: {folder / REPORT}")
