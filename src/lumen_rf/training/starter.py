"""Rebuilds the starter model: `python -m lumen_rf.training.starter`.

It knows link families from widely randomised simulation, in which no named profile takes part. Every other
field model begins from its weights.
"""

import logging
from dataclasses import replace
from pathlib import Path

from lumen_rf.data.bank import FIRST_SEED, BankSize, random_links
from lumen_rf.data.cache import cache_root
from lumen_rf.data.preparing import features_of
from lumen_rf.data.split import Division, Stretch
from lumen_rf.model.file import STARTER
from lumen_rf.training.field_recipe import FieldSchedule
from lumen_rf.training.fitting import FieldCourse, fit_model
from lumen_rf.training.plan import Plan

VARIANTS = {
    "ofdm-video": {"ofdm-video": 680},
    "gfsk-toy": {"gfsk-toy": 1500, "brief-toy": 900},
    "lora-hopper": {"lora-hopper": 220},
    "fsk-hobby": {"fsk-hobby": 1300, "sparse-hobby": 700, "answered-hobby": 300, "slow-hobby": 400},
    "analog-video": {"analog-video": 80},
}
"""For each label, how many made-up links it trains on from each of the simulator's families."""
COURSE = FieldCourse(
    FieldSchedule(
        epochs=24,
        fewest_steps=1000,
        most_steps=1000,
        background_share=0.36,
        stranger_share=0.15,
        pair_share=0.14,
        families=True,
    ),
    # Zigbee is in neither bank, so that there is a neighbour by which to measure what a new kind does.
    BankSize(
        2200,
        {
            "bluetooth": 1500,
            "ble": 1200,
            "mouse": 2400,
            "moving-mouse": 1400,
            "packets": 1000,
            "cluster": 1000,
            "microwave": 200,
            "wifi": 400,
        },
        500,
        {"any": 600},
    ),
    BankSize(
        400,
        {"bluetooth": 60, "ble": 120, "wifi": 60, "mouse": 20, "moving-mouse": 20, "packets": 15},
        0,
        {"any": 60},
    ),
)
_RATES = (5e-3, 1.6e-3, 1.6e-3)
"""The course is taken once at each. After the first, the normalisation is folded away, as it is for users."""


def build(output: Path = STARTER) -> None:
    """Simulate, train and calibrate."""
    plan = Plan()
    front_end = plan.front_end(20e6)

    def side(first: int, share: float, takes: int, segments: int) -> list[Stretch]:
        entries = [
            entry
            for label, families in VARIANTS.items()
            for family, count in families.items()
            for entry in random_links(
                family, label, range(first, first + int(share * count)), takes, front_end, segments
            )
        ]
        return [Stretch.whole(recording) for recording in features_of(entries, front_end)]

    division = Division(side(FIRST_SEED, 1, 3, 2), side(FIRST_SEED + 100_000, 0.2, 1, front_end.depth))
    drafts = [cache_root() / f"starter-draft-{number}.onnx" for number in range(1, len(_RATES))]
    for number, (rate, start, end) in enumerate(zip(_RATES, [None, *drafts], [*drafts, output], strict=True)):
        if end == output or not end.exists():
            course = replace(COURSE, schedule=replace(COURSE.schedule, learning_rate=rate), start=start)
            fit_model(division, front_end, replace(plan, seed=number), end, course)
    for draft in drafts:
        draft.unlink()


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    build()
