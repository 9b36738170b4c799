"""Puts bursts on the air through a fast-convolution filter bank.

Time is cut into overlapping frames. A burst is made at a rate that suits its own width, cut into the same
frames and transformed. Its bins are weighted by the transmitter's filter and the channel, and added where
its carrier lies; those outside the sampled band are dropped, so nothing aliases. One inverse FFT for each
frame then serves all transmitters and the noise.
"""

import math
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise

import numpy as np
from numpy import float32 as f32
from numpy import uint32
from numpy.typing import NDArray

from lumen_rf.sim import fft
from lumen_rf.sim.design import LONGEST_BURST_MS, Ofdm, Wave
from lumen_rf.sim.fastmath import cos_sin, kernel, phase_of, shares
from lumen_rf.sim.scene import Voice
from lumen_rf.sim.schedule import EPOCH_S, FIRST_S
from lumen_rf.sim.waveforms import modulator

OVERLAP = 8
"""Neighbouring frames share one part in this many."""
TICKS_IN_EPOCH = 20
TICK_S = EPOCH_S / TICKS_IN_EPOCH
LONGEST_BURST_S = LONGEST_BURST_MS / 1e3 + 1e-4
SAMPLES_AT_ONCE = 65_536
SMALLEST_FRAME = 128
FLAT_BINS, SKIRT_BINS = 24, 64
"""A transmitter's filter stays flat this far beyond the width, and reaches at least that far. A sharper
one would ring beyond a frame."""
FRAME_SIZES = fft.FAST_SIZES[(fft.FAST_SIZES % OVERLAP == 0) & (fft.FAST_SIZES >= SMALLEST_FRAME)]


@cache
def frame_window(size: int) -> NDArray[np.float32]:
    """Flat, with Vorbis slopes whose squares add up to 1 where frames overlap."""
    shared = size // OVERLAP
    slope = np.sin(np.pi / 2 * np.sin(np.pi / 2 * np.arange(shared) / shared) ** 2)
    return np.concatenate([slope, np.ones(size - 2 * shared), np.sqrt(1 - slope**2)]).astype(f32)


def frame_size(rate_hz: float) -> int:
    """A power of two that lasts about 50 µs."""
    return max(256, 2 ** round(math.log2(rate_hz * 51.2e-6)))


@dataclass
class Air:
    """The spectra of the frames that are still to be received, in a ring, with DC in the middle."""

    rate_hz: float
    center_hz: float
    spectra: NDArray[np.float32]
    used: NDArray[np.bool_]
    first_frame: int

    @property
    def size(self) -> int:
        return self.spectra.shape[1] // 2


@kernel
def _cut(
    frames: NDArray, waves: NDArray, edges: NDArray, plan: NDArray, turns: NDArray, window: NDArray, ramp: int
) -> None:
    """Ramp each burst, move it by the part of its carrier that is less than a bin, and cut it into frames."""
    size = len(window)
    hop = size - size // OVERLAP
    mixer = np.empty(2 * size, f32)
    row = 0
    for burst in range(len(plan)):
        start, first, count, shift = plan[burst]
        wave = waves[2 * edges[burst] : 2 * edges[burst + 1]]
        length = len(wave) // 2
        slope = min(ramp, length // 2)
        for i in range(slope):
            gain = f32(0.5) - f32(0.5) * cos_sin(phase_of((i + 0.5) / (2 * slope)))[0]
            for at in (2 * i, 2 * i + 1, 2 * (length - i) - 2, 2 * (length - i) - 1):
                wave[at] *= gain
        bins, phase = turns[burst]
        step = phase_of((bins - shift) / size)
        for i in range(size):
            c, s = cos_sin(uint32(uint32(i) * step))
            mixer[2 * i], mixer[2 * i + 1] = c * window[i], s * window[i]
        for frame in range(first, first + count):
            offset = frame * hop - start
            low, high = max(0, -offset), min(size, length - offset)
            out = frames[row]
            row += 1
            out[: 2 * low] = 0
            out[2 * high :] = 0
            c, s = cos_sin(phase_of(phase + bins * frame * (hop / size)))
            target, source, mix = out[2 * low : 2 * high], wave[2 * (low + offset) :], mixer[2 * low :]
            for i in range(len(target) // 2):
                re, im = mix[2 * i] * c - mix[2 * i + 1] * s, mix[2 * i] * s + mix[2 * i + 1] * c
                target[2 * i] = source[2 * i] * re - source[2 * i + 1] * im
                target[2 * i + 1] = source[2 * i] * im + source[2 * i + 1] * re


@kernel
def _add(
    spectra: NDArray,
    used: NDArray,
    first_frame: int,
    frames: NDArray,
    plan: NDArray,
    gains: NDArray,
    rays: NDArray,
) -> None:
    """Weight each frame's bins by the sum of the rays, and add those in the band to the air."""
    size, band = frames.shape[1] // 2, spectra.shape[1] // 2
    real, imag = np.empty(size, f32), np.empty(size, f32)
    row = 0
    for burst in range(len(plan)):
        _, first, count, shift = plan[burst]
        corner = band // 2 + shift - size // 2
        low, high = max(0, -corner), max(0, min(size, band - corner))
        re, im = real[low:high], imag[low:high]
        re[:], im[:] = 0, 0
        for ray in range(len(rays)):
            c, s = gains[burst, ray].real, gains[burst, ray].imag
            ray_re, ray_im = rays[ray, 0, low:high], rays[ray, 1, low:high]
            for i in range(len(re)):
                re[i] += ray_re[i] * c - ray_im[i] * s
                im[i] += ray_re[i] * s + ray_im[i] * c
        for frame in range(first, first + count):
            bins = frames[row]
            row += 1
            if frame < first_frame:
                continue
            slot = frame % len(used)
            if not used[slot]:
                spectra[slot] = 0
                used[slot] = True
            for begin, end, turn in (
                (low, min(high, size // 2), size // 2),
                (max(low, size // 2), high, -(size // 2)),
            ):
                target, source = spectra[slot, 2 * (corner + begin) :], bins[2 * (begin + turn) :]
                re, im = real[begin:end], imag[begin:end]
                for i in range(len(re)):
                    target[2 * i] += source[2 * i] * re[i] - source[2 * i + 1] * im[i]
                    target[2 * i + 1] += source[2 * i] * im[i] + source[2 * i + 1] * re[i]


@lru_cache(maxsize=256)
def _own_size(span_bins: float, bins_per_carrier: float | None) -> int:
    """The cheapest frame size for a waveform. For OFDM, its rate must also suit the carrier spacing."""

    def cost(size: int) -> float:
        if bins_per_carrier is None:
            return fft.cost(size) + 3 * size
        carriers = fft.nearest_fast(size / bins_per_carrier)
        error = abs(carriers * bins_per_carrier / size - 1)
        return (fft.cost(size) + size * (3 + fft.cost(carriers) / carriers)) * (1 + 30 * error)

    return int(min(FRAME_SIZES[np.searchsorted(FRAME_SIZES, span_bins) :][:10].tolist(), key=cost))


def span_hz(wave: Wave, bin_hz: float) -> float:
    """The width beyond which the transmitter's filter passes nothing."""
    width_hz = wave.width_mhz * 1e6
    return max(width_hz * wave.span, width_hz + SKIRT_BINS * bin_hz)


class Transmitter:
    """Renders one voice onto the air, a tick at a time."""

    def __init__(self, voice: Voice, air: Air) -> None:
        self._voice, self._air = voice, air
        self._bin_hz = air.rate_hz / air.size
        wave = voice.train.wave
        whole_hz = span_hz(wave, self._bin_hz)
        self._reach_hz = (air.rate_hz + whole_hz) / 2
        spacing = wave.spacing_khz * 1e3 / self._bin_hz if isinstance(wave, Ofdm) else None
        self._size = _own_size(whole_hz / self._bin_hz, spacing)
        self._rate_hz = self._size * self._bin_hz
        self._modulate = modulator(wave, self._rate_hz, voice.key)
        continuous = voice.schedule.timing.continuous
        self._ramp = 0 if continuous else round(voice.train.ramp_us * 1e-6 * self._rate_hz)
        self._epoch: int | None = None

        offset_hz = (np.arange(self._size) - self._size // 2) * self._bin_hz
        falling_hz = whole_hz - voice.width_hz - FLAT_BINS * self._bin_hz
        skirt = np.clip((whole_hz - 2 * np.abs(offset_hz)) / falling_hz, 0, 1)
        weight = (np.sin(np.pi / 2 * skirt) ** 2 * 10 ** (voice.snr_db / 20) / self._size).astype(f32)
        angle = (-2 * np.pi * voice.channel.delay_s[:, None] * offset_hz).astype(f32)
        self._rays = np.stack([np.cos(angle), np.sin(angle)], axis=1) * weight

    @staticmethod
    def reaches(voice: Voice, air: Air) -> bool:
        """Whether any of the voice's channels touches the band."""
        nearest_hz = np.abs(
            voice.schedule.channels_hz * (1 + voice.schedule.clock_error) - air.center_hz
        ).min()
        return bool(nearest_hz < (air.rate_hz + span_hz(voice.train.wave, air.rate_hz / air.size)) / 2)

    def _plan_epoch(self, epoch: int) -> None:
        voice, size = self._voice, self._size
        bursts = voice.bursts(epoch)
        bursts = bursts.where(np.abs(bursts.center_hz - self._air.center_hz) < self._reach_hz)
        start = np.rint(bursts.start_s * self._rate_hz).astype(np.int64)
        end = np.maximum(np.rint(bursts.end_s * self._rate_hz).astype(np.int64), start + 1)
        hop = size - size // OVERLAP
        first = (start - size) // hop + 1
        count = (end - 1) // hop - first + 1
        bins = (bursts.center_hz + voice.channel.doppler_hz[0] - self._air.center_hz) / self._bin_hz
        luck = shares(voice.key, bursts.number)
        self._plan = np.stack([start, first, count, np.rint(bins).astype(np.int64)], axis=1)
        self._turns = np.stack([bins, luck * (not voice.schedule.timing.continuous)], axis=1)
        self._keys = (luck * 2**53).astype(np.int64)
        self._start_s = start / self._rate_hz
        self._gains = voice.channel.gains(bursts.start_s, bursts.center_hz)
        self._edges = np.concatenate([[0], np.cumsum(end - start)])
        self._rows = [0, *np.cumsum(count).tolist()]
        ticks_s = FIRST_S + epoch * EPOCH_S + TICK_S * np.arange(1, TICKS_IN_EPOCH)
        self._ticks = [0, *np.searchsorted(bursts.start_s, ticks_s).tolist(), len(start)]
        self._epoch = epoch

    def send(self, tick: int) -> None:
        """Add the whole of each burst that starts in this tick."""
        epoch, tick = divmod(tick, TICKS_IN_EPOCH)
        if epoch != self._epoch:
            self._plan_epoch(epoch)
        begin, end = self._ticks[tick : tick + 2]
        if begin == end:
            return
        groups = min(end - begin, 1 + (self._rows[end] - self._rows[begin]) * self._size // SAMPLES_AT_ONCE)
        for low, high in pairwise(begin + (end - begin) * group // groups for group in range(groups + 1)):
            edges = self._edges[low : high + 1] - self._edges[low]
            waves = fft.scratch("waves", 2 * int(edges[-1]))
            self._modulate(waves, edges, self._keys[low:high], self._start_s[low:high])
            frames = fft.rows("frames", self._rows[high] - self._rows[low], self._size)
            plan, air = self._plan[low:high], self._air
            _cut(frames, waves, edges, plan, self._turns[low:high], frame_window(self._size), self._ramp)
            spectra = fft.transform(frames, inverse=False)
            _add(air.spectra, air.used, air.first_frame, spectra, plan, self._gains[low:high], self._rays)
