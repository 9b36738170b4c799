"""Snapshots made by the real front end, without a model."""

from datetime import UTC, datetime
from functools import cache
from types import SimpleNamespace

import numpy as np

from lumen_rf.features.extractor import Extractor
from lumen_rf.features.settings import FrontEnd
from lumen_rf.live.events import Snapshot
from lumen_rf.sources.base import Block, SourceInfo

RATE_HZ = 20e6
BURST_OFFSET_HZ = 5e6


@cache
def _features(feature, fft_size):
    """Noise, with a tone in the segment's first quarter."""
    front_end = FrontEnd(feature, RATE_HZ, fft_size, segment_s=0.03)
    count = round(front_end.segment_s * RATE_HZ)
    samples = np.random.default_rng(0).normal(0, 0.01, (count, 2)).astype(np.float32)
    phase = 2 * np.pi * BURST_OFFSET_HZ / RATE_HZ * np.arange(count // 5)
    samples[: count // 5] += 0.1 * np.stack([np.cos(phase), np.sin(phase)], axis=1)
    return Extractor(front_end, SourceInfo("test", "cf32_le", RATE_HZ))(Block(samples, 0))


def snapshot(center_hz=2.44e9, feature="waterfall", fft_size=128):
    judgement = SimpleNamespace(features=_features(feature, fft_size))
    return Snapshot(datetime.now(UTC), center_hz, RATE_HZ, judgement)
