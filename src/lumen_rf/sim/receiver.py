"""The radio: noise, filters, gain, DC spike, IQ image, clipping and quantisation."""

import cmath
import math

import numpy as np
from numpy import float32 as f32
from numpy.typing import NDArray

from lumen_rf import fftw
from lumen_rf.sim import fft
from lumen_rf.sim.draws import chance_of, key_of
from lumen_rf.sim.fastmath import cos_sin, hash32, hash64, kernel, rayleigh
from lumen_rf.sim.filterbank import (
    LONGEST_BURST_S,
    OVERLAP,
    TICK_S,
    Air,
    Transmitter,
    frame_size,
    frame_window,
)
from lumen_rf.sim.scene import HEARD_SHARE, Scene
from lumen_rf.sim.schedule import FIRST_S

DTYPES: dict[str, type[np.generic]] = {"ci16_le": np.int16, "ci8": np.int8, "cf32_le": np.float32}
GAIN_RANGE_DB = (26.0, 76.0)
"""As on a B210, the floor is flat below the first, and more than the second cannot be had."""
LOUDEST_FLOOR_DBFS = -40.0
FLAT_SHARE = 0.75
SAMPLES_AT_ONCE = 262_144
"""Rendered in one call. After each call, threads queue for the GIL."""


@kernel
def _hear(
    out: NDArray,
    first: int,
    spectra: NDArray,
    used: NDArray,
    key: int,
    signal_gain: NDArray,
    noise_gain: NDArray,
) -> None:
    """Take frames off the air, add white Gaussian noise, and put DC first for the inverse FFT."""
    size = len(noise_gain)
    for row in range(len(out)):
        frame = first + row
        bins = out[row]
        magnitude_key, phase_key = hash64(key, 2 * frame), hash64(key, 2 * frame + 1)
        for i in range(size):
            magnitude = rayleigh(hash32(magnitude_key, i)) * noise_gain[i]
            c, s = cos_sin(hash32(phase_key, i))
            bins[2 * i], bins[2 * i + 1] = magnitude * c, magnitude * s
        slot = frame % len(used)
        if used[slot]:
            used[slot] = False
            for half in range(2):
                target, gain = bins[half * size :], signal_gain[half * size :]
                source = spectra[slot, (1 - half) * size :]
                for i in range(size):
                    target[i] += source[i] * gain[i]


@kernel
def _convert(
    out: NDArray, frames: NDArray, tail: NDArray, window: NDArray, front: NDArray, whole: bool
) -> None:
    """Overlap the frames, then pass them through the mixer's imbalance and the converter."""
    ii, iq, qq, dc_i, dc_q, low, high, step = front
    hop = frames.shape[1] - len(tail)
    falling = window[hop:]
    for row in range(len(frames)):
        wave, target = frames[row], out[row * hop : (row + 1) * hop]
        end = wave[hop:]
        for i in range(len(tail)):
            wave[i] = wave[i] * window[i] + tail[i]
        for i in range(len(tail)):
            tail[i] = end[i] * falling[i]
        for i in range(hop // 2):
            re = min(max(wave[2 * i] * ii + wave[2 * i + 1] * iq + dc_i, low), high)
            im = min(max(wave[2 * i] * iq + wave[2 * i + 1] * qq + dc_q, low), high)
            target[2 * i] = (np.rint(re) if whole else re) * step
            target[2 * i + 1] = (np.rint(im) if whole else im) * step


@kernel
def _receive(
    out: NDArray, first: int, hearing: tuple, plan: int, bins: NDArray, frames: NDArray, converting: tuple
) -> None:
    """Take a few frames at a time through every step, which keeps them in the CPU's cache."""
    hop = bins.shape[1] - bins.shape[1] // OVERLAP
    for done in range(0, len(out) // hop, len(bins)):
        count = min(len(bins), len(out) // hop - done)
        _hear(bins[:count], first + done, *hearing)
        fftw.execute(plan, bins.ctypes.data, frames.ctypes.data)
        _convert(out[done * hop :], frames[:count], *converting)


def _floor_dbfs(scene: Scene) -> float:
    """The noise power at the converter."""
    settings = scene.settings
    if (clip_db := settings.value("clip")) is not None:
        voices = [voice for voice in scene.voices if voice.is_link] or scene.voices
        loudest = max((10 ** (voice.snr_db / 10) for voice in voices), default=0)
        return float(clip_db - 10 * math.log10(1 + loudest))
    least_db, most_db = GAIN_RANGE_DB
    below_db = most_db - min(max(settings.gain, least_db), most_db)
    # A coarse converter is used with enough gain for the noise to stir its last bit.
    bits = min(settings.value("bits") or 16, 8 if settings.format == "ci8" else 16)
    stirred_dbfs = min(9 - 6.02 * bits, -20)
    return float(
        max(LOUDEST_FLOOR_DBFS - below_db, stirred_dbfs) + 2 * chance_of("floor", *scene.session)() - 1
    )


class Receiver:
    """The samples of a scene at one tuning, from sample `start` on."""

    def __init__(self, scene: Scene, center_hz: float, start: int) -> None:
        settings = scene.settings
        size = frame_size(settings.rate)
        self._hop = size - size // OVERLAP
        self._batch = min(max(4, SAMPLES_AT_ONCE // size), math.ceil(TICK_S * settings.rate / self._hop))
        self._frame = start // self._hop - 1
        slots = math.ceil((TICK_S + LONGEST_BURST_S) * settings.rate / self._hop) + self._batch + 6
        spectra = np.empty((slots, 2 * size), f32)
        air = self._air = Air(settings.rate, center_hz, spectra, np.zeros(slots, bool), self._frame)
        self._transmitters = [Transmitter(v, air) for v in scene.voices if Transmitter.reaches(v, air)]
        earliest_s = self._frame * self._hop / settings.rate - LONGEST_BURST_S
        self._tick = max(0, math.floor((earliest_s - FIRST_S) / TICK_S))
        self._key = key_of("noise", *scene.session, *scene.take, center_hz)
        self._window = np.repeat(frame_window(size), 2)
        self._tail = np.zeros(2 * (size - self._hop), f32)
        self._dtype = DTYPES[settings.format]
        self._set_filters(scene)
        self._set_converter(scene)
        self._ready = np.empty((0, 2), self._dtype)
        self.read(start - self._frame * self._hop)

    def _set_filters(self, scene: Scene) -> None:
        edge = np.abs(np.fft.fftfreq(self._air.size)) * 2
        rolloff_db = scene.settings.value("rolloff", *scene.session) or 0
        loss_db = rolloff_db * np.clip((edge - FLAT_SHARE) / (1 - FLAT_SHARE), 0, 1) ** 2
        droop = 10 ** (-(loss_db + (scene.settings.value("droop") or 0) * edge**2) / 20)
        anti_alias = np.sin(np.pi / 2 * np.clip((1 - edge) / (2 * (1 - HEARD_SHARE)), 0, 1)) ** 2
        self._signal_gain = np.repeat(droop * anti_alias, 2).astype(f32)
        self._noise_gain = (droop / np.sqrt(np.sum(droop**2))).astype(f32)

    def _set_converter(self, scene: Scene) -> None:
        settings = scene.settings
        chance = chance_of("mixer", *scene.session)
        dc, image = (
            cmath.rect(0 if level_db is None else 10 ** (level_db / 20), 2 * math.pi * chance())
            for level_db in (settings.value("dc", *scene.session), settings.value("image", *scene.session))
        )
        stored_bits = None if self._dtype is np.float32 else 8 * np.dtype(self._dtype).itemsize
        bits = min(filter(None, (settings.value("bits"), stored_bits)), default=None)
        self._whole = bits is not None
        counts = 2.0 ** (bits - 1) if bits else 1.0
        gain = counts * 10 ** (_floor_dbfs(scene) / 20)
        step = (2.0 ** (stored_bits - 1) if stored_bits else 1.0) / counts
        mixer = np.array([1 + image.real, image.imag, 1 - image.real, dc.real, dc.imag]) * gain
        self._front = np.array([*mixer, -counts, counts - self._whole, step], f32)

    def _render(self, out: NDArray) -> None:
        """Fill `out` with the next frames: a whole number of them, and at most a batch."""
        air, stop = self._air, self._frame + len(out) // self._hop
        while FIRST_S + self._tick * TICK_S < (stop * self._hop + air.size) / air.rate_hz:
            for transmitter in self._transmitters:
                transmitter.send(self._tick)
            self._tick += 1
        _receive(
            out.reshape(-1),
            self._frame,
            (air.spectra, air.used, self._key, self._signal_gain, self._noise_gain),
            fft.batch_plan(air.size, inverse=True),
            fft.rows("frames", 1, air.size),
            fft.rows("transformed", 1, air.size),
            (self._tail, self._window, self._front, self._whole),
        )
        self._frame = stop

    def read(self, count: int) -> NDArray:
        """The next samples, shape (count, 2), in memory of their own."""
        held, batch = len(self._ready), self._batch * self._hop
        out = np.empty((count + (held - count) % self._hop, 2), self._dtype)
        out[:held] = self._ready
        for done in range(held, len(out), batch):
            self._render(out[done : done + batch])
        self._ready = out[count:].copy()
        return out[:count]
