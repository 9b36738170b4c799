"""Events to send, and real peers on loopback to send them to."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from lumen_rf.live.events import Detection, Health
from lumen_rf.outputs import Site

SITE = Site("roof", 51.5, -0.00001, 750.0)
MARKUP = '<img src=x onerror="document.title=1">&amp; {{ 7 * 7 }} #/+'


def detection(type="detected", id="a1", label="hopper", **fields):
    now = datetime.now(UTC)
    defaults = {
        "time": now,
        "first_seen": now,
        "last_seen": now,
        "status": "known" if label else "unknown",
        "nearest": label or "other",
        "confidence": 0.9,
        "simulated": False,
        "center_hz": 2.44e9,
        "frequency_hz": 2.4435e9,
        "bandwidth_hz": 2e6,
        "level_dbfs": -31.0,
    }
    return Detection(type=type, id=id, label=label, **{**defaults, **fields})


def health(**fields):
    return Health(**{"time": datetime.now(UTC), "hearing": True, **fields})


def wait_for(condition, timeout_s=60):
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Mosquitto:
    """The real broker. It saves each change to disk, so that sessions outlive a kill."""

    def __init__(self, folder, settings):
        self.program = shutil.which("mosquitto") or shutil.which(
            "mosquitto", path="/usr/sbin:/usr/local/sbin"
        )
        if not self.program:
            pytest.skip("install mosquitto")
        self.port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self.database = folder / "mosquitto.db"
        self.config = folder / "mosquitto.conf"
        self.config.write_text(
            f"user root\nlistener {self.port} 127.0.0.1\n{settings}\n"
            f"persistence true\npersistence_location {folder}/\nautosave_interval 1\n"
        )
        self.clients = []
        self.start()

    def start(self):
        self.process = subprocess.Popen([self.program, "-c", self.config], stderr=subprocess.DEVNULL)
        wait_for(self._listening)

    def _listening(self):
        assert self.process.poll() is None, "mosquitto did not start"
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
        return False

    def kill(self):
        self.process.kill()
        self.process.wait()

    def subscribe(self, topic="#", session="", prepare=lambda client: None):
        heard, subscribed = Heard(), []
        client = Client(CallbackAPIVersion.VERSION2, session, clean_session=not session)
        client.on_message = lambda _client, _data, message: heard.append(message)
        client.on_subscribe = lambda *_: subscribed.append(True)
        client.reconnect_delay_set(1, 1)
        prepare(client)
        client.connect("127.0.0.1", self.port)
        client.subscribe(topic, qos=1)
        client.loop_start()
        self.clients.append(client)
        wait_for(lambda: subscribed)
        return heard

    def stop(self):
        for client in self.clients:
            client.disconnect()
            client.loop_stop()
        self.kill()


class Heard(list):
    def text(self, ending):
        return [message.payload.decode() for message in list(self) if message.topic.endswith(ending)]

    def json(self, ending):
        return [json.loads(text) for text in self.text(ending)]
