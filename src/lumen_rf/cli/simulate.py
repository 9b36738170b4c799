"""`lumen-rf simulate`"""

from pathlib import Path
from typing import Annotated

import typer

from lumen_rf.cli.options import Force


def command(
    out: Annotated[Path, typer.Argument(metavar="OUT", help="The folder to write, one subfolder per class.")],
    data: Annotated[
        str | None,
        typer.Option(
            metavar="sim:SET",
            help="What to simulate, such as 'sim:demo,background?sessions=4&seconds=1&env=field'. "
            "By default, the paper's 14 aircraft and background: 3 sessions of 0.4 s each, 1.4 GB.",
        ),
    ] = None,
    force: Force = False,
) -> None:
    """Write a simulated data set as SigMF, with each burst annotated."""
    from lumen_rf.sim.export import USUAL_SET, simulate

    written = simulate(out, data or USUAL_SET, force)
    classes = {path.parent for path in written}
    print(f"{out}: {len(written)} simulated recording(s) in {len(classes)} class(es)")
