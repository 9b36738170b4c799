"""Five-fold cross-validation by file on a folder of real captures, one subfolder to a class.

python benchmarks/devices.py FOLDER [--arch lumen]
"""

import argparse
import tempfile
from pathlib import Path

from sklearn.model_selection import StratifiedKFold

from lumen_rf.data.catalog import load_catalog
from lumen_rf.training.plan import Plan
from lumen_rf.training.train import train_entries


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--arch", default=Plan.arch)
    arguments = parser.parse_args()
    entries = load_catalog([arguments.folder])
    labels = [entry.label for entry in entries]
    nearest = named = 0
    for kept, held_out in StratifiedKFold(5, shuffle=True, random_state=0).split(entries, labels):
        with tempfile.TemporaryDirectory() as scratch:
            model = train_entries([entries[i] for i in kept], Path(scratch, "m.onnx"), Plan(arguments.arch))
        for entry in (entries[index] for index in held_out):
            *_, summary = model.identify(entry.location)
            nearest += summary.nearest == entry.label
            named += summary.label == entry.label
            if summary.label != entry.label:
                print(f"{entry.session}: {summary.status}, nearest {summary.nearest}", flush=True)
    print(f"{arguments.arch}, {len(entries)} files: nearest right for {nearest}, label right for {named}")


if __name__ == "__main__":
    main()
