"""Lists the labelled recordings of class folders, manifests, public data sets and simulated sets."""

import logging
import unicodedata
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from lumen_rf.data.entry import BACKGROUND, Entry
from lumen_rf.data.layouts import public_entries, refuse_unusable_set
from lumen_rf.data.manifest import MANIFEST_SUFFIXES, SPLITS, WORKBOOK_SUFFIXES, read_manifest
from lumen_rf.errors import LumenError
from lumen_rf.sources.base import SourceOptions
from lumen_rf.sources.formats import NO_OPTIONS
from lumen_rf.sources.opening import (
    Locations,
    find_recordings,
    is_stray,
    names_of,
    read_labels,
    scheme_of,
    split_location,
)
from lumen_rf.sources.public_sets import refuse_unusable
from lumen_rf.sources.sigmf_meta import DATA, META, Labels

log = logging.getLogger(__name__)


def load_catalog(data: Locations, options: SourceOptions = NO_OPTIONS) -> list[Entry]:
    """Join data sets. No samples are read, so a damaged recording is listed, and fails when opened.

    A session that the user named keeps its name, across classes and data sets too. Any other recording is
    a session of its own.
    """
    items = names_of(data)
    if not items:
        raise LumenError("no data set was given")
    entries = [entry for item in items for entry in _entries(item, options)]
    return _name_sessions(_without_repeats([replace(e, label=_class_name(e.label)) for e in entries]))


def _entries(item: str | Path, options: SourceOptions) -> list[Entry]:
    if scheme_of(item) == "sim":
        return list(import_module("lumen_rf.sim.datasets").entries(str(item)))
    path = Path(item)
    if path.is_dir():
        return _folder_entries(path, options)
    if not path.exists():
        raise LumenError(f"{item}: no such folder or manifest")
    refuse_unusable(path)
    if path.suffix.lower() in MANIFEST_SUFFIXES:
        return [_with_metadata(entry, _labels(entry.location)) for entry in read_manifest(path, options)]
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        raise LumenError(f"{item}: is a workbook; save the sheet as CSV UTF-8")
    raise LumenError(
        f"{item}: is not a data set; give a folder with a subfolder per class, or a CSV manifest"
    )


def _folder_entries(folder: Path, options: SourceOptions) -> list[Entry]:
    paths = find_recordings(folder, options)
    if not paths:
        refuse_unusable_set(folder)
        raise LumenError(f"{folder}: holds no recordings; files with no extension need --format")
    entries, paths = public_entries(paths, options)
    subfolders = {p.name.lower() for p in folder.iterdir() if p.is_dir() and not is_stray(p.name)}
    by_split = subfolders <= SPLITS.keys()
    loose = []
    for path in paths:
        folders = list(path.relative_to(folder).parts[:-1])
        split = SPLITS[folders.pop(0).lower()] if by_split and folders else None
        labels = _labels(str(path))
        if label := (folders[0] if folders else labels.label):
            entries.append(_with_metadata(Entry(str(path), label, "", options, split=split), labels))
        else:
            loose.append(path)
    if not entries:
        raise LumenError(f"{folder}: its recordings have no class; put them in one subfolder per class")
    if loose:
        log.warning(
            "%s: left out %d file(s) in no class folder, such as %s", folder, len(loose), loose[0].name
        )
    return entries


def _labels(location: str) -> Labels:
    try:
        return Labels() if scheme_of(location) else read_labels(location)
    except (LumenError, OSError):
        return Labels()  # Opening the recording reports the cause.


def _with_metadata(entry: Entry, labels: Labels) -> Entry:
    """Fill in what the folder or manifest left unsaid."""
    return replace(
        entry,
        session=entry.session or labels.session or "",
        state=entry.state or labels.state,
        link=entry.link or labels.link,
        gain_db=labels.gain_db if entry.gain_db is None else entry.gain_db,
        split=entry.split or labels.split,
    )


def _class_name(label: str) -> str:
    """macOS spells accents in folder names differently from everything else."""
    return BACKGROUND if label.lower() == BACKGROUND else unicodedata.normalize("NFC", label)


def _without_repeats(entries: list[Entry]) -> list[Entry]:
    """A file that is listed twice in the same way counts once."""
    kept: dict[Entry, Entry] = {}
    for entry in entries:
        key = entry
        if not scheme_of(entry.location):
            path, part = split_location(entry.location)
            path = path.with_suffix(META) if path.suffix == DATA else path
            key = replace(entry, location=f"{path.resolve()}#{part}")
        kept.setdefault(key, entry)
    if len(kept) < len(entries):
        log.warning("%d recording(s) are listed more than once, and count once", len(entries) - len(kept))
    return list(kept.values())


def _name_sessions(entries: list[Entry]) -> list[Entry]:
    """Name each unnamed session for its class and file, so that moving a data set changes nothing."""
    taken = {entry.session for entry in entries}
    copies: dict[str, int] = {}
    by_file: dict[tuple[str, Path], str] = {}
    named = []
    for entry in entries:
        if not entry.session:
            path = split_location(entry.location)[0]
            if (entry.label, path) not in by_file:
                name = base = f"{entry.label}/{path.name}"
                while name in taken:
                    copies[base] = copies.get(base, 1) + 1
                    name = f"{base} ({copies[base]})"
                taken.add(name)
                by_file[entry.label, path] = name
            entry = replace(entry, session=by_file[entry.label, path])
        named.append(entry)
    return named
