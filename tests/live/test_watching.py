"""The whole pipeline with the starter model, on simulated signals."""

import os
import subprocess
import sys
import threading
import time
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from lumen_rf.errors import LumenError
from lumen_rf.live import health, watching
from lumen_rf.live.events import Health
from lumen_rf.live.settings import WatchSettings
from lumen_rf.live.watching import Listener, watch
from lumen_rf.model.model import Model
from lumen_rf.sources.opening import open_source
from lumen_rf.sources.radios import radio

RAW = {"format": "ci16", "rate": "20M"}


def until(events, **wanted):
    """The events up to the first that has these fields. Health comes often, so this cannot wait for ever."""
    deadline, seen = time.monotonic() + 60, []
    for event in events:
        seen.append(event)
        if all(getattr(event, name, None) == value for name, value in wanted.items()):
            return seen
        assert time.monotonic() < deadline, seen[-3:]
    raise AssertionError(f"the events ended without {wanted}")


def changes(events):
    return [event for event in events if event.type in ("detected", "lost")]


def listening(model, source, listener=None, **settings):
    return closing(watch(model, source, WatchSettings(health_s=0.5, **settings), listener=listener))


def test_a_drone_is_detected_within_600_ms_once_and_lost_once(starter):
    scene = "sim:air-2s?seconds=5&on=0.55&off=1.5&snr=20"
    events = list(watch(starter, scene))
    detected, lost = changes(events)
    assert (detected.type, detected.label, detected.id) == ("detected", "ofdm-video", lost.id)
    assert 0.55 < detected.signal_s <= 0.55 + 0.6
    assert (detected.simulated, detected.simulated_source, lost.reason) == (True, True, "silent")
    assert (events[0].hearing, events[-1].reason, events[-1].segments) == (True, "stopped", 48)


def test_the_end_of_the_input_sends_the_pending_lost(starter, loops):
    samples = np.tile(np.fromfile(loops.drone, np.int16).reshape(-1, 2), (5, 1))
    detected, lost = changes(watch(starter, samples, WatchSettings(rate=20e6)))
    assert (lost.type, lost.reason, lost.signal_s, detected.frequency_hz) == ("lost", "stopped", 1.0, None)


def test_an_unplugged_radio_is_deaf_not_quiet_and_the_drone_is_not_lost(starter, soapy, loops, tmp_path):
    with listening(starter, soapy(file=loops.drone, faults=tmp_path)) as events:
        until(events, type="detected")
        (tmp_path / "unplug").touch()
        seen = until(events, reason="no device found")
        assert (seen[-1].hearing, seen[-1].active) == (False, 1)
        (tmp_path / "unplug").unlink()
        seen += until(events, hearing=True)
        assert seen[-1].reopens == 1
        assert seen[-1].lost_samples > 0
        assert changes(seen + until(events, type="updated")) == []


@pytest.mark.parametrize("fault", ["stall", "hang"])
def test_a_radio_that_goes_silent_is_deaf(starter, soapy, loops, tmp_path, monkeypatch, fault):
    monkeypatch.setattr(health, "DEAF_AFTER_S", 0.3)
    monkeypatch.setattr(radio, "STALL_S", 1.5)
    with listening(starter, soapy(file=loops.noise, faults=tmp_path)) as events:
        until(events, hearing=True)
        (tmp_path / fault).touch()
        until(events, reason="no samples are arriving")
        if fault == "hang":
            (tmp_path / fault).unlink()
        until(events, hearing=True, reopens=int(fault == "stall"))


def test_a_silent_pipe_is_deaf_and_then_hears_again(starter, loops, tmp_path, monkeypatch):
    monkeypatch.setattr(health, "DEAF_AFTER_S", 0.3)
    os.mkfifo(tmp_path / "pipe")
    with listening(starter, tmp_path / "pipe", **RAW) as events:
        until(events, reason="no samples are arriving")
        with (tmp_path / "pipe").open("wb") as pipe:
            pipe.write(loops.noise.read_bytes() * 2)
            until(events, hearing=True)
        until(events, reason="stopped")


@pytest.mark.parametrize(("value", "reason"), [(0, "all zero"), (127, "overloaded")])
def test_samples_that_can_hold_no_signal_are_deaf(starter, value, reason):
    samples = np.broadcast_to(np.int8(value), (30_000_000, 2))
    events = list(watch(starter, samples, WatchSettings(rate=20e6)))
    assert any(reason in (event.reason or "") and not event.hearing for event in events)


def test_an_overflow_is_reported_and_the_drone_is_still_found(starter, soapy, loops):
    with listening(starter, soapy(file=loops.drone, drop_at=7_000_000, ragged=1), buffer_s=5) as events:
        seen = until(events, type="updated")
    assert len(changes(seen)) == 1
    reports = [event for event in seen if isinstance(event, Health)]
    assert (reports[-1].lost_samples, reports[-1].gaps) == (1000, 1)
    assert sum("samples were lost in 1 gap(s)" in report.warnings for report in reports) == 1


def test_a_model_that_is_too_slow_says_so_and_still_finds_the_drone(starter, soapy, loops):
    slow = Model(starter.card, lambda features: time.sleep(0.15) or starter.runtime(features))
    with listening(slow, soapy(file=loops.drone)) as events:
        until(events, type="detected")
        report = next(
            event for event in events if isinstance(event, Health) and event.lost_samples and event.load
        )
    assert report.load > 1
    assert "processing barely keeps up" in report.warnings


def test_outputs_hear_of_a_drone_while_nobody_reads_the_events(starter, soapy, loops, monkeypatch):
    monkeypatch.setattr(watching, "QUEUED_EVENTS", 1)
    updated = threading.Event()

    class Waiting(Listener):
        def send(self, event):
            if event.type == "updated":
                updated.set()

    with listening(starter, soapy(file=loops.drone), Waiting()) as events:
        next(events)
        assert updated.wait(60)


def test_a_drone_at_one_of_three_frequencies_is_one_detection(starter, soapy, loops, caplog):
    caplog.set_level("INFO")
    source = soapy(file=loops.drone, file_freq=2.45e9, **{"else": loops.noise})
    with listening(starter, source, freq="2.45G,2.43G,2.475G", debounce={"lost_s": 0.5}) as events:
        seen = until(events, type="updated")
    assert [(event.type, event.center_hz) for event in changes(seen)] == [("detected", 2.45e9)]
    assert "the revisit time is 2.25 s" in caplog.text


def test_an_unknown_link_is_saved_under_its_id(starter, loops, tmp_path):
    suspicious = Model(starter.card, starter.runtime)
    suspicious.decide = lambda evidence: replace(starter.decide(evidence), status="unknown")
    samples = np.tile(np.fromfile(loops.drone, np.int16).reshape(-1, 2), (10, 1))
    detected, _ = changes(watch(suspicious, samples, WatchSettings(rate=20e6, save_unknown=tmp_path)))
    (clip,) = tmp_path.glob(f"unknown-*-{detected.id}.sigmf-meta")
    assert (detected.status, detected.label, detected.signal_s) == ("unknown", None, 1.8)
    assert np.array_equal(next(open_source(clip).blocks(1 << 30)).samples, samples[34_000_000:])


def test_a_failure_still_sends_lost_and_says_that_the_sensor_is_deaf(starter, loops):
    samples = np.tile(np.fromfile(loops.drone, np.int16).reshape(-1, 2) / np.float32(32768), (5, 1))
    samples[-1000:] = np.nan
    events = watch(starter, samples, WatchSettings(rate=20e6))
    seen = until(events, reason="the sensor has failed")
    assert [event.type for event in changes(seen)] == ["detected", "lost"]
    with pytest.raises(LumenError, match="NaN"):
        next(events)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rate": "10M"}, "narrower than the model"),
        ({"gain": 30}, "has no gain to set"),
        ({"freq": ["2.43G", "2.45G"], "dwell_s": 0.2}, "at least the model's window"),
    ],
)
def test_settings_that_cannot_work_are_refused(starter, settings, message):
    with pytest.raises(LumenError, match=message):
        next(watch(starter, "sim:noise", WatchSettings(**settings)))


REHEARSED = """
import gc, sys, lumen_rf
from numba.core.dispatcher import Dispatcher
from lumen_rf.live.watching import _warm_up
from lumen_rf.sources.opening import open_source

def compiled():
    return sum(len(each.signatures) for each in gc.get_objects() if isinstance(each, Dispatcher))

model, source = lumen_rf.load_model("starter"), open_source(sys.argv[1])
_warm_up(model, source.info)
before = compiled()
assert any([judgement.link() for judgement in model.judge(source)])
assert compiled() == before, (before, compiled())
"""


def test_nothing_is_left_to_compile_when_the_first_link_comes(cli, tmp_path):
    cli("simulate", tmp_path / "link", "--data", "sim:flysky?sessions=1&seconds=0.6")
    subprocess.run([sys.executable, "-c", REHEARSED, next(tmp_path.rglob("*.sigmf-meta"))], check=True)
