import base64
import socket
import subprocess
import sys

import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families

from lumen_rf.errors import LumenError
from lumen_rf.live.events import OutputState
from lumen_rf.outputs import picture
from lumen_rf.web.waterfall import FRAMES, MAX_TUNINGS, Waterfall
from tests.outputs.support import MARKUP, detection, health, wait_for
from tests.web.support import BURST_OFFSET_HZ, RATE_HZ, snapshot


def test_the_status_never_calls_a_deaf_sensor_quiet(live):
    def after(*events):
        for event in events:
            live.send(event)
        return live.http.get("/api/status").json()["status"], live.http.get("/healthz").status_code

    assert after() == ("starting", 503)
    assert after(health()) == ("quiet", 200)
    assert after(detection(id="x", label=None)) == ("unknown", 200)
    assert after(detection()) == ("known", 200)
    assert after(detection("lost"), detection("lost", id="x", label=None)) == ("quiet", 200)
    assert after(health(hearing=False, reason="unplugged")) == ("deaf", 503)
    assert live.http.get("/healthz").json()["reason"] == "unplugged"


def test_healthz_fails_when_the_sensor_hangs(live, monkeypatch):
    monkeypatch.setattr(picture, "MIN_SILENCE_S", 0.01)
    live.send(health(interval_s=0.01))
    wait_for(lambda: live.http.get("/healthz").json()["reason"] == "the sensor has stopped reporting")


def test_prometheus_can_read_the_metrics(live):
    twins = (OutputState("https://hook", True, 0, 0), OutputState("https://hook", False, 3, 7))
    live.send(health(lost_samples=12, load=0.25, outputs=twins))
    live.send(detection(label=MARKUP + "\n\\"))
    families = text_string_to_metric_families(live.http.get("/metrics").text)
    found = {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}
    assert found["lumen_rf_hearing",] == found["lumen_rf_active_detections",] == 1
    assert (found["lumen_rf_lost_samples_total",], found["lumen_rf_load_ratio",]) == (12, 0.25)
    assert found["lumen_rf_detections_total", MARKUP + "\n\\", "known"] == 1
    assert found["lumen_rf_output_dropped_events_total", "1", "https://hook"] == 7
    assert ("lumen_rf_temperature_celsius",) not in found


@pytest.mark.parametrize(("feature", "fft_size"), [("waterfall", 128), ("psd", 8192)])
def test_a_burst_is_at_its_frequency_and_time_in_the_waterfall(live, feature, fft_size):
    live.show(snapshot(feature=feature, fft_size=fft_size))
    (band,) = wait_for(lambda: live.http.get("/api/waterfall").json()["bands"])
    (frame,) = band["frames"]
    cells = np.frombuffer(base64.b64decode(frame["cells"]), np.uint8).reshape(-1, frame["columns"])
    for row in (cells[0], band["spectrum_dbfs"]):
        assert (np.argmax(row) / len(row) - 0.5) * RATE_HZ == pytest.approx(BURST_OFFSET_HZ, abs=0.2e6)
    assert cells[0].max() / 4 > 30
    assert cells[1:].max() / 4 < 10
    assert live.http.get("/api/waterfall?after=1").json()["bands"][0]["frames"] == []


def test_the_waterfall_is_bounded_and_keeps_tunings_apart():
    waterfall = Waterfall()
    for center_hz in [*range(1, MAX_TUNINGS + 9), *[None, 2.44e9] * (FRAMES + 5)]:
        waterfall.add(snapshot(center_hz))
    bands = waterfall.since(0)["bands"]
    assert [len(band["frames"]) for band in bands] == [FRAMES, *[1] * (MAX_TUNINGS - 2), FRAMES]


@pytest.mark.parametrize("query", ["hours=nan", "hours=-1", "hours=soon", "limit=1e99"])
def test_a_bad_query_is_refused_by_name(live, query):
    answer = live.http.get(f"/api/detections?{query}")
    assert (answer.status_code, answer.text.split()[0]) == (400, query.partition("=")[0])


def test_the_page_is_read_only(live):
    for method in ("POST", "PUT", "DELETE"):
        for path in ("/", "/api/detections", "/static/app.js"):
            assert live.http.request(method, path).status_code == 405


def test_a_port_in_use_is_named(start_page):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        with pytest.raises(LumenError, match=f"port {port}.*in use"):
            start_page(port=port)


def test_settings_need_no_extra_and_serving_names_it():
    script = (
        "import sys; sys.modules.update(starlette=None, uvicorn=None, prometheus_client=None)\n"
        "from lumen_rf.web import *; serve(WebSettings(port=0))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "pip install 'lumen-rf[web]'" in done.stderr
