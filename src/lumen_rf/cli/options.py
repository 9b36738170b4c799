"""Arguments that several commands share. Nothing heavy is imported here, so that --help is quick."""

import math
from typing import TYPE_CHECKING, Annotated

import typer

from lumen_rf.errors import LumenError
from lumen_rf.units import parse_hz

if TYPE_CHECKING:
    from lumen_rf.sources.base import SourceOptions

_RAW = "Raw samples"

ModelName = Annotated[str, typer.Argument(metavar="MODEL", help="A model file, or 'starter'.")]
Data = Annotated[
    list[str], typer.Argument(metavar="DATA...", help="Class folders, CSV manifests or sim: data sets.")
]
Format = Annotated[
    str | None,
    typer.Option(
        "--format", help="Sample type: cf32, ci16, ci8, cu8 or any SigMF name.", rich_help_panel=_RAW
    ),
]
Rate = Annotated[str | None, typer.Option("--rate", help="Sample rate, such as 20M.", rich_help_panel=_RAW)]
Freq = Annotated[
    str | None, typer.Option("--freq", help="Centre frequency, such as 2.45G.", rich_help_panel=_RAW)
]
Scale = Annotated[float, typer.Option("--scale", help="Multiplies amplitude.", rich_help_panel=_RAW)]
Force = Annotated[bool, typer.Option("--force", help="Replace an existing output.")]
Json = Annotated[bool, typer.Option("--json", help="Write JSON for programs.")]
Seed = Annotated[int, typer.Option("--seed", min=0, help="The same seed gives the same result.")]


def source_options(format: str | None, rate: str | None, freq: str | None, scale: float) -> "SourceOptions":
    """Gather the flags that describe raw samples."""
    from lumen_rf.sources.base import SourceOptions

    if not 0 < scale < math.inf:
        raise LumenError(f"--scale must be a positive number, not {scale}")
    return SourceOptions(
        format=format,
        sample_rate_hz=None if rate is None else parse_hz(rate),
        center_hz=None if freq is None else parse_hz(freq),
        scale=scale,
    )
