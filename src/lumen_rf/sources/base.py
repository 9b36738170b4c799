"""What every source of samples looks like to the rest of the pipeline."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class SourceOptions:
    """What the user says about samples. Whatever is given here wins over metadata and file names."""

    format: str | None = None
    sample_rate_hz: float | None = None
    center_hz: float | None = None
    scale: float = 1.0


@dataclass(frozen=True)
class SourceInfo:
    """What is known about a source before its samples are read."""

    name: str
    format: str
    """SigMF's name for the sample type, such as `ci16_le`."""
    sample_rate_hz: float
    center_hz: float | None = None
    samples: int | None = None
    """None for a stream of unknown length."""
    scale: float = 1.0
    """Multiplies amplitude, after integers are brought to ±1."""
    simulated: bool = False


@dataclass(frozen=True)
class Block:
    """A run of consecutive samples, which the source does not touch again."""

    samples: NDArray
    """Shape (n, 2): I and Q, C-contiguous, in the source's own type and this machine's byte order."""
    start: int
    """Index of the first sample since the source began. Lost samples count, where their number is known."""
    center_hz: float | None = None
    gap: bool = False
    """True when the block does not continue the one before: lost samples, a retune or a new capture."""
    time: datetime | None = None
    """UTC time of the first sample, where known."""


class Source(ABC):
    """A file, a pipe, a radio or the simulator."""

    info: SourceInfo

    @abstractmethod
    def blocks(self, size: int) -> Iterator[Block]:
        """Yield all samples, at most `size` to a block. Blocks of exactly `size` are judged with no copy."""

    def truth(self) -> NDArray[np.float64] | None:
        """The start and end in seconds, shape (n, 2), of the labelled link's in-band bursts, if known."""
        return None


def zero_and_full_scale(dtype: np.dtype) -> tuple[float, float]:
    """The stored value that means 0, and the distance from it that means 1."""
    if dtype.kind == "f":
        return 0.0, 1.0
    full_scale = 2.0 ** (8 * dtype.itemsize - 1)
    return (full_scale - 0.5 if dtype.kind == "u" else 0.0), full_scale


def to_complex(samples: NDArray, scale: float = 1.0) -> NDArray[np.complex64]:
    """A block's samples as complex numbers with full scale at ±1."""
    zero, full_scale = zero_and_full_scale(samples.dtype)
    pairs = (samples.astype(np.float32) - np.float32(zero)) * np.float32(scale / full_scale)
    return pairs.view(np.complex64)[:, 0]
