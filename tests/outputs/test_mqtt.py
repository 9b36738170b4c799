import json
import logging
import re
import shutil
import subprocess
import sys

import pytest
from jinja2 import Template

from lumen_rf.live.events import event_json
from lumen_rf.outputs import Site, picture
from tests.outputs.support import MARKUP, detection, health, wait_for


def test_events_arrive_in_order_and_the_state_follows_them(mosquitto, output):
    broker = mosquitto()
    heard = broker.subscribe()
    to = output(broker.url)
    events = [detection(label=MARKUP), detection("updated", label=MARKUP), detection("lost", label=MARKUP)]
    for event in [health(), *events]:
        to.send(event)
    to.close(60)
    wait_for(lambda: heard.text("/availability")[-1:] == ["offline"])
    assert heard.json("lumen-rf/roof/events") == [event_json(event) for event in events]
    assert [state["classes"] for state in heard.json("/state")][-3:] == [[], [MARKUP], []]
    assert not any("img" in message.topic for message in heard)


def test_events_raised_while_the_broker_was_dead_arrive_when_it_returns(mosquitto, output):
    broker = mosquitto()
    heard = broker.subscribe("lumen-rf/#", session="lasting-listener")
    to = output(broker.url)
    to.send(detection(id="before"))
    wait_for(lambda: heard.json("/events") and not to.state().queued)
    wait_for(lambda: broker.database.exists() and b"lumen-rf/#" in broker.database.read_bytes())
    broker.kill()
    during = [f"during-{number}" for number in range(20)]
    for id in during:
        to.send(detection(id=id))
    wait_for(lambda: not to.state().connected)
    assert to.state().queued == 20
    broker.start()
    to.send(detection(id="after"))
    wait_for(lambda: heard.json("/events")[-1]["id"] == "after")
    assert [event["id"] for event in heard.json("/events") if event["id"] != "before"] == [*during, "after"]
    wait_for(lambda: to.state().queued == 0)
    assert (to.state().connected, to.state().dropped) == (True, 0)


def test_a_broker_that_forgot_everything_is_told_again_without_waiting_for_an_event(mosquitto, output):
    broker = mosquitto()
    to = output(broker.url)
    to.send(detection())
    wait_for(lambda: not to.state().queued)
    broker.kill()
    broker.database.unlink(missing_ok=True)
    broker.start()
    heard = broker.subscribe()
    wait_for(lambda: heard.text("/availability") == ["online"] and heard.json("/drone/config"))
    assert wait_for(lambda: heard.json("/state"))[-1]["detected"]


def test_the_last_will_marks_a_killed_sensor_offline(mosquitto):
    broker = mosquitto()
    heard = broker.subscribe("+/+/availability")
    script = f"from lumen_rf.outputs import *; open_output({broker.url!r}, Site('roof')); input()"
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE) as sensor:
        wait_for(lambda: heard)
        sensor.kill()
    wait_for(lambda: heard.text("availability") == ["online", "offline"])
    late = broker.subscribe("+/+/availability")
    assert wait_for(lambda: late.text("availability")) == ["offline"]


def test_a_sensor_that_stops_reporting_is_published_as_deaf(mosquitto, output, monkeypatch):
    monkeypatch.setattr(picture, "MIN_SILENCE_S", 0.1)
    broker = mosquitto()
    heard = broker.subscribe()
    output(broker.url).send(health(interval_s=0.1))
    wait_for(
        lambda: "the sensor has stopped reporting" in [state["reason"] for state in heard.json("/state")]
    )


def test_discovery_makes_entities_whose_templates_read_the_real_payloads(mosquitto, output):
    broker = mosquitto()
    heard = broker.subscribe()
    to = output(broker.url, Site("Nörth gate/#1"))
    to.send(health(load=0.25, level_dbfs=-40.0, temperature_c=55.0))
    to.send(detection(label=MARKUP))
    wait_for(lambda: any(state["detected"] for state in heard.json("/state")))
    # The pattern that Home Assistant holds discovery topics to.
    pattern = r"homeassistant/\w+/[a-zA-Z0-9_-]+/([a-zA-Z0-9_-]+)/config"
    configs = {re.fullmatch(pattern, m.topic)[1]: json.loads(m.payload) for m in heard if "config" in m.topic}
    assert len({config["unique_id"] for config in configs.values()}) == len(configs) == 8

    def shown(key):
        for rule in configs[key]["availability"]:
            value = heard.text(rule["topic"])[-1]
            if "value_template" in rule:
                value = Template(rule["value_template"]).render(value_json=json.loads(value))
            if value != "online":
                return "unavailable"
        payload = heard.json(configs[key]["state_topic"])[-1]
        return Template(configs[key]["value_template"]).render(value_json=payload)

    assert [shown(key) for key in ("drone", "link", "deaf")] == ["ON", MARKUP, "OFF"]
    assert [float(shown(key)) for key in ("load", "level", "temperature", "lost_samples")] == [25, -40, 55, 0]
    assert json.loads(shown("detection"))["event_type"] == "detected"
    to.send(health(hearing=False, reason="unplugged"))
    wait_for(lambda: shown("deaf") == "ON")
    assert shown("drone") == shown("link") == "unavailable"


def test_the_topic_can_be_chosen_and_discovery_turned_off(mosquitto, output):
    broker = mosquitto()
    heard = broker.subscribe()
    output(f"{broker.url}/farm/barn/?discovery=0").send(detection())
    wait_for(lambda: heard.json("farm/barn/events"))
    assert all(message.topic.startswith("farm/barn/") for message in heard)


@pytest.mark.skipif(not shutil.which("mosquitto_passwd"), reason="install mosquitto")
def test_credentials_come_from_the_environment_and_never_show(
    mosquitto, output, tmp_path, monkeypatch, caplog
):
    caplog.set_level(logging.DEBUG)
    subprocess.run(["mosquitto_passwd", "-c", "-b", tmp_path / "users", "sensor", "right/s3cret"], check=True)
    broker = mosquitto(f"password_file {tmp_path / 'users'}")
    wrong = output(f"mqtt://sensor:wrong-s3cret@127.0.0.1:{broker.port}")
    wait_for(lambda: "Not authorized" in caplog.text)
    in_url = output(f"mqtt://sensor:right%2Fs3cret@127.0.0.1:{broker.port}")
    monkeypatch.setenv("LUMEN_RF_MQTT_USERNAME", "sensor")
    monkeypatch.setenv("LUMEN_RF_MQTT_PASSWORD", "right/s3cret")
    right = output(broker.url)
    wait_for(lambda: right.state().connected and in_url.state().connected)
    assert not wrong.state().connected
    assert "s3cret" not in caplog.text + repr([wrong.state(), in_url.state(), right.state()])


def test_tls_verifies_the_broker_and_can_show_a_certificate(mosquitto, output, pem, caplog):
    files = f"cafile {pem.cert}\ncertfile {pem.cert}\nkeyfile {pem.key}"
    broker = mosquitto(f"{files}\nrequire_certificate true\nallow_anonymous true")
    heard = broker.subscribe(prepare=lambda client: client.tls_set(pem.cert, pem.cert, pem.key))
    url = f"mqtts://127.0.0.1:{broker.port}"
    output(url).send(detection(id="untrusted"))
    wait_for(lambda: "CERTIFICATE_VERIFY_FAILED" in caplog.text)
    output(f"{url}?ca={pem.cert}&cert={pem.cert}&key={pem.key}").send(detection(id="trusted"))
    assert [event["id"] for event in wait_for(lambda: heard.json("/events"))] == ["trusted"]
