"""`lumen-rf record`"""

import logging
from pathlib import Path
from typing import Annotated

import typer

from lumen_rf.cli.options import Format, Freq, Rate, Scale, source_options

log = logging.getLogger(__name__)


def command(
    source: Annotated[str, typer.Argument(help="soapy:ARGS, zmq:ADDRESS, sim:SCENE, a file or -.")],
    data: Annotated[Path, typer.Option("-o", "--output", metavar="DATA", help="The data set's folder.")],
    label: Annotated[str, typer.Option(help="The class; 'background' means no drone.")],
    seconds: Annotated[float, typer.Option(help="How much to record.")],
    session: Annotated[
        str | None, typer.Option(help="Shared by recordings made together, which are never split up.")
    ] = None,
    state: Annotated[str | None, typer.Option(help="Flight state, such as hovering.")] = None,
    link: Annotated[str | None, typer.Option(help="Which link, such as control or video.")] = None,
    gain: Annotated[
        float | None, typer.Option(help="Gain in dB: set on a soapy: radio, and only noted for others.")
    ] = None,
    format: Format = None,
    rate: Rate = None,
    freq: Freq = None,
    scale: Scale = 1.0,
) -> None:
    """Record from a radio into a data set, as SigMF that `train` reads as it is."""
    from rich.text import Text

    from lumen_rf.console import stderr
    from lumen_rf.live.recording import Recorded, record
    from lumen_rf.live.stopping import stop_on_signal
    from lumen_rf.live.terminal import meter, redrawn

    def describe(so_far: Recorded) -> str:
        level = meter(so_far.level_dbfs, so_far.clipped)
        return f"{so_far.seconds:.1f} of {seconds:g} s {level}, {so_far.gaps} gap(s)"

    with stop_on_signal() as stop, redrawn(stderr, Text("Waiting for samples"), transient=True) as live:
        recorded = record(
            source,
            data,
            label,
            seconds,
            session=session,
            state=state,
            link=link,
            gain_db=gain,
            options=source_options(format, rate, freq, scale),
            on_progress=lambda so_far: live.update(Text(describe(so_far)), refresh=True),
            stop=stop,
        )
    log.info("%s", describe(recorded))
    print(recorded.path)
