"""Calibration, on made-up evidence and with the starter's network."""

import numpy as np

from lumen_rf.data.entry import Entry
from lumen_rf.data.preparing import features_of
from lumen_rf.data.split import Stretch
from lumen_rf.model.calibrating import Heard, calibrate, listen
from lumen_rf.model.decision import Evidence
from lumen_rf.model.model import Model

CLASSES = ["hopper", "remote", "video"]


def made_up(place, timing, odds=10.0):
    offsets = np.random.default_rng(place).normal(0, 0.05, (40, 3))
    scores = np.log(np.eye(3)[place] + 0.01)
    return [Evidence(odds, odds, -3, scores, -9, np.eye(3)[place] + each, timing) for each in offsets]


def test_only_a_class_whose_windows_show_a_clock_is_judged_by_one():
    by_class = [made_up(place, timing) for place, timing in enumerate((4, -4, 0))]
    heard = Heard(by_class, by_class, by_class, made_up(0, 0, -3), [])
    assert calibrate(CLASSES, heard, taught_neighbours=True).clocked == ["hopper"]


def test_background_with_a_clock_raises_the_threshold_of_such_a_class():
    by_class = [made_up(place, 4) for place in range(3)]
    plain, steady = (
        calibrate(CLASSES, Heard(by_class, by_class, by_class, made_up(0, timing, 2), []), True)
        for timing in (0, 5)
    )
    assert steady.presence_thresholds["hopper"] > 2 + 5 > plain.presence_thresholds["hopper"]


def test_prototypes_take_in_skies_with_two_links(starter):
    links = ["analog-fm", "pixhawk-pro", "h235", "bee35", "air-2s"]
    entries = [
        Entry(f"sim:{link}?seconds=0.4&seed={seed}", label, f"{link}-{seed}")
        for link, label in zip(links, starter.card.classes, strict=True)
        for seed in range(2)
    ]
    stretches = [Stretch.whole(each) for each in features_of(entries, starter.card.front_end)]
    heard = listen(starter, stretches[::2], stretches[1::2], [])
    calibration = calibrate(starter.card.classes, heard, True)
    model = Model(starter.card.model_copy(update={"calibration": calibration}), starter.runtime)
    for other in ("bee35", "h235"):
        for seed in range(3):
            verdict, _ = model.identify(f"sim:pixhawk-pro+{other}?seconds=0.3&seed={seed}")
            assert verdict.status == "known"
