"""`lumen-rf compare`."""

from collections.abc import Callable
from typing import Annotated, TypeVar

import typer

from lumen_rf.cli.evaluate import Folder, Quick, show
from lumen_rf.cli.options import Data, Format, Freq, Rate, Scale, Seed, source_options
from lumen_rf.errors import LumenError

Value = TypeVar("Value")

Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler, such as tcp://head:8786.")
]


def _sweep(metavar: str, help: str) -> typer.models.OptionInfo:
    panel = "Settings: the first value holds for all runs, and each further one adds a run"
    return typer.Option(metavar=metavar, help=help, rich_help_panel=panel)


def command(
    data: Data,
    output: Folder,
    arch: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="The paper's four networks and field, by default.")
    ] = None,
    test: Annotated[
        list[str] | None, typer.Option(metavar="DATA", help="More data, only to score on, such as strangers.")
    ] = None,
    epochs: Annotated[int | None, typer.Option(help="At most so many.")] = None,
    seed: Seed = 0,
    device: Annotated[str, typer.Option(help="cpu or cuda.")] = "cpu",
    scheduler: Scheduler = None,
    fft_size: Annotated[list[str] | None, _sweep("N,N", "Powers of two.")] = None,
    segment: Annotated[list[str] | None, _sweep("S,S", "Seconds in a segment.")] = None,
    depth: Annotated[list[str] | None, _sweep("N,N", "Segments in a window.")] = None,
    kernels: Annotated[list[str] | None, _sweep("N,N", "One set, such as 3,11,21. Repeat for more.")] = None,
    quick: Quick = False,
    force: Annotated[bool, typer.Option("--force", help="Train all models again.")] = False,
    format: Format = None,
    rate: Rate = None,
    freq: Freq = None,
    scale: Scale = 1.0,
) -> None:
    """Train several networks or settings on one split, and report on them side by side. It resumes."""
    from lumen_rf.model.architectures import ARCHITECTURES
    from lumen_rf.reports.comparing import compare

    metrics = compare(
        data,
        output,
        arch=listed("--arch", arch, str) or list(ARCHITECTURES),
        fft_size=listed("--fft-size", fft_size, int),
        segment_s=listed("--segment", segment, float),
        depth=listed("--depth", depth, int),
        kernels=[listed("--kernels", [each], int) for each in kernels or ()],
        test=test or (),
        scheduler=scheduler,
        options=source_options(format, rate, freq, scale),
        quick=quick,
        force=force,
        epochs=epochs,
        seed=seed,
        device=device,
    )
    show(metrics, output)


def listed(flag: str, texts: list[str] | None, parse: Callable[[str], Value]) -> list[Value]:
    """The values of a flag that takes a comma list, and may be repeated."""
    try:
        return [parse(word.strip()) for text in texts or () for word in text.split(",")]
    except ValueError:
        kind = "whole numbers" if parse is int else "numbers"
        raise LumenError(f"{flag} takes {kind} with commas between, not {' '.join(texts or ())!r}") from None
