"""`watch --to`, from samples to each destination."""

import json
import socket

from tests.outputs.support import wait_for


def test_a_dead_output_costs_the_others_nothing_and_health_says_so(cli, mosquitto, tmp_path):
    broker, file = mosquitto(), tmp_path / "events.jsonl"
    heard = broker.subscribe("lumen-rf/roof/events")
    with socket.create_server(("127.0.0.1", 0)) as never_answers:
        hook = f"http://127.0.0.1:{never_answers.getsockname()[1]}"
        outputs = ["--to", f"{hook}/s3cret", "--to", broker.url, "--to", file]
        done = cli("watch", "starter", "sim:mini-4-pro?snr=25&seconds=2.5", "--name", "roof", *outputs)
    events = [json.loads(line) for line in done.stdout.splitlines()]
    detections = [event for event in events if event["type"] != "health"]
    assert (detections[0]["type"], detections[-1]["type"]) == ("detected", "lost")
    assert file.read_text() == done.stdout
    wait_for(lambda: heard.json("events") == detections)
    assert events[-1]["outputs"][0] == {
        "name": hook,
        "connected": False,
        "queued": len(events) - 1,
        "dropped": 0,
    }
    assert f"not delivered: {len(events)}" in done.stderr
    assert "s3cret" not in done.stdout + done.stderr
