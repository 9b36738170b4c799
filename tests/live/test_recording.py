import json
import resource
import shutil
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import numpy as np
import pytest
import sigmf

from lumen_rf.data.catalog import load_catalog
from lumen_rf.errors import LumenError
from lumen_rf.live import recording
from lumen_rf.live.recording import record
from lumen_rf.sources.base import SourceOptions
from lumen_rf.sources.opening import open_source

OPTIONS = SourceOptions(sample_rate_hz=1e6, center_hz=2.43e9)


def stored(path):
    """The test radio's number for each stored sample, once the SigMF library accepts the file."""
    sigmf.sigmffile.fromfile(str(path)).validate()
    pairs = np.concatenate([block.samples for block in open_source(path).blocks(1 << 20)]).astype(int)
    return pairs[:, 0] + (pairs[:, 1] << 15)


def test_a_recording_joins_the_data_set_with_its_labels_and_the_real_gain(cli, soapy, tmp_path):
    done = cli(
        *("record", soapy(), "-o", tmp_path, "--label", "Mini 4 Pro", "--seconds", 0.25, "--rate", "1M"),
        *("--session", "field/1", "--state", "hovering", "--link", "video", "--gain", 100, "--freq", "2.43G"),
    )
    (entry,) = load_catalog([tmp_path])
    assert entry.location == done.stdout.strip()
    assert (entry.label, entry.session, entry.state, entry.link) == (
        "Mini 4 Pro",
        "field/1",
        "hovering",
        "video",
    )
    assert entry.gain_db == 76
    assert np.array_equal(stored(entry.location), np.arange(250_000))
    assert open_source(entry.location).info.center_hz == 2.43e9
    assert "dBFS" in done.stderr


def test_recordings_never_replace_each_other_and_are_sessions_of_their_own(tmp_path):
    for _ in range(3):
        record(np.ones(1000, np.complex64), tmp_path, "background", 0.001, options=OPTIONS)
    assert len({entry.session for entry in load_catalog([tmp_path])}) == 3


def test_a_gap_is_a_new_capture_at_the_right_place(soapy, tmp_path):
    recorded = record(soapy(drop_at=120_000), tmp_path, "a", 0.2, options=OPTIONS)
    captures = json.loads(recorded.path.read_text())["captures"]
    assert [(c["core:sample_start"], c["core:global_index"]) for c in captures] == [
        (0, 0),
        (120_000, 121_000),
    ]
    assert (recorded.seconds, recorded.gaps, recorded.lost_samples) == (0.2, 1, 1000)
    assert stored(recorded.path)[119_999:120_001].tolist() == [119_999, 121_000]


@pytest.mark.parametrize(("amplitude", "level_dbfs", "clips"), [(0.1, -20, False), (2, 1.9, True)])
def test_level_and_clipping_are_measured(tmp_path, caplog, amplitude, level_dbfs, clips):
    tone = amplitude * np.exp(0.1j * np.arange(200_000))
    pairs = (np.clip(tone.view(float), -1, 1) * 32767).astype(np.int16).reshape(-1, 2)
    recorded = record(pairs, tmp_path, "a", 0.2, options=OPTIONS)
    assert recorded.level_dbfs == pytest.approx(level_dbfs, abs=0.1)
    assert ("lower the gain" in caplog.text) == clips


def test_disk_space_is_checked_first(soapy, tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=1000e6))
    with pytest.raises(LumenError, match=r"needs 1.20 GB, and 0.80 GB is free, which is enough for 10 s"):
        record(soapy(), tmp_path, "a", 15)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("label", ["", "..", "../up", "a\\b", ".hidden", "a ", "a\nb", "x" * 300])
def test_a_label_must_be_able_to_name_a_folder(tmp_path, label):
    with pytest.raises(LumenError, match="cannot name a class folder"):
        record("-", tmp_path, label, 1)


def test_a_radio_that_stays_away_ends_the_recording_and_what_came_is_kept(soapy, tmp_path, monkeypatch):
    monkeypatch.setattr(recording, "PATIENCE_S", 1.5)
    with pytest.raises(LumenError, match="no device found; gave up"):
        record(
            soapy(faults=tmp_path),
            tmp_path / "data",
            "a",
            60,
            options=OPTIONS,
            on_progress=lambda _: (tmp_path / "unplug").touch(),
        )
    assert len(stored(load_catalog([tmp_path / "data"])[0].location)) >= 100_000


def start_recording(source, folder, **popen):
    flags = ["-o", folder, "--label", "a", "--seconds", "60", "--rate", "1M"]
    command = [sys.executable, "-m", "lumen_rf", "record", source, *flags]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **popen)


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 0), (signal.SIGKILL, -signal.SIGKILL)])
def test_ctrl_c_or_a_kill_leaves_a_valid_recording(soapy, tmp_path, number, status):
    with start_recording(soapy(), tmp_path) as process:
        while process.poll() is None and not list(tmp_path.glob("a/[!.]*.sigmf-meta")):
            time.sleep(0.05)
        process.send_signal(number)
        assert process.wait(60) == status
    samples = stored(load_catalog([tmp_path])[0].location)
    assert len(samples) >= 100_000
    assert np.array_equal(samples, np.arange(len(samples)))


def test_a_disk_that_fills_leaves_a_valid_recording(soapy, tmp_path):
    with start_recording(soapy(), tmp_path) as process:
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (1_000_001, 1_000_001))
        assert process.wait(60) == 2
        assert "250,000 samples so far are kept" in process.stderr.read()
    assert np.array_equal(stored(load_catalog([tmp_path])[0].location), np.arange(250_000))
