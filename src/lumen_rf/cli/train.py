"""`lumen-rf train`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from lumen_rf.cli.options import Data, Force, Format, Freq, Rate, Scale, Seed, source_options
from lumen_rf.errors import LumenError

_SHAPE = "Front end and network"


def command(
    data: Data,
    output: Annotated[Path, typer.Option("--output", "-o", help="The .onnx file to write.")],
    arch: Annotated[
        str | None,
        typer.Option(help="field (the default), or the paper's lumen, multi-channel, multi-scale or basic."),
    ] = None,
    epochs: Annotated[int | None, typer.Option(help="At most so many.")] = None,
    seed: Seed = 0,
    device: Annotated[str | None, typer.Option(help="cpu (the default) or cuda.")] = None,
    segment: Annotated[
        float | None, typer.Option(help="Seconds in a segment.", rich_help_panel=_SHAPE)
    ] = None,
    fft_size: Annotated[int | None, typer.Option(help="A power of two.", rich_help_panel=_SHAPE)] = None,
    depth: Annotated[int | None, typer.Option(help="Segments in a window.", rich_help_panel=_SHAPE)] = None,
    kernels: Annotated[
        str | None, typer.Option(help="Of the paper's first stage, such as 3,11,21.", rich_help_panel=_SHAPE)
    ] = None,
    force: Force = False,
    format: Format = None,
    rate: Rate = None,
    freq: Freq = None,
    scale: Scale = 1.0,
) -> None:
    """Train a model on labelled recordings. If interrupted, run it again and it resumes."""
    from lumen_rf.training.train import train

    try:
        sizes = None if kernels is None else tuple(map(int, kernels.split(",")))
    except ValueError:
        raise LumenError(f"--kernels takes whole numbers such as 3,11,21, not {kernels!r}") from None
    choices: dict[str, Any] = {"arch": arch, "epochs": epochs, "seed": seed, "device": device}
    choices |= {"segment_s": segment, "fft_size": fft_size, "depth": depth, "kernels": sizes}
    given = {name: value for name, value in choices.items() if value is not None}
    card = train(data, output, options=source_options(format, rate, freq, scale), force=force, **given).card
    print(f"{output}: {card.arch}, {card.parameters:,} parameters")
    for label in card.labels:
        notes = ["simulated"] * (label in card.simulated)
        notes += ["not independently tested"] * (label in card.not_independently_tested)
        print(f"  {label}" + f" ({', '.join(notes)})" * bool(notes))
