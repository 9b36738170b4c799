"""The field model's accuracy on the 14 simulated aircraft, with seeds that no tuning has used.

    python -m benchmarks.field DIR [--rival LUMEN.onnx]

It trains DIR/field.onnx unless that is there, writes a report for each test set, and prints the figures.
"""

import argparse
import time
from collections import Counter
from itertools import combinations
from pathlib import Path
from typing import Any

import lumen_rf
from lumen_rf.data.catalog import load_catalog
from lumen_rf.data.preparing import features_of
from lumen_rf.sim.profiles import link_of

TRAINING = "sim:paper,background?sessions=12&seconds=1.2"
CLEAN = "sim:paper?seed=2&sessions=10&seconds=0.5"
STRANGERS = "sim:strangers?seed=2&sessions=8&seconds=0.6"
SETS = {
    "clean": [CLEAN, STRANGERS],
    "field": ["sim:paper?seed=3&sessions=10&seconds=0.5&env=field"],
    "lookalikes": [CLEAN, "sim:lookalikes?seed=2&sessions=5&seconds=0.5"],
    "background": ["sim:background?seed=2&sessions=120&seconds=1"],
    "zigbee": ["sim:background+zigbee?seed=2&sessions=50&seconds=1"],
}
PAIRED = ("air-2s", "syma-x5", "daeho", "bee35", "pixhawk-pro")


def scores(model: Path, name: str, folder: Path) -> dict[str, Any]:
    metrics = lumen_rf.evaluate(model, SETS[name], folder / f"{model.stem}-{name}", quick=True, force=True)
    (found,) = metrics["models"]
    for view, figures in found["views"].items():
        if (windows := figures["windows"]) and name != "lookalikes":
            named = ", ".join(
                f"{key} {windows[key]['accuracy']} ({windows[key]['errors']} errors)"
                for key in ("nearest", "label")
            )
            print(f"{model.stem}, {name}, {view}: {windows['count']} windows, {named}, {windows['status']}")
        if (strangers := figures["open_set"]) and view == "by_link":
            print(
                f"{model.stem}, {name}: {strangers['count']} stranger windows, AUROC {strangers['auroc']}, {strangers['status']}"
            )
    if alarms := found["false_alarms"]:
        print(f"{model.stem}, {name}: {alarms['count']} background windows, {alarms['status']}")
    return found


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
    for entry in load_catalog(["sim:strangers?seed=4&sessions=1&seconds=3&state=hovering"]):
        began = time.monotonic()
        try:
            lumen_rf.enroll(model, entry.label, entry.location, folder / "enrolled.onnx", force=True)
        except lumen_rf.LumenError as error:
            print(error)
            continue
        took_s, enrolled = time.monotonic() - began, lumen_rf.load_model(folder / "enrolled.onnx")
        own = answers(enrolled, STRANGERS.replace("strangers", entry.label))
        print(
            f"{entry.label}: {took_s:.1f} s, named {right(own):.3f}, old classes {right(answers(enrolled, CLEAN)):.3f}"
        )


def pairs(model: lumen_rf.Model) -> None:
    """Two trained links at once."""
    names = ",".join("+".join(pair) for pair in combinations(PAIRED, 2))
    outcomes: Counter[str] = Counter()
    for name, found in answers(model, f"sim:{names}?seed=2&sessions=4&seconds=0.5").items():
        for answer, count in found.items():
            either = answer in map(link_of, name.split("+"))
            outcomes[
                "one of them" if either else answer if answer in ("quiet", "unknown") else "a third"
            ] += count
    print(f"Two links at once: {dict(outcomes)}")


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
    for name in SETS:
        scores(path, name, arguments.folder)
    pairs(lumen_rf.load_model(path))
    enrolments(lumen_rf.load_model(path), arguments.folder)
    for name in ("clean", "field") if arguments.rival else ():
        scores(arguments.rival, name, arguments.folder)


if __name__ == "__main__":
    main()
