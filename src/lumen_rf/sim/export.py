"""Writes a simulated data set to disk as class folders of SigMF."""

import logging
from pathlib import Path

import numpy as np

from lumen_rf.console import progress
from lumen_rf.data.entry import Entry
from lumen_rf.errors import LumenError
from lumen_rf.sim.datasets import entries
from lumen_rf.sim.receiver import DTYPES
from lumen_rf.sim.settings import join, split
from lumen_rf.sim.source import open_scene
from lumen_rf.sources.opening import open_source
from lumen_rf.sources.sigmf_meta import DATA, META
from lumen_rf.sources.sigmf_writer import Labels, SigmfWriter
from lumen_rf.units import format_si
from lumen_rf.writing import room_in

log = logging.getLogger(__name__)

USUAL_SET = "sim:paper,background"
MODEST_SIZE = {"sessions": "3", "seconds": "0.4"}
"""IQ takes 80 MB a second, so less is written by default than training draws."""
BLOCK_SAMPLES = 1 << 20
COMPARED_SAMPLES = 4096


def _meta_path(out: Path, entry: Entry, whole_protocol: bool) -> Path:
    take = f"-{entry.gain_db:g}db-{entry.link or 'all'}" if whole_protocol else ""
    return out / entry.label / f"{entry.session.removeprefix('sim-')}{take}{META}"


def _is_finished(path: Path, entry: Entry) -> bool:
    """Whether an earlier run wrote all of this very scene. Any other recording in its place is refused."""
    if not path.exists() and not path.with_suffix(DATA).exists():
        return False
    refusal = LumenError(f"{path}: already exists, and is another recording; give --force to replace it")
    try:
        stored, scene = open_source(path), open_scene(entry.location)
    except LumenError:
        raise refusal from None
    finished = stored.truth() is not None
    if finished and stored.info.samples != scene.info.samples:
        raise refusal
    found, wanted = (next(source.blocks(COMPARED_SAMPLES)).samples for source in (stored, scene))
    if not np.array_equal(found, wanted):
        raise refusal
    return finished


def _check_space(out: Path, due: dict[Path, Entry]) -> None:
    needed, room = 0, room_in(out)
    for path, entry in due.items():
        info = open_scene(entry.location).info
        needed += (info.samples or 0) * 2 * np.dtype(DTYPES[info.format]).itemsize
        room += path.with_suffix(DATA).stat().st_size if path.with_suffix(DATA).exists() else 0
    if needed > room:
        raise LumenError(
            f"{out}: the data set needs {needed / 1e9:,.1f} GB, and {room / 1e9:,.1f} GB is free. "
            "Ask for fewer sessions or seconds, or give the sim: location to train, which needs no IQ on disk"
        )
    log.info("Simulating %d recording(s), %s, into %s", len(due), format_si(needed, "B"), out)


def _write(path: Path, entry: Entry) -> None:
    source = open_scene(entry.location, entry.options)
    labels = Labels(
        label=entry.label, session=entry.session, state=entry.state, link=entry.link, gain_db=entry.gain_db
    )
    description = f"Simulated, not received: {entry.location}"
    with SigmfWriter(path, source.info, labels, description=description, force=True) as writer:
        for block in source.blocks(BLOCK_SAMPLES):
            writer.write(block)
        writer.truth = source.truth()


def simulate(out: str | Path, data: str = USUAL_SET, force: bool = False) -> list[Path]:
    """Write `data` under `out`, and return its metadata files. An interrupted run carries on where it was."""
    out = Path(out)
    names, keys = split(data)
    whole_protocol = "size" in keys
    entries(data)  # So that a mistake is reported against the user's own words.
    listed = entries(join(names, keys if whole_protocol else MODEST_SIZE | keys))
    planned = {_meta_path(out, entry, whole_protocol): entry for entry in listed}
    due = {path: entry for path, entry in planned.items() if force or not _is_finished(path, entry)}
    if not due:
        raise LumenError(f"{out}: already holds this data set; give --force to write it again")
    _check_space(out, due)
    for path, entry in progress(due.items(), "Simulating", len(due)):
        _write(path, entry)
    return list(planned)
