"""The command line: a thin shell over the public API, with one module for each command."""

import logging
import sys
from importlib import import_module
from typing import Annotated

import typer

from lumen_rf.errors import LumenError

COMMANDS: tuple[str, ...] = (
    "demo",
    "inspect",
    "record",
    "simulate",
    "prepare",
    "train",
    "evaluate",
    "compare",
    "enroll",
    "identify",
    "watch",
    "export",
    "bench",
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"lumen-rf {version('lumen-rf')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """The options that come before a command."""


def build_app() -> typer.Typer:
    """Each command is the function `command` in the module of its name."""
    app = typer.Typer(
        help="Tells from IQ samples whether a drone's radio link is on the air, and which kind it is.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    app.callback()(_root)
    for name in COMMANDS:
        app.command(name)(import_module(f"lumen_rf.cli.{name}").command)
    return app


def main() -> None:
    """Run a command. Bad input ends in a short message and exit status 2."""
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    logging.basicConfig(format="%(message)s")
    logging.getLogger("lumen_rf").setLevel(logging.INFO)
    try:
        build_app()(prog_name="lumen-rf")
    except (LumenError, OSError) as error:
        print(f"lumen-rf: {error}", file=sys.stderr)
        sys.exit(2)
