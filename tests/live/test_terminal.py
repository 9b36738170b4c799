import io
from dataclasses import replace
from datetime import UTC, datetime

from rich.console import Console

from lumen_rf.live.events import Detection, Health, OutputState
from lumen_rf.live.terminal import show_events

NOW = datetime(2030, 1, 1, 12, tzinfo=UTC)


def test_changes_are_listed_deafness_is_plain_and_labels_stay_text():
    label = "[/bold]\x1b[2J"
    detected = Detection(
        **dict.fromkeys(("time", "first_seen", "last_seen"), NOW),
        **{"type": "detected", "id": "1", "status": "known", "label": label, "nearest": label},
        **{
            "confidence": 0.9,
            "simulated": False,
            "frequency_hz": 2.4471e9,
            "bandwidth_hz": 812e3,
            "level_dbfs": -40,
        },
    )
    deaf = Health(time=NOW, hearing=False, reason="unplugged", outputs=(OutputState("mqtt", False, 3, 0),))
    screen = io.StringIO()
    show_events([detected, replace(detected, type="updated"), deaf], Console(file=screen, width=200))
    lines = screen.getvalue().splitlines()
    assert lines[:2] == [
        "2030-01-01 12:00:00Z  detected  [/bold]?[2J 90%, 2.4471 GHz, 810 kHz wide, -40 dBFS",
        "2030-01-01 12:00:00Z  DEAF      unplugged",
    ]
    assert "DEAF: unplugged" in lines
    assert "mqtt: DOWN, 3 queued, 0 dropped" in lines
    assert "Quiet" not in lines
