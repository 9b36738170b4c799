"""`lumen-rf export`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lumen_rf.cli.options import Force, Format, Freq, Json, ModelName, Rate, Scale, source_options
from lumen_rf.npu.targets import PLATFORMS, WINDOWS

if TYPE_CHECKING:
    from lumen_rf.npu.exporting import Export


def _install(wanted: bool) -> None:
    if wanted:
        from lumen_rf.npu.toolkit import install_toolkit

        print(install_toolkit())
        raise typer.Exit


def command(
    model: ModelName,
    target: Annotated[str, typer.Option(help=f"The board's chip: {', '.join(PLATFORMS)}.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The .rknn file to write.")],
    data: Annotated[
        list[str] | None, typer.Option("--data", metavar="DATA", help="Calibrate INT8 and check on this.")
    ] = None,
    precision: Annotated[str | None, typer.Option(help="fp16, or int8, the default with --data.")] = None,
    windows: Annotated[int, typer.Option(min=1, max=100_000, help="About how many to check on.")] = WINDOWS,
    install_toolkit: Annotated[
        bool,
        typer.Option(
            "--install-toolkit", is_eager=True, callback=_install, help="Set up Rockchip's toolkit and exit."
        ),
    ] = False,
    as_json: Json = False,
    force: Force = False,
    format: Format = None,
    rate: Rate = None,
    freq: Freq = None,
    scale: Scale = 1.0,
) -> None:
    """Convert a model for a Rockchip NPU, and check the result in Rockchip's simulator."""
    from lumen_rf.npu.exporting import export

    done = export(
        model,
        output,
        target=target,
        data=data or (),
        precision=precision,
        windows=windows,
        options=source_options(format, rate, freq, scale),
        force=force,
    )
    print(json.dumps(asdict(done)) if as_json else _text(done))


def _text(done: "Export") -> str:
    statuses = ", ".join(f"{count} {status}" for status, count in sorted(done.statuses.items()))
    left = [f"{each.kind} {each.name}" + " (layout only)" * (not each.computes) for each in done.off_npu]
    rows = {
        "Calibrated on": done.calibration_windows and f"{done.calibration_windows} windows",
        "Checked on": f"{done.windows} {'other ' * bool(done.calibration_windows)}"
        f"{'simulated' if done.simulated else 'recorded'} windows ({statuses})",
        "Agreement": f"{done.agreement:.1%} of verdicts, Rockchip's simulator against ONNX Runtime",
        "NPU cycles": f"{done.cycles:,} for each decision, as the compiler estimates them",
        "Left on the CPU": ", ".join(left) or "nothing",
    }
    title = f"{done.output}: {done.arch} in {done.precision.upper()} for the {done.target}"
    return "\n".join([title, *(f"  {name:17}{value}" for name, value in rows.items() if value)])
