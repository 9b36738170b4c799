"""Presence screening: is there anything in a segment but the receiver itself?"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from lumen_rf.compiled import compiled
from lumen_rf.features.spectra import Framing, looks

_PATCHES = ((2, 4), (8, 1), (8, 32))
"""Rows by bands: short bursts, narrow ones, and wide ones that barely clear the noise."""
_SIGMAS = 6.5
_CONTINUOUS_LEVEL = 2.5
_CONTINUOUS_BANDS = 5
"""A steady signal counts once it is wider than a spur, within 20 dB of its peak."""


@lru_cache(maxsize=64)
def patch_thresholds(samples: int, framing: Framing) -> NDArray[np.float64]:
    """For each patch: rows, bands, and the power over the steady level that noise does not reach."""
    floor_error = 1.1 + 4 / np.sqrt(looks(samples, framing, framing.rows))
    table = []
    for rows, bands in _PATCHES:
        rows = 1 << (max(1, rows * framing.rows // 512).bit_length() - 1)  # So that they build on each other.
        variance = 1 / (9 * looks(samples, framing, rows, bands))
        gamma_quantile = (1 - variance + _SIGMAS * np.sqrt(variance)) ** 3  # Wilson and Hilferty, 1931.
        table.append((rows, bands, gamma_quantile * floor_error))
    return np.array(table)


@compiled
def activity(cells: NDArray, steady: NDArray, noise: NDArray, thresholds: NDArray) -> NDArray:
    """For each band, its strongest signal over the threshold for one. More than 1 means that one is there."""
    bands = cells.shape[1]
    result = _continuous(steady / noise)
    inverse = np.float32(1) / np.maximum(steady, noise)
    strips, height = _strips(cells, int(thresholds[0, 0]), inverse), int(thresholds[0, 0])
    for patch in thresholds:
        rows, width = int(patch[0]), int(patch[1])
        if rows > height:
            strips, height = _strips(strips, rows // height, np.ones(bands, np.float32)), rows
        peaks = _peaks(strips, width)
        for band in range(bands - width + 1):
            middle = band + width // 2
            result[middle] = max(result[middle], peaks[band] / (rows * width * patch[2]))
    return result


@compiled
def _strips(cells: NDArray, rows: int, weights: NDArray) -> NDArray:
    """Weighted sums of so many rows at a time."""
    strips = np.zeros((-(-len(cells) // rows), len(weights)), np.float32)
    for strip in range(len(strips)):
        for row in range(np.uint64(strip * rows), np.uint64(min(strip * rows + rows, len(cells)))):
            for band in range(len(weights)):
                strips[strip, band] += cells[row, band] * weights[band]
    return strips


@compiled
def _peaks(strips: NDArray, width: int) -> NDArray:
    """The greatest sum over `width` bands, from each band on. The width is a power of two."""
    sums, span = strips.reshape(-1), 1
    while span < width:  # Sliding sums, by doubling. Those that run into the next strip are not used.
        ahead, wider = sums[span:], np.empty_like(sums)
        for index in range(len(ahead)):
            wider[index] = sums[index] + ahead[index]
        wider[len(ahead) :] = 0
        sums, span = wider, 2 * span
    strips, peaks = sums.reshape(strips.shape), np.zeros(len(strips[0]), np.float32)
    for strip in range(len(strips)):
        for band in range(len(peaks)):
            peaks[band] = strips[strip, band] if strips[strip, band] > peaks[band] else peaks[band]
    return peaks


@compiled
def _continuous(excess: NDArray) -> NDArray:
    result = np.zeros(len(excess), np.float32)
    for first in range(len(excess) - _CONTINUOUS_BANDS + 1):
        least = excess[first : first + _CONTINUOUS_BANDS].min()
        if least > _CONTINUOUS_LEVEL and 100 * least > excess[max(0, first - 16) : first + 21].max():
            result[first + _CONTINUOUS_BANDS // 2] = least / _CONTINUOUS_LEVEL
    return result
