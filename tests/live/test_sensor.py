"""Settings files, and the `watch` command as a service runs it."""

import json
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

from lumen_rf.errors import LumenError
from lumen_rf.sensor import load_settings
from tests.outputs.support import Mosquitto, free_port, wait_for

EXAMPLE = Path(__file__).parents[2] / "deploy" / "sensor.toml"


def test_the_example_loads_even_as_notepad_saves_it_and_flags_win(tmp_path):
    saved = tmp_path / "sensor.toml"
    saved.write_text(EXAMPLE.read_text(), encoding="utf-8-sig", newline="\r\n")
    settings = load_settings(saved, {"gain": 10, "site": {"radius_m": 900}})
    assert settings.freq == (2.43e9, 2.45e9, 2.475e9)
    assert (settings.gain, settings.site.name, settings.site.radius_m) == (10, "roof", 900)
    assert (settings.web.port, settings.realtime) == (8080, True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("frq = 1", "frq is not a setting; did you mean freq?"),
        ("[site]\nlatitud = 1", "site.latitud is not a setting; did you mean latitude?"),
        ("[web]\ngain = 1", "gain belongs above the first [table]"),
        ("[site]\nlatitude = 91\nlongitude = 0", "latitude must be from -90 to 90"),
        ("freq = 'high'", "'high' is not a frequency"),
        ("buffer_s = nan", "buffer_s: Input should be a finite number"),
        ("freq = 2.45G", "is not TOML"),
        ("#" * 70_000, "too large"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, text, message):
    (tmp_path / "sensor.toml").write_text(text)
    with pytest.raises(LumenError, match=r"sensor\.toml: ") as error:
        load_settings(tmp_path / "sensor.toml", {"model": "starter", "source": "-"})
    assert message in str(error.value)


def test_no_source_is_a_short_message(cli):
    assert "no source was given" in cli("watch", "starter", status=2).stderr


def test_a_pipe_gives_json_lines_and_its_end_gives_lost(cli, loops, tmp_path):
    flags = ["--format", "ci16", "--rate", "20M", "--to", tmp_path / "events.jsonl"]
    done = cli("watch", "starter", "-", *flags, stdin=loops.drone.read_bytes() * 5)
    events = [json.loads(line) for line in done.stdout.splitlines()]
    detected, lost = (event for event in events if event["type"] != "health")
    assert (detected["type"], lost["type"], lost["id"]) == ("detected", "lost", detected["id"])
    assert (detected["status"], detected["label"], detected["time"][-1]) == ("known", "analog-video", "Z")
    assert (tmp_path / "events.jsonl").read_text() == done.stdout


@contextmanager
def sensor(*arguments, **popen):
    command = [sys.executable, "-m", "lumen_rf", "watch", "starter", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, **popen) as process:
        try:
            yield process, map(json.loads, process.stdout)
        finally:
            process.kill()


def test_a_detection_outlasts_a_dead_broker_and_sigterm_sends_lost(soapy, loops, tmp_path):
    broker = Mosquitto(tmp_path, "allow_anonymous true")
    try:
        heard = broker.subscribe("lumen-rf/#", session="lasting-listener")
        wait_for(lambda: broker.database.exists() and b"lumen-rf/#" in broker.database.read_bytes())
        broker.kill()
        port = free_port()
        page = ["--web", port, "--history", tmp_path / "history.sqlite"]
        with sensor(soapy(file=loops.drone), "--to", broker.url, *page) as (process, events):
            first = next(events)
            assert [output["connected"] for output in first["outputs"]] == [False, True]
            detected = next(event for event in events if event["type"] == "detected")
            with closing(
                build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/api/status")
            ) as answer:
                assert [each["id"] for each in json.load(answer)["active"]] == [detected["id"]]
            broker.start()
            wait_for(lambda: detected in heard.json("/events"))
            process.terminate()
            lost, last = list(events)[-2:]
            assert process.wait(60) == 0
        assert (lost["type"], lost["reason"], last["hearing"]) == ("lost", "stopped", False)
        wait_for(lambda: lost in heard.json("/events"))
    finally:
        broker.stop()


def test_sigterm_is_obeyed_while_a_pipe_is_silent():
    with sensor("-", "--format", "ci8", "--rate", "20M", stdin=subprocess.PIPE) as (process, events):
        assert next(events)["reason"] == "no samples are arriving"
        process.terminate()
        assert process.wait(60) == 0
