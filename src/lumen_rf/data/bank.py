"""Built-in simulated neighbours and strangers, so that clean recordings alone give a model for the field."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from lumen_rf.data.entry import BACKGROUND, Entry
from lumen_rf.data.preparing import features_of
from lumen_rf.data.split import Stretch
from lumen_rf.features.settings import FrontEnd
from lumen_rf.sim.settings import HIGHEST_RATE_HZ, LOWEST_RATE_HZ

STRANGER = "\0stranger"
"""The label of the built-in links that stand in for all that a model was not trained on."""
Purpose = Literal["train", "calibrate"]

FIRST_SEED = 7_000_000
"""Built-in signals use seeds from here on, which keeps them apart from users' simulated sets."""

LONE = "\0lone"
"""The state of the built-in skies that hold one kind of neighbour."""

_NEIGHBOUR_ODDS = {"wifi": 0.7, "bluetooth": 0.55, "ble": 0.45, "mouse": 0.12, "microwave": 0.1}


@dataclass(frozen=True)
class BankSize:
    """How many built-in scenes of each kind to simulate."""

    busy: int
    lone: Mapping[str, int]
    """Skies of one kind of neighbour. They are cheap to make, and give the rarer kinds their due."""
    clutter: int
    strangers: Mapping[str, int]
    """Made-up links of each of the simulator's families."""

    def scaled(self, share: float) -> "BankSize":
        """A part of the same scenes."""
        lone, strangers = (
            {name: math.ceil(share * count) for name, count in counts.items()}
            for counts in (self.lone, self.strangers)
        )
        return BankSize(math.ceil(share * self.busy), lone, math.ceil(share * self.clutter), strangers)


def hears_wifi(front_end: FrontEnd, centers_hz: Sequence[float | None]) -> bool:
    """Whether recordings are from a band with Wi-Fi in it. With no frequency given, a wide one may be."""
    return any(
        front_end.sample_rate_hz >= 2e6
        if center is None
        else 2.38e9 < center < 2.52e9 or 5.1e9 < center < 7.2e9
        for center in centers_hz
    )


def bank(front_end: FrontEnd, size: BankSize, purpose: Purpose, segments: int) -> list[Stretch]:
    """Simulate recordings of so many segments at the model's rate. The two purposes share none."""
    # Past the simulator's rates, a faster or slower receiver with as many samples to a segment stands in.
    rate_hz = min(max(front_end.sample_rate_hz, LOWEST_RATE_HZ), HIGHEST_RATE_HZ)
    if rate_hz != front_end.sample_rate_hz:
        segment_s = front_end.segment_s * front_end.sample_rate_hz / rate_hz
        front_end = replace(front_end, sample_rate_hz=rate_hz, segment_s=segment_s)
    first = FIRST_SEED + 100_000 * (purpose == "calibrate")
    entries = []
    for seed in range(first, first + size.busy):
        rng = np.random.default_rng([seed, 1])
        kinds = [kind for kind, odds in _NEIGHBOUR_ODDS.items() if rng.random() < odds] or ["wifi"]
        keys = f"neighbours={','.join(kinds)}&freq={rng.integers(2405, 2480)}M"
        entries.append(_entry(f"background?{keys}", BACKGROUND, f"sky-{seed}", seed, front_end, segments))
    for kind, count in size.lone.items():
        for seed in range(first + 50_000, first + 50_000 + count):
            # Some are near, or loud would mean a link. But loudness helps to tell some toys from a mouse.
            nearby = f"&interference={22 + seed % 19}" * (seed % 6 == 0 and "mouse" not in kind)
            scene = f"background?neighbours={kind}&freq={2410 + seed % 64}M{nearby}"
            entry = _entry(scene, BACKGROUND, f"{kind}-{seed}", seed, front_end, segments)
            entries.append(replace(entry, state=LONE))
    entries += random_links("clutter", BACKGROUND, range(first, first + size.clutter), 1, front_end, segments)
    for family, count in size.strangers.items():
        entries += random_links(family, STRANGER, range(first, first + count), 3, front_end, segments)
    return [Stretch.whole(each) for each in features_of(entries, front_end, "Built-in neighbours")]


def random_links(
    family: str, label: str, variants: range, takes: int, front_end: FrontEnd, segments: int
) -> list[Entry]:
    """Several recordings of each made-up link, with other hop sets and levels, filed as one session."""
    entries = []
    for variant in variants:
        # FM video has no rhythm, and its width follows the picture, so all of it counts as one link.
        session = family if family == "analog-video" else f"{family}-{variant}"
        for seed in range(takes * variant, takes * (variant + 1)):
            snr_db = 8 + 34 * np.random.default_rng([seed, 2]).random() ** 1.5
            scene = f"random-{family}?variant={variant}&neighbours=none&snr={snr_db:.0f}"
            entries.append(_entry(scene, label, session, seed, front_end, segments))
    return entries


def _entry(scene: str, label: str, session: str, seed: int, front_end: FrontEnd, segments: int) -> Entry:
    """A scene under a random channel and receiver."""
    rng = np.random.default_rng([seed, 3])
    keys = [f"env={rng.choice(['clean', 'field'])}", f"rolloff={25 * rng.random() ** 3:.1f}"]
    if rng.random() < 0.12:
        keys.append(f"clip={rng.uniform(-8, 12):.0f}")
    if rng.random() < 0.15:
        keys.append(f"droop={rng.uniform(2, 16):.0f}")
    keys += [
        f"seed={seed}",
        f"rate={front_end.sample_rate_hz:.0f}",
        f"seconds={segments * front_end.segment_s:g}",
    ]
    return Entry(f"sim:{scene}&{'&'.join(keys)}", label, session)
