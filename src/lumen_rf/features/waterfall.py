"""The field network's feature: power over the noise floor by time and frequency, one byte to a cell."""

import numpy as np
from numpy.typing import NDArray

from lumen_rf.compiled import compiled

ROWS = 512
FOLD = 4
"""The network takes this many consecutive rows as channels: an NPU wastes most of its work on just one."""
SHARE_CELL = (8, 16)
"""Rows and bins to a cell of the coarse map in which the network marks the link."""
STEP_DB = 0.25
LOWEST_DB = -10.0
LEVELS_DB = (LOWEST_DB + STEP_DB * np.arange(256)).astype(np.float32)
"""What each byte value stands for."""
LEVELS = 10 ** (LEVELS_DB / 10)

_STEPS_PER_OCTAVE = np.float32(10 * np.log10(2) / STEP_DB)
_ZERO_DB = np.float32(0.5 - LOWEST_DB / STEP_DB)


@compiled
def encode(cells: NDArray, noise: NDArray) -> NDArray:
    """Quantise 10 log10(cells / noise), with a logarithm read off the float's bits to within 0.03 dB."""
    rows, bands = cells.shape
    coded = np.empty((rows, bands), np.uint8)
    inverse = np.float32(1) / noise
    ratio = np.empty(bands, np.float32)
    bits = ratio.view(np.int32)
    for row in range(rows):
        cell, out = cells[row], coded[row]
        for band in range(bands):
            ratio[band] = cell[band] * inverse[band]
        for band in range(bands):
            octaves = np.float32(bits[band]) * np.float32(2.0**-23) - np.float32(127)
            fraction = np.float32(np.int32(bits[band] & 0x7FFFFF)) * np.float32(2.0**-23)
            octaves += np.float32(0.346607) * fraction * (np.float32(1) - fraction)
            level = octaves * _STEPS_PER_OCTAVE + _ZERO_DB
            level = level if level > 0 else np.float32(0)
            out[band] = np.int32(level if level < 255 else np.float32(255))
    return coded


def fill_with_noise(coded: NDArray[np.uint8], looks: float) -> NDArray[np.uint8]:
    """Complete the waterfall of a recording shorter than a segment, as if nothing more had been heard."""
    noise = np.random.default_rng(0).gamma(looks, 1 / looks, (ROWS - len(coded), coded.shape[1]))
    return np.concatenate([coded, encode(noise.astype(np.float32), np.ones(coded.shape[1], np.float32))])


@compiled
def network_input(coded: NDArray) -> NDArray:
    """Fold a waterfall to (FOLD, ROWS / FOLD, bins), with loud cells compressed so that faint ones count."""
    rows, bands = coded.shape
    folded = np.empty((FOLD, rows // FOLD, bands), np.float32)
    for row in range(rows):
        cell, out = coded[row], folded[row % FOLD, row // FOLD]
        for band in range(bands):
            level_db = np.float32(cell[band]) * np.float32(STEP_DB) + np.float32(LOWEST_DB)
            out[band] = level_db / (np.float32(8) + np.float32(0.35) * abs(level_db))
    return folded
