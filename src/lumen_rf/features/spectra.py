"""Power spectra of one segment: the only pass over its samples, and so the cost of the whole sensor."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lumen_rf import fftw
from lumen_rf.compiled import compiled
from lumen_rf.features.prefetch import LINE_BYTES, prefetch
from lumen_rf.sources.base import zero_and_full_scale

_MANY_FRAMES = 8
"""With fewer to a row, frames overlap so that all rows are equally noisy."""
_SHORT_FRAME_BYTES = 2048
"""Some CPUs do not fetch frames this short ahead by themselves. For longer ones a hint only costs time."""


class Framing(NamedTuple):
    """How a segment is cut into FFT frames, and how their power is pooled into rows and bands."""

    fft_size: int
    bins_per_band: int
    rows: int
    tapered: bool
    """Hann-windowed frames spread over every sample, or else the paper's plain frames laid end to end."""
    overhang: int = 0
    """Samples by which a tapered frame is longer than its FFT. They are added onto its start."""

    @property
    def frame_samples(self) -> int:
        return self.fft_size + self.overhang


def waterfall_framing(fft_size: int, rows: int, plain_frames: float) -> Framing:
    """Where a segment has room for many frames to a row, each is half as long again as its FFT.

    A Hann window is two bins wide, so a plain frame's bins largely repeat each other. Wrapping a longer frame
    onto itself gives that frame's exact spectrum at `fft_size` frequencies, which just cover the band. That
    takes two thirds of the FFTs, and leaves as many independent values (Crochiere, 1980).
    """
    wrapped = Framing(fft_size, 1, rows, True, fft_size // 2)
    has_room = plain_frames * fft_size >= _MANY_FRAMES * rows * wrapped.frame_samples
    return wrapped if has_room else wrapped._replace(overhang=0)


@dataclass(frozen=True)
class Spectra:
    """Periodograms with a 1/N scale and DC in the middle."""

    mean: NDArray[np.float32]
    """Each FFT bin, over the whole segment."""
    cells: NDArray[np.float32]
    """Rows of time by bands of frequency."""
    power: float
    """Of the samples, in units of full scale."""
    clipped: float
    """The share of I and Q values at full scale."""


def measure(samples: NDArray, scale: float, framing: Framing, repeatable: bool = False) -> Spectra:
    """Transform (n, 2) samples of any type frame by frame, so that the work stays in the CPU's cache."""
    size = framing.frame_samples
    if len(samples) < size:
        zero, full_scale = zero_and_full_scale(samples.dtype)
        scale *= (size / len(samples)) ** 0.5
        centred = (samples.astype(np.float32) - np.float32(zero)) / np.float32(full_scale)
        samples = np.pad(centred, ((0, size - len(samples)), (0, 0)))
    values = samples.reshape(-1)
    values.flags.writeable = False  # One compiled loop then serves arrays and read-only mapped files.
    return Spectra(*_transform(values, *_prepared(len(samples), samples.dtype, scale, framing, repeatable)))


class _Prepared(NamedTuple):
    """What `_transform` needs that is the same for every segment of a source."""

    size: int
    pool: int
    plan: int
    zero: np.float32 | None
    limit: np.float32
    """The least value that counts as clipped."""
    weights: NDArray[np.float32]
    starts: NDArray[np.int64]
    row_ends: NDArray[np.int64]


@lru_cache(maxsize=64)
def _prepared(samples: int, dtype: np.dtype, scale: float, framing: Framing, repeatable: bool) -> _Prepared:
    zero, full_scale = zero_and_full_scale(dtype)
    return _Prepared(
        framing.fft_size,
        framing.bins_per_band,
        fftw.plan(framing.fft_size, measured=not repeatable),
        np.float32(zero) if zero else None,
        np.float32(0.99 * full_scale),
        _weights(framing, scale / full_scale),
        *_frames(samples, framing),
    )


def looks(samples: int, framing: Framing, rows: int = 1, bands: int = 1) -> float:
    """The independent values of noise in a patch of cells, whose relative variance is 1 / looks."""
    frames = rows * samples / framing.frame_samples / framing.rows
    power = _window(framing) ** 2
    wrapped = np.bincount(np.arange(len(power)) % framing.fft_size, power)
    shared = float(np.mean(wrapped**2) / np.mean(wrapped) ** 2) - 1  # A bin's correlation with all others.
    bins = bands * framing.bins_per_band
    return max(1.0, frames) * bins**2 / (bins + shared * (bins - 1))


def _frames(samples: int, framing: Framing) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Where each frame starts, and the frame before which each row ends."""
    size, rows = framing.frame_samples, framing.rows
    if framing.tapered:
        count = -(-samples // size)
        if count < _MANY_FRAMES * rows:
            count = -(-count // rows) * rows
        starts = np.linspace(0, samples - size, count).astype(np.int64)
    else:
        starts = np.arange(samples // size) * size
        rows = min(rows, len(starts))
    return starts, np.arange(1, rows + 1) * len(starts) // rows


def _window(framing: Framing) -> NDArray[np.float64]:
    size = framing.frame_samples
    return np.hanning(size + 1)[:-1] if framing.tapered else np.ones(size)


def _weights(framing: Framing, gain: float) -> NDArray[np.float32]:
    """Window, scale and 1/N in one factor for each I and Q. Alternating signs move DC to the middle."""
    window = _window(framing)
    window *= gain / np.sqrt(np.sum(window**2))
    window[1::2] *= -1
    if not framing.tapered:  # Plain frames repeat a stretch that stays in the cache.
        window = window[: math.gcd(len(window), 512)]
    return np.repeat(window, 2).astype(np.float32)


_buffer = compiled(fftw.buffer)


@compiled
def _centred(value: float, zero: np.float32 | None) -> np.float32:
    """With None, the subtraction is compiled away."""
    if zero is None:
        return np.float32(value)
    return np.float32(value) - zero


@compiled
def _transform(
    values: NDArray,
    size: int,
    pool: int,
    plan: int,
    zero: np.float32 | None,
    limit: np.float32,
    weights: NDArray,
    starts: NDArray,
    row_ends: NDArray,
) -> tuple[NDArray, NDArray, float, float]:
    """The fields of `Spectra`. Clipped values are counted at the start of each row.

    The loops take no array views, each of which costs as much as a short loop, and their offsets are
    unsigned, which spares each access a test for being negative.
    """
    mean, cells = np.zeros(size, np.float32), np.empty((len(row_ends), size // pool), np.float32)
    length, period = np.uint64(2 * size), np.uint64(len(weights))
    stride = -(-2 * size // 16) * 16  # Side by side, they never push each other out of the cache.
    scratch = _buffer(3 * stride).reshape(6, stride)
    before, squares, even, odd, factors = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4:].ravel()
    source, targets = before.ctypes.data, (even.ctypes.data, odd.ctypes.data)
    for i in range(period):
        factors[i] = weights[i]
    counted, clipped, first = min(length, np.uint64(2048)), 0, 0
    origin, width = values.ctypes.data, np.uint64(values.itemsize)
    frame_bytes = int(max(period, length)) * values.itemsize
    ahead = frame_bytes * (frame_bytes <= _SHORT_FRAME_BYTES)
    crossed = np.float32(0)  # What wrapping adds to the power of a tone, or takes from it.
    for row in range(len(row_ends)):
        start, full = np.uint64(2 * starts[first]), np.float32(0)
        for i in range(counted):
            full += np.float32(abs(_centred(values[start + i], zero)) >= limit)
        clipped += int(full)
        for i in range(length):
            squares[i] = even[i] = 0
        for frame in range(first, row_ends[row]):
            start = np.uint64(2 * starts[frame])
            if period >= length:  # In the samples' own order, or the CPU stops fetching them ahead.
                for i in range(length):
                    before[i] = _centred(values[start + i], zero) * factors[i]
                for i in range(period - length):
                    late = _centred(values[start + length + i], zero) * factors[length + i]
                    crossed += before[i] * late
                    before[i] += late
            else:
                for done in range(np.uint64(0), length, period):
                    for i in range(period):
                        before[done + i] = _centred(values[start + done + i], zero) * factors[i]
            for offset in range(0, ahead, LINE_BYTES):
                prefetch(origin + start * width + np.uint64(2 * ahead + offset))
            left = row_ends[row] - frame
            fftw.execute(plan, source, targets[left & 1])
            if left & 1:  # Two frames at a time halve the stores, which are what this loop waits for.
                for i in range(length):
                    squares[i] += even[i] * even[i] + odd[i] * odd[i]
        share = np.float32(1 / (pool * (row_ends[row] - first)))
        if pool == 1:
            for band in range(len(mean)):
                power = squares[2 * band] + squares[2 * band + 1]
                cells[row, band] = power * share
                mean[band] += power
        else:
            for band in range(cells.shape[1]):
                total = np.float32(0)
                for i in range(np.uint64(band * pool), np.uint64(band * pool + pool)):
                    power = squares[i + i] + squares[i + i + np.uint64(1)]
                    total += power
                    mean[i] += power
                cells[row, band] = total * share
        first = row_ends[row]
    mean /= np.float32(first)
    return mean, cells, mean.mean() - 2 * crossed / first, clipped / (len(row_ends) * counted)
