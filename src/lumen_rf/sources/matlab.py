"""The MATLAB 7.3 (HDF5) files of DroneRFa and DroneRFb-DIR, which keep I and Q in separate arrays."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lumen_rf.errors import LumenError, require_extra
from lumen_rf.sources.base import SourceOptions
from lumen_rf.sources.formats import describe, merge_options, options_from_name
from lumen_rf.sources.public_sets import DRONERFA_FILE, DRONERFB_FILE, dronerfb_listing
from lumen_rf.sources.stored import Reader, Run, StoredSource

log = logging.getLogger(__name__)

DRONERFA_RUN_SAMPLES = 10_000_000
_DRONERFA_915_MHZ = ("T10010", "T10100")


@dataclass(frozen=True)
class _Receiver:
    prefix: str
    options: SourceOptions
    run_samples: int | None = None


@contextmanager
def _opened(name: str, path: Path) -> Iterator[Any]:
    require_extra("datasets", "h5py")
    import h5py

    try:
        with h5py.File(path, "r", locking=False) as file:
            yield file
    except OSError as error:
        raise LumenError(
            f"{name}: is cut short, or is not a MATLAB 7.3 (HDF5) file; save it with -v7.3 ({error})"
        ) from error


class MatlabSource(StoredSource):
    """One receiver of a file."""

    def __init__(self, name: str, path: Path, receiver: _Receiver, options: SourceOptions) -> None:
        self._path = path
        self._keys = [f"{receiver.prefix}I", f"{receiver.prefix}Q"]
        with _opened(name, path) as file:
            if not all(hasattr(file.get(key), "shape") for key in self._keys):
                raise LumenError(f"{name}: has no arrays named {' and '.join(self._keys)}")
            i, q = (file[key] for key in self._keys)
            if i.shape != q.shape or i.size not in i.shape or i.dtype.kind not in "iuf":
                raise LumenError(f"{name}: {' and '.join(self._keys)} are not real vectors of one length")
            # The halves have to be copied together, so doubles are narrowed on the way.
            self._dtype = np.dtype(np.float32) if i.dtype.kind == "f" else i.dtype
            samples = int(i.size)
        info = describe(name, self._dtype, samples, merge_options(options, receiver.options))
        firsts = range(0, samples, receiver.run_samples or samples)
        super().__init__(info, [Run(first, first, info.center_hz) for first in firsts])

    @contextmanager
    def reading(self) -> Iterator[Reader]:
        with _opened(self.info.name, self._path) as file:
            halves = [file[key] for key in self._keys]

            def read(first: int, count: int) -> NDArray:
                pairs = np.empty((count, 2), self._dtype)
                for column, half in enumerate(halves):
                    where = tuple(slice(first, first + count) if n > 1 else 0 for n in half.shape)
                    pairs[:, column] = half[where]
                return pairs

            yield read


def open_mat(name: str, path: Path, part: str | None, options: SourceOptions) -> MatlabSource:
    """`part` picks a receiver, such as RF1."""
    if match := DRONERFA_FILE.fullmatch(path.name):
        centers_hz = (915e6, 2440e6) if match["code"] in _DRONERFA_915_MHZ else (2440e6, 5800e6)
        if part is None:
            log.warning("%s: reading receiver RF0; add #RF1 to the path for the other", name)
        known = SourceOptions(None, 100e6, centers_hz[part == "RF1"])
        receiver = _Receiver(f"{part or 'RF0'}_", known, DRONERFA_RUN_SAMPLES)
    elif DRONERFB_FILE.fullmatch(path.name) or dronerfb_listing(path):
        receiver = _Receiver("", SourceOptions(None, 80e6, 2440e6))
    else:
        receiver = _Receiver(f"{part}_" if part else "", options_from_name(path))
    return MatlabSource(name, path, receiver, options)
