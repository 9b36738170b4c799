import json
from dataclasses import fields

import numpy as np
import onnx
import pytest

import lumen_rf
from lumen_rf.model.file import STARTER, write_model
from lumen_rf.model.summary import Summary
from lumen_rf.model.verdict import Verdict
from lumen_rf.sources.base import to_complex
from lumen_rf.sources.opening import open_source
from tests.signals import noise, save

CONTRACT = "type source center_hz start_s end_s status label nearest confidence novelty simulated"
NAME = "2450M_20000k.cf32"


@pytest.fixture(scope="module")
def video():
    source = open_source("sim:air-2s?seconds=0.45&seed=4")
    return np.concatenate([to_complex(block.samples) for block in source.blocks(2**22)])


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_json_has_a_line_for_each_window_then_a_summary_and_arrays_give_the_same(
    cli, starter, video, tmp_path
):
    path = save(tmp_path / NAME, video)
    found = lines(cli("identify", "starter", path, "--json"))
    assert all(list(line) == CONTRACT.split() for line in found)
    spans = [(line["type"], line["start_s"], line["end_s"]) for line in found]
    assert spans == [("window", 0, 0.3), ("window", 0.1, 0.4), ("window", 0.2, 0.45), ("summary", 0, 0.45)]
    assert (
        found[-1] | {"source": str(path), "center_hz": 2.45e9, "label": "ofdm-video", "simulated": True}
        == found[-1]
    )
    from_array = starter.identify(video, sample_rate_hz=20e6, center_hz=2.45e9, threads=1)
    for verdict, line in zip(from_array, found, strict=True):
        assert vars(verdict) | {"source": str(path)} == pytest.approx(line, abs=0.02)


def test_stdin_is_judged_like_a_file(cli, video):
    done = cli(
        "identify", "starter", "-", "--format", "cf32", "--rate", "20M", "--json", stdin=video.tobytes()
    )
    assert (lines(done)[-1]["source"], lines(done)[-1]["label"]) == ("-", "ofdm-video")


def test_one_bad_file_in_a_folder_is_reported_and_the_rest_are_judged(cli, video, tmp_path):
    for name in "abde":
        save(tmp_path / f"{name}_{NAME}", video[:2_000_000])
    save(tmp_path / f"c_{NAME}", np.full(10_000, np.nan))
    (tmp_path / f"f_{NAME}").touch()
    save(tmp_path / "g_2450M_1000k.cf32", noise(10_000))
    done = cli("identify", "starter", tmp_path, status=2)
    assert [row.split()[1] for row in done.stdout.splitlines()] == ["CLASS"] + ["ofdm-video"] * 4
    assert "simulated" in done.stdout
    causes = done.stderr.splitlines()
    assert [word in cause for word, cause in zip(("NaN", "empty", "1 MS/s"), causes, strict=True)] == [
        True
    ] * 3


def test_annotations_go_beside_the_recording(cli, video, tmp_path):
    path = save(tmp_path / NAME, video)
    cli("identify", "starter", path, "--annotate")
    (box,) = json.loads((tmp_path / f"{NAME}.sigmf-meta").read_text())["annotations"]
    assert (box["core:label"], box["core:sample_start"], box["core:sample_count"]) == (
        "ofdm-video",
        0,
        len(video),
    )


def test_a_recording_shorter_than_a_segment_gets_a_verdict(starter, video):
    window, summary = starter.identify(video[:1_000_000], sample_rate_hz=20e6)
    assert (window.end_s, summary.label) == (0.05, "ofdm-video")


@pytest.mark.parametrize("level", [1e-3, 1e-2])
def test_a_signal_in_the_last_part_segment_is_named(starter, video, level):
    silence = noise(8_000_000, level=level)
    *_, summary = starter.identify(np.concatenate([silence, video[:1_400_000]]), sample_rate_hz=20e6)
    assert summary.label == "ofdm-video"


def test_a_link_35_mhz_off_centre_is_found_at_100_ms_per_second(starter):
    *_, summary = starter.identify("sim:air-2s?seconds=0.3&rate=100M&freq=2395M&link=telemetry&snr=8")
    assert summary.label == "ofdm-video"
    assert summary.center_hz == pytest.approx(2430e6, abs=15e6)


def test_a_file_name_that_is_not_utf_8_is_still_shown(cli, video, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "utf-8:strict")
    save(tmp_path / f"caf\udce9_{NAME}", video[:2_000_000])
    assert "caf\\udce9_" in cli("identify", "starter", tmp_path).stdout


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: b"", "not a lumen-rf model"),
        (lambda content: content[: len(content) // 2], "cut short"),
        (lambda content: content[:-1], "damaged"),
        (lambda content: content[:9000] + bytes([content[9000] ^ 1]) + content[9001:], "damaged"),
        (
            lambda content: onnx.helper.make_model(onnx.load_from_string(content).graph).SerializeToString(),
            "not a",
        ),
    ],
)
def test_a_model_that_is_damaged_or_not_ours_is_refused(tmp_path, damage, cause):
    (tmp_path / "m.onnx").write_bytes(damage(STARTER.read_bytes()))
    with pytest.raises(lumen_rf.LumenError, match=f"m.onnx.*{cause}"):
        lumen_rf.load_model(tmp_path / "m.onnx")


def test_a_model_is_plain_onnx_and_a_newer_format_is_named(starter, tmp_path):
    onnx.checker.check_model(onnx.load(STARTER), full_check=True)
    write_model(
        STARTER.read_bytes(), starter.card.model_copy(update={"format_version": 99}), tmp_path / "m.onnx"
    )
    with pytest.raises(lumen_rf.LumenError, match="format 99; upgrade"):
        lumen_rf.load_model(tmp_path / "m.onnx")


@pytest.mark.parametrize(
    ("windows", "expected"),
    [
        ([("quiet", "a")] * 50 + [("known", "b")], ("known", "b", "b")),
        ([("known", "a"), ("known", "b"), ("known", "b"), ("unknown", "a")], ("known", "b", "b")),
        ([("unknown", "a")] * 9 + [("known", "b")], ("unknown", None, "a")),
        ([("quiet", "a")] * 3, ("quiet", None, "a")),
    ],
)
def test_the_summary_follows_the_windows_that_are_not_quiet(windows, expected):
    summary = Summary()
    for status, nearest in windows:
        summary.add(
            Verdict(
                "window",
                "x",
                None,
                0,
                1,
                status,
                nearest if status == "known" else None,
                nearest,
                0.9,
                0,
                False,
            )
        )
    verdict = summary.verdict()
    assert (verdict.status, verdict.label, verdict.nearest) == expected
    assert [field.name for field in fields(verdict)] == CONTRACT.split()
