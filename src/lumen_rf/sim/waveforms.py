"""Baseband bursts of power 1, at whatever rate suits their width.

A modulator writes burst b into `out[2 * edges[b] : 2 * edges[b + 1]]` as interleaved I and Q.
"""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy import float32 as f32
from numpy import int32, uint32
from numpy.typing import NDArray

from lumen_rf.sim.design import Chirp, Fsk, Ofdm, Psk, Sweep, Video, Wave
from lumen_rf.sim.fastmath import TURN, cos_sin, hash32, hash64, inline, kernel, phase_of, share
from lumen_rf.sim.ofdm import OfdmModulator

Modulator = Callable[[NDArray[np.float32], NDArray[np.int64], NDArray[np.int64], NDArray[np.float64]], None]
"""Takes `out`, `edges`, a key for each burst's payload, and each burst's start in seconds."""

BARKER = np.array([1, -1, 1, 1, -1, 1, 1, 1, -1, -1, -1], f32)
PULSE_STEPS = 64
PICTURE_PATCHES = 16
LINES_IN_FIELD = 312


@kernel
def _turn(out: NDArray, steps: NDArray, phase: int) -> None:
    """Frequency modulation: `steps` holds each sample's advance in phase, and is overwritten."""
    for i in range(len(steps)):
        phase += steps[i]
        steps[i] = phase
    for i in range(len(steps)):
        out[2 * i], out[2 * i + 1] = cos_sin(uint32(steps[i]))


@inline
def _sign(key: int, counter: int) -> f32:
    return f32(1) - f32(2) * f32(int32(hash32(key, counter) >> uint32(31)))


@kernel
def _fsk(
    out: NDArray,
    edges: NDArray,
    keys: NDArray,
    baud: float,
    pulses: NDArray,
    code: NDArray,
    preamble: int,
    lead: int,
) -> None:
    for burst in range(len(keys)):
        steps = np.zeros(edges[burst + 1] - edges[burst], int32)
        key = hash64(keys[burst], 0)
        chips = np.empty(int(len(steps) * baud) + 4, np.uint8)
        recent = bit = place = 0
        for i in range(len(chips)):
            value = f32(1 - 2 * (bit & 1)) if bit < preamble else _sign(key, bit)
            recent = (2 * recent + (value * code[place] > 0)) & 7
            chips[i] = recent
            place += 1
            if place == len(code):
                bit, place = bit + 1, 0
        keyed, stride = steps[lead:], np.uint64(baud * TURN)
        for i in range(len(keyed)):
            position = np.uint64(i) * stride
            keyed[i] = pulses[chips[position >> np.uint64(32)], uint32(position) >> uint32(26)]
        _turn(out[2 * edges[burst] :], steps, 0)


def _fsk_modulator(wave: Fsk, rate_hz: float) -> Modulator:
    baud = wave.baud_k * 1e3 / rate_hz
    pulses = (_gaussian_pulses(wave.bt) * (wave.index * baud / 2 * TURN)).astype(int32)
    code = BARKER if wave.chips == len(BARKER) else np.random.default_rng(0).choice(BARKER[:2], wave.chips)
    lead = round(wave.carrier_us * 1e-6 * rate_hz)
    return lambda out, edges, keys, _: _fsk(out, edges, keys, baud, pulses, code, wave.preamble_bits, lead)


@lru_cache(maxsize=32)
def _gaussian_pulses(bt: float) -> NDArray[np.float64]:
    """The frequency across one bit, for each pattern of that bit and its two neighbours."""
    steepness = math.pi * bt * math.sqrt(2 / math.log(2))
    before = np.array([math.erfc(steepness * (i + 0.5) / PULSE_STEPS) / 2 for i in range(PULSE_STEPS)])
    signs = 2 * (np.arange(8)[:, None] >> np.array([2, 1, 0]) & 1) - 1
    return signs @ np.array([before, 1 - before - before[::-1], before[::-1]])


@kernel
def _chirp(out: NDArray, edges: NDArray, keys: NDArray, width: float, chips: int, preamble: int) -> None:
    """LoRa: plain up-chirps, two sync symbols, two and a quarter down-chirps, then shifted up-chirps."""
    length = chips / width
    for burst in range(len(keys)):
        steps = np.empty(edges[burst + 1] - edges[burst], int32)
        symbol, begin = 0, 0.0
        while begin < len(steps):
            down = preamble + 2 <= symbol < preamble + 5
            end = begin + (length / 4 if symbol == preamble + 4 else length)
            shift = 0.0 if symbol < preamble or down else np.floor(share(keys[burst], symbol) * chips) / chips
            part = steps[int(np.ceil(begin)) : int(np.ceil(end))]
            first, slope = f32(shift + (np.ceil(begin) - begin + 0.5) / length), f32(1 / length)
            swing = f32((-width if down else width) * TURN)
            for i in range(len(part)):
                position = first + f32(i) * slope
                part[i] = int32((position - np.floor(position) - f32(0.5)) * swing)
            symbol, begin = symbol + 1, end
        _turn(out[2 * edges[burst] :], steps, 0)


def _chirp_modulator(wave: Chirp, rate_hz: float) -> Modulator:
    width, chips = wave.width_mhz * 1e6 / rate_hz, 2**wave.spreading_factor
    return lambda out, edges, keys, _: _chirp(out, edges, keys, width, chips, wave.preamble_symbols)


@kernel
def _psk(out: NDArray, edges: NDArray, keys: NDArray, baud: float, spread_chips: int) -> None:
    """Chips that glide into each other along half a cosine."""
    for burst in range(len(keys)):
        wave = out[2 * edges[burst] : 2 * edges[burst + 1]]
        key = hash64(keys[burst], 0)
        chips = np.empty(2 * (int(len(wave) // 2 * baud) + 2 + len(BARKER)), f32)
        spread = min(spread_chips, len(chips) // 2) // len(BARKER)
        for bit in range(spread):
            sign = _sign(key, -1 - bit)
            part = chips[2 * len(BARKER) * bit :]
            for i in range(len(BARKER)):
                part[2 * i] = part[2 * i + 1] = sign * BARKER[i]
        part = chips[2 * len(BARKER) * spread :]
        for i in range(len(part)):
            part[i] = _sign(key, i)
        stride, one = np.uint64(baud * TURN), np.uint64(1)
        for i in range(len(wave) // 2):
            position = np.uint64(i) * stride
            at = (position >> np.uint64(32)) << one
            late = _GLIDE[uint32(position) >> uint32(26)]
            early = _GLIDE[uint32(PULSE_STEPS - 1) - (uint32(position) >> uint32(26))]
            wave[2 * i] = chips[at] * early + chips[at + one + one] * late
            wave[2 * i + 1] = chips[at + one] * early + chips[at + one + one + one] * late


_GLIDE = (np.sin(np.pi / 2 * (np.arange(PULSE_STEPS) + 0.5) / PULSE_STEPS) ** 2 / math.sqrt(1.5)).astype(f32)


def _psk_modulator(wave: Psk, rate_hz: float) -> Modulator:
    baud, spread_chips = wave.baud_k * 1e3 / rate_hz, round(wave.barker_us * wave.baud_k / 1e3)
    return lambda out, edges, keys, _: _psk(out, edges, keys, baud, spread_chips)


@kernel
def _video(
    out: NDArray,
    edges: NDArray,
    keys: NDArray,
    start_s: NDArray,
    rate_hz: float,
    picture: int,
    shape: NDArray,
) -> None:
    """Composite video on an FM carrier: sync, blanking, a drifting picture, and two subcarriers."""
    swing, line_s, colour_hz, colour, sound_hz, sound, detail = shape
    length = line_s * rate_hz
    colour_step, sound_step = phase_of(colour_hz / rate_hz), phase_of(sound_hz / rate_hz)
    for burst in range(len(keys)):
        level = np.empty(edges[burst + 1] - edges[burst], f32)
        line = int(np.floor(start_s[burst] / line_s))
        begin = (line * line_s - start_s[burst]) * rate_hz
        while begin < len(level):
            row = line % LINES_IN_FIELD
            for patch in range(-2, PICTURE_PATCHES):
                left = 0.075 * (patch + 2) if patch < 0 else 0.18 + 0.82 * patch / PICTURE_PATCHES
                value, grain = 0.3, 0.0
                if patch == -2 or (row < 3 and patch < PICTURE_PATCHES - 2):
                    value = 0.0
                elif patch >= 0 and row >= 25:
                    drift = line * line_s * 0.3 + row / LINES_IN_FIELD * 0.8 + share(picture, patch // 3)
                    value = (
                        0.62
                        + 0.22 * cos_sin(phase_of(drift))[0]
                        + 0.2 * (share(picture + patch, row // 8) - 0.5)
                    )
                    grain = detail
                right = 0.075 if patch == -2 else 0.18 + 0.82 * (patch + 1) / PICTURE_PATCHES
                part = level[max(0, int(begin + left * length)) : max(0, int(begin + right * length) + 1)]
                key = hash64(keys[burst], line * 32 + patch)
                for i in range(len(part)):
                    part[i] = f32(value - 0.5) + f32(grain / 2**31) * f32(int32(hash32(key, i)))
            line, begin = line + 1, begin + length
        steps = np.empty(len(level), int32)
        for i in range(len(level)):
            tones = (
                f32(colour) * cos_sin(uint32(i * colour_step))[0]
                + f32(sound) * cos_sin(uint32(i * sound_step))[0]
            )
            steps[i] = int32(min(max((level[i] + tones) * f32(swing), f32(-0.49)), f32(0.49)) * f32(TURN))
        _turn(out[2 * edges[burst] :], steps, 0)


def _video_modulator(wave: Video, rate_hz: float, key: int) -> Modulator:
    tones = (wave.colour_mhz * 1e6, wave.colour, wave.sound_mhz * 1e6, wave.sound)
    shape = np.array([wave.swing_mhz * 1e6 / rate_hz, wave.line_us * 1e-6, *tones, wave.detail])
    return lambda out, edges, keys, start_s: _video(out, edges, keys, start_s, rate_hz, key >> 1, shape)


@kernel
def _sweep(out: NDArray, edges: NDArray, cycles: NDArray, width: float, length: float, saw: bool) -> None:
    """A line that moves with the clock and not with the burst, so that it runs on from one to the next."""
    for burst in range(len(cycles)):
        steps = np.empty(edges[burst + 1] - edges[burst], int32)
        at = cycles[burst] - np.floor(cycles[burst])
        first, stride, swing = (at - 0.5 / length) * TURN, TURN / length, f32(width * TURN / 2)
        for i in range(len(steps)):
            position = uint32(np.int64(first) + ((i * np.int64(stride * 65536)) >> 16))
            rising = f32(int32(position)) * f32(2 / TURN) if saw else cos_sin(position)[1]
            steps[i] = int32(rising * swing)
        at -= 1 / length
        area = (at - np.floor(at + 0.5)) ** 2 / 2 if saw else -np.cos(2 * np.pi * at) / (4 * np.pi)
        _turn(out[2 * edges[burst] :], steps, np.int64(phase_of(area * width * length)))


def _sweep_modulator(wave: Sweep, rate_hz: float, key: int) -> Modulator:
    width, cycle_s, saw = wave.width_mhz * 1e6 / rate_hz, wave.cycle_ms / 1e3, wave.shape == "saw"
    age = key % 4096 / 4096
    return lambda out, edges, _, start_s: _sweep(
        out, edges, start_s / cycle_s + age, width, cycle_s * rate_hz, saw
    )


def modulator(wave: Wave, rate_hz: float, key: int) -> Modulator:
    """The modulator of a waveform. `key` seeds what stays the same from burst to burst."""
    match wave:
        case Ofdm():
            return OfdmModulator(wave, rate_hz)
        case Fsk():
            return _fsk_modulator(wave, rate_hz)
        case Chirp():
            return _chirp_modulator(wave, rate_hz)
        case Psk():
            return _psk_modulator(wave, rate_hz)
        case Video():
            return _video_modulator(wave, rate_hz, key)
        case Sweep():
            return _sweep_modulator(wave, rate_hz, key)
