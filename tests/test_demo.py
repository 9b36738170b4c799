import shlex
from dataclasses import replace

import pytest

from lumen_rf import LumenError
from lumen_rf.cli.demo import outcome
from lumen_rf.demo import Script, demo
from lumen_rf.sources.opening import open_source

KEYS = "rate=1M&seconds=0.2"
TINY = Script(
    training=f"sim:symax,bayang,background?sessions=4&{KEYS}",
    only_scored=(f"sim:flysky?sessions=1&{KEYS}",),
    fresh=f"sim:symax,background,dsmx?seed=1&sessions=1&{KEYS}",
    choices={"arch": "basic", "epochs": 1, "fft_size": 128},
)


def test_the_demo_shows_its_true_score_and_what_to_try_next_and_can_be_run_again(tmp_path):
    folder = tmp_path / "my demo"
    with pytest.raises(LumenError, match="unknown network"):
        demo(folder, script=replace(TINY, choices={"arch": "stops the first run"}))
    (folder / "model.onnx").write_text("left by that run")
    metrics, trials = demo(folder, script=TINY)
    text = outcome(folder, metrics, trials)
    assert [trial.expected for trial in trials] == ["symax", "quiet", "unknown"]
    wrong = sum(trial.answer != trial.expected for trial in trials)
    assert text.count("WRONG") == wrong
    assert f"{3 - wrong} of 3 are right" in text
    assert "All signals are simulated" in text
    assert metrics["stress"] == {"scenes_redrawn": 2, "recordings_spoilt": 0, "not_available": []}
    _, _, model, scene, *flags = next(shlex.split(line) for line in text.splitlines() if " watch " in line)
    assert (model, flags[-2:]) == (str(folder / "model.onnx"), ["--web", "8080"])
    assert open_source(scene).info.samples is None


def test_the_demo_leaves_a_users_own_model_alone(tmp_path):
    (tmp_path / "model.onnx").write_text("mine")
    with pytest.raises(LumenError, match="is not a demo's"):
        demo(tmp_path, script=TINY)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
