"""The SigMF fields that are read, and those of the `lumen:` extension.

The sigmf library's validator refuses files that are perfectly readable (no `core:version`, unsorted
annotations) and is slow on long lists, so only the fields in use are checked, here.
"""

from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator
from pydantic_core import to_json

from lumen_rf.errors import LumenError
from lumen_rf.writing import atomic_path

META, DATA, ARCHIVE = ".sigmf-meta", ".sigmf-data", ".sigmf"
SIGMF_VERSION = "1.2.0"
EXTENSION = {"name": "lumen", "version": "1.0.0", "optional": True}
GENERATOR = "lumen-rf identify"
"""Marks the annotations that are ours to replace."""
MAX_META_BYTES = 256 << 20

Index = Annotated[int, Field(ge=0, lt=2**63)]


def _namespace(prefix: str) -> ConfigDict:
    return ConfigDict(alias_generator=lambda key: f"{prefix}:{key}", frozen=True, allow_inf_nan=False)


class Labels(BaseModel):
    """What a recording holds. Each field is a `lumen:` key of the global object."""

    model_config = _namespace("lumen") | ConfigDict(populate_by_name=True, coerce_numbers_to_str=True)

    label: str | None = None
    session: str | None = None
    state: str | None = None
    link: str | None = None
    gain_db: float | None = None
    split: Literal["train", "validation", "test"] | None = None
    simulated: bool = False


class Global(BaseModel):
    model_config = _namespace("core")

    datatype: str | None = None
    sample_rate: float | None = None
    num_channels: int = Field(default=1, ge=1)
    dataset: str | None = None
    offset: Index = 0
    trailing_bytes: Index = 0
    extensions: Any = None
    scale: float = Field(default=1.0, gt=0, alias="lumen:scale")
    has_truth: bool = Field(default=False, alias="lumen:truth")
    is_sidecar: bool = Field(default=False, alias="lumen:sidecar")


class Capture(BaseModel):
    model_config = _namespace("core")

    sample_start: Index = 0
    global_index: Index | None = None
    header_bytes: Index = 0
    frequency: float | None = None
    time: datetime | None = Field(default=None, alias="core:datetime")
    gap: bool = Field(default=False, alias="lumen:gap")

    @field_validator("time", mode="plain")
    @classmethod
    def _utc(cls, text: object) -> datetime | None:
        """A time that cannot be read is no reason to refuse the samples."""
        try:
            time = datetime.fromisoformat(str(text))
            return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
        except (ValueError, OverflowError):
            return None


class Span(BaseModel):
    model_config = _namespace("core")

    sample_start: Index = 0
    sample_count: Index = 0
    generator: Any = None
    burst: bool = Field(default=False, alias="lumen:burst")


class Metadata(BaseModel):
    core: Global = Field(alias="global")
    labels: Labels = Field(validation_alias="global")
    captures: list[Capture] = []
    annotations: list[Span] = []


def read_text(name: str, file: IO[bytes]) -> str:
    data = file.read(MAX_META_BYTES + 1)
    if len(data) > MAX_META_BYTES:
        raise LumenError(f"{name}: the SigMF metadata is over the limit of {MAX_META_BYTES >> 20} MiB")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise LumenError(f"{name}: the SigMF metadata is not UTF-8 text") from error


def read_metadata(name: str, file: IO[bytes]) -> Metadata:
    try:
        metadata = Metadata.model_validate_json(read_text(name, file))
    except ValidationError as error:
        first = error.errors()[0]
        cause = ": ".join([*map(str, first["loc"]), first["msg"]])
        raise LumenError(f"{name}: the SigMF metadata is damaged: {cause}") from error
    for extension in metadata.core.extensions if isinstance(metadata.core.extensions, list) else ():
        if isinstance(extension, dict) and extension.get("name") == EXTENSION["name"]:
            version = str(extension.get("version"))
            if version.partition(".")[0] != str(EXTENSION["version"]).partition(".")[0]:
                raise LumenError(f"{name}: uses version {version} of the lumen extension; upgrade lumen-rf")
    return metadata


def write_metadata(path: Path, document: dict[str, Any], spare_bytes: int = 0) -> range:
    """Replace the file in one step, keeping its permissions.

    Spare bytes are blanks after the last item of the document's last list. Their offsets are returned.
    """
    text = to_json(document, indent=2) + b"\n"
    end = len(text.rstrip(b"}\n").rstrip(b"]").rstrip())
    with atomic_path(path) as scratch:
        scratch.write_bytes(text[:end] + b" " * spare_bytes + text[end:])
        if path.exists():
            scratch.chmod(path.stat().st_mode)
    return range(end, end + spare_bytes)
