"""Turns whatever the user names into a source, and finds the recordings in a folder."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lumen_rf.errors import LumenError
from lumen_rf.sources import public_sets
from lumen_rf.sources.arrays import ArraySource, open_npy
from lumen_rf.sources.base import Source, SourceOptions
from lumen_rf.sources.formats import (
    NO_OPTIONS,
    RAW_SUFFIXES,
    UNTYPED_SUFFIXES,
    merge_options,
    options_from_name,
)
from lumen_rf.sources.raw import PipeSource, open_raw
from lumen_rf.sources.sigmf_meta import ARCHIVE, DATA, META, Labels
from lumen_rf.sources.sigmf_reader import find_pair, open_sigmf, sigmf_labels
from lumen_rf.sources.wav import open_wav

Locations = str | Path | Sequence[str | Path]
"""One recording, folder or data set, or several."""

SCHEMES: dict[str, str] = {
    "sim": "lumen_rf.sim.source:open_scene",
    "soapy": "lumen_rf.sources.radios.soapy:SoapyRadio",
    "zmq": "lumen_rf.sources.radios.zeromq:ZmqRadio",
}
"""Each function is imported when needed, and takes the whole location and the options."""

_WAV_SUFFIXES = (".wav", ".rf64")
_COMPRESSED = (".sigmf.gz", ".sigmf.xz", ".sigmf.zip")
_SUFFIXES = (
    META,
    DATA,
    ARCHIVE,
    ".npy",
    ".mat",
    *_WAV_SUFFIXES,
    *_COMPRESSED,
    *RAW_SUFFIXES,
    *UNTYPED_SUFFIXES,
)
_STRAY_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found")


def open_source(what: str | Path | NDArray | Source, options: SourceOptions = NO_OPTIONS) -> Source:
    """Open a recording's path, `-` for standard input, `SCHEME:...`, or an array of samples."""
    if isinstance(what, Source):
        return what
    if isinstance(what, np.ndarray):
        return ArraySource(what, options)
    name = os.fspath(what)
    if name == "-":
        return PipeSource(name, None, options)
    if scheme := scheme_of(what):
        module, _, function = SCHEMES[scheme].partition(":")
        return getattr(import_module(module), function)(name, options)
    try:
        return _open_path(name, options)
    except OSError as error:
        raise LumenError(f"{name}: {error.strerror or error}") from error


def names_of(locations: Locations) -> list[str]:
    return [str(locations)] if isinstance(locations, str | Path) else list(map(str, locations))


def scheme_of(location: str | Path) -> str | None:
    """The key in SCHEMES, unless the location is a path."""
    scheme, colon, _ = str(location).partition(":")
    return scheme if colon and scheme in SCHEMES else None


def split_location(location: str | Path) -> tuple[Path, str | None]:
    """The file, and the channel or recording within it that follows a `#`."""
    path = Path(location)
    if not path.exists():
        file, mark, part = str(location).rpartition("#")
        if mark and Path(file).is_file():
            return Path(file), part
        if Path(f"{path}{META}").is_file():
            return Path(f"{path}{META}"), None
    return path, None


def _is_sigmf(path: Path) -> bool:
    return path.suffix.lower() in (META, DATA, ARCHIVE)


def _open_path(name: str, options: SourceOptions) -> Source:
    path, part = split_location(name)
    suffix = path.suffix.lower()
    if path.is_dir():
        raise LumenError(f"{name}: is a folder; name one recording")
    named = options_from_name(path)
    size_bytes = path.stat().st_size
    if not path.is_file():
        return PipeSource(name, path, merge_options(options, named))
    if size_bytes == 0:
        raise LumenError(f"{name}: is empty")
    if not os.access(path, os.R_OK):
        raise LumenError(f"{name}: Permission denied")
    if path.name.lower().endswith(_COMPRESSED):
        raise LumenError(f"{name}: is compressed, so it cannot be read in place; unpack it first")
    public_sets.refuse_unusable(path)
    orphan = suffix == DATA and options.format and not path.with_suffix(META).exists()
    if _is_sigmf(path) and not orphan:
        return open_sigmf(name, path, part, options)
    if suffix == ".mat":
        from lumen_rf.sources.matlab import open_mat

        return open_mat(name, path, part, options)
    if part is not None:
        raise LumenError(f"{name}: only SigMF and MATLAB files have parts to name with #")
    if suffix in _WAV_SUFFIXES:
        return open_wav(name, path, merge_options(options, replace(named, sample_rate_hz=None)))
    if suffix == ".npy":
        return open_npy(name, path, merge_options(options, named))
    if meta := _metadata_for(path):
        return open_sigmf(name, meta, None, options)
    return open_raw(name, path, merge_options(options, public_sets.raw_options(path), named))


def sidecar_path(path: Path) -> Path:
    """Where the SigMF metadata for a file of another format goes: its whole name, then .sigmf-meta."""
    return path.with_name(path.name + META)


def _metadata_for(path: Path) -> Path | None:
    """The user's SigMF metadata beside a file of another name, whose `core:dataset` is that file.

    What `annotate` wrote does not count: it would keep a mistyped flag alive.
    """
    for meta in (sidecar_path(path), path.with_suffix(META)):
        with suppress(LumenError):
            stored = find_pair(str(meta), meta) if meta.is_file() else None
            if stored and stored.path == path and not stored.metadata.core.is_sidecar:
                return meta
    return None


def read_labels(location: str | Path) -> Labels:
    """The `lumen:` labels of a SigMF recording. Other formats have none."""
    path, part = split_location(location)
    if _is_sigmf(path) and (path.suffix != DATA or path.with_suffix(META).exists()):
        return sigmf_labels(str(location), path, part)
    meta = _metadata_for(path)
    return sigmf_labels(str(location), meta, None) if meta else Labels()


def is_stray(name: str) -> bool:
    """Hidden files, and the folders that operating systems leave about."""
    return name.startswith(".") or name in _STRAY_FOLDERS


def find_recordings(folder: str | Path, options: SourceOptions = NO_OPTIONS) -> list[Path]:
    """One path for each recording under a folder, sorted. Those that will not open are listed too.

    Files with no extension count as recordings once `options.format` is given.
    """

    def fail(error: OSError) -> None:
        raise LumenError(f"{error.filename}: {error.strerror}") from error

    found: list[Path] = []
    for parent, folders, names in os.walk(folder, onerror=fail, followlinks=True):
        here = Path(parent)
        above = {step.resolve() for step in (here, *here.parents)}
        folders[:] = [n for n in folders if not is_stray(n) and (here / n).resolve() not in above]
        paths = {here / n for n in names if not is_stray(n) and _may_be_recording(n, options)}
        for meta in [path for path in paths if path.suffix == META]:
            paths.discard(meta.with_suffix(DATA))
            if meta.with_suffix("") in paths:  # A sidecar.
                paths.discard(meta)
            elif not meta.with_suffix(DATA).exists():
                with suppress(LumenError):
                    paths.discard(find_pair(str(meta), meta).path)
        found += [path for path in paths if path.is_file() or not path.exists()]
    return sorted(found)


def recordings_in(item: str | Path, options: SourceOptions = NO_OPTIONS) -> list[str]:
    """The recordings of a folder, or else the one location that was named."""
    if scheme_of(item) or not os.path.isdir(item):  # noqa: PTH112 (this one is False for any unusable name)
        return [str(item)]
    if found := find_recordings(item, options):
        return [str(path) for path in found]
    raise LumenError(f"{item}: holds no recordings; files with no extension need --format")


def _may_be_recording(name: str, options: SourceOptions) -> bool:
    if "." not in name:
        return options.format is not None and not name.isupper()  # Not README or LICENSE.
    return name.lower().endswith(_SUFFIXES)


def file_identity(location: str | Path) -> str:
    """A text that changes when any file behind a location does. No samples are read."""
    if scheme_of(location) == "sim":
        return str(import_module("lumen_rf.sim.source").scene_identity(str(location)))
    if scheme_of(location) or location == "-":
        return str(location)
    path, part = split_location(location)
    files = {path, *public_sets.companions(path)}
    try:
        meta = path.with_suffix(META) if path.suffix in (META, DATA) else _metadata_for(path)
        if meta and meta.exists():
            data = meta.with_suffix(DATA)
            files |= {meta, data if data.exists() else find_pair(str(location), meta).path}
        stats = sorted((str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files)
    except OSError as error:
        raise LumenError(f"{location}: {error.strerror}") from error
    return repr((stats, part))
