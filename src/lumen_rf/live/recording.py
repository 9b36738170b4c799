"""From a radio into a data set that `train` reads as it is."""

import logging
import math
import re
import threading
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lumen_rf.data.entry import BACKGROUND
from lumen_rf.errors import LumenError
from lumen_rf.live.health import CLIPPING, SILENCE_DBFS, Levels
from lumen_rf.live.reader import Reader
from lumen_rf.live.tuning import SourceName, open_receiver
from lumen_rf.sources.base import SourceInfo, SourceOptions, to_complex
from lumen_rf.sources.formats import NO_OPTIONS, parse_format
from lumen_rf.sources.opening import is_stray
from lumen_rf.sources.radios.soapy import SoapyRadio
from lumen_rf.sources.sigmf_meta import DATA, META
from lumen_rf.sources.sigmf_writer import Labels, SigmfWriter
from lumen_rf.writing import room_in

log = logging.getLogger(__name__)

BLOCK_S = 0.1
BUFFER_S = 2.0
"""A disk may pause for this long before samples are lost."""
PATIENCE_S = 30.0
LONGEST_NAME = 60
_METER_STRIDE = 13
"""The meter reads one sample in this many, so that it costs a small board little."""


@dataclass(frozen=True)
class Recorded:
    """A recording, so far or finished."""

    path: Path
    seconds: float
    level_dbfs: float | None
    clipped: float | None
    """The share of I and Q values at full scale."""
    gaps: int
    lost_samples: int


def record(
    source: SourceName,
    data: str | Path,
    label: str,
    seconds: float,
    *,
    session: str | None = None,
    state: str | None = None,
    link: str | None = None,
    gain_db: float | None = None,
    options: SourceOptions = NO_OPTIONS,
    on_progress: Callable[[Recorded], None] = lambda recorded: None,
    stop: threading.Event | None = None,
) -> Recorded:
    """Add `seconds` of samples to the class folder `data/label`, as a new SigMF recording.

    It is shorter if the source ends or `stop` is set. `on_progress` gets the level of each block.
    """
    _check_label(label)
    if not 0 < seconds < math.inf:
        raise LumenError(f"--seconds must be a positive number, not {seconds}")
    if gain_db is not None and not math.isfinite(gain_db):
        raise LumenError(f"--gain must be a number of dB, not {gain_db}")
    opened = open_receiver(source, options, gain_db)
    with closing(Reader(opened, BUFFER_S, stop=stop, patience_s=PATIENCE_S)) as reader:
        info, folder = opened.info, Path(data, label)
        wanted = min(max(1, round(seconds * info.sample_rate_hz)), info.samples or math.inf)
        _check_space(folder, wanted, info)
        hardware = None
        if isinstance(opened, SoapyRadio):
            gain_db, hardware = opened.gain_db, f"Received with {opened.hardware}"
        labels = Labels(label=label, session=session, state=state, link=link, gain_db=gain_db)
        with SigmfWriter(_new_path(folder, labels), info, labels, description=hardware) as writer:
            recorded = _copy(reader, writer, int(wanted), on_progress)
            if label != BACKGROUND:
                writer.truth = opened.truth()
    _advise(recorded, seconds)
    return recorded


def _copy(reader: Reader, writer: SigmfWriter, wanted: int, report: Callable[[Recorded], None]) -> Recorded:
    rate_hz, levels = reader.info.sample_rate_hz, Levels()
    recorded, due = Recorded(writer.meta_path, 0.0, None, None, 0, 0), None
    for block in reader.blocks(math.ceil(BLOCK_S * rate_hz)):
        block = replace(block, samples=block.samples[: wanted - writer.samples])
        writer.write(block)
        level_dbfs, clipped = _meter(block.samples, reader.info.scale)
        levels.add(level_dbfs, clipped)
        missing = 0 if due is None else max(0, block.start - due)
        recorded = Recorded(
            writer.meta_path,
            writer.samples / rate_hz,
            level_dbfs,
            clipped,
            recorded.gaps + (due is not None and (block.gap or missing > 0)),
            recorded.lost_samples + missing,
        )
        report(recorded)
        due = block.start + len(block.samples)
        if writer.samples == wanted:
            reader.stop()
            break
    if not writer.samples:
        raise LumenError(f"{reader.info.name}: no samples arrived, so nothing was recorded")
    return replace(recorded, level_dbfs=levels.level_dbfs, clipped=levels.clipped)


def _meter(samples: NDArray, scale: float) -> tuple[float, float]:
    values = to_complex(np.ascontiguousarray(samples[::_METER_STRIDE])).view(np.float32)
    power = 2 * scale**2 * float(np.mean(np.square(values, dtype=np.float64)))
    return 10 * math.log10(power + 1e-20), float(np.mean(np.abs(values) >= 0.99))


def _check_label(label: str) -> None:
    unfit = is_stray(label) or re.search(r"[/\\]", label) or not label.isprintable()
    if unfit or label != label.strip() or not 0 < len(label) <= LONGEST_NAME:
        raise LumenError(
            f"{label!r} cannot name a class folder: use 1 to {LONGEST_NAME} characters, "
            "with no slash, no leading dot and no space at either end"
        )


def _check_space(folder: Path, samples: float, info: SourceInfo) -> None:
    sample_bytes = 2 * parse_format(info.format, info.name).itemsize
    free = room_in(folder)
    if samples * sample_bytes > free:
        raise LumenError(
            f"{folder}: the recording needs {samples * sample_bytes / 1e9:.2f} GB, and {free / 1e9:.2f} GB "
            f"is free, which is enough for {math.floor(free / sample_bytes / info.sample_rate_hz)} s"
        )


def _new_path(folder: Path, labels: Labels) -> Path:
    """A name that sorts by session and says what the file holds. It never replaces another recording."""
    gain = None if labels.gain_db is None else f"{labels.gain_db:.0f}dB"
    words = (labels.session, labels.state, labels.link, gain, f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}")
    stem = "_".join(re.sub(r"[^A-Za-z0-9-]+", "-", word)[:LONGEST_NAME] for word in words if word).lstrip(
        "-_"
    )
    names = (stem if copy == 1 else f"{stem}_{copy}" for copy in count(1))
    return next(folder / n for n in names if not any((folder / (n + end)).exists() for end in (META, DATA)))


def _advise(recorded: Recorded, seconds: float) -> None:
    path = recorded.path
    if recorded.seconds < seconds - BLOCK_S / 2:
        log.warning("%s: holds %.1f s of the %g s asked for", path, recorded.seconds, seconds)
    if (recorded.clipped or 0) > CLIPPING:
        log.warning("%s: %.1f %% of samples clip; lower the gain", path, 100 * (recorded.clipped or 0))
    if (recorded.level_dbfs or 0) < SILENCE_DBFS:
        log.warning("%s: the samples are all zero", path)
    if recorded.gaps:
        log.warning("%s: %d gap(s), about %d samples in all", path, recorded.gaps, recorded.lost_samples)
