"""Recognising the same samples under another name, in another format or gain, or cut at another point."""

import hashlib

import numpy as np
from numpy.typing import NDArray

from lumen_rf.compiled import compiled

_SPAN = 512


def fingerprint(samples: NDArray) -> int:
    """Hash the ups and downs after a segment's largest I value. 0 means that they are too plain to tell by.

    However two copies are cut into segments, most segments share their peak with one in the other copy.
    """
    values = samples.reshape(-1)
    values.flags.writeable = False
    peak = _peak(values[: max(0, len(values) - 2 * _SPAN)])
    stretch = samples[peak : peak + _SPAN]
    rises = np.packbits(stretch[1:] > stretch[:-1])
    if len(np.unique(rises)) < 16:
        return 0
    return int.from_bytes(hashlib.blake2b(rises.tobytes(), digest_size=8).digest())


@compiled
def _peak(values: NDArray) -> int:
    best = 0
    highest = -np.inf
    for index in range(len(values) // 2):
        if values[2 * index] > highest:
            best, highest = index, values[2 * index]
    return best
