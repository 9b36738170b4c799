"""Writing files so that nothing is lost: no silent overwriting, and no half-written results."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lumen_rf.errors import LumenError

_RESERVE_BYTES = 200e6


def claim_output(path: Path, force: bool) -> None:
    """Refuse an output file that already exists, and make its folder, before any work is spent on it."""
    if path.is_dir():
        raise LumenError(f"{path}: is a folder; name a file to write")
    if path.exists() and not force:
        raise LumenError(f"{path}: already exists; give --force to replace it")
    path.parent.mkdir(parents=True, exist_ok=True)


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only if the block succeeds."""
    scratch = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def room_in(folder: Path) -> float:
    """The bytes that recordings may take in a folder, which need not exist yet, less a reserve."""
    place = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
    if not place.is_dir():
        raise LumenError(f"{place}: is a file; a data set is a folder")
    return max(0.0, shutil.disk_usage(place).free - _RESERVE_BYTES)
