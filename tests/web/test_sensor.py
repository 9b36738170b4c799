"""`watch --web`, from samples to the browser."""

import json
import re
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from urllib.parse import urlsplit

import httpx
import psutil
import pytest
from playwright.sync_api import expect

from lumen_rf.sources.opening import open_source
from tests.outputs.support import wait_for

DRONE = "sim:mini-4-pro?snr=25&seconds=0.5"
SEGMENT = 2_000_000
STALLED_REQUESTS = 1000
RAW = ["-", "--format", "ci16", "--rate", "20M", "--freq", "2.45G"]


@pytest.fixture
def start_sensor(tmp_path):
    sensors = []

    def start(*arguments):
        command = [sys.executable, "-m", "lumen_rf", "watch", "starter", *arguments, "--web", "0"]
        log = tmp_path / "log"
        with (tmp_path / "events").open("w") as events, log.open("w") as errors:
            sensor = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=events, stderr=errors)
        sensors.append(sensor)
        wait_for(lambda: "Live page" in log.read_text() or sensor.poll() is not None, 300)
        assert sensor.poll() is None, log.read_text()
        sensor.url = re.search(r"http://\S+", log.read_text())[0]
        return sensor

    yield start
    for sensor in sensors:
        sensor.kill()
        sensor.wait()


def test_chromium_sees_a_simulated_drone_appear_and_go(start_sensor, tab, tmp_path):
    config = tmp_path / "sensor.toml"
    config.write_text("[debounce]\nlost_s = 1.0\n")
    # The drone comes back, so it does not matter when a slow browser starts to look.
    sensor = start_sensor("sim:mini-4-pro?snr=25&seconds=inf&on=0.5&off=3&every=6", "--config", config)
    tab.goto(sensor.url)
    expect(tab.locator("#headline")).to_have_text(re.compile("Drone link detected|Unknown link heard"))
    expect(tab.locator("#simulated")).to_contain_text(re.compile("Simulated source.*Simulated model"))
    expect(tab.locator(".band canvas")).to_be_visible()
    expect(tab.locator("#headline")).to_have_text("No drone link heard")
    expect(tab.locator("#rows tr.lost").first).to_contain_text("simulated")
    sensor.terminate()
    assert sensor.wait(120) == 0
    expect(tab.locator("#headline")).to_have_text("No connection")


def follow(url, done):
    """Ask what the page's script asks, as often. Returns the last frame seen."""
    newest = 0
    with httpx.Client(base_url=url, trust_env=False, timeout=120, verify=False) as http:
        while True:
            last_time = done.wait(0.25)
            http.get("/api/status").raise_for_status()
            newest = http.get(f"/api/waterfall?after={newest}").json()["newest"]
            if last_time:
                return newest


def stall(url):
    """A client that asks for the whole waterfall many times over, and reads none of it."""
    client = socket.socket()
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2048)
    client.connect(("127.0.0.1", urlsplit(url).port))
    client.sendall(b"GET /api/waterfall HTTP/1.1\r\nHost: localhost\r\n\r\n" * STALLED_REQUESTS)
    return client


def test_ten_clients_with_one_stalled_cost_no_samples_at_20_msps(start_sensor, tmp_path):
    """On a busy machine the wall clock proves nothing. So the buffer holds the whole run, which makes a
    sensor that waits for a client hang, and keeping up is judged by CPU time."""
    seconds, config = 5, tmp_path / "sensor.toml"
    config.write_text(f"buffer_s = {seconds + 2}\nhealth_s = 0.5\n")
    half_second = b"".join(block.samples for block in open_source(DRONE).blocks(SEGMENT))
    sensor, done = start_sensor(*RAW, "--config", config), threading.Event()

    def last_health():
        lines = (tmp_path / "events").read_text().split("\n")[:-1]
        return next((event for event in map(json.loads, reversed(lines)) if event["type"] == "health"), {})

    def play(seconds, segments):
        for _ in range(2 * seconds):
            sensor.stdin.write(half_second)
        sensor.stdin.flush()
        wait_for(lambda: last_health().get("segments", 0) >= segments, 300)
        return sum(psutil.Process(sensor.pid).cpu_times()[:2])

    cpu_before_s = play(2, 15)
    with stall(sensor.url) as stalled, ThreadPoolExecutor(9) as pool:
        clients = [pool.submit(follow, sensor.url, done) for _ in range(9)]
        try:
            cpu_s = play(seconds, 10 * seconds + 15) - cpu_before_s
        finally:
            done.set()
        assert min(client.result() for client in clients) > 20
        sensor.stdin.close()
        assert sensor.wait(120) == 0
        received = b""
        with suppress(ConnectionResetError):
            while piece := stalled.recv(1 << 20):
                received += piece
    assert 0 < received.count(b"200 OK") < STALLED_REQUESTS  # The server really was stuck on this client.
    last = last_health()
    assert (last["lost_samples"], last["gaps"]) == (0, 0)
    assert last["segments"] >= 10 * (seconds + 2) - 2
    assert cpu_s < seconds
    assert "Traceback" not in (tmp_path / "log").read_text()
