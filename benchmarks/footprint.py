"""The parts of the comparison that have no rival: cores, wide recordings, start-up and memory."""

import re
import subprocess
import sys
import time
from collections import deque
from pathlib import Path

import numpy as np

from benchmarks.rivals import RATE_HZ, Recording
from benchmarks.timing import CORES, Runner, pinned, race, spread, timed
from lumen_rf.benchmarking.text import markdown_table
from lumen_rf.errors import LumenError
from lumen_rf.model.identifying import identify_all
from lumen_rf.model.model import Model

_COMMAND = Path(sys.executable).with_name("lumen-rf")
_FILE_SEGMENTS = 10


def _identify(model: Model, path: Path, like: Recording, segments: int, cores: int) -> Runner:
    def work() -> None:
        with pinned(cores):
            (last,) = deque(identify_all(model, [str(path)], like.options, cores), 1)
        if isinstance(last, LumenError):
            raise last

    return timed(work, segments)


def two_cores(model: Model, folder: Path, segments: int, rounds: int) -> str:
    if len(CORES) < 2:
        return "This machine has one core."
    long = Recording(folder / "long.ci16", "ci16", 2 * segments).write()
    (files := folder / "files").mkdir()
    count = max(4, long.segments // _FILE_SEGMENTS)
    for number in range(count):
        Recording(files / f"{number}.ci16", "ci16", _FILE_SEGMENTS).write()
    cases = {
        f"A file of {long.segments / 10:g} s": (long.path, long.segments),
        f"A folder of {count} files of {_FILE_SEGMENTS / 10:g} s": (files, count * _FILE_SEGMENTS),
    }
    rows = []
    for name, (path, total) in cases.items():
        times = race({str(n): _identify(model, path, long, total, n) for n in (1, 2)}, rounds, "wall")
        rows.append([name, spread(times["1"]), spread(times["2"]), spread(times["1"] / times["2"])])
    return markdown_table(["ci16", "One core, ms a segment", "Two cores", "Times as fast"], rows)


def wide(model: Model, folder: Path, segments: int, rounds: int, clock: str) -> str:
    rows = []
    for rate_hz in (60e6, 100e6):
        rows.append([f"{rate_hz / 1e6:g} MS/s"])
        for format in ("ci16", "cf32"):
            recording = Recording(folder / "wide", format, max(3, segments // 5), rate_hz).write()
            runner = _identify(model, recording.path, recording, recording.segments, 1)
            rows[-1].append(spread(100 / race({"": runner}, rounds, clock)[""]))
    return markdown_table(["Times real time, on one core", "ci16", "cf32"], rows)


def start_up(model: str, folder: Path, rounds: int) -> str:
    short = Recording(folder / "short.ci16", "ci16", 3).write()
    commands = {
        "`lumen-rf --help`": ["--help"],
        "`lumen-rf identify` on 0.3 s of ci16": ["identify", model, short.path, *_flags(short)],
    }

    def runner(arguments: list) -> Runner:
        return timed(lambda: subprocess.run([_COMMAND, *arguments], check=True, stdout=subprocess.DEVNULL), 1)

    times = race({name: runner(arguments) for name, arguments in commands.items()}, rounds, "wall")
    return markdown_table(["With warm caches", "Seconds"], [[n, spread(ms / 1e3)] for n, ms in times.items()])


def memory(model: str, folder: Path, segments: int, formats: list[str]) -> str:
    """Standard input brings samples faster than they are judged, so the buffer of 0.5 s is always full."""
    peaks = []
    for format in formats:
        recording = Recording(folder / "stream", format, segments).write()
        _watch_peak_mb(model, recording)  # The first run may have to compile.
        peaks.append(f"{_watch_peak_mb(model, recording):.0f}")
    return markdown_table(["", *formats], [["Peak RSS of `watch` with a full buffer (MB)", *peaks]])


def _watch_peak_mb(model: str, recording: Recording) -> float:
    """The kernel's high-water mark. That of getrusage would include this process's memory at the fork."""
    command, marks_kib = [_COMMAND, "watch", model, "-", *_flags(recording)], []
    with recording.path.open("rb") as samples:
        process = subprocess.Popen(command, stdin=samples, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        marks_kib += re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
        time.sleep(0.01)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return np.array(marks_kib, float).max() * 1024 / 1e6


def _flags(recording: Recording) -> list[str]:
    return ["--format", recording.format, "--rate", f"{RATE_HZ:.0f}"]
