"""Measurements that the simulator's tests share. They use SciPy, and nothing of the simulator's own."""

import numpy as np
from scipy import signal

from lumen_rf.sim.source import open_scene
from lumen_rf.sources.base import to_complex


def stored(location, size=1 << 20):
    return np.concatenate([block.samples for block in open_scene(location).blocks(size)])


def iq(location):
    return to_complex(stored(location))


def db(power):
    return 10 * np.log10(power)


def power_db(samples):
    return db(np.mean(np.abs(samples) ** 2))


def psd(samples, rate_hz, size=512):
    hz, power = signal.welch(
        samples, rate_hz, "blackmanharris", size, 0, return_onesided=False, detrend=False
    )
    return np.fft.fftshift(hz), np.fft.fftshift(power)


def occupied_hz(samples, rate_hz, size=512, share=0.99):
    """The edges of the band that holds a share of the power."""
    hz, power = psd(samples, rate_hz, size)
    return np.interp([(1 - share) / 2, (1 + share) / 2], np.cumsum(power) / power.sum(), hz)


def whole_bursts(location):
    """The samples of each true burst that is not cut by an end of the scene, and the rate."""
    source, samples = open_scene(location), iq(location)
    edges = np.rint(source.truth() * source.info.sample_rate_hz).astype(int)
    return [samples[a:b] for a, b in edges if a > 0 and b < len(samples)], source.info.sample_rate_hz


def repetition(samples, lag):
    """How alike the samples are to themselves a little later, from 0 to 1."""
    return abs(np.vdot(samples[:-lag], samples[lag:])) / np.vdot(samples, samples).real


def profile(folder, train, link=""):
    """A file with one link, `mine`, and the key that brings it in."""
    path = folder / "mine.toml"
    path.write_text(f"[link.mine]\n{link}\n[[link.mine.trains]]\n{train}\n")
    return f"profiles={path}"
