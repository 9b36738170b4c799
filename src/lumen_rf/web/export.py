"""Detections as CSV that a spreadsheet shows and does not run."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from typing import Any

COLUMNS = (
    "id",
    "first_seen",
    "last_seen",
    "state",
    "status",
    "label",
    "nearest",
    "confidence",
    "frequency_hz",
    "bandwidth_hz",
    "level_dbfs",
    "center_hz",
    "simulated",
    "simulated_source",
)

# A cell can also begin after a semicolon or a tab, where a spreadsheet is set to split on those.
_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*[-+=@\uff0d\uff0b\uff1d\uff20])""")


def csv_chunks(batches: Iterable[list[dict[str, Any]]]) -> Iterator[str]:
    yield "\ufeff" + _lines([COLUMNS])  # Excel reads UTF-8 only after this mark.
    for batch in batches:
        yield _lines([_cell(row.get(column)) for column in COLUMNS] for row in batch)


def _cell(value: object) -> object:
    return _FORMULA.sub(r"\1'", value) if isinstance(value, str) else value


def _lines(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()
