"""Exports, and then a board: an `rknnlite` with the real one's calls, backed by the toolkit's simulator."""

import json
import logging
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from lumen_rf.benchmarking.running import bench
from lumen_rf.errors import LumenError
from lumen_rf.live.watching import watch
from lumen_rf.model.file import CARD_KEY, STARTER
from lumen_rf.model.model import load_model
from lumen_rf.npu import exporting
from lumen_rf.npu.compiler import compile_graph
from lumen_rf.npu.exporting import export
from lumen_rf.npu.graph import for_npu
from lumen_rf.npu.trials import trial_windows
from lumen_rf.sources.formats import NO_OPTIONS
from lumen_rf.training.plan import Plan

DATA = "sim:air-2s,bee35?sessions=2&seconds=0.5"
SCENE = "sim:mini-4-pro?seconds=0.7&snr=25"


@pytest.fixture(scope="module")
def exported(toolkit, cli, tmp_path_factory):
    path = tmp_path_factory.mktemp("npu") / "starter.rknn"
    done = cli("export", "starter", "--target", "rk3582", "-o", path, "--windows", 18, "--json")
    return SimpleNamespace(path=path, **json.loads(done.stdout))


@pytest.fixture(scope="module")
def simulator(toolkit):
    model = load_model("starter")
    with compile_graph(for_npu(model.runtime.graph, model.card.front_end)[0], "rk3588") as build:
        yield build


@pytest.fixture
def board(simulator, monkeypatch):
    class RKNNLite:
        status = 0
        run = staticmethod(simulator.inference)

        def load_rknn(self, path, key_path=None):
            self.content = Path(path).read_bytes()
            assert self.content.startswith(b"RKNN")
            assert len(self.content) == len(simulator.binary)
            assert CARD_KEY.encode() not in self.content
            return 0

        def init_runtime(self, target=None, device_id=None, async_mode=False, core_mask=0):
            assert self.content
            print("W rknn-toolkit-lite2 version: 2.5.0")
            os.write(1, b"I RKNN: RKNN Runtime Information\n")
            logging._nameToLevel.pop("INFO")
            logging.addLevelName(logging.WARNING, "W")
            self.ready = True
            return self.status

        def inference(self, inputs, data_type=None, data_format=None):
            assert self.ready
            assert [(each.ndim, each.dtype, each.flags.c_contiguous) for each in inputs] == [(4, "f4", True)]
            return self.run(inputs)

    monkeypatch.setitem(sys.modules, "rknnlite.api", SimpleNamespace(RKNNLite=RKNNLite))
    return RKNNLite


def test_the_field_network_runs_wholly_on_the_npu_within_its_budget(exported):
    assert (exported.precision, exported.simulated, exported.differing) == ("fp16", True, 0)
    assert exported.windows >= 18
    assert exported.statuses["known"] > 0
    assert 50_000 < exported.cycles <= 107_000
    assert {layer["device"] for layer in exported.layers} == {"NPU"}


@pytest.mark.usefixtures("toolkit")
def test_data_means_int8(tmp_path, exported):
    done = export("starter", tmp_path / "a.rknn", target="RK3588", data=DATA)
    assert done.precision == "int8"
    assert 4 <= done.calibration_windows <= 6
    assert 4 <= done.windows <= 6
    assert done.cycles < exported.cycles


@pytest.mark.parametrize("sessions", [1, 2])
def test_calibration_and_check_share_no_segment(sessions):
    data = [DATA.replace("sessions=2", f"sessions={sessions}")]
    sides = trial_windows(load_model("starter").card, data, NO_OPTIONS, 100, calibrate=True)
    first, second = ({(each.recording.folder, n) for each in side for n in each.segments} for side in sides)
    assert first
    assert second
    assert not first & second


@pytest.mark.usefixtures("toolkit")
def test_changed_verdicts_fail_the_export_and_keep_the_old_file(tmp_path, monkeypatch, untrained):
    other = untrained(Plan(), len(load_model("starter").card.classes) + 2)
    monkeypatch.setattr(exporting, "for_npu", lambda *_: for_npu(*other))
    (output := tmp_path / "a.rknn").write_text("old")
    with pytest.raises(LumenError, match=r"not written.*of \d+ verdicts"):
        export("starter", output, target="rk3588", data=DATA, precision="fp16", force=True)
    assert output.read_text() == "old"


@pytest.mark.usefixtures("toolkit")
@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"target": "rk3399"}, "unknown target"),
        ({"precision": "int8"}, "give --data"),
        ({"precision": "fp8"}, "unknown precision"),
        ({"windows": 0}, "at least one window"),
        ({"output": "copy.onnx", "force": True}, "is the model itself"),
        ({"output": "old.rknn"}, "already exists"),
        ({"data": "sim:mini-4-pro?sessions=1&seconds=0.1"}, "too little signal"),
    ],
)
def test_bad_requests_are_refused(tmp_path, monkeypatch, settings, message):
    monkeypatch.chdir(tmp_path)
    Path("copy.onnx").write_bytes(STARTER.read_bytes())
    Path("old.rknn").touch()
    with pytest.raises(LumenError, match=message):
        export("copy.onnx", **{"output": "a.rknn", "target": "rk3588"} | settings)


def test_identify_watch_and_bench_take_the_file(exported, board):
    npu, cpu = load_model(exported.path), load_model("starter")
    assert npu.card.model_dump_json() == cpu.card.model_dump_json()
    ours, theirs = (list(model.identify(SCENE, threads=2)) for model in (cpu, npu))
    assert [(each.status, each.label) for each in theirs] == [(each.status, each.label) for each in ours]
    np.testing.assert_allclose([each.novelty for each in theirs], [each.novelty for each in ours], atol=0.05)
    detected = next(event for event in list(watch(npu, SCENE)) if event.type == "detected")
    assert detected.label == ours[-1].label
    assert bench(exported.path, 0.1).device == "NPU"


def test_the_runtime_disturbs_neither_stdout_nor_logging(exported, board, capfd):
    load_model(exported.path)
    out, err = capfd.readouterr()
    assert (out, err.count("\n")) == ("", 2)
    assert (logging.getLevelName("INFO"), logging.getLevelName(logging.WARNING)) == (logging.INFO, "WARNING")


def test_a_board_that_computes_wrongly_is_caught_at_load(exported, board, simulator):
    faults = {
        "fails its test vector": lambda x: simulator.inference(
            [x[0].transpose(0, 3, 1, 2).reshape(x[0].shape)]
        ),
        "nan% off": lambda x: [each * np.nan for each in simulator.inference(x)],
        "do not have the shape": lambda x: simulator.inference(x)[:2],
        "failed to run": lambda x: None,
    }
    for message, fault in faults.items():
        board.run = staticmethod(fault)
        with pytest.raises(LumenError, match=message):
            load_model(exported.path)


def test_a_board_that_refuses_the_model_is_explained(exported, board):
    board.status = -1
    with pytest.raises(LumenError, match="did not take this model for the rk3582"):
        load_model(exported.path)


def test_off_the_board_the_file_says_where_it_runs(exported, monkeypatch):
    monkeypatch.setitem(sys.modules, "rknnlite.api", None)
    with pytest.raises(LumenError, match=r"pip install 'lumen-rf\[npu\]'"):
        load_model(exported.path)


def test_damaged_and_foreign_files_are_refused(exported, simulator, tmp_path):
    content = exported.path.read_bytes()
    flipped = content[:5000] + bytes([content[5000] ^ 1]) + content[5001:]
    for bad, message in (
        (flipped, "damaged"),
        (content[:-9], "damaged"),
        (simulator.binary, "not a lumen-rf"),
    ):
        (tmp_path / "bad.rknn").write_bytes(bad)
        with pytest.raises(LumenError, match=message):
            load_model(tmp_path / "bad.rknn")
