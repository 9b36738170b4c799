"""The two things that are timed. Each is a call that makes one decision."""

from collections.abc import Callable, Iterator
from itertools import count, cycle

import numpy as np
from numpy.typing import NDArray

from lumen_rf.features.extractor import Extractor
from lumen_rf.features.settings import FrontEnd
from lumen_rf.model.model import Model
from lumen_rf.model.runtime import network_inputs
from lumen_rf.sources.base import Block, Source, SourceInfo, zero_and_full_scale
from lumen_rf.sources.formats import parse_format

Step = Callable[[], object]

_SEGMENTS = 4
_PIECES = 50
"""A segment is made in so many pieces, of which every fifth holds a burst."""


class Loop(Source):
    """Hopping tones in noise at the model's rate, played from memory for ever."""

    def __init__(self, front_end: FrontEnd, format: str) -> None:
        dtype = parse_format(format, "--format").newbyteorder("=")
        self.info = SourceInfo("bench", format, front_end.sample_rate_hz, simulated=True)
        self.extractor = Extractor(front_end, self.info)
        rng = np.random.default_rng(0)
        self.segments = [_bursts(rng, self.extractor.segment_samples, dtype) for _ in range(_SEGMENTS)]

    def blocks(self, size: int) -> Iterator[Block]:
        for start, samples in zip(count(0, size), cycle(self.segments)):
            yield Block(samples[:size], start)


def _bursts(rng: np.random.Generator, length: int, dtype: np.dtype) -> NDArray:
    zero, full_scale = zero_and_full_scale(dtype)
    samples = np.empty((length, 2), dtype)
    for number, piece in enumerate(np.array_split(samples, _PIECES)):
        values = rng.normal(0, 0.03, piece.shape)
        if number % 5 == 0:
            values += 0.2 * np.cos(rng.uniform(-2, 2) * np.arange(len(piece))[:, None] - [0, np.pi / 2])
        piece[:] = zero + full_scale * values
    return samples


def network(model: Model, source: Loop) -> Step:
    """What the paper times: one inference on features that are ready."""
    front_end = model.card.front_end
    values = [source.extractor(Block(samples, 0)).values for samples in source.segments]
    inputs = cycle([network_inputs(front_end, [each] * front_end.depth)[0] for each in values])
    return lambda: model.runtime(next(inputs))


def samples_to_verdict(model: Model, source: Loop) -> Step:
    """What a sensor does for each new segment: transform, screen, infer and decide."""
    return model.judge(source).__next__


WORKLOADS = {"network": network, "samples-to-verdict": samples_to_verdict}
