"""The path from one transmitter to the receiver: a direct ray, and delayed, Doppler-shifted echoes."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lumen_rf.sim.draws import Chance

ECHOES = 7
USUAL_DELAY_NS = 50.0
USUAL_RICE_DB = 6.0
SHADOWING_HZ = np.array([0.13, 0.31, 0.71])


@dataclass(frozen=True)
class Channel:
    """One row for each ray. Their powers add up to 1."""

    amplitude: NDArray[np.float64]
    delay_s: NDArray[np.float64]
    doppler_hz: NDArray[np.float64]
    turns: NDArray[np.float64]
    shadowing_db: float
    shadowing_turns: NDArray[np.float64]

    def gains(self, time_s: NDArray[np.float64], center_hz: NDArray[np.float64]) -> NDArray[np.complex64]:
        """Each ray's gain for each burst, shape (bursts, rays). It holds for the length of the burst."""
        # The direct ray's Doppler shift is part of the carrier, so only the differences appear here.
        beat_hz = self.doppler_hz - self.doppler_hz[0]
        turns = self.turns + time_s[:, None] * beat_hz - center_hz[:, None] * self.delay_s
        angle = (2 * np.pi * (turns - np.floor(turns))).astype(np.float32)
        gains = (np.cos(angle) + 1j * np.sin(angle)) * self.amplitude.astype(np.float32)
        if self.shadowing_db:
            waves = np.sin(2 * np.pi * (time_s[:, None] * SHADOWING_HZ + self.shadowing_turns))
            level_db = self.shadowing_db * math.sqrt(2 / len(SHADOWING_HZ)) * waves.sum(axis=1, keepdims=True)
            gains *= 10 ** (level_db / 20)
        return gains


def draw_channel(
    delay_ns: float | None, rice_db: float | None, doppler_hz: float, shadowing_db: float, chance: Chance
) -> Channel:
    """A Rician channel whose echoes have an exponential delay profile; line of sight if neither is given."""
    shadowing_turns = np.array([chance() for _ in SHADOWING_HZ])
    rays = 1 if delay_ns is None and rice_db is None else 1 + ECHOES
    delay, heading, turns = np.array([[chance(), chance(), chance()] for _ in range(rays)]).T
    delay_s = np.zeros(rays)
    power = np.ones(rays)
    if rays > 1:
        quantile = 0.98 * (np.arange(ECHOES) + delay[1:]) / ECHOES
        delay_s[1:] = -np.log1p(-quantile) * (USUAL_DELAY_NS if delay_ns is None else delay_ns) * 1e-9
        power[0] = ECHOES * 10 ** ((USUAL_RICE_DB if rice_db is None else rice_db) / 10)
    shift_hz = doppler_hz * np.cos(2 * np.pi * heading)
    return Channel(np.sqrt(power / power.sum()), delay_s, shift_hz, turns, shadowing_db, shadowing_turns)
