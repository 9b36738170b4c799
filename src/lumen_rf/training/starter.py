"""Rebuilds the starter model: `python -m lumen_rf.training.starter`.

It knows link families from widely randomised simulation, in which no named profile takes part. Every other
field model begins from its weights.
"""

import logging
from pathlib import Path

from lumen_rf.data.bank import FIRST_SEED, BankSize, random_links
from lumen_rf.data.preparing import features_of
from lumen_rf.data.split import Division, Stretch
from lumen_rf.model.calibrating import Bounds
from lumen_rf.model.file import STARTER
from lumen_rf.training.field_recipe import FieldSchedule
from lumen_rf.training.fitting import FieldCourse, fit_model
from lumen_rf.training.plan import Plan

VARIANTS = {"ofdm-video": 220, "gfsk-toy": 400, "lora-hopper": 140, "fsk-hobby": 400, "analog-video": 40}
"""How many made-up links of each family it trains on."""
COURSE = FieldCourse(
    FieldSchedule(
        epochs=72,
        fewest_steps=500,
        most_steps=500,
        learning_rate=5e-3,
        background_share=0.36,
        stranger_share=0.15,
        pair_share=0.08,
        families=True,
    ),
    # Zigbee is in neither bank, so that there is a neighbour by which to measure what a new kind does.
    BankSize(neighbours=2200, clutter=500, strangers={"any": 400}, rare={"packets": 500}),
    BankSize(neighbours=250, clutter=0, strangers={"any": 60}, rare={"packets": 30}),
    Bounds(4.5, (4.0, 5.5), (1.4, 1.9)),  # It has met five times the skies, and is fooled by fewer.
    start=None,
)


def build(output: Path = STARTER) -> None:
    """Simulate, train and calibrate."""
    plan = Plan()
    front_end = plan.front_end(20e6)

    def side(first: int, share: float, takes: int, segments: int) -> list[Stretch]:
        entries = [
            entry
            for family, count in VARIANTS.items()
            for entry in random_links(
                family, family, range(first, first + int(share * count)), takes, front_end, segments
            )
        ]
        return [Stretch.whole(recording) for recording in features_of(entries, front_end)]

    division = Division(side(FIRST_SEED, 1, 3, 2), side(FIRST_SEED + 100_000, 0.3, 1, front_end.depth))
    fit_model(division, front_end, plan, output, COURSE)


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    build()
