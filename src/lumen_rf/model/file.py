"""The model file: one ONNX file whose metadata holds the card, and whose last bytes are its checksum."""

import hashlib
import json
from pathlib import Path

from pydantic import ValidationError

from lumen_rf.errors import LumenError
from lumen_rf.model.card import FORMAT_VERSION, Card
from lumen_rf.writing import atomic_path

CARD_KEY, CHECKSUM_KEY = "lumen_rf.card", "lumen_rf.sha256"
STARTER = Path(__file__).with_name("starter.onnx")
MAX_BYTES = 256 * 2**20
DIGEST_LENGTH = 64


def model_path(name: str | Path) -> Path:
    """The file that MODEL names."""
    return STARTER if name == "starter" else Path(name)


def write_model(graph: bytes, card: Card, path: Path) -> None:
    """Save an ONNX graph with this card, in place of any that it had."""
    import onnx

    proto = onnx.load_from_string(graph)
    onnx.helper.set_model_props(proto, {CARD_KEY: card.model_dump_json(), CHECKSUM_KEY: "0" * DIGEST_LENGTH})
    body = proto.SerializeToString()[:-DIGEST_LENGTH]
    with atomic_path(path) as scratch:
        scratch.write_bytes(body + digest(body))


def read_checked(path: Path) -> bytes:
    """A model file's bytes, once they are known to be ours and whole."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise LumenError(f"{path}: {error.strerror}; a model is a file from `train`, or 'starter'") from error
    if CARD_KEY.encode() not in content:
        raise LumenError(f"{path}: is not a lumen-rf model, or is cut short")
    if digest(content[:-DIGEST_LENGTH]) != content[-DIGEST_LENGTH:]:
        raise LumenError(f"{path}: is damaged: its checksum does not match")
    return content


def parse_card(text: str, path: Path) -> Card:
    """Read a card's JSON."""
    stored = json.loads(text)
    if stored.get("format_version") != FORMAT_VERSION:
        raise LumenError(
            f"{path}: has model format {stored.get('format_version')}; upgrade lumen-rf to read it"
        )
    try:
        return Card.model_validate(stored)
    except ValidationError as error:
        raise LumenError(f"{path}: is damaged: its card is not valid") from error


def digest(body: bytes) -> bytes:
    return hashlib.sha256(body).hexdigest().encode()
