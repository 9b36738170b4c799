"""Rebuilds the starter model: `python -m lumen_rf.training.starter`.

It knows link families from widely randomised simulation, in which no named profile takes part. Every other
field model begins from its weights.
"""

import logging
from dataclasses import replace
from pathlib import Path

from lumen_rf.data.bank import FIRST_SEED, BankSize, random_links
from lumen_rf.data.preparing import features_of
from lumen_rf.data.split import Division, Stretch
from lumen_rf.model.file import STARTER
from lumen_rf.training.field_recipe import FieldSchedule
from lumen_rf.training.fitting import FieldCourse, fit_model
from lumen_rf.training.plan import Plan

VARIANTS = {"ofdm-video": 200, "gfsk-toy": 240, "lora-hopper": 120, "fsk-hobby": 240, "analog-video": 40}
"""How many made-up links of each family it trains on."""
_BANK = BankSize(neighbours=1400, clutter=400, strangers={"any": 350})
_CALIBRATION_BANK = BankSize(neighbours=250, clutter=0, strangers={"any": 60})
_SCHEDULE = FieldSchedule(
    fewest_steps=500, most_steps=500, stranger_share=0.17, pair_share=0.08, families=True
)


def courses(output: Path) -> list[FieldCourse]:
    """A long course on what links look like, then a short one that adds the packets most like them.

    Zigbee is in neither, so that there is a neighbour by which to measure what a new kind does.
    """
    first = FieldCourse(replace(_SCHEDULE, epochs=28, learning_rate=6e-3), _BANK, _CALIBRATION_BANK, None)
    with_packets = replace(_BANK, rare={"packets": 260})
    second = FieldCourse(
        replace(_SCHEDULE, epochs=6, learning_rate=7e-4), with_packets, _CALIBRATION_BANK, output
    )
    return [first, second]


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
    for course in courses(output):
        fit_model(division, front_end, plan, output, course)


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    build()
