"""`lumen-rf identify`."""

import json
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from lumen_rf.cli.options import Format, Freq, Json, ModelName, Rate, Scale, source_options
from lumen_rf.errors import LumenError
from lumen_rf.units import format_si

if TYPE_CHECKING:
    from lumen_rf.model.verdict import Verdict


def command(
    model: ModelName,
    inputs: Annotated[list[str], typer.Argument(metavar="INPUT...", help="Files, folders, or - for stdin.")],
    as_json: Json = False,
    annotate: Annotated[
        bool, typer.Option("--annotate", help="Add the verdicts as SigMF annotations.")
    ] = False,
    threads: Annotated[int | None, typer.Option(min=1, max=256, help="Cores to use; all by default.")] = None,
    format: Format = None,
    rate: Rate = None,
    freq: Freq = None,
    scale: Scale = 1.0,
) -> None:
    """Say which link, if any, is on the air in each recording."""
    from lumen_rf.model.identifying import Findings, identify_all
    from lumen_rf.model.model import load_model

    loaded, options = load_model(model), source_options(format, rate, freq, scale)
    width = max(len("unknown"), *map(len, loaded.card.labels))
    findings, failed, header = Findings(loaded.card), False, not as_json
    for result in identify_all(loaded, inputs, options, threads):
        try:
            if isinstance(result, LumenError):
                raise result
            if as_json:
                print(json.dumps(vars(result)), flush=True)
            if result.type == "window":
                findings.add(result)
                continue
            if header:
                print(f"{'STATUS':8}{'CLASS':{width}}  CONFIDENCE  HEARD  {'CENTRE':12}RECORDING")
                header = False
            if not as_json:
                print(_row(result, findings.heard, width), flush=True)
            if annotate:
                findings.annotate(result.source, options)
        except LumenError as error:
            print(f"lumen-rf: {error}", file=sys.stderr)
            failed = True
        findings = Findings(loaded.card)
    if failed:
        raise typer.Exit(2)


def _row(summary: "Verdict", heard: float, width: int) -> str:
    center = "-" if summary.center_hz is None else format_si(summary.center_hz, "Hz")
    notes = [f"nearest: {summary.nearest}"] * (summary.status == "unknown")
    notes += ["class learned from simulated signals"] * (summary.simulated and summary.status != "quiet")
    return (
        f"{summary.status:8}{summary.label or '-':{width}}  {summary.confidence:10.2f}  {heard:5.0%}  "
        f"{center:12}{summary.source}" + f"  ({'; '.join(notes)})" * bool(notes)
    )
