"""Recognising the same samples under another name, in another format or gain, or cut at another point."""

import hashlib

import numpy as np
from numpy.typing import NDArray

from lumen_rf.compiled import compiled

_SPAN = 512
_LANES = 2048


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
    """The first sample with the largest I. Many running maxima, side by side, fill the CPU's vectors."""
    if not len(values):
        return 0
    tops = values[:_LANES].copy()
    for start in range(0, len(values), _LANES):
        row = values[start : start + _LANES]
        for lane in range(len(row)):
            tops[lane] = row[lane] if row[lane] > tops[lane] else tops[lane]
    highest, first = tops[::2].max(), len(values)
    for top in np.flatnonzero(tops[::2] == highest):
        for index in range(2 * top, first, _LANES):
            if values[index] == highest:
                first = index
                break
    return first // 2
