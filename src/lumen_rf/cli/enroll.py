"""`lumen-rf enroll`."""

from pathlib import Path
from typing import Annotated

import typer

from lumen_rf.cli.options import Force, Format, Freq, ModelName, Rate, Scale, source_options


def command(
    model: ModelName,
    label: Annotated[str, typer.Argument(help="The new class, or 'background' to adapt to a site.")],
    recordings: Annotated[list[str], typer.Argument(metavar="RECORDING...", help="Files or folders.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The .onnx file to write.")],
    force: Force = False,
    format: Format = None,
    rate: Rate = None,
    freq: Freq = None,
    scale: Scale = 1.0,
) -> None:
    """Add a class from a few seconds of recordings, with no training."""
    from lumen_rf.model.enrolling import enroll

    done = enroll(
        model, label, recordings, output, options=source_options(format, rate, freq, scale), force=force
    )
    print(f"{output}: enrolled {done.label}; {done.recognised:.0%} of its {done.windows} windows now match")
