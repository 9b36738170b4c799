"""Labels and sessions of the public drone data sets, from their folders as downloaded."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from lumen_rf.data.entry import BACKGROUND, Entry
from lumen_rf.sources import public_sets
from lumen_rf.sources.base import SourceOptions

_DRONEDETECT_STATES = {"ON": "on", "HO": "hovering", "FY": "flying"}


def _dronedetect(path: Path) -> list[Entry]:
    """The files of one folder were recorded one after another."""
    match = public_sets.DRONEDETECT_FOLDER.fullmatch(path.absolute().parent.name)
    if not match or not public_sets.is_dronedetect(path):
        return []
    session = f"DroneDetect/{path.absolute().parent.parent.name}/{match[0]}"
    return [Entry(str(path), match["drone"], session, state=_DRONEDETECT_STATES[match["state"]])]


def _rfuav(path: Path) -> list[Entry]:
    """A pack is one capture, cut into seconds."""
    match = public_sets.RFUAV_FILE.fullmatch(path.name)
    if not match:
        return []
    folder = path.absolute().parent
    folders = [folder.parent.name, folder.name] if folder.name.startswith("VTSBW") else [folder.name]
    return [Entry(str(path), folders[0], "/".join(["RFUAV", *folders, match["pack"]]))]


def _dronerfa(path: Path) -> list[Entry]:
    """The two receivers of a file ran together."""
    match = public_sets.DRONERFA_FILE.fullmatch(path.name)
    if not match:
        return []
    label = BACKGROUND if match["code"] == "T0000" else match["code"]
    return [Entry(f"{path}#{receiver}", label, f"DroneRFa/{path.stem}") for receiver in ("RF0", "RF1")]


def _dronerfb(path: Path) -> list[Entry]:
    """The slices of one capture are one session."""
    match = public_sets.DRONERFB_FILE.fullmatch(path.name)
    if not match:
        return []
    return [Entry(str(path), match["drone"] or BACKGROUND, f"DroneRFb-DIR/{match['capture']}")]


LAYOUTS: tuple[Callable[[Path], list[Entry]], ...] = (_dronedetect, _rfuav, _dronerfa, _dronerfb)


def public_entries(paths: list[Path], options: SourceOptions) -> tuple[list[Entry], list[Path]]:
    """Entries for the files of public sets, and the files that belong to none."""
    entries, others = [], []
    for path in paths:
        found = [replace(entry, options=options) for layout in LAYOUTS for entry in layout(path)]
        entries += found
        if not found:
            others.append(path)
    return entries, others


def refuse_unusable_set(folder: Path) -> None:
    """Say why, if a folder holds a public data set that cannot be used."""
    for path in folder.rglob("*"):
        public_sets.refuse_unusable(path)
