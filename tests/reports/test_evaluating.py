import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from lumen_rf import LumenError, SourceOptions, load_model, train
from lumen_rf.reports.evaluating import evaluate
from lumen_rf.reports.wording import summary
from lumen_rf.sources.opening import open_source

OPTIONS = SourceOptions(sample_rate_hz=250e3, center_hz=433e6)
ODD = "_<b>&$x^$"
SCENES = "sim:mini-4-pro,neo,phantom-3-se,syma-x5?rate=1M&sessions=4&seconds=0.1"


def record(path, widths, seed):
    """Noise, with bursts of so many random lines in it."""
    rng = np.random.default_rng([seed, widths])
    index = np.arange(125_000)
    samples = rng.normal(0, 0.01, (len(index), 2)) @ [1, 1j]
    for line in range(widths):
        samples += (
            0.1 * np.exp(2j * np.pi * (0.03 * line + rng.random() / 500) * index) * (index % 9000 < 2000)
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    samples.astype(np.complex64).tofile(path)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A model of three classes, of which `rare` has a single session, and then a stranger in its data."""
    root = tmp_path_factory.mktemp("evaluating")
    for label, widths, sessions in (("narrow", 1, 5), (ODD, 12, 5), ("rare", 4, 1), ("background", 0, 5)):
        for seed in range(sessions):
            record(root / "data" / label / f"{seed}.cf32", widths, seed)
    train(root / "data", root / "model.onnx", options=OPTIONS, arch="basic", fft_size=128, epochs=6)
    for seed in range(2):
        record(root / "data/stranger" / f"{seed}.cf32", 25, seed)
    record(root / "data/rare/later.cf32", 4, 9)
    return root


@pytest.fixture(scope="module")
def found(folder):
    return evaluate(folder / "model.onnx", folder / "data", folder / "out", options=OPTIONS)


def quickly(folder, data, output, **more):
    return evaluate(folder / "model.onnx", data, output, options=OPTIONS, quick=True, **more)


def test_the_figures_are_those_of_identify_on_the_sessions_that_the_report_names(folder, found):
    model, (figures,) = load_model(folder / "model.onnx"), found["models"]
    assert set(figures["sessions_left_out"]) == {session.name for session in model.card.sessions}
    right = [
        verdict.nearest == session.split("/")[0]
        for session in figures["sessions_scored"]
        if session.split("/")[0] in model.card.classes
        for verdict in list(model.identify(open_source(folder / "data" / session, OPTIONS)))[:-1]
    ]
    windows = figures["views"]["by_class"]["windows"]
    assert (windows["count"], windows["nearest"]["accuracy"]["value"]) == (len(right), np.mean(right))
    assert json.loads((folder / "out/metrics.json").read_text()) == found


def test_an_unknown_label_is_a_stranger_and_background_gives_false_alarms(found):
    (figures,) = found["models"]
    assert [label for label, row in figures["classes"].items() if row["stranger"]] == ["stranger"]
    assert figures["views"]["by_class"]["open_set"]["count"] == 10
    assert (figures["false_alarms"]["seconds"], figures["false_alarms"]["alarms"]) == (pytest.approx(0.5), 0)


def test_the_baseline_learns_from_the_sessions_left_out(found):
    assert found["baseline"]["sessions_trained_on"] == len(found["models"][0]["sessions_left_out"])
    assert found["baseline"]["views"]["by_class"]["nearest"]["accuracy"]["value"] == 1


def test_recordings_are_spoilt_and_what_cannot_be_had_is_named(found):
    assert (found["signals"], found["stress"]["recordings_spoilt"]) == ("real", 3)
    assert "Wi-Fi, 20 dB over the noise" in found["stress"]["not_available"]
    weakest = found["models"][0]["snr"][0]
    assert (weakest["snr_db"], weakest["views"]["by_class"]["label"]["accuracy"]["value"]) == (-18, 0)


def test_the_page_stands_alone_keeps_names_as_text_and_marks_untested_classes(folder, found):
    page = (folder / "out/report.html").read_text()
    assert page.count("<img ") == page.count('src="data:image/svg+xml') == page.count("src=") >= 7
    assert ODD not in page
    assert "_&lt;b&gt;&amp;$x^$" in page
    assert "rare †" in page
    assert "Not independently tested: rare." in summary(found)


def test_a_copy_of_a_training_session_is_left_out_under_any_name(folder, found, tmp_path):
    (tmp_path / "data/narrow").mkdir(parents=True)
    used = next(name for name in found["models"][0]["sessions_left_out"] if name.startswith("narrow"))
    shutil.copy(folder / "data" / used, tmp_path / "data/narrow/copy.cf32")
    with pytest.raises(LumenError, match="none can test it"):
        quickly(folder, tmp_path / "data", tmp_path / "out")
    record(tmp_path / "data/narrow/new.cf32", 1, 77)
    assert quickly(folder, tmp_path / "data", tmp_path / "out")["models"][0]["sessions_scored"] == [
        "narrow/new.cf32"
    ]


def test_an_existing_report_is_kept(folder, found):
    with pytest.raises(LumenError, match=r"report\.html: already exists"):
        quickly(folder, folder / "data", folder / "out")
    with pytest.raises(LumenError, match="is a file"):
        quickly(folder, folder / "data", folder / "model.onnx", force=True)


@pytest.mark.parametrize(("label", "widths"), [("background", 0), ("stranger", 25), ("narrow", 0)])
def test_data_with_nothing_to_name_still_gives_a_report(folder, tmp_path, label, widths):
    record(tmp_path / "data" / label / "only.cf32", widths, 55)
    found = evaluate(folder / "model.onnx", tmp_path / "data", tmp_path / "out", options=OPTIONS)
    assert found["models"][0]["views"]["by_class"]["windows"] is found["baseline"] is None
    assert "No held-out window holds a burst" in (tmp_path / "out/report.html").read_text()
    assert "Sessions: 1 scored" in summary(found)


def test_the_command_needs_no_pytorch(folder, tmp_path):
    program = (
        "import sys; from lumen_rf.cli import main\ntry: main()\nfinally: assert 'torch' not in sys.modules"
    )
    arguments = [
        "evaluate",
        folder / "model.onnx",
        folder / "data",
        "-o",
        tmp_path,
        "--rate",
        "250k",
        "--quick",
    ]
    done = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert str(tmp_path / "report.html") in done.stdout


def test_simulated_aircraft_are_also_counted_by_link_and_a_redrawn_session_stays_left_out(tmp_path):
    model = train(SCENES, tmp_path / "model.onnx", arch="basic", fft_size=128, epochs=1)
    found = evaluate(model, f"{SCENES}&snr=25", tmp_path, quick=True)
    (figures,) = found["models"]
    assert found["signals"] == "simulated"
    assert len(figures["sessions_scored"]) == 4
    assert figures["views"]["by_link"]["merged"] == ["mini-4-pro + neo"]
    assert [label for label, row in figures["classes"].items() if row["wifi_only"]] == ["phantom-3-se"]
    counts = {key: view["windows"]["count"] for key, view in figures["views"].items()}
    assert counts["by_class"] == counts["by_link"] + counts["wifi_only"]
    assert "All signals are simulated" in (tmp_path / "report.html").read_text()
