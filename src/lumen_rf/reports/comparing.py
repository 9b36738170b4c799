"""Training several networks or settings on one split, and scoring them side by side."""

import hashlib
import json
import logging
import os
import platform
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from lumen_rf.cluster import in_processes, on_cluster
from lumen_rf.console import stderr
from lumen_rf.data.cache import Cached, cache_root
from lumen_rf.data.catalog import load_catalog
from lumen_rf.data.entry import Entry
from lumen_rf.data.preparing import features_of, lowest_rate_hz, portable
from lumen_rf.data.split import divide
from lumen_rf.errors import LumenError, require_extra
from lumen_rf.model.architectures import ARCHITECTURES, architecture
from lumen_rf.model.model import load_model
from lumen_rf.reports.evaluating import claim_folder, report
from lumen_rf.sources.base import SourceOptions
from lumen_rf.sources.formats import NO_OPTIONS
from lumen_rf.sources.opening import Locations, names_of
from lumen_rf.training.plan import Plan
from lumen_rf.training.train import train_entries
from lumen_rf.writing import atomic_path

log = logging.getLogger(__name__)

MODELS = "models"
RECORD_VERSION = 1
MOST_RUNS = 64

_one_run_at_a_time = threading.Lock()
"""PyTorch's seed and thread count belong to the whole process."""


@dataclass(frozen=True)
class _Run:
    name: str
    plan: Plan
    entries: list[Entry]
    cache: Path
    log_level: int
    parent: tuple[str, int]


def compare(
    data: Locations,
    output: str | Path,
    *,
    arch: Sequence[str] = tuple(ARCHITECTURES),
    fft_size: Sequence[int] = (),
    segment_s: Sequence[float] = (),
    depth: Sequence[int] = (),
    kernels: Sequence[Sequence[int]] = (),
    test: Locations = (),
    scheduler: str | None = None,
    options: SourceOptions = NO_OPTIONS,
    quick: bool = False,
    force: bool = False,
    **choices: Any,
) -> dict[str, Any]:
    """Train each network, write one report on them all into the folder `output`, and return the metrics.

    A setting's first value holds for all runs, and each further value adds a run in which it alone differs.
    `test` is more data that is only scored, such as strangers. `choices` are epochs, seed and device.
    Finished models stay in `output`/models and are not trained again, unless `force` is set.
    """
    sweeps = {"fft_size": fft_size, "segment_s": segment_s, "depth": depth, "kernels": [*map(tuple, kernels)]}
    plans = plans_of([arch] if isinstance(arch, str) else arch, sweeps, choices)
    folder = Path(output)
    entries = load_catalog(data, options)
    sources = names_of(data) + names_of(test)
    scored = load_catalog(sources, options) if test else entries
    claim_folder(folder, force or any(folder.glob(f"{MODELS}/*.json")))
    rate_hz = lowest_rate_hz(entries)
    fronts = {name: plan.front_end(rate_hz) for name, plan in plans.items()}
    records: dict[str, str] = {}
    for name, plan in plans.items():
        recordings = features_of(entries, fronts[name], scheduler=scheduler)
        if not records and not test and not divide(recordings, plan.seed).test:
            raise LumenError("no session can be held out to compare on: that needs 3 sessions of a class")
        records[name] = _record(plan, recordings)
    paths = {name: folder / MODELS / f"{name}.onnx" for name in plans}
    due = {name: plan for name, plan in plans.items() if force or not _is_done(paths[name], records[name])}
    log.info("%d of %d models are still to be trained.", len(due), len(plans))
    _train(due, entries, paths, records, scheduler)
    models = {name: load_model(path) for name, path in paths.items()}
    return report(models, scored, sources, folder, quick, scheduler)


def plans_of(archs: Sequence[str], sweeps: dict[str, Any], choices: dict[str, Any]) -> dict[str, Plan]:
    """The runs by name. A network is spared the settings that it does not have."""
    if not archs:
        raise LumenError("name at least one network to compare")
    plans, unused = {}, {key for key, values in sweeps.items() if values}
    for arch in archs:
        network = architecture(arch)
        lacks = ["depth"] * (not network.stacks) + ["kernels"] * (not network.layout)
        own = {key: values for key, values in sweeps.items() if values and key not in lacks}
        unused -= own.keys()
        base = plans[arch] = Plan(arch, **choices, **{key: values[0] for key, values in own.items()})
        for key, values in own.items():
            for value in values[1:]:
                if value != values[0]:
                    text = "-".join(map(str, value)) if key == "kernels" else f"{value:g}"
                    plans[f"{arch}-{key.partition('_')[0]}-{text}"] = replace(base, **{key: value})
    if unused:
        raise LumenError(f"none of {', '.join(archs)} has the setting {min(unused)}")
    if len(plans) > MOST_RUNS:
        raise LumenError(f"that makes {len(plans)} runs, and one comparison holds at most {MOST_RUNS}")
    return plans


def _record(plan: Plan, recordings: Sequence[Cached]) -> str:
    """What a model was made from. The data is known by content, so it may move."""
    digests = [
        hashlib.sha256(
            repr(replace(each.entry, location="")).encode(errors="replace") + each.fingerprints.tobytes()
        ).digest()
        for each in recordings
    ]
    data = hashlib.sha256(b"".join(sorted(digests))).hexdigest()
    settings = {key: value for key, value in asdict(plan).items() if key != "device" and value is not None}
    return json.dumps({"format_version": RECORD_VERSION, "plan": settings, "data_sha256": data}) + "\n"


def _is_done(path: Path, record: str) -> bool:
    if not path.exists():
        return False
    beside = path.with_suffix(".json")
    if not beside.exists() or beside.read_bytes() != record.encode():
        raise LumenError(
            f"{path}: was trained on other data or with other settings. Delete it, name another folder, or "
            "give --force to train all models again"
        )
    return True


def _train(
    plans: dict[str, Plan],
    entries: Sequence[Entry],
    paths: dict[str, Path],
    records: dict[str, str],
    scheduler: str | None,
) -> None:
    """Keep each model as it finishes. Runs that fail are reported together, after the others."""
    if not plans:
        return
    if not scheduler:
        require_extra("train", "torch")
    sent = [portable(entry) for entry in entries]
    runs = [
        _Run(name, plan, sent, cache_root(), log.getEffectiveLevel(), _process())
        for name, plan in reversed(plans.items())  # The larger networks take longest, so they start first.
    ]
    outcomes = (
        on_cluster(train_run, runs, scheduler, cache_root()) if scheduler else in_processes(train_run, runs)
    )
    problems = []
    for name, outcome in outcomes:
        if isinstance(outcome, LumenError):
            problems.append(f"{name}: {outcome}")
            continue
        paths[name].parent.mkdir(exist_ok=True)
        paths[name].unlink(missing_ok=True)
        for path, content in (
            (paths[name].with_suffix(".json"), records[name].encode()),
            (paths[name], outcome),
        ):
            with atomic_path(path) as scratch:
                scratch.write_bytes(content)
        log.info("Trained %s.", paths[name])
    if problems:
        raise LumenError("\n".join(problems))


def train_run(run: _Run) -> tuple[str, bytes | LumenError]:
    """The task of a process or a worker. It returns the model file's bytes."""
    with _one_run_at_a_time, tempfile.TemporaryDirectory() as scratch:
        if run.parent != _process():
            os.environ["LUMEN_RF_CACHE"] = str(run.cache)
            stderr.quiet = True  # Several progress bars would draw over each other.
            logging.basicConfig(format=f"{run.name}: %(message)s", force=True)
            logging.getLogger("lumen_rf").setLevel(run.log_level)
        path = Path(scratch, "model.onnx")
        try:
            train_entries(run.entries, path, run.plan)
        except LumenError as error:
            return run.name, error
        return run.name, path.read_bytes()


def _process() -> tuple[str, int]:
    return platform.node(), os.getpid()
