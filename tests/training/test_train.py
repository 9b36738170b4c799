import json
import logging

import numpy as np
import pytest
import torch

import lumen_rf
from lumen_rf.data.catalog import load_catalog
from lumen_rf.data.preparing import features_of
from lumen_rf.data.split import Stretch
from lumen_rf.data.windows import screened_windows
from lumen_rf.features.settings import FrontEnd
from lumen_rf.model.card import Epoch
from lumen_rf.training import loop
from lumen_rf.training.exporting import weights_of
from lumen_rf.training.networks import PaperNetwork
from lumen_rf.training.paper_recipe import PaperRecipe, z_score_statistics
from lumen_rf.training.plan import Plan
from tests.signals import TOY_RATE_HZ, band, keyed, noise, save, toy, toy_set

QUICK = {"arch": "lumen", "fft_size": 256, "epochs": 3}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return toy_set(tmp_path_factory.mktemp("toys"), {"narrow": 8, "wide": 8, "busy": 1})


def summary(model, samples, rate_hz=TOY_RATE_HZ):
    return list(model.identify(samples, sample_rate_hz=rate_hz))[-1]


def same_weights(first, second):
    ours, theirs = (weights_of(model.runtime.graph) for model in (first, second))
    return all(torch.equal(ours[name], theirs[name]) for name in ours)


@pytest.mark.parametrize("choices", [QUICK | {"epochs": 10}, {"arch": "field", "epochs": 3}])
def test_a_trained_model_names_new_sessions_and_marks_a_class_it_could_not_test(
    data, tmp_path, choices, caplog
):
    model = lumen_rf.train(data, tmp_path / "m.onnx", **choices)
    for label, seed in (("narrow", 77), ("wide", 77), ("busy", 0)):  # One session promises nothing of others.
        assert summary(model, toy(label, seed)).nearest == label
    assert summary(model, toy("wide", 78)).label == "wide"
    assert summary(model, toy("background", 0)).status == "quiet"
    assert model.card.not_independently_tested == ["busy"]
    assert model.card.simulated == []
    assert "no 'background' class" in caplog.text
    assert str(data).encode() not in (tmp_path / "m.onnx").read_bytes()


def test_an_interrupted_run_resumes_and_ends_as_an_unbroken_one(data, tmp_path, monkeypatch, caplog):
    unbroken = lumen_rf.train(data, tmp_path / "a.onnx", **QUICK)
    save_checkpoint = loop._save

    def interrupt(*arguments):
        save_checkpoint(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(loop, "_save", interrupt)
        with pytest.raises(KeyboardInterrupt):
            lumen_rf.train(data, tmp_path / "b.onnx", **QUICK)
    assert not (tmp_path / "b.onnx").exists()
    with caplog.at_level(logging.INFO):
        resumed = lumen_rf.train(data, tmp_path / "b.onnx", **QUICK)
    assert "Resuming an interrupted run after epoch 1" in caplog.text
    assert same_weights(unbroken, resumed)
    assert not same_weights(unbroken, lumen_rf.train(data, tmp_path / "c.onnx", **QUICK, seed=1))


def test_mixed_rates_use_the_lowest_and_find_a_link_off_centre(tmp_path, caplog):
    data = toy_set(tmp_path / "data", {"narrow": 3})
    for seed in range(3):
        link = keyed(band(600_000, 0.1, 0.25, seed), 1e6, 0.006, 0.02)
        save(data / "wide" / f"s{seed}_433.92M_1000k.cf32", link + noise(600_000, seed + 9, 0.02))
    with caplog.at_level(logging.INFO):
        model = lumen_rf.train(data, tmp_path / "m.onnx", **QUICK)
    assert "mixed rates" in caplog.text
    assert model.card.front_end.sample_rate_hz == TOY_RATE_HZ
    assert summary(model, toy("wide", 5)).nearest == "wide"


def test_the_rate_halves_on_a_plateau_and_training_stops_after_ten(data):
    windows = screened_windows(
        map(Stretch.whole, features_of(load_catalog([data]), FrontEnd("psd", 250e3, 256))), 1
    )
    recipe = PaperRecipe(
        PaperNetwork(Plan("basic").layout, 1, 256, 3), ["busy", "narrow", "wide"], windows, windows, None
    )
    flat = [Epoch(train_loss=1, train_accuracy=0, validation_loss=1, validation_accuracy=0, learning_rate=0)]
    assert [recipe.learning_rate(flat * n, 0) for n in (4, 5, 8, 9)] == [1e-3, 5e-4, 5e-4, 2.5e-4]
    assert [recipe.stops_early(flat * n) for n in (10, 11)] == [False, True]


def test_the_z_score_comes_from_the_lowest_gain(tmp_path):
    save(tmp_path / "low_250k.cf32", noise(150_000, 1, 0.01))
    save(tmp_path / "high_250k.cf32", noise(150_000, 2, 0.1))
    (tmp_path / "set.csv").write_text(
        "path,label,gain\nlow_250k.cf32,background,40\nhigh_250k.cf32,background,70\n"
    )
    recordings = features_of(load_catalog([tmp_path / "set.csv"]), FrontEnd("psd", 250e3, 256))
    mean_db, _ = z_score_statistics(screened_windows(map(Stretch.whole, recordings), 1))
    np.testing.assert_allclose(mean_db, -40, atol=1)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--arch", "resnet"], "choose from"),
        (["--device", "tpu"], "no device"),
        (["--epochs", "0"], "at least 1"),
        (["--arch", "lumen", "--kernels", "4"], "odd"),
        (["--fft-size", "1000"], "power of two"),
    ],
)
def test_bad_settings_are_refused(data, tmp_path, cli, flags, cause):
    assert cause in cli("train", data, "-o", tmp_path / "m.onnx", *flags, status=2).stderr


def test_an_existing_output_is_kept(data, tmp_path, cli):
    (tmp_path / "m.onnx").write_text("precious")
    assert "--force" in cli("train", data, "-o", tmp_path / "m.onnx", status=2).stderr
    assert (tmp_path / "m.onnx").read_text() == "precious"


def test_a_class_with_no_signal_is_refused(tmp_path):
    data = toy_set(tmp_path / "data", {"wide": 1})
    save(data / "mute/s_250k.cf32", noise(100_000))
    with pytest.raises(lumen_rf.LumenError, match="mute holds a signal"):
        lumen_rf.train(data, tmp_path / "m.onnx", **QUICK)


def test_real_captures_train_and_identify_with_no_flags(real, tmp_path, cli):
    """One fold of benchmarks/devices.py."""
    held_out = sorted((real / "devices").glob("*/g00[14]_*"))
    for path in set((real / "devices").glob("*/*.cu8")) - set(held_out):
        (tmp_path / path.parent.name).mkdir(exist_ok=True)
        (tmp_path / path.parent.name / path.name).symlink_to(path)
    cli("train", tmp_path, "-o", tmp_path / "m.onnx")
    lines = map(json.loads, cli("identify", tmp_path / "m.onnx", *held_out, "--json").stdout.splitlines())
    nearest = [line["nearest"] for line in lines if line["type"] == "summary"]
    assert sum(name == path.parent.name for name, path in zip(nearest, held_out, strict=True)) >= 15
