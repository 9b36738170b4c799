"""The field model's accuracy on the 14 simulated aircraft, on sessions that training never met.

    python -m benchmarks.field DIR [--rival LUMEN.onnx]

It trains DIR/field.onnx unless that is there, writes a report for each test set, and prints the figures.
"""

import argparse
import shutil
import time
from collections import Counter
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import lumen_rf
from lumen_rf.data.catalog import load_catalog
from lumen_rf.data.preparing import features_of
from lumen_rf.data.split import divide
from lumen_rf.sim.profiles import link_of
from lumen_rf.training.fitting import FieldCourse, fit_model
from lumen_rf.training.plan import Plan

TRAINING = "sim:paper,background?sessions=12&seconds=1.3"
CLEAN = "sim:paper?seed=102&sessions=20&seconds=0.5"
STRANGERS = "sim:strangers?seed=102&sessions=32&seconds=0.5"
SETS = {
    "clean": [CLEAN, STRANGERS],
    "field": ["sim:paper?seed=105&sessions=120&seconds=0.5&env=field"],
    "lookalikes": [CLEAN, "sim:lookalikes?seed=102&sessions=5&seconds=0.5"],
    "background": ["sim:background?seed=102&sessions=800&seconds=0.5"],
}
ZIGBEE = ["sim:background+zigbee?seed=102&sessions=400&seconds=0.5"]
WITHOUT_ZIGBEE = [
    "sim:demo?sessions=12&seconds=1",
    "sim:background?sessions=12&seconds=1&neighbours=wifi,bluetooth,ble",
]
PAIRED = ("air-2s", "syma-x5", "daeho", "bee35", "pixhawk-pro")


def scores(model: Path, name: str, data: list[str]) -> None:
    metrics = lumen_rf.evaluate(model, data, model.with_name(f"{model.stem}-{name}"), quick=True, force=True)
    (found,) = metrics["models"]
    for view, figures in found["views"].items():
        if (windows := figures["windows"]) and name != "lookalikes":
            named = ", ".join(
                f"{key} {windows[key]['accuracy']} ({windows[key]['errors']} errors)"
                for key in ("nearest", "label")
            )
            print(f"{model.stem}, {name}, {view}: {windows['count']} windows, {named}, {windows['status']}")
        if (strangers := figures["open_set"]) and view == "by_link":
            print(f"{model.stem}, {name}:", {key: strangers[key] for key in ("count", "auroc", "status")})
    if alarms := found["false_alarms"]:
        print(f"{model.stem}, {name}: {alarms['count']} background windows, {alarms['status']}")


def answers(model: lumen_rf.Model, data: str) -> dict[str, Counter[str]]:
    """For each class, the links that its windows were given, among the windows that hold a burst."""
    found: dict[str, Counter[str]] = {}
    for recording in features_of(load_catalog([data]), model.card.front_end):
        starts_s, ends_s = recording.truth.T
        found.setdefault(recording.entry.label, Counter()).update(
            link_of(verdict.label or verdict.status)
            for verdict, _ in model.judge_cached(recording)
            if ((ends_s > verdict.start_s) & (starts_s < verdict.end_s)).any()
        )
    return found


def right(found: dict[str, Counter[str]]) -> float:
    return sum(each[link_of(name)] for name, each in found.items()) / sum(
        each.total() for each in found.values()
    )


def enrolments(model: lumen_rf.Model, folder: Path) -> None:
    """Each stranger in turn, from 3 s of one session."""
    print(f"Before enrolling, old classes: {right(answers(model, CLEAN)):.3f}")
    for entry in load_catalog(["sim:strangers?seed=104&sessions=1&seconds=3&state=hovering"]):
        began = time.monotonic()
        try:
            lumen_rf.enroll(model, entry.label, entry.location, folder / "enrolled.onnx", force=True)
        except lumen_rf.LumenError as error:
            print(error)
            continue
        took_s, enrolled = time.monotonic() - began, lumen_rf.load_model(folder / "enrolled.onnx")
        own = right(answers(enrolled, STRANGERS.replace("strangers", entry.label)))
        old = right(answers(enrolled, CLEAN))
        print(f"{entry.label}: {took_s:.1f} s, named {own:.3f}, old classes {old:.3f}")


def pairs(model: lumen_rf.Model) -> None:
    """Two trained links at once."""
    names = ",".join("+".join(pair) for pair in combinations(PAIRED, 2))
    outcomes: Counter[str] = Counter()
    for name, found in answers(model, f"sim:{names}?seed=102&sessions=4&seconds=0.5").items():
        for answer, count in found.items():
            either = answer in map(link_of, name.split("+"))
            outcomes[
                "one of them" if either else answer if answer in ("quiet", "unknown") else "a third"
            ] += count
    print(f"Two links at once: {dict(outcomes)}")


def unmet_neighbour(path: Path) -> None:
    """Train a model that, like the starter before it, has met no Zigbee, and give it some."""
    if not path.exists():
        plan, usual = Plan(), FieldCourse()
        banks = {}
        for name in ("train_bank", "calibration_bank"):
            size = getattr(usual, name)
            banks[name] = replace(size, lone=size.lone | {"zigbee": 0})
        front_end = plan.front_end(20e6)
        division = divide(features_of(load_catalog(WITHOUT_ZIGBEE), front_end), plan.seed)
        fit_model(division, front_end, plan, path, replace(usual, **banks))
    scores(path, "zigbee", ZIGBEE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rival", type=Path, help="Another model to score on the clean and field sets.")
    arguments = parser.parse_args()
    path = arguments.folder / "field.onnx"
    if not path.exists():
        began = time.monotonic()
        lumen_rf.train(TRAINING, path)
        print(f"Trained in {time.monotonic() - began:.0f} s.")
    for name, data in SETS.items():
        scores(path, name, data)
    pairs(lumen_rf.load_model(path))
    enrolments(lumen_rf.load_model(path), arguments.folder)
    unmet_neighbour(arguments.folder / "no-zigbee.onnx")
    for name in ("clean", "field") if arguments.rival else ():
        scores(Path(shutil.copy(arguments.rival, arguments.folder / "rival.onnx")), name, SETS[name])


if __name__ == "__main__":
    main()
