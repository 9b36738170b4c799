import json
import subprocess
import sys

import pytest

from lumen_rf import LumenError
from lumen_rf.reports.comparing import compare, plans_of

DATA = "sim:symax,bayang?rate=1M&sessions=4&seconds=0.2"
SETTINGS = {"arch": ["basic"], "fft_size": [128], "kernels": [[3], [5]], "epochs": 1, "quick": True}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A comparison from a script with no __main__ guard."""
    root = tmp_path_factory.mktemp("comparing")
    script = f"from lumen_rf.reports.comparing import compare\ncompare({DATA!r}, 'out', **{SETTINGS!r})\n"
    (root / "script.py").write_text(script)
    subprocess.run([sys.executable, "script.py"], cwd=root, check=True, timeout=500)
    return root / "out"


def stamps(folder):
    return {path.stem: path.stat().st_mtime_ns for path in folder.glob("models/*.onnx")}


def test_each_further_value_adds_a_run_in_which_it_alone_differs():
    sweeps = {"fft_size": [1024, 512], "depth": [3, 5], "kernels": [(3,), (5, 9)]}
    plans = plans_of(["basic", "field"], sweeps, {"seed": 4})
    assert {name: (plan.fft_size, plan.depth, plan.kernels, plan.seed) for name, plan in plans.items()} == {
        "basic": (1024, None, (3,), 4),
        "basic-fft-512": (512, None, (3,), 4),
        "basic-kernels-5-9": (1024, None, (5, 9), 4),
        "field": (1024, 3, None, 4),
        "field-fft-512": (512, 3, None, 4),
        "field-depth-5": (1024, 5, None, 4),
    }


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"arch": ["resnet"]}, "unknown network"),
        ({"arch": ["basic"], "depth": [3]}, "none of basic has the setting depth"),
        ({"fft_size": [1000]}, "power of two"),
        ({"arch": ["lumen"], "depth": range(100)}, "at most 64"),
    ],
)
def test_impossible_settings_are_refused_before_any_training(tmp_path, settings, message):
    with pytest.raises(LumenError, match=message):
        compare(DATA, tmp_path, **settings)


def test_too_few_sessions_are_refused_before_any_training(tmp_path):
    with pytest.raises(LumenError, match="3 sessions"):
        compare(DATA.replace("sessions=4", "sessions=2"), tmp_path, **SETTINGS)


def test_all_runs_are_scored_on_the_same_sessions(folder):
    first, second = json.loads((folder / "metrics.json").read_text())["models"]
    assert second["parameters"] - first["parameters"] == 8 * (5 - 3)
    assert first["sessions_scored"] == second["sessions_scored"] != []


def test_running_again_trains_only_what_is_missing_and_may_score_more(folder):
    before = stamps(folder)
    (folder / "models/basic-kernels-5.onnx").unlink()
    found = compare(DATA, folder, test="sim:dsmx?rate=1M&sessions=1&seconds=0.2", **SETTINGS)
    assert stamps(folder)["basic"] == before["basic"]
    assert stamps(folder)["basic-kernels-5"] > before["basic-kernels-5"]
    assert all(model["classes"]["dsmx"]["stranger"] for model in found["models"])


@pytest.mark.parametrize(("data", "epochs"), [(DATA, 2), (f"{DATA}&snr=9", 1)])
def test_a_model_from_other_data_or_settings_is_neither_reported_nor_replaced(folder, data, epochs):
    before = stamps(folder)
    with pytest.raises(LumenError, match="other data or with other settings"):
        compare(data, folder, **SETTINGS | {"epochs": epochs})
    assert stamps(folder) == before


def test_the_command_names_a_list_that_it_cannot_read(cli, tmp_path):
    done = cli("compare", DATA, "-o", tmp_path, "--fft-size", "1k", status=2)
    assert "--fft-size takes whole numbers" in done.stderr
