"""Rebuilds the starter model: `python -m lumen_rf.training.starter`.

It knows link families from widely randomised simulation, in which no named profile takes part. Every other
field model begins from its weights.
"""

import logging
from dataclasses import replace
from pathlib import Path

from lumen_rf.data.bank import FIRST_SEED, BankSize, random_links
from lumen_rf.data.cache import cache_root
from lumen_rf.data.catalog import load_catalog
from lumen_rf.data.entry import BACKGROUND
from lumen_rf.data.preparing import features_of
from lumen_rf.data.split import Division, Stretch
from lumen_rf.data.windows import screened_windows
from lumen_rf.model.file import STARTER, write_model
from lumen_rf.model.listening import as_recorded
from lumen_rf.model.model import load_model
from lumen_rf.model.prototypes import enrolled_prototypes
from lumen_rf.model.runtime import OnnxRuntime
from lumen_rf.training.field_recipe import FieldSchedule
from lumen_rf.training.fitting import FieldCourse, fit_model
from lumen_rf.training.plan import Plan

VARIANTS = {"ofdm-video": 320, "gfsk-toy": 800, "lora-hopper": 220, "fsk-hobby": 900, "analog-video": 80}
"""How many made-up links of each family it trains on."""
COURSE = FieldCourse(
    FieldSchedule(
        epochs=76,
        fewest_steps=500,
        most_steps=500,
        background_share=0.36,
        stranger_share=0.15,
        pair_share=0.14,
        families=True,
    ),
    # Zigbee is in neither bank, so that there is a neighbour by which to measure what a new kind does.
    BankSize(
        2200,
        {"bluetooth": 1500, "ble": 600, "mouse": 700, "packets": 900, "microwave": 200, "wifi": 400},
        500,
        {"any": 600},
    ),
    BankSize(400, {"bluetooth": 60, "ble": 120, "wifi": 60, "mouse": 20, "packets": 15}, 0, {"any": 60}),
)
_RATES = (5e-3, 1.6e-3, 1.6e-3)
"""The course is taken once at each. After the first, the normalisation is folded away, as it is for users."""
_SLIVERS = f"sim:wifi?seed={FIRST_SEED}&sessions=900&seconds=0.3&freq=2430M&env=field"
"""At this tuning, the last megahertz of Wi-Fi's channel 1 is in the band."""
_SUSPECT = 3.5
"""The presence from which one of those skies is stored."""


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

    division = Division(side(FIRST_SEED, 1, 3, 2), side(FIRST_SEED + 100_000, 0.2, 1, front_end.depth))
    drafts = [cache_root() / f"starter-draft-{number}.onnx" for number in range(1, len(_RATES))]
    for number, (rate, start, end) in enumerate(zip(_RATES, [None, *drafts], [*drafts, output], strict=True)):
        if end == output or not end.exists():
            course = replace(COURSE, schedule=replace(COURSE.schedule, learning_rate=rate), start=start)
            fit_model(division, front_end, replace(plan, seed=number), end, course)
    for draft in drafts:
        draft.unlink()
    silence_slivers(output)


def silence_slivers(path: Path) -> None:
    """Store as background the skies in which Wi-Fi, cut by the band's edge, passes for narrow packets."""
    model = load_model(path)
    assert isinstance(model.runtime, OnnxRuntime)
    front_end, calibration = model.card.front_end, model.card.calibration
    recordings = features_of(load_catalog([_SLIVERS]), front_end)
    skies = screened_windows(map(Stretch.whole, recordings), front_end.depth)
    suspect = [each for each in as_recorded(model, skies) if each.presence > _SUSPECT]
    enrolled = [enrolled_prototypes(BACKGROUND, suspect, calibration)]
    calibration = calibration.model_copy(update={"enrolled": enrolled})
    write_model(model.runtime.graph, model.card.model_copy(update={"calibration": calibration}), path)


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    build()
