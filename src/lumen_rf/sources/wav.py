"""IQ in stereo WAV and RF64 files.

Audio libraries believe the size fields, which SDR programs often get wrong, and do not say where the
samples lie, which mapping them needs. So the chunks are walked here.
"""

import logging
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from lumen_rf.errors import LumenError
from lumen_rf.sources.base import SourceOptions
from lumen_rf.sources.formats import describe, whole_samples
from lumen_rf.sources.stored import FileLayout, FileSource, Reader

log = logging.getLogger(__name__)

MAX_CHUNKS = 1000
_PCM, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
_DTYPES = {
    (_PCM, 8): "u1",
    (_PCM, 16): "<i2",
    (_PCM, 24): "V3",
    (_PCM, 32): "<i4",
    (_FLOAT, 32): "<f4",
    (_FLOAT, 64): "<f8",
}


class _Packed24Source(FileSource):
    """Widens 24-bit samples to 32."""

    @contextmanager
    def reading(self) -> Iterator[Reader]:
        with super().reading() as read:

            def widened(first: int, count: int) -> NDArray:
                wide = np.zeros((count, 2, 4), np.uint8)
                wide[..., 1:] = read(first, count)[..., np.newaxis].view(np.uint8)
                return wide.view("<i4")[..., 0]

            yield widened


def open_wav(name: str, path: Path, options: SourceOptions) -> FileSource:
    """`options.sample_rate_hz` wins over the header's rate."""
    with path.open("rb") as file:
        try:
            chunks, offset, declared = _read_header(name, file)
            tag, channels, rate_hz, _, _, bits = struct.unpack_from("<HHIIHH", chunks[b"fmt "])
            if tag == _EXTENSIBLE:
                (tag,) = struct.unpack_from("<H", chunks[b"fmt "], 24)
        except (struct.error, KeyError) as error:
            raise LumenError(f"{name}: the WAV header is damaged or cut short") from error
        size_bytes = _data_bytes(file, offset, declared, path.stat().st_size)
    if channels != 2:
        kind = "is mono, so real-valued" if channels == 1 else f"has {channels} channels"
        raise LumenError(f"{name}: {kind}; an IQ WAV file has two channels, I and Q")
    if (tag, bits) not in _DTYPES:
        raise LumenError(f"{name}: unknown sample type (WAV format {tag}, {bits} bits); use PCM or float")
    dtype = np.dtype(_DTYPES[tag, bits])
    samples = whole_samples(name, size_bytes, 2 * dtype.itemsize)
    options = replace(
        options,
        sample_rate_hz=options.sample_rate_hz or rate_hz or None,
        center_hz=options.center_hz or _tuning_hz(chunks.get(b"auxi", b"")),
    )
    info = describe(name, np.dtype("<i4") if bits == 24 else dtype, samples, options)
    if size_bytes != declared:
        log.warning(
            f"%s: the WAV header declares {declared:,} bytes of samples; reading the {size_bytes:,} it holds",
            name,
        )
    return (_Packed24Source if bits == 24 else FileSource)(info, FileLayout(path, dtype, [(0, offset)]))


def _read_header(name: str, file: BinaryIO) -> tuple[dict[bytes, bytes], int, int]:
    """The start of each chunk before the samples, then the samples' offset and declared size."""
    magic, _, form = struct.unpack("<4sI4s", file.read(12))
    if magic not in (b"RIFF", b"RF64", b"BW64") or form != b"WAVE":
        raise LumenError(f"{name}: is not a WAV or RF64 file")
    chunks: dict[bytes, bytes] = {}
    for _ in range(MAX_CHUNKS):
        key, size = struct.unpack("<4sI", file.read(8))
        offset = file.tell()
        if key == b"data":
            return (
                chunks,
                offset,
                struct.unpack_from("<Q", chunks[b"ds64"], 8)[0] if b"ds64" in chunks else size,
            )
        chunks[key] = file.read(min(size, 64))
        file.seek(offset + size + size % 2)
    raise LumenError(f"{name}: the WAV header is damaged: no samples follow its first {MAX_CHUNKS} chunks")


def _data_bytes(file: BinaryIO, offset: int, declared: int, file_bytes: int) -> int:
    """Believe the size field, which wraps at 4 GiB, only if whole chunks fill the rest of the file."""
    for size in range(declared, file_bytes - offset + 1, 1 << 32):
        at = offset + size
        for _ in range(MAX_CHUNKS):
            if at >= file_bytes:
                break
            file.seek(at)
            head = file.read(8)
            if not re.fullmatch(rb"[\w ]{4}.{4}", head, re.DOTALL):
                break
            length = int.from_bytes(head[4:], "little")
            at += 8 + length
            at += length % 2 if at < file_bytes else 0
        if at == file_bytes:
            return size
    return file_bytes - offset


def _tuning_hz(auxi: bytes) -> float | None:
    """HDSDR, SDRuno and SpectraVue write two Windows timestamps, then the centre frequency."""
    if len(auxi) < 36 or not 1970 <= int.from_bytes(auxi[:2], "little") < 2200:
        return None
    return float(int.from_bytes(auxi[32:36], "little")) or None
