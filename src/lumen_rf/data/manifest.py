"""CSV manifests, as people write them and spreadsheets save them."""

import csv
import io
import logging
import math
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

from lumen_rf.data.entry import Entry, Split
from lumen_rf.errors import LumenError
from lumen_rf.sources.base import SourceOptions
from lumen_rf.sources.formats import merge_options
from lumen_rf.sources.opening import scheme_of, split_location
from lumen_rf.units import parse_hz

log = logging.getLogger(__name__)

MANIFEST_SUFFIXES = (".csv", ".tsv", ".txt")
WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods", ".numbers")
MAX_MANIFEST_BYTES = 64 << 20
MAX_TITLE_ROWS = 20
SPLITS: dict[str, Split] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}

_COLUMNS = ("path", "label", "session", "state", "link", "gain", "scale", "split", "format", "rate", "freq")
_ALIASES = {"gain_db": "gain", "sample_rate_hz": "rate", "center_hz": "freq", "session_id": "session"}
_NO_NUMBER = ("", "-", "na", "n/a", "nan", "null", "none", "auto", "agc")


def read_manifest(path: Path, options: SourceOptions) -> list[Entry]:
    """One entry for each row. A row that names no session leaves it empty."""
    if path.stat().st_size > MAX_MANIFEST_BYTES:
        raise LumenError(f"{path}: is over the limit for a manifest, {MAX_MANIFEST_BYTES >> 20} MiB")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise LumenError(f"{path}: is not UTF-8 text; save it as CSV UTF-8") from error
    entries = []
    for line, row in _rows(path, text):
        try:
            entries.append(_entry(row, path.parent, options))
        except (LumenError, OSError, ValueError) as error:
            raise LumenError(f"{path}, line {line}: {error}") from error
    if not entries:
        raise LumenError(f"{path}: lists no recordings")
    return entries


def _column(cell: str) -> str:
    name = re.sub(r"[\W_]+", "_", cell.lower()).strip("_")
    return _ALIASES.get(name, name)


def _rows(path: Path, text: str) -> Iterator[tuple[int, dict[str, str]]]:
    """The rows under the header. The separator is the one that splits a row into `path` and `label`."""
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        rows = ([cell.strip() for cell in row] for row in reader if any(cell.strip() for cell in row))
        try:
            headers = (
                [_column(cell) for cell in row] for _, row in zip(range(MAX_TITLE_ROWS), rows, strict=False)
            )
            header = next((names for names in headers if {"path", "label"} <= set(names)), None)
            if header is None:
                continue
            _check_header(path, header)
            for row in rows:
                if any("\n" in cell for name, cell in zip(header, row, strict=False) if name in _COLUMNS):
                    raise LumenError(
                        f"{path}, line {reader.line_num}: a cell spans lines; is a quote left open?"
                    )
                if any(row[len(header) :]):
                    raise LumenError(
                        f"{path}, line {reader.line_num}: has more cells than the header; "
                        f"put quotes around a cell that holds {delimiter!r}"
                    )
                if [_column(cell) for cell in row] != header:
                    yield reader.line_num, dict.fromkeys(_COLUMNS, "") | dict(zip(header, row, strict=False))
        except csv.Error as error:
            raise LumenError(f"{path}, line {reader.line_num}: {error}") from error
        return
    raise LumenError(f"{path}: has no header row with the columns path and label")


def _check_header(path: Path, header: list[str]) -> None:
    for name in _COLUMNS:
        if header.count(name) > 1:
            raise LumenError(f"{path}: has two columns named {name}")
    if others := [name for name in header if name and name not in _COLUMNS]:
        log.warning("%s: ignoring the column(s) %s", path, ", ".join(others))


def _entry(row: dict[str, str], folder: Path, options: SourceOptions) -> Entry:
    for column in ("label", "session", "state", "link"):
        row[column] = " ".join(row[column].split())  # Spreadsheets slip in no-break spaces.
        if any(unicodedata.category(character) == "Cc" for character in row[column]):
            raise LumenError(f"the {column} {row[column]!r} holds a control character")
    for column in ("path", "label"):
        if not row[column]:
            raise LumenError(f"the {column} is empty")
    if row["split"] and row["split"].lower() not in SPLITS:
        raise LumenError(f"the split is {row['split']!r}; write train, validation or test")
    scale = _number("scale", row["scale"])
    if scale is not None and scale <= 0:
        raise LumenError(f"the scale is {row['scale']!r}; it must be above 0")
    rate_hz, center_hz = (parse_hz(_point(c, row[c])) if row[c] else None for c in ("rate", "freq"))
    return Entry(
        location=_locate(row["path"], folder),
        label=row["label"],
        session=row["session"],
        options=merge_options(
            SourceOptions(row["format"] or None, rate_hz, center_hz, scale or 1.0), options
        ),
        state=row["state"] or None,
        link=row["link"] or None,
        gain_db=_number("gain", re.sub(r"(?i)\s*db$", "", row["gain"])),
        split=SPLITS.get(row["split"].lower()),
    )


def _point(column: str, text: str) -> str:
    """Turn a decimal comma into a point, unless it could as well separate thousands."""
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise LumenError(
            f"the {column} {text!r} is ambiguous; write {text.replace(',', '')} or {text.replace(',', '.')}"
        )
    return text.replace("\N{MINUS SIGN}", "-").replace(",", ".") if text.count(",") < 2 else text


def _number(column: str, text: str) -> float | None:
    if text.lower() in _NO_NUMBER:
        return None
    try:
        value = float(_point(column, text))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise LumenError(f"the {column} is {text!r}, which is not a number")
    return value


def _locate(text: str, folder: Path) -> str:
    """Paths count from the manifest's folder, and may have been written on Windows or macOS."""
    if scheme_of(text):
        return text
    posix = text.replace("\\", "/")
    for spelling in (text, posix, unicodedata.normalize("NFC", posix), unicodedata.normalize("NFD", posix)):
        location = folder / Path(spelling).expanduser() if spelling.startswith("~/") else folder / spelling
        if split_location(location)[0].is_file():
            return str(location)
    if PureWindowsPath(text).drive:
        raise LumenError(f"{text} is a path on a Windows drive; write it relative to the manifest's folder")
    problem = "is a folder; list each recording" if (folder / posix).is_dir() else "does not exist"
    raise LumenError(f"{folder / posix} {problem}")
