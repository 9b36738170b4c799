"""Plain test signals, made without the simulator."""

import numpy as np


def noise(count, seed=0, level=0.01):
    """Complex noise whose power is level squared."""
    pairs = np.random.default_rng(seed).standard_normal((count, 2), np.float32)
    return (pairs * np.float32(level / 2**0.5)).view(np.complex64)[:, 0]


def band(count, width, center=0.0, seed=1, level=0.1):
    """Noise of a width and centre given as shares of the sample rate."""
    spectrum = np.fft.fft(noise(count, seed, level / width**0.5))
    spectrum[np.abs(np.fft.fftfreq(count) - center) > width / 2] = 0
    return np.fft.ifft(spectrum).astype(np.complex64)


def tone(count, cycles_per_sample, level=0.1):
    return (level * np.exp(2j * np.pi * cycles_per_sample * np.arange(count))).astype(np.complex64)


def keyed(signal, rate_hz, burst_s, period_s):
    return signal * (np.arange(len(signal)) / rate_hz % period_s < burst_s)


def pairs(signal):
    return np.ascontiguousarray(signal, np.complex64).view(np.float32).reshape(-1, 2)


def save(path, signal):
    path.parent.mkdir(parents=True, exist_ok=True)
    signal.astype(np.complex64).tofile(path)
    return path


TOY_RATE_HZ = 250e3
TOY_LINKS = {"narrow": (0.05, 0.002, 0.01), "wide": (0.4, 0.006, 0.02), "busy": (0.15, 0.0015, 0.003)}
"""Width, burst length and period."""


def toy(label, seed, seconds=0.6):
    """A session of a toy link, or of background."""
    count = round(seconds * TOY_RATE_HZ)
    seed = 1000 * (sum(label.encode()) % 997) + seed
    if label == "background":
        return noise(count, seed)
    width, burst_s, period_s = TOY_LINKS[label]
    center = np.random.default_rng(seed).uniform(-0.05, 0.05)
    return noise(count, seed) + keyed(band(count, width, center, seed + 500), TOY_RATE_HZ, burst_s, period_s)


def toy_set(folder, sessions):
    """Class folders with so many sessions of each label."""
    for label, count in sessions.items():
        for seed in range(count):
            save(folder / label / f"s{seed}_433.92M_250k.cf32", toy(label, seed))
    return folder
