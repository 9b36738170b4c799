"""Past detections, and when the sensor was listening, in SQLite."""

import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from lumen_rf.errors import LumenError
from lumen_rf.live.events import Detection, Event, Health, event_json, format_time
from lumen_rf.outputs.base import Channel
from lumen_rf.outputs.picture import report_valid_s

APPLICATION_ID = int.from_bytes(b"LMRF")
FORMAT_VERSION = 1
MAX_SPANS = 2000
_BATCH = 500

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS detections (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, end_s REAL NOT NULL, event TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS spans (
    number INTEGER PRIMARY KEY, state TEXT NOT NULL, start_s REAL NOT NULL, end_s REAL NOT NULL
);
CREATE INDEX IF NOT EXISTS detections_by_end ON detections (end_s);
CREATE INDEX IF NOT EXISTS spans_by_end ON spans (end_s);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class History(Channel):
    """Keeps each detection's newest event. One thread delivers, and any thread may read."""

    def __init__(self, path: Path, days: float, rows: int) -> None:
        self.name = "history"
        self.revision = 0
        """Goes up when a detection or a span begins or ends, so that pages know when to ask again."""
        self._path, self._days, self._rows = path, days, rows
        self._writer: sqlite3.Connection | None = None
        self._span: tuple[int, str, float] | None = None
        """Number, state and deadline of the span that the next report may extend."""
        try:
            self.connect()
        except OSError as error:
            raise LumenError(f"{path}: cannot keep the history here: {error.strerror or error}") from None
        finally:
            self.disconnect()

    def connect(self) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with _as_os_error():
            self._writer = database = sqlite3.connect(self._path)
            (owner,) = database.execute("PRAGMA application_id").fetchone()
            (version,) = database.execute("PRAGMA user_version").fetchone()
            tables = database.execute("SELECT name FROM sqlite_master").fetchall()
            if tables and owner != APPLICATION_ID:
                raise OSError("it is another program's database")
            if version > FORMAT_VERSION:
                raise OSError("it was written by a newer lumen-rf")
            database.execute("PRAGMA journal_mode = WAL")
            database.executescript(_SCHEMA)
            with database:
                self._prune(database)

    def disconnect(self) -> None:
        if self._writer:
            self._writer.close()
        self._writer = self._span = None

    def deliver(self, event: Event) -> None:
        if not self._path.exists():  # SQLite would go on writing to the deleted file.
            self.disconnect()
            self.connect()
        assert self._writer is not None
        with _as_os_error(), self._writer as database:
            news = self._extend(database, event) if isinstance(event, Health) else self._note(database, event)
            self._prune(database)
        self.revision += news

    def recent(self, since_s: float, limit: int) -> dict[str, Any]:
        """Detections last heard since a Unix time, newest first, and the spans of that stretch."""
        within = "WHERE end_s >= ? ORDER BY end_s DESC, number DESC LIMIT ?"
        events = self._read(f"SELECT event FROM detections {within}", since_s, limit)
        spans = self._read(f"SELECT state, start_s, end_s FROM spans {within}", since_s, MAX_SPANS)
        return {
            "total": self._read("SELECT count(*) FROM detections WHERE end_s >= ?", since_s)[0][0],
            "detections": [json.loads(event) for (event,) in events],
            "spans": [
                {"state": state, "start": _iso(start), "end": _iso(end)} for state, start, end in spans
            ],
        }

    def batches(self, since_s: float) -> Iterator[list[dict[str, Any]]]:
        """Every detection, oldest first. No transaction stays open while a slow reader takes its time."""
        query = (
            "SELECT number, event FROM detections WHERE number > ? AND +end_s >= ? ORDER BY number LIMIT ?"
        )
        number = 0
        while rows := self._read(query, number, since_s, _BATCH):
            number = rows[-1][0]
            yield [json.loads(event) for _, event in rows]

    def _read(self, query: str, *values: float) -> list[Any]:
        address = f"{self._path.absolute().as_uri()}?mode=ro"
        with _as_os_error(), closing(sqlite3.connect(address, uri=True)) as database:
            return database.execute(query, values).fetchall()

    def _note(self, database: sqlite3.Connection, event: Detection) -> bool:
        database.execute(
            "INSERT INTO detections (id, end_s, event) VALUES (?, ?, ?) "
            "ON CONFLICT (id) DO UPDATE SET end_s = excluded.end_s, event = excluded.event",
            (event.id, event.last_seen.timestamp(), json.dumps(event_json(event))),
        )
        return event.type != "updated"

    def _extend(self, database: sqlite3.Connection, health: Health) -> bool:
        """Reports that follow one another make a span. Between spans, the sensor was not running."""
        state = ("simulated" if health.simulated_source else "listening") if health.hearing else "deaf"
        now_s = health.time.timestamp()
        number, earlier, deadline_s = self._span or (0, "", 0.0)
        if unbroken := now_s <= deadline_s:
            database.execute("UPDATE spans SET end_s = max(end_s, ?) WHERE number = ?", (now_s, number))
        if news := not (unbroken and state == earlier):
            insert = "INSERT INTO spans (state, start_s, end_s) VALUES (?, ?, ?)"
            number = database.execute(insert, (state, now_s, now_s)).lastrowid or 0
        self._span = number, state, now_s + report_valid_s(health)
        return news

    def _prune(self, database: sqlite3.Connection) -> None:
        for table in ("detections", "spans"):
            database.execute(f"DELETE FROM {table} WHERE end_s < ?", (time.time() - 86400 * self._days,))
            database.execute(
                f"DELETE FROM {table} WHERE number <= (SELECT max(number) FROM {table}) - ?", (self._rows,)
            )


@contextmanager
def _as_os_error() -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise OSError(str(error)) from error


def _iso(time_s: float) -> str:
    return format_time(datetime.fromtimestamp(time_s, UTC))
