"""Other ways from a file of samples to the paper's PSD and verdict, each with the settings worth trying."""

import json
import mmap
import subprocess
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pyfftw
import scipy.fft
import scipy.signal
from numpy.typing import NDArray

from benchmarks.timing import Lap, Runner, timed
from lumen_rf.features.spectra import Framing
from lumen_rf.model.runtime import OnnxRuntime
from lumen_rf.sources.base import SourceOptions, zero_and_full_scale
from lumen_rf.sources.formats import parse_format
from lumen_rf.sources.opening import open_source

RATE_HZ, SEGMENT, BINS = 20e6, 2_000_000, 8192
FRAMES = SEGMENT // BINS
SYSTEM_PYTHON = "/usr/bin/python3"
_SCENE = "sim:mini-4-pro?env=field&snr=15&seconds=0.3"
_WELCH_SEGMENTS = 10


@dataclass(frozen=True)
class Recording:
    """A raw file of whole 100 ms segments."""

    path: Path
    format: str
    segments: int
    rate_hz: float = RATE_HZ

    @property
    def dtype(self) -> np.dtype:
        return parse_format(self.format, self.path.name)

    @property
    def options(self) -> SourceOptions:
        return SourceOptions(self.format, self.rate_hz)

    def write(self) -> "Recording":
        """A short simulated scene, repeated."""
        blocks = [b.samples for b in open_source(_SCENE, self.options).blocks(round(self.rate_hz / 10))]
        with self.path.open("wb") as file:
            for number in range(self.segments):
                file.write(blocks[number % len(blocks)].data)
        return self

    def decibels(self, sums: NDArray) -> NDArray:
        """From sums of unscaled |FFT|² to the paper's PSD."""
        scale = np.float32(1 / (FRAMES * BINS * zero_and_full_scale(self.dtype)[1] ** 2))
        return 10 * np.log10(np.fft.fftshift(sums, -1) * scale + np.float32(1e-10))


def _mapped(recording: Recording, frames: int, flags: int = 0) -> Iterator[Iterator[NDArray]]:
    """For each segment, its blocks of `frames` frames as views of the page cache."""
    with recording.path.open("rb") as file:
        whole = mmap.mmap(file.fileno(), 0, mmap.MAP_SHARED | flags, mmap.PROT_READ)
    for segment in np.frombuffer(whole, recording.dtype).reshape(recording.segments, -1):
        rows = segment[: 2 * FRAMES * BINS].reshape(FRAMES, -1)
        yield (rows[first : first + frames] for first in range(0, FRAMES, frames))


def _read(recording: Recording, frames: int) -> Iterator[Iterator[NDArray]]:
    """The same, read into one small buffer."""
    buffer = np.empty((frames, 2 * BINS), recording.dtype)
    with recording.path.open("rb", buffering=0) as file:

        def blocks() -> Iterator[NDArray]:
            for first in range(0, FRAMES, frames):
                file.readinto(block := buffer[: FRAMES - first])
                yield block

        for number in range(recording.segments):
            file.seek(2 * number * SEGMENT * buffer.itemsize)
            yield blocks()


_READERS = {"mapped": _mapped, "mapped at once": partial(_mapped, flags=mmap.MAP_POPULATE), "read": _read}


def _blocked(recording: Recording, frames: int, reading: str) -> NDArray:
    scratch, sums = np.empty((frames, 2 * BINS), np.float32), np.empty((recording.segments, BINS), np.float32)
    for number, blocks in enumerate(_READERS[reading](recording, frames)):
        squares = np.zeros(2 * BINS, np.float32)
        for block in blocks:
            floats = block
            if block.dtype != np.float32:
                np.copyto(floats := scratch[: len(block)], block)
            spectra = scipy.fft.fft(floats.view(np.complex64), overwrite_x=floats.flags.writeable)
            squares += np.einsum("ij,ij->j", spectra.view(np.float32), spectra.view(np.float32))
        sums[number] = squares[::2] + squares[1::2]
    return recording.decibels(sums)


def blocked_scipy(recording: Recording) -> dict[str, Runner]:
    """scipy.fft on as many frames as fit the cache, in place, with einsum for the power."""
    return {
        f"{frames} frames, {reading}": timed(
            partial(_blocked, recording, frames, reading), recording.segments
        )
        for frames, reading in product((8, 16, 32, 64, 128, FRAMES), _READERS)
    }


def welch(recording: Recording) -> Runner:
    """With no window, overlap or detrending, in single precision. It is slow, so it gets fewer segments."""
    count = min(recording.segments, _WELCH_SEGMENTS)

    def work() -> NDArray:
        sums = []
        for values in np.memmap(recording.path, recording.dtype, "r", shape=(count, 2 * SEGMENT)):
            samples = np.asarray(values, np.float32).view(np.complex64)
            density = scipy.signal.welch(samples, 1, "boxcar", BINS, 0, detrend=False, return_onesided=False)[
                1
            ]
            sums.append(density * (FRAMES * BINS))
        return recording.decibels(np.array(sums))

    return timed(work, count)


class GnuRadio:
    """One process for all runs, so that its imports and FFTW's planning are never timed."""

    def __init__(self) -> None:
        command = [SYSTEM_PYTHON, "-I", Path(__file__).with_name("flowgraph.py")]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.version = self._answer()

    def settings(self, recording: Recording) -> dict[str, Runner]:
        return {
            f"buffers of {buffer} frames, summed by {' then '.join(map(str, stages))}": partial(
                self._run, recording, buffer, stages
            )
            for buffer, stages in product((8, 32, 128, 512), ((FRAMES,), (4, FRAMES // 4)))
        }

    def close(self) -> None:
        self._process.communicate()

    def _run(self, recording: Recording, buffer: int, stages: tuple[int, ...]) -> Lap:
        """It does not skip the 1,152 samples that end a segment, so only its first PSD is exactly ours."""
        output = recording.path.with_name("flowgraph.npy")
        request = {"path": str(recording.path), "format": recording.format, "output": str(output)}
        request |= {"size": BINS, "frames": FRAMES, "stages": stages, "buffer": buffer}
        print(json.dumps(request), file=self._process.stdin, flush=True)
        return Lap(self._answer(), recording.segments, recording.decibels(np.load(output)))

    def _answer(self) -> Any:
        for line in self._process.stdout:  # GNU Radio logs to stdout too.
            if line.startswith("="):
                return json.loads(line[1:])
        raise SystemExit(f"The flowgraph stopped. Does {SYSTEM_PYTHON} have GNU Radio?")


def paper_network() -> OnnxRuntime:
    """`lumen` for the paper's 14 classes. Its speed does not depend on its weights, so it is not trained."""
    from lumen_rf.training.exporting import to_onnx
    from lumen_rf.training.networks import PaperNetwork
    from lumen_rf.training.plan import Plan

    plan = Plan(arch="lumen")
    front_end = plan.front_end(RATE_HZ)
    return OnnxRuntime(to_onnx(PaperNetwork(plan.layout, front_end.depth, BINS, 14), front_end))


def paper_verdicts(network: OnnxRuntime, spectra: NDArray) -> Runner:
    """One window after another, with warm caches and no screening or decision layer: the peer at its best."""
    windows = [spectra[None, first : first + 3, None] for first in range(len(spectra) - 2)]
    return timed(lambda: [network(window).logits.argmax() for window in windows], len(windows))


def bare_fft(framing: Framing, segments: int) -> dict[str, Runner]:
    """FFTW on as many frames as a segment has, which are already in the cache, and nothing else."""
    size, count = framing.fft_size, segments * SEGMENT // framing.frame_samples

    def runner(frames: int) -> Runner:
        before, after = (pyfftw.zeros_aligned((frames, size), np.complex64, n=64) for _ in range(2))
        execute, calls = pyfftw.FFTW(before, after).execute, count // frames
        before[:] = 1
        return timed(lambda: deque((execute() for _ in range(calls)), 0), segments)

    return {str(frames): runner(frames) for frames in {max(1, n // size) for n in (2048, 8192, 32768)}}
