"""Spoiling recorded samples on purpose. What a recording already suffers from stays in it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lumen_rf.data.bank import hears_wifi
from lumen_rf.errors import LumenError
from lumen_rf.features.extractor import Extractor
from lumen_rf.features.settings import FrontEnd
from lumen_rf.sim.channel import draw_channel
from lumen_rf.sim.draws import chance_of
from lumen_rf.sim.source import open_scene
from lumen_rf.sources.base import Block, SourceInfo, to_complex

Samples = NDArray[np.complex64]

_POWER_BLOCK = 256
_FADING_STEP_S = 0.2e-3
_NEIGHBOUR_SNR_DB = 30


@dataclass(frozen=True)
class Excerpt:
    """Some of a recording's samples. Each method gives them spoilt, or None if that cannot be had."""

    samples: Samples
    info: SourceInfo
    seed: int

    @cached_property
    def noise_power(self) -> float:
        """The whole band's, as the front end measures it."""
        rate_hz, pairs = self.info.sample_rate_hz, self.samples[: 1 << 21, None].view(np.float32)
        front_end = FrontEnd("waterfall", rate_hz, 128, max(len(pairs), 256) / rate_hz)
        features = Extractor(front_end, SourceInfo(self.info.name, "cf32_le", rate_hz))(Block(pairs, 0))
        return max(float(features.noise.mean()), 1e-20)

    @cached_property
    def burst_power(self) -> float:
        """The power above the noise, averaged with more weight where it is greater."""
        size = min(_POWER_BLOCK, len(self.samples))
        blocks = self.samples[: len(self.samples) // size * size].reshape(-1, size)
        excess = np.mean(np.abs(blocks - self.samples.mean()) ** 2, 1, float) - self.noise_power
        loud = excess[excess > 0.25 * excess.max()] if excess.max() > 0 else np.array([1e-20])
        return float(np.mean(loud))

    @cached_property
    def _white(self) -> Samples:
        pairs = np.random.default_rng(self.seed).standard_normal(2 * len(self.samples), np.float32)
        return pairs.view(np.complex64) * 0.5**0.5

    def snr(self, snr_db: float) -> Samples | None:
        lacking = self.burst_power / 10 ** (snr_db / 10) - self.noise_power
        return self.samples + self._white * lacking**0.5 if lacking >= 0 else None

    def channel(self, delay_ns: float | None, rice_db: float | None, doppler_hz: float) -> Samples | None:
        """The simulator's rays, each delayed by a whole number of samples."""
        rate_hz, count = self.info.sample_rate_hz, len(self.samples)
        channel = draw_channel(delay_ns, rice_db, doppler_hz, 0, chance_of("excerpt", self.seed))
        step = max(1, round(_FADING_STEP_S * rate_hz))
        time_s = np.arange(0, count, step) / rate_hz
        gains = channel.gains(time_s, np.zeros_like(time_s))
        lags = np.rint(channel.delay_s * rate_hz).astype(int)
        heard = np.zeros_like(self.samples)
        for lag in np.unique(lags):
            heard += np.roll(self.samples, lag) * gains[:, lags == lag].sum(1).repeat(step)[:count]
        return heard

    def crystal(self, ppm: float) -> Samples | None:
        """The carrier moves; the timing cannot."""
        if self.info.center_hz is None:
            return None
        turns = np.arange(len(self.samples)) * (1e-6 * ppm * self.info.center_hz / self.info.sample_rate_hz)
        angle = (2 * np.pi * (turns - np.floor(turns))).astype(np.float32)
        return self.samples * (np.cos(angle) + 1j * np.sin(angle))

    def dc(self, level_db: float) -> Samples:
        return self.samples + (self.noise_power * 10 ** (level_db / 10)) ** 0.5

    def image(self, level_dbc: float) -> Samples:
        return self.samples + self.samples.conj() * 10 ** (level_dbc / 20)

    def droop(self, edge_db: float) -> Samples:
        """A three-tap filter that loses so much at the band's edges."""
        side = (1 - 10 ** (-edge_db / 20)) / 4
        return (1 - 2 * side) * self.samples + side * (np.roll(self.samples, 1) + np.roll(self.samples, -1))

    def clip(self, over_db: float) -> Samples:
        limit = (self.burst_power / 10 ** (over_db / 10)) ** 0.5
        return self._on_i_and_q(lambda values: values.clip(-limit, limit))

    def bits(self, bits: int) -> Samples:
        """As in the simulator, the noise is loud enough to stir the last bit."""
        step, most = 1.4 * self.noise_power**0.5, 2 ** (bits - 1)
        return self._on_i_and_q(lambda values: np.rint(values / step).clip(-most, most - 1) * step)

    def neighbour(self, kind: str, level_db: float) -> Samples | None:
        """Simulated neighbours, in a band that has any. Their own noise comes in 30 dB below them."""
        rate_hz = self.info.sample_rate_hz
        if not hears_wifi(FrontEnd("psd", rate_hz, 128, 1024 / rate_hz), [self.info.center_hz]):
            return None
        keys = f"rate={rate_hz}&seed={self.seed}&seconds=inf&format=cf32&env=ideal&gain=26"
        try:
            heard, noise = (
                to_complex(next(open_scene(f"sim:{scene}{keys}").blocks(count)).samples)
                for scene, count in (
                    (f"{kind}?interference={_NEIGHBOUR_SNR_DB}&", len(self.samples)),
                    ("noise?", 1 << 16),
                )
            )
        except LumenError:  # The simulator lacks this sample rate.
            return None
        power = self.noise_power * 10 ** ((level_db - _NEIGHBOUR_SNR_DB) / 10)
        return self.samples + heard * float(power / noise.var()) ** 0.5

    def _on_i_and_q(self, change: Callable[[NDArray], NDArray]) -> Samples:
        return change(self.samples.view(np.float32)).view(np.complex64)
