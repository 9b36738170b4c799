import csv
import io
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lumen_rf.errors import LumenError
from lumen_rf.web.export import csv_chunks
from lumen_rf.web.history import History
from tests.outputs.support import detection, health, wait_for


def ago(**how_long):
    return datetime.now(UTC) - timedelta(**how_long)


def stored(page, *events, query=""):
    for event in events:
        page.send(event)
    wait_for(lambda: not page.state().queued)
    return page.http.get(f"/api/detections{query}").json()


def test_history_survives_a_kill_and_says_which_detection_was_cut_off(start_page, tmp_path, pytestconfig):
    script = f"""
import os, pathlib
from lumen_rf.web import *
from tests.outputs.support import *
page = serve(WebSettings(port=0, history=pathlib.Path("{tmp_path}/history.sqlite")))
for event in (detection(id="gone"), detection("lost", id="gone"), detection(id="cut")):
    page.send(event)
wait_for(lambda: not page.state().queued)
os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=pytestconfig.rootpath).returncode == -9
    rows = stored(start_page(), detection(id="new"))["detections"]
    assert {row["id"]: row["state"] for row in rows} == {
        "gone": "lost",
        "cut": "interrupted",
        "new": "active",
    }


def test_history_is_bounded_in_age_and_in_size(start_page):
    page = start_page(history_days=2, history_rows=5)
    old = [detection("lost", id=f"{days} days", last_seen=ago(days=days)) for days in (3, 1.5)]
    assert [row["id"] for row in stored(page, *old, query="?hours=999")["detections"]] == ["1.5 days"]
    assert stored(page)["detections"] == []
    many = stored(
        page, *(detection("lost", id=str(number)) for number in range(20)), query="?hours=999&limit=2"
    )
    assert (many["total"], [row["id"] for row in many["detections"]]) == (5, ["19", "18"])


def test_spans_tell_a_quiet_night_from_a_deaf_or_stopped_sensor(live):
    reports = [(900, True), (890, True), (885, False), (875, False), (870, True), (20, True), (10, True)]
    spans = stored(live, *(health(time=ago(seconds=age), hearing=hearing) for age, hearing in reports))[
        "spans"
    ]

    def length_s(span):
        return round(
            (datetime.fromisoformat(span["end"]) - datetime.fromisoformat(span["start"])).total_seconds()
        )

    found = [(span["state"], length_s(span)) for span in sorted(spans, key=lambda span: span["start"])]
    assert found == [("listening", 15), ("deaf", 15), ("listening", 0), ("listening", 10)]


@pytest.mark.parametrize(
    ("statements", "cause"),
    [
        (None, "not a database"),
        ("CREATE TABLE notes (text)", "another program's"),
        ("PRAGMA user_version = 99", "newer lumen-rf"),
    ],
)
def test_a_file_that_is_not_our_history_is_refused_and_left_alone(tmp_path, statements, cause):
    path = tmp_path / "mine.db"
    if statements:
        with closing(sqlite3.connect(path)) as database:
            database.executescript(statements)
    else:
        path.write_text("my notes\n" * 100)
    before = path.read_bytes()
    with pytest.raises(LumenError, match=f"mine.db.*{cause}"):
        History(path, 30, 100)
    assert path.read_bytes() == before


def test_history_starts_again_if_its_file_is_deleted(live, tmp_path):
    stored(live, detection(id="before"))
    for path in tmp_path.glob("history.sqlite*"):
        path.unlink()
    assert [row["id"] for row in stored(live, detection(id="after"))["detections"]] == ["after"]


def test_the_export_holds_every_detection_with_numbers_as_numbers(live, monkeypatch):
    monkeypatch.setattr("lumen_rf.web.history._BATCH", 2)
    labels = ["=1+1", 'a,"b"\nc', "无人机", None, "plain"]
    stored(live, *(detection("lost", id=str(number), label=label) for number, label in enumerate(labels)))
    rows = list(csv.DictReader(io.StringIO(live.http.get("/api/detections.csv").content.decode("utf-8-sig"))))
    assert [row["label"] for row in rows] == ["'=1+1", 'a,"b"\nc', "无人机", "", "plain"]
    assert (rows[0]["id"], rows[0]["level_dbfs"], rows[0]["state"]) == ("0", "-31.0", "lost")


@given(st.text(' \t\r\n;,"=+-@a', max_size=8))
def test_no_cell_starts_a_formula_whatever_the_spreadsheet_splits_on(label):
    text = "".join(csv_chunks([[{"id": "x", "label": label, "nearest": f"a;={label}"}]]))
    for delimiter in ",;\t":
        cells = [
            cell for row in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter) for cell in row
        ]
        assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)
