"""Adds verdicts to a recording's SigMF metadata, where viewers such as inspectrum draw them."""

import json
import logging
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lumen_rf.errors import LumenError
from lumen_rf.sources.base import SourceOptions
from lumen_rf.sources.formats import NO_OPTIONS
from lumen_rf.sources.opening import open_source, sidecar_path
from lumen_rf.sources.sigmf_meta import (
    DATA,
    EXTENSION,
    GENERATOR,
    SIGMF_VERSION,
    read_metadata,
    read_text,
    write_metadata,
)
from lumen_rf.sources.sigmf_reader import SigmfSource
from lumen_rf.sources.stored import FileSource, run_at, stored_index

log = logging.getLogger(__name__)

_LABEL_ROOM = 0.92
"""inspectrum writes a label above its box, so a box that reached the top of the band would show none."""


@dataclass(frozen=True)
class Annotation:
    """A stretch of a recording, timed as verdicts are."""

    start_s: float
    end_s: float
    label: str
    comment: str | None = None
    low_hz: float | None = None
    high_hz: float | None = None
    """At RF where the source's centre is known, else from baseband. With None, the whole band."""


def annotate(
    path: str | Path, annotations: Iterable[Annotation], options: SourceOptions = NO_OPTIONS
) -> Path:
    """Replace the annotations written earlier, keep all else, and return the metadata's path.

    A raw, WAV or .npy file gets metadata of its own beside it. Samples are never written to.
    """
    source = open_source(path, options)
    if not isinstance(source, FileSource) or source.layout.dtype.kind == "V":
        raise LumenError(f"{path}: cannot be annotated: SigMF cannot describe these samples where they lie")
    try:
        if not isinstance(source, SigmfSource):
            meta, document = _sidecar(source)
            first_index, center_hz = 0, source.info.center_hz
        elif source.meta_path is None:
            raise LumenError(f"{path}: an archive cannot be annotated in place; unpack it with tar -xf")
        else:
            meta, document = source.meta_path, _read(source.meta_path)
            first_index, center_hz = source.first_index, source.stated_center_hz
        theirs = [item for item in document.get("annotations", []) if item.get("core:generator") != GENERATOR]
        ours = [item for each in annotations if (item := _as_sigmf(each, source, first_index, center_hz))]
        document["annotations"] = sorted(
            theirs + ours, key=lambda item: int(item.get("core:sample_start", 0))
        )
        write_metadata(meta.resolve(), document)
        if not isinstance(source, SigmfSource):
            _link_samples(meta, source)
    except OSError as error:
        raise LumenError(f"{path}: cannot be annotated: {error.strerror}") from error
    return meta


def _read(meta: Path) -> dict[str, Any]:
    with meta.open("rb") as file:
        return json.loads(read_text(str(meta), file))


def _as_sigmf(
    annotation: Annotation, source: FileSource, first_index: int, stated_center_hz: float | None
) -> dict[str, Any] | None:
    """Viewers place a box by the centre in the metadata, which may not be the one that the user gave."""
    info = source.info
    first, end = (
        min(stored_index(source.runs, round(time_s * info.sample_rate_hz)), info.samples or 0)
        for time_s in (annotation.start_s, annotation.end_s)
    )
    if end <= first:
        return None
    center_hz, half_hz = run_at(source.runs, first).center_hz or 0.0, info.sample_rate_hz / 2
    low_hz, high_hz = annotation.low_hz, annotation.high_hz
    if low_hz is None or high_hz is None:
        low_hz, high_hz = center_hz - half_hz, center_hz + half_hz
    if low_hz < (highest_hz := center_hz + _LABEL_ROOM * half_hz):
        high_hz = min(high_hz, highest_hz)
    shift_hz = (stated_center_hz or 0.0) - (info.center_hz or 0.0)
    return {
        "core:sample_start": first_index + first,
        "core:sample_count": end - first,
        "core:freq_lower_edge": float(low_hz + shift_hz),
        "core:freq_upper_edge": float(high_hz + shift_hz),
        "core:label": annotation.label,
        **({"core:comment": annotation.comment} if annotation.comment else {}),
        "core:generator": GENERATOR,
    }


def _sidecar(source: FileSource) -> tuple[Path, dict[str, Any]]:
    """Describe a file of another format as what SigMF calls a non-conforming dataset."""
    info, layout = source.info, source.layout
    meta = sidecar_path(layout.path)
    document: dict[str, Any] = {"global": {"core:version": SIGMF_VERSION, "core:extensions": [EXTENSION]}}
    if meta.exists():
        with meta.open("rb") as file:
            if not read_metadata(str(meta), file).core.is_sidecar:
                raise LumenError(f"{meta}: was not written by lumen-rf; name that file to annotate it")
        document = _read(meta)
    header_bytes = layout.pieces[0][1]
    sample_bytes = (info.samples or 0) * 2 * layout.dtype.itemsize
    document["global"] |= {
        "core:datatype": info.format,
        "core:sample_rate": info.sample_rate_hz,
        "core:dataset": layout.path.name,
        "core:trailing_bytes": layout.path.stat().st_size - header_bytes - sample_bytes,
        "lumen:sidecar": True,
    }
    capture, *later = document.get("captures") or [{"core:sample_start": 0}]
    capture["core:header_bytes"] = header_bytes
    if info.center_hz is not None:
        capture["core:frequency"] = info.center_hz
    document["captures"] = [capture, *later]
    return meta, document


def _link_samples(meta: Path, source: FileSource) -> None:
    """inspectrum ignores `core:dataset`, and looks for a .sigmf-data file, in which it skips no header."""
    layout, link = source.layout, meta.with_suffix(DATA)
    if layout.pieces[0][1] % (2 * layout.dtype.itemsize):
        log.warning("%s: inspectrum would misread this file's header as samples, so no link is made", meta)
    elif not link.exists():
        try:
            link.symlink_to(layout.path.name)
        except OSError as error:
            log.warning("%s: cannot make this link, which inspectrum needs (%s)", link, error.strerror)
