"""SigMF recordings: a pair of files, or an archive."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

import numpy as np
from numpy.typing import NDArray

from lumen_rf.errors import LumenError
from lumen_rf.sources.base import SourceOptions
from lumen_rf.sources.formats import (
    describe,
    merge_options,
    options_from_name,
    parse_format,
    required_dtype,
    whole_samples,
)
from lumen_rf.sources.sigmf_meta import (
    ARCHIVE,
    DATA,
    GENERATOR,
    META,
    Capture,
    Labels,
    Metadata,
    read_metadata,
)
from lumen_rf.sources.stored import FileLayout, FileSource, Run, start_index

log = logging.getLogger(__name__)

CLOCK_TOLERANCE_S = 1e-3
"""A capture whose timestamp is further than this from where the last one ends follows a gap."""


@dataclass(frozen=True)
class Stored:
    """A recording's metadata, and the bytes that it describes."""

    metadata: Metadata
    path: Path
    offset: int
    size_bytes: int
    meta_path: Path | None = None
    """None inside an archive."""


class SigmfSource(FileSource):
    """One channel of a recording. Captures that continue one another are read as one run."""

    def __init__(self, name: str, stored: Stored, channel: int, options: SourceOptions) -> None:
        self.metadata = metadata = stored.metadata
        self.first_index = _first_index(metadata)
        """What the metadata calls the first stored sample."""
        core = metadata.core
        captures = _captures(metadata)
        self.meta_path, self.stated_center_hz = stored.meta_path, captures[0].frequency or None
        own = SourceOptions(core.datatype, core.sample_rate or None, self.stated_center_hz, core.scale)
        known = merge_options(options, own, options_from_name(stored.path))
        dtype = required_dtype(name, known)
        if options.format and own.format and own.format.startswith("c") and _differs(own.format, dtype):
            log.warning("%s: reading as %s, though its metadata says %s", name, options.format, own.format)
        if channel >= core.num_channels:
            raise LumenError(f"{name}: has {core.num_channels} channel(s), counted from 0")
        frame_bytes = 2 * dtype.itemsize * core.num_channels
        pieces: list[tuple[int, int]] = []
        headers = 0
        for capture in captures:
            headers += capture.header_bytes
            if capture.header_bytes or not pieces:
                pieces.append(
                    (capture.sample_start, stored.offset + headers + capture.sample_start * frame_bytes)
                )
        samples = whole_samples(name, max(stored.size_bytes - headers - core.trailing_bytes, 0), frame_bytes)
        info = replace(describe(name, dtype, samples, known), simulated=metadata.labels.simulated)
        spans = [span for span in metadata.annotations if span.generator != GENERATOR]
        ends = [span.sample_start + span.sample_count - self.first_index for span in spans]
        if (described := max([captures[-1].sample_start, *ends])) > samples:
            raise LumenError(
                f"{name}: is cut short: it holds {samples:,} samples of the {described:,} in its metadata"
            )
        if options.center_hz is not None:
            # The flag names the first centre, and later retunes keep their distance from it.
            shift_hz = options.center_hz - (own.center_hz or options.center_hz)
            captures = [
                c.model_copy(update={"frequency": c.frequency and own.center_hz and c.frequency + shift_hz})
                for c in captures
            ]
        runs = _runs([c for c in captures if c.sample_start < samples], info.sample_rate_hz, info.center_hz)
        super().__init__(info, FileLayout(stored.path, dtype, pieces, core.num_channels, channel), runs)

    def truth(self) -> NDArray[np.float64] | None:
        if not self.metadata.core.has_truth:
            return None
        spans = [span for span in self.metadata.annotations if span.burst and span.sample_count]
        firsts = [span.sample_start - self.first_index for span in spans]
        edges = [
            (start_index(self.runs, first), start_index(self.runs, first + span.sample_count - 1) + 1)
            for first, span in zip(firsts, spans, strict=True)
        ]
        return np.array(edges, np.float64).reshape(-1, 2) / self.info.sample_rate_hz


def _differs(format: str, dtype: np.dtype) -> bool:
    try:
        return parse_format(format, "") != dtype
    except LumenError:
        return True


def _first_index(metadata: Metadata) -> int:
    """Indices should include `core:offset`, but many writers count from 0 all the same."""
    starts = [c.sample_start for c in metadata.captures] + [a.sample_start for a in metadata.annotations]
    return metadata.core.offset if min(starts, default=metadata.core.offset) >= metadata.core.offset else 0


def _captures(metadata: Metadata) -> list[Capture]:
    """In order, counted from the first stored sample, and with one that starts there."""
    first = _first_index(metadata)
    captures = [
        capture.model_copy(update={"sample_start": capture.sample_start - first})
        for capture in sorted(metadata.captures, key=lambda capture: capture.sample_start)
    ]
    if not captures or captures[0].sample_start:
        captures.insert(
            0, Capture().model_copy(update={"frequency": captures[0].frequency if captures else None})
        )
    return captures


def _runs(captures: list[Capture], rate_hz: float, center_hz: float | None) -> list[Run]:
    """Join the captures that continue one another."""
    runs = [Run(0, 0, center_hz, captures[0].time)]
    ahead = captures[0].global_index or 0
    clock = captures[0]
    for capture in captures[1:]:
        last, lost, late = runs[-1], 0, False
        if capture.global_index is not None:
            lost = capture.global_index - capture.sample_start - ahead
            ahead += lost
        elif capture.time and clock.time:
            elapsed_s = (capture.sample_start - clock.sample_start) / rate_hz
            late = abs((capture.time - clock.time).total_seconds() - elapsed_s) > CLOCK_TOLERANCE_S
        clock = capture if capture.time else clock
        center_hz = capture.frequency or last.center_hz
        if capture.gap or lost or late or center_hz != last.center_hz:
            start = last.start + capture.sample_start - last.stored + max(lost, 0)
            runs.append(Run(capture.sample_start, start, center_hz, capture.time))
    return runs


def find_pair(name: str, path: Path) -> Stored:
    """The metadata and samples that go with either file of a pair."""
    meta = path.with_suffix(META)
    if not meta.is_file():
        raise LumenError(f"{name}: its metadata, {meta.name}, is missing; or give --format and --rate")
    with meta.open("rb") as file:
        metadata = read_metadata(name, file)
    data = meta.with_suffix(DATA)
    if metadata.core.dataset:
        named = meta.parent / PurePosixPath(metadata.core.dataset).name
        data = named if named.is_file() or not data.is_file() else data
    if not data.is_file():
        raise LumenError(f"{name}: its samples, {data.name}, are missing")
    return Stored(metadata, data, 0, data.stat().st_size, meta)


def read_archive(name: str, path: Path) -> dict[str, Stored]:
    """The recordings of an archive by name, to be read in place."""
    import tarfile

    found = {}
    try:
        with tarfile.open(path, "r:") as archive:
            members = {PurePosixPath(m.name): m for m in archive if m.isfile() and not m.issparse()}
            for member_path, member in members.items():
                if member_path.suffix == META and not member_path.name.startswith("._"):
                    file = archive.extractfile(member)
                    assert file is not None
                    metadata = read_metadata(name, file)
                    data = members.get(member_path.with_suffix(DATA)) or members.get(
                        member_path.parent / (metadata.core.dataset or "")
                    )
                    if data is None:
                        raise LumenError(f"{name}: the samples of {member_path.name} are not in the archive")
                    key = (
                        member_path.stem
                        if member_path.stem not in found
                        else str(member_path.with_suffix(""))
                    )
                    found[key] = Stored(metadata, path, data.offset_data, data.size)
    except tarfile.TarError as error:
        raise LumenError(
            f"{name}: is cut short, or is not an uncompressed SigMF archive ({error})"
        ) from error
    if not found:
        raise LumenError(f"{name}: the archive holds no SigMF recording")
    return found


def _find(name: str, path: Path, part: str | None) -> tuple[Stored, int]:
    """`part` names one recording of an archive, or else a channel."""
    if path.suffix.lower() == ARCHIVE:
        found = read_archive(name, path)
        if part in found:
            return found[part], 0
        if len(found) > 1:
            raise LumenError(
                f"{name}: holds {len(found)} recordings; name one, as in {path}#{next(iter(found))}, "
                "or unpack it with tar -xf"
            )
        (stored,) = found.values()
    else:
        stored = find_pair(name, path)
    if part is not None and not part.isdecimal():
        raise LumenError(f"{name}: {part!r} is not a channel number")
    return stored, int(part or 0)


def open_sigmf(name: str, path: Path, part: str | None, options: SourceOptions) -> SigmfSource:
    stored, channel = _find(name, path, part)
    source = SigmfSource(name, stored, channel, options)
    if part is None and source.layout.channels > 1:
        log.warning(
            "%s: reading channel 0 of %d; add #1 to the path for the next", name, source.layout.channels
        )
    return source


def sigmf_labels(name: str, path: Path, part: str | None) -> Labels:
    return _find(name, path, part)[0].metadata.labels
