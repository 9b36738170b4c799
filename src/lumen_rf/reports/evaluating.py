"""Scoring one model on a data set."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lumen_rf.data.catalog import load_catalog
from lumen_rf.data.entry import Entry
from lumen_rf.errors import LumenError, require_extra
from lumen_rf.model.model import Model, load_model
from lumen_rf.sources.base import SourceOptions
from lumen_rf.sources.formats import NO_OPTIONS
from lumen_rf.sources.opening import Locations, names_of
from lumen_rf.writing import atomic_path, claim_output

REPORT, METRICS = "report.html", "metrics.json"


def evaluate(
    model: str | Path | Model,
    data: Locations,
    output: str | Path,
    *,
    options: SourceOptions = NO_OPTIONS,
    quick: bool = False,
    force: bool = False,
) -> dict[str, Any]:
    """Write report.html and metrics.json into the folder `output`, and return the metrics.

    Sessions that the model trained, validated or enrolled on are left out. `quick` also leaves out the
    figures that need the samples once more: the spectra, the linear baseline, SNR and impairments.
    """
    loaded = load_model(model)
    entries = load_catalog(data, options)
    claim_folder(Path(output), force)
    name = loaded.card.arch if isinstance(model, Model) else Path(model).name
    return report({name: loaded}, entries, names_of(data), Path(output), quick)


def claim_folder(folder: Path, force: bool) -> None:
    """Make sure that a report can be written, before any work is spent on it."""
    require_extra("report", "jinja2", "matplotlib", "sklearn")
    if folder.exists() and not folder.is_dir():
        raise LumenError(f"{folder}: is a file; name a folder for the report")
    for name in (REPORT, METRICS):
        claim_output(folder / name, force)


def report(
    models: dict[str, Model],
    entries: Sequence[Entry],
    data: list[str],
    folder: Path,
    quick: bool,
    scheduler: str | None = None,
) -> dict[str, Any]:
    """Score the models, and write both files."""
    from lumen_rf.reports.page import render
    from lumen_rf.reports.scoring import score

    results = score(models, entries, quick, scheduler)
    results.metrics["data"] = data
    files = {METRICS: json.dumps(results.metrics, indent=1) + "\n", REPORT: render(results)}
    for name, text in files.items():
        with atomic_path(folder / name) as scratch:
            scratch.write_text(text, "utf-8", "replace")
    return results.metrics
