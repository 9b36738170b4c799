"""`lumen-rf demo`."""

import shlex
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lumen_rf.cli.options import Force

if TYPE_CHECKING:
    from lumen_rf.demo import Trial

LIVE_SCENE = "sim:bee35?neighbours=wifi,bluetooth&seconds=inf&on=3&off=13&every=20"


def command(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to write.")] = Path("lumen-demo"),
    force: Force = False,
) -> None:
    """Train, evaluate and identify on simulated signals, in a few minutes. It needs no radio."""
    from lumen_rf.demo import demo

    print(outcome(folder, *demo(folder, force)))


def outcome(folder: Path, metrics: dict[str, Any], trials: list["Trial"]) -> str:
    """The scores, whatever they are, and what to try next."""
    from lumen_rf.demo import MODEL, RECORDINGS
    from lumen_rf.reports.evaluating import REPORT
    from lumen_rf.reports.wording import aligned, summary

    rows = [["FRESH SIMULATED RECORDING", "EXPECTED", "ANSWER", "CONFIDENCE", ""]]
    for trial in trials:
        mark = "right" if trial.answer == trial.expected else "WRONG"
        rows.append([trial.path.stem, trial.expected, trial.answer, f"{trial.verdict.confidence:.2f}", mark])
    right = sum(trial.answer == trial.expected for trial in trials)
    model, picture = folder / MODEL, folder / "waterfall.png"
    steps: dict[str, list[object]] = {
        "Watch a simulated drone come and go, at http://127.0.0.1:8080/ (Ctrl-C ends it):": (
            ["watch", model, LIVE_SCENE, "--realtime", "--web", 8080]
        ),
        "Identify the fresh recordings yourself:": ["identify", model, folder / RECORDINGS],
        "Look at one of them:": ["inspect", trials[0].path, "--plot", picture],
        "Try a recording of your own, at 20 MS/s or more, with the built-in model:": (
            ["identify", "starter", "YOUR-FILE"]
        ),
    }
    lines = [
        "",
        summary(metrics),
        "",
        *map(str.rstrip, aligned(rows)),
        f"{right} of {len(trials)} are right.",
    ]
    lines += ["", "What to try next", "  Open the report in a browser:"]
    lines.append(f"    {(folder / REPORT).absolute().as_uri()}")
    for what, words in steps.items():
        lines += [f"  {what}", f"    {shlex.join([_program(), *map(str, words)])}"]
    return "\n".join(lines)


def _program() -> str:
    """How to call this command. After `make demo`, its environment is not on the PATH."""
    script = Path(sys.executable).with_name("lumen-rf")
    if shutil.which("lumen-rf") == str(script) or not script.exists():
        return "lumen-rf"
    return str(script.relative_to(Path.cwd()) if script.parent.parent.parent == Path.cwd() else script)
