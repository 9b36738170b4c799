import json
import subprocess
import sys

import pytest

from lumen_rf.live.events import event_json
from tests.outputs.support import detection, health, wait_for


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize("form", ["{}", "file:{}", "file://{}", "jsonl:{}"])
def test_events_are_added_after_what_the_file_holds(output, tmp_path, form):
    path = tmp_path / "my events.jsonl"
    path.write_text('{"earlier": true}')
    to, event = output(form.format(path)), detection(label="two\nlines\u2028é")
    to.send(event)
    to.close(60)
    assert lines(path) == [{"earlier": True}, event_json(event)]


def test_a_rotated_file_is_started_again(output, tmp_path):
    path = tmp_path / "events.jsonl"
    to = output(str(path))
    to.send(detection())
    wait_for(path.read_text)
    path.rename(tmp_path / "events.jsonl.1")
    to.send(detection("lost"))
    to.close(60)
    assert [line["type"] for line in lines(path)] == ["lost"]


def test_unknown_links_and_repeats_can_be_left_out(output, tmp_path):
    to = output(f"{tmp_path}/events.jsonl?unknown=0&repeats=0")
    updates = [detection("updated"), detection("updated", label="video")]
    for event in [
        health(),
        health(),
        detection(id="x", label=None),
        detection(),
        *updates,
        health(hearing=False),
    ]:
        to.send(event)
    to.close(60)
    gist = [line.get("label", line.get("hearing")) for line in lines(tmp_path / "events.jsonl")]
    assert gist == [True, "hopper", "video", False]


def test_a_full_disk_leaves_no_half_line_and_the_event_is_written_later(tmp_path, pytestconfig):
    script = f"""
import logging, resource
from lumen_rf.outputs import *
from tests.outputs.support import *
class Relief(logging.Handler):
    def emit(self, record):
        print(record.getMessage())
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
logging.getLogger().addHandler(Relief())
before = resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (600, before[1]))
to = open_output("{tmp_path}/events.jsonl", Site())
for id in "abc":
    to.send(detection(id=id))
to.close(60)
"""
    said = subprocess.check_output([sys.executable, "-B", "-c", script], cwd=pytestconfig.rootpath, text=True)
    assert "File too large" in said
    assert [line["id"] for line in lines(tmp_path / "events.jsonl")] == ["a", "b", "c"]
