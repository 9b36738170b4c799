"""Our speed beside that of the fastest peers, as Markdown tables. All signals are simulated.

    python -m benchmarks.peers                      everything, in a few minutes on an idle machine
    python -m benchmarks.peers speed --rounds 3     some of: speed, cores, wide, start, memory

Run it from the repository's root. It needs the train extra, GNU Radio in the system's Python, and about 3 GB
of temporary files, which should fit the page cache.
"""

from collections import deque
from contextlib import closing
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import numpy as np
import typer
from numpy.typing import NDArray

from benchmarks import footprint, rivals
from benchmarks.rivals import BINS, RATE_HZ, GnuRadio, Recording
from benchmarks.timing import Runner, fastest, pinned, race, spread, timed
from lumen_rf.benchmarking.machine import this_machine
from lumen_rf.benchmarking.text import markdown_table
from lumen_rf.console import progress
from lumen_rf.features.extractor import Extractor
from lumen_rf.features.segments import segments
from lumen_rf.features.settings import FrontEnd
from lumen_rf.live.settings import WatchSettings
from lumen_rf.live.watching import watch
from lumen_rf.model.model import Model, load_model
from lumen_rf.sources.base import SourceInfo
from lumen_rf.sources.opening import open_source

FORMATS = ["ci8", "ci16", "cf32"]
SAME_PSD_DB = 0.01
_TUNING_SEGMENTS = 10
_PSD = FrontEnd("psd", RATE_HZ, BINS)

OURS, WELCH, SCIPY, GNU_RADIO = "Our front end", "`scipy.signal.welch`", "Cache-blocked SciPy", "GNU Radio"
NETWORK, IDENTIFY, WATCH = "`lumen` in ONNX Runtime", "`identify`", "`watch`"
LONG_FFT, OWN_FFT = f"Bare FFTW, {BINS} points", "Bare FFTW, the model's frames"

Times = dict[str, NDArray]


def front_end(recording: Recording) -> Runner:
    """The PSD, with the noise floor, screening and clipping count that the peers do not compute."""

    def work() -> NDArray:
        source = open_source(recording.path, recording.options)
        extractor = Extractor(_PSD, source.info)
        return np.array([extractor(each).values for each in segments(source, extractor.segment_samples)])

    return timed(work, recording.segments)


def verdicts(model: Model, recording: Recording) -> dict[str, Runner]:
    """From opening the file to the last result."""
    path, format = str(recording.path), recording.format

    def identify() -> None:
        deque(model.identify(path, format=format, sample_rate_hz=RATE_HZ, threads=1), 0)

    def listen() -> None:
        (last,) = deque(watch(model, path, WatchSettings(format=format, rate=RATE_HZ)), 1)
        assert last.segments == recording.segments - model.card.front_end.depth + 1

    return {IDENTIFY: timed(identify, recording.segments), WATCH: timed(listen, recording.segments)}


def difference_db(runners: dict[str, Runner]) -> float:
    """The largest gap between our PSD of the first segment and anyone else's. A race needs it to be tiny."""
    ours = runners[OURS]().result[0]
    gaps = {name: float(np.abs(runner().result[0] - ours).max()) for name, runner in runners.items()}
    if not all(gap <= SAME_PSD_DB for gap in gaps.values()):
        raise SystemExit(f"The PSDs differ, in dB: {gaps}")
    return max(gaps.values())


def speed(model: Model, folder: Path, count: int, rounds: int, clock: str, formats: list[str]) -> str:
    times, notes, network = {}, [], rivals.paper_network()
    with pinned(1), closing(GnuRadio()) as radio:
        bare, info = {}, SourceInfo("bare", "cf32_le", RATE_HZ)
        for name, each in ((LONG_FFT, _PSD), (OWN_FFT, model.card.front_end)):
            settings = rivals.bare_fft(Extractor(each, info).framing, _TUNING_SEGMENTS)
            bare[name] = settings[fastest(settings, clock)]
        for format in progress(formats, "Speed"):
            recording = Recording(folder / "samples", format, count).write()
            trial = replace(recording, path=folder / "trial", segments=min(count, _TUNING_SEGMENTS)).write()
            runners, chosen = {OURS: front_end(recording), WELCH: rivals.welch(recording)}, []
            for name, settings in ((SCIPY, rivals.blocked_scipy), (GNU_RADIO, radio.settings)):
                best = fastest(settings(trial), clock)
                runners[name] = settings(recording)[best]
                chosen.append(f"{name}: {best}")
            notes.append(
                f"- {format}: the PSDs agree to {difference_db(runners):.5f} dB. {'. '.join(chosen)}."
            )
            runners[NETWORK] = rivals.paper_verdicts(network, runners[OURS]().result)
            times[format] = race(runners | verdicts(model, recording) | bare, rounds, clock)
    heading = f"SciPy {version('scipy')} and GNU Radio {radio.version}, each at the best of its settings:"
    return "\n\n".join([*_speed_tables(times, model), heading, "\n".join(notes)])


def _speed_tables(by_format: dict[str, Times], model: Model) -> list[str]:
    def figures(times: Times) -> tuple[Times, Times]:
        peer = min((times[name] for name in (WELCH, SCIPY, GNU_RADIO)), key=np.median)
        pipeline = peer + times[NETWORK]
        first = {name: times[name] for name in (WELCH, GNU_RADIO, SCIPY, OURS, LONG_FFT)}
        first["**Times as fast as the fastest peer**"] = peer / times[OURS]
        second = {NETWORK: times[NETWORK], "The fastest peer PSD plus `lumen`": pipeline}
        second |= {name: times[name] for name in (IDENTIFY, WATCH, OWN_FFT)}
        second |= {f"**{name}, times as fast**": pipeline / times[name] for name in (IDENTIFY, WATCH)}
        second[f"{IDENTIFY} over the bare FFT"] = times[IDENTIFY] / times[OWN_FFT]
        return first, second

    titles = (f"The {BINS}-bin PSD, ms a segment", "Samples to verdict, ms a segment")
    tables = [
        markdown_table(
            [title, *by_format], [[name, *(spread(c[name]) for c in columns)] for name in columns[0]]
        )
        for title, *columns in zip(titles, *map(figures, by_format.values()), strict=True)
    ]
    size = model.card.front_end.fft_size
    return [*tables, f"Our `{model.card.arch}` model takes FFTs of {size} points, and the peers of {BINS}."]


def main(
    sections: Annotated[list[str] | None, typer.Argument(help="All, unless some are named.")] = None,
    model: str = "starter",
    seconds: Annotated[float, typer.Option(min=0.3, help="Of signal in a file.")] = 10,
    rounds: Annotated[int, typer.Option(min=1)] = 7,
    format: Annotated[list[str], typer.Option(help="May be repeated.")] = FORMATS,
    cpu_time: Annotated[bool, typer.Option(help="Time one-core runs by CPU, for a busy machine.")] = False,
) -> None:
    loaded, count, clock = load_model(model), round(10 * seconds), "cpu" if cpu_time else "wall"
    makers = {
        "speed": lambda folder: speed(loaded, folder, count, rounds, clock, format),
        "cores": lambda folder: footprint.two_cores(loaded, folder, count, rounds),
        "wide": lambda folder: footprint.wide(loaded, folder, count, rounds, clock),
        "start": lambda folder: footprint.start_up(model, folder, rounds),
        "memory": lambda folder: footprint.memory(model, folder, count, format),
    }
    if set(sections or ()) - set(makers) or set(format) - set(FORMATS):
        raise typer.BadParameter(f"sections are {', '.join(makers)}, and formats {', '.join(FORMATS)}")
    machine = this_machine()
    print(f"{machine.name}; {', '.join(' '.join(each) for each in machine.versions.items())}.")
    print(f"Simulated signals at 20 MS/s in 100 ms segments, from files of {seconds:g} s in the page cache.")
    print(f"Each figure is the median of {rounds} rounds, with their range, by the {clock} clock.")
    for name in sections or makers:
        with TemporaryDirectory() as folder:
            print(f"\n{makers[name](Path(folder))}", flush=True)


if __name__ == "__main__":
    main.__doc__ = __doc__
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.command()(main)
    app()
