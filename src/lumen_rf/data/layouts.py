"""Labels and sessions of the public drone data sets, from their folders as downloaded.

Where it is not known whether two files are independent, they share a session.
"""

import logging
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from lumen_rf.data.entry import BACKGROUND, Entry
from lumen_rf.errors import LumenError
from lumen_rf.sources import public_sets
from lumen_rf.sources.base import SourceOptions

log = logging.getLogger(__name__)

Layout = Callable[[list[Path]], Iterator[tuple[Path, Entry]]]

_DRONEDETECT_STATES = {"ON": "on", "HO": "hovering", "FY": "flying"}


def _dronedetect(paths: list[Path]) -> Iterator[tuple[Path, Entry]]:
    """A folder holds one drone in one state under one kind of interference. File prefixes are unreliable."""
    for path in filter(public_sets.is_dronedetect, paths):
        folder = path.absolute().parent
        drone, state = folder.name.split("_")
        yield (
            path,
            Entry(str(path), drone, f"{folder.parent.name}/{folder.name}", state=_DRONEDETECT_STATES[state]),
        )


def _rfuav(paths: list[Path]) -> Iterator[tuple[Path, Entry]]:
    """A pack is one capture, cut into seconds."""
    for path in paths:
        if pack := public_sets.rfuav_pack(path):
            folder = path.absolute().parent
            folders = [folder.parent.name, folder.name] if folder.name.startswith("VTSBW") else [folder.name]
            yield path, Entry(str(path), folders[0], "/".join([*folders, pack]))


def _dronerfa(paths: list[Path]) -> Iterator[tuple[Path, Entry]]:
    """Nothing in a file or its name says which of its two receivers hears the drone, so both are listed."""
    matches = [(path, match) for path in paths if (match := public_sets.DRONERFA_FILE.fullmatch(path.name))]
    if matches:
        log.warning(
            "Both receivers of a DroneRFa file get its label; a manifest can pick FILE#RF0 or FILE#RF1"
        )
    for path, match in matches:
        label = BACKGROUND if match["code"] == "T0000" else match["code"]
        for receiver in ("RF0", "RF1"):
            yield path, Entry(f"{path}#{receiver}", label, match["flight"])


def _dronerfb(paths: list[Path]) -> Iterator[tuple[Path, Entry]]:
    """The class is the model, not the airframe. The set's own split is not used: it divides captures."""
    originals: dict[Path, dict[str, str]] = {}
    for path in paths:
        name = path.name
        if listing := public_sets.dronerfb_listing(path):
            if listing not in originals:
                lines = listing.read_text("utf-8-sig", "replace").splitlines()
                originals[listing] = {words[1]: words[0] for words in map(str.split, lines) if len(words) > 1}
            name = originals[listing].get(path.stem, "")
            if not public_sets.DRONERFB_FILE.fullmatch(name):
                raise LumenError(f"{listing}: does not say which drone {path.name} holds")
        if match := public_sets.DRONERFB_FILE.fullmatch(name):
            yield path, Entry(str(path), match["model"] or BACKGROUND, match["capture"])


LAYOUTS: dict[str, Layout] = {
    "DroneDetect": _dronedetect,
    "RFUAV": _rfuav,
    "DroneRFa": _dronerfa,
    "DroneRFb-DIR": _dronerfb,
}


def public_entries(paths: list[Path], options: SourceOptions) -> tuple[list[Entry], list[Path]]:
    """Entries for the files of public sets, and the files that belong to none."""
    entries = []
    for name, layout in LAYOUTS.items():
        if found := list(layout(paths)):
            known = {path for path, _ in found}
            log.info("Reading %d file(s) in the layout of %s", len(known), name)
            entries += [replace(e, session=f"{name}/{e.session}", options=options) for _, e in found]
            paths = [path for path in paths if path not in known]
    return entries, paths


def refuse_unusable_set(folder: Path) -> None:
    """Say why, if a folder holds a public data set that cannot be used."""
    for path in folder.rglob("*"):
        public_sets.refuse_unusable(path)
