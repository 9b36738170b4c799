"""Real off-air packets placed in noise at 20 MS/s, and a model's verdicts on them.

    python -m benchmarks.packets FOLDER [--model starter] [--hopping]

docs/development.md lists what FOLDER holds.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import find_objects, label, uniform_filter1d
from scipy.signal import resample_poly

from lumen_rf import Model, load_model
from lumen_rf.sources.base import SourceOptions, to_complex
from lumen_rf.sources.opening import open_source

RATE_HZ, SECONDS = 20e6, 0.7
FIRST_SEED = 5000
KINDS = {
    "Wi-Fi": ("wifi/*.dat", "ci16", 20e6, (0.3e-3, 20e-3), 0),
    "BLE": ("ble-zigbee/BLE_124B.dat", "cf32", 10e6, (10e-3, 100e-3), 7e6),
    "Zigbee": ("ble-zigbee/802154_84B.dat", "cf32", 10e6, (20e-3, 200e-3), 7e6),
    "BLE and Zigbee, colliding": ("ble-zigbee/BLE_[8B]*.dat", "cf32", 10e6, (20e-3, 200e-3), 5e6),
    "DroneID": ("drone/mavic_air_2", "cf32", 50e6, (0.2, 0.3), 4e6),
}
"""Files, format, rate, the range of mean gaps between packets, and the greatest offset from the centre."""


def packets(folder: Path, kind: str) -> list[NDArray]:
    """Each burst of a kind's files, centred, at unit power and 20 MS/s."""
    pattern, format, rate_hz, *_ = KINDS[kind]
    found = []
    for path in sorted(folder.glob(pattern)):
        (block,) = open_source(path, SourceOptions(format, rate_hz)).blocks(10**8)
        samples = to_complex(block.samples)
        envelope = uniform_filter1d(np.abs(samples) ** 2, round(4e-6 * rate_hz))
        for (span,) in find_objects(label(envelope > 0.08 * np.quantile(envelope, 0.95))[0]):
            burst = samples[span]
            if len(burst) > 20e-6 * rate_hz:
                if kind == "DroneID":
                    turn = np.angle(np.vdot(burst[:-1], burst[1:]))
                    burst = burst * np.exp(-1j * turn * np.arange(len(burst)))
                burst = resample_poly(burst, 20, round(rate_hz / 1e6))
                found.append((burst / burst.std()).astype(np.complex64))
    return found


def skies(folder: Path, kind: str, count: int, hopping: bool = False) -> Iterator[NDArray]:
    """Packets at random times, 0 to 25 dB over the whole band's noise, on one channel or each on its own."""
    bursts, (*_, gaps_s, reach_hz) = packets(folder, kind), KINDS[kind]
    for seed in range(FIRST_SEED, FIRST_SEED + count):
        rng = np.random.default_rng(seed)
        sky = rng.standard_normal((round(SECONDS * RATE_HZ), 2), np.float32).view(np.complex64)[:, 0]
        level, offset_hz = np.sqrt(2 * 10 ** rng.uniform(0, 2.5)), rng.uniform(-reach_hz, reach_hz)
        gap = np.exp(rng.uniform(*np.log(gaps_s))) * RATE_HZ
        start = int(rng.uniform(0, gap))
        while start + len(burst := bursts[rng.integers(len(bursts))]) < len(sky):
            offset_hz = rng.uniform(-reach_hz, reach_hz) if hopping else offset_hz
            turns = offset_hz / RATE_HZ * np.arange(len(burst))
            sky[start : start + len(burst)] += level * burst * np.exp(2j * np.pi * turns)
            start += len(burst) + int(gap if kind == "DroneID" else rng.exponential(gap))
        yield sky * np.float32(1e-3)


def verdicts(model: Model, folder: Path, kind: str, count: int, hopping: bool = False) -> Counter[str]:
    """How many windows got each label, or else each status."""
    return Counter(
        verdict.label or verdict.status
        for sky in skies(folder, kind, count, hopping)
        for verdict in model.identify(sky, sample_rate_hz=RATE_HZ)
        if verdict.type == "window"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="starter")
    parser.add_argument("--skies", type=int, default=20)
    parser.add_argument("--hopping", action="store_true", help="Move each packet to a new frequency.")
    arguments = parser.parse_args()
    for kind in KINDS:
        found = verdicts(
            load_model(arguments.model), arguments.folder, kind, arguments.skies, arguments.hopping
        )
        print(f"{kind}: {dict(found.most_common())}", flush=True)


if __name__ == "__main__":
    main()
