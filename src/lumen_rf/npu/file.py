"""The .rknn file: Rockchip's bytes, then our JSON, its length and a checksum like that of an ONNX model."""

import json
import struct
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, ValidationError

from lumen_rf.errors import LumenError
from lumen_rf.model.card import Array, Card
from lumen_rf.model.file import CARD_KEY, CHECKSUM_KEY, DIGEST_LENGTH, digest, parse_card
from lumen_rf.writing import atomic_path

FORMAT_VERSION = 1
_FOOTER = struct.Struct(f"<Q{len(CHECKSUM_KEY)}s")

Precision = Literal["fp16", "int8"]


class Feed(BaseModel):
    """How a network's input becomes the NPU's."""

    model_config = ConfigDict(frozen=True)

    fold: int = 1
    """This many neighbouring bins become channels."""
    mean: Array | None = None
    deviation: Array | None = None

    def __call__(self, features: NDArray[np.float32]) -> NDArray[np.float32]:
        """Channels come last, the only layout that every release of the board's runtime takes."""
        if self.mean is not None and self.deviation is not None:
            features = (features - self.mean) / self.deviation
        _, channels, height, width = features.shape
        last = np.ascontiguousarray(features.transpose(0, 2, 3, 1), np.float32)
        return last.reshape(1, height, width // self.fold, channels * self.fold)


class Passport(BaseModel):
    """What the board needs besides the card."""

    model_config = ConfigDict(frozen=True)

    format_version: int = FORMAT_VERSION
    target: str
    precision: Precision
    feed: Feed
    test_input: Array
    test_outputs: list[Array]
    """As the toolkit's simulator gave them."""


def write_rknn(binary: bytes, card: Card, passport: Passport, path: Path) -> None:
    trailer = json.dumps({CARD_KEY: card.model_dump_json(), "npu": passport.model_dump(mode="json")}).encode()
    body = binary + trailer + _FOOTER.pack(len(trailer), CHECKSUM_KEY.encode())
    with atomic_path(path) as scratch:
        scratch.write_bytes(body + digest(body))


def parse_rknn(content: bytes, path: Path) -> tuple[bytes, Card, Passport]:
    """Take apart what `read_checked` returned."""
    end = len(content) - DIGEST_LENGTH - _FOOTER.size
    start = end - _FOOTER.unpack_from(content, end)[0]
    stored = json.loads(content[start:end])
    if (version := stored["npu"].get("format_version")) != FORMAT_VERSION:
        raise LumenError(f"{path}: has NPU format {version}; export it again with this lumen-rf")
    try:
        passport = Passport.model_validate(stored["npu"])
    except ValidationError as error:
        raise LumenError(f"{path}: is damaged: its NPU settings are not valid") from error
    return content[:start], parse_card(stored[CARD_KEY], path), passport
