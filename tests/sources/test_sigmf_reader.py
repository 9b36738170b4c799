import os
import tarfile
from datetime import UTC, datetime

import numpy as np
import pytest
import sigmf

from lumen_rf.errors import LumenError
from lumen_rf.sources.base import SourceOptions, to_complex
from lumen_rf.sources.opening import open_source
from tests.sources.recordings import ramp, samples_of, write_sigmf

PAIRS = ramp(3000)
FIRST = {"sample_start": 0, "frequency": 2.4e9, "datetime": "2026-01-01T00:00:00Z"}


def outline(source, size=2000):
    return [(block.start, len(block.samples), block.gap) for block in source.blocks(size)]


@pytest.mark.parametrize(("datatype", "dtype"), [("cf32_le", "<f4"), ("ci16_be", ">i2"), ("ci32_le", "<i4")])
def test_pair_and_archive_agree_with_the_sigmf_library(tmp_path, datatype, dtype):
    meta = write_sigmf(tmp_path / "a", ramp(3000, dtype), [FIRST], datatype=datatype)
    theirs = sigmf.fromfile(meta)
    theirs.archive(tmp_path / "packed.sigmf")
    for path in (meta, meta.with_suffix(".sigmf-data"), tmp_path / "a", tmp_path / "packed.sigmf"):
        source = open_source(path)
        assert (source.info.format, source.info.center_hz, source.truth()) == (datatype, 2.4e9, None)
        np.testing.assert_allclose(to_complex(samples_of(source)), theirs.read_samples(), rtol=1e-6)


@pytest.mark.parametrize(
    ("second", "start"),
    [
        ({}, None),
        ({"frequency": 2.4e9, "global_index": 1500}, None),
        ({"datetime": "2026-01-01T00:00:00.001500123Z"}, None),
        ({"datetime": "yesterday"}, None),
        ({"datetime": "2026-01-01T00:00:01Z"}, 1500),
        ({"frequency": 5.8e9}, 1500),
        ({"global_index": 1600}, 1600),
        ({"global_index": 0}, 1500),
    ],
)
def test_a_capture_is_a_gap_only_if_it_does_not_continue_the_last(tmp_path, second, start):
    source = open_source(write_sigmf(tmp_path / "a", PAIRS, [FIRST, {"sample_start": 1500, **second}]))
    joined, broken = [(0, 2000, False), (2000, 1000, False)], [(0, 1500, False), (start, 1500, True)]
    assert outline(source) == (joined if start is None else broken)
    assert list(source.blocks(2000))[-1].center_hz == second.get("frequency", 2.4e9)


def test_blocks_carry_their_time(tmp_path):
    _, second = open_source(write_sigmf(tmp_path / "a", PAIRS, [FIRST])).blocks(2000)
    assert second.time == datetime(2026, 1, 1, microsecond=2000, tzinfo=UTC)


def test_headers_and_trailers_are_skipped_in_a_file_of_another_name(tmp_path):
    data = b"abc" + bytes(PAIRS[:1500]) + b"defgh" + bytes(PAIRS[1500:]) + b"end"
    captures = [{"sample_start": 0, "header_bytes": 3}, {"sample_start": 1500, "header_bytes": 5}]
    meta = write_sigmf(tmp_path / "a", data, captures, trailing_bytes=3, dataset="a.dat")
    meta.with_suffix(".sigmf-data").rename(tmp_path / "a.dat")
    for source in (open_source(meta), open_source(tmp_path / "a.dat")):
        assert outline(source) == [(0, 2000, False), (2000, 1000, False)]
        np.testing.assert_array_equal(samples_of(source, 2000), PAIRS)


@pytest.mark.parametrize("first", [0, 10**6])
def test_indices_may_or_may_not_include_the_offset(tmp_path, first):
    captures = [{"sample_start": first}, {"sample_start": first + 1000, "frequency": 1e9}]
    source = open_source(write_sigmf(tmp_path / "a", PAIRS, captures, offset=10**6))
    assert outline(source) == [(0, 1000, False), (1000, 2000, True)]


def test_a_channel_is_chosen_after_a_hash(tmp_path, caplog):
    meta = write_sigmf(tmp_path / "a", PAIRS, num_channels=2)
    np.testing.assert_array_equal(samples_of(open_source(meta)), PAIRS[::2])
    assert "channel 0 of 2" in caplog.text
    np.testing.assert_array_equal(samples_of(open_source(f"{meta}#1")), PAIRS[1::2])
    with pytest.raises(LumenError, match="has 2 channel"):
        open_source(f"{meta}#2")


def test_one_recording_of_an_archive_is_chosen_after_a_hash(tmp_path):
    write_sigmf(tmp_path / "in/a", PAIRS)
    write_sigmf(tmp_path / "in/b", PAIRS[:7])
    with tarfile.open(tmp_path / "two.sigmf", "w") as archive:
        archive.add(tmp_path / "in", "in")
    with pytest.raises(LumenError, match="holds 2 recordings"):
        open_source(tmp_path / "two.sigmf")
    assert open_source(f"{tmp_path}/two.sigmf#b").info.samples == 7
    os.truncate(tmp_path / "two.sigmf", 8192)
    with pytest.raises(LumenError, match="cut short"):
        open_source(tmp_path / "two.sigmf")


def test_flags_win_and_retunes_keep_their_distance(tmp_path):
    meta = write_sigmf(tmp_path / "a", PAIRS, [FIRST, {"sample_start": 1500, "frequency": 2.5e9}])
    source = open_source(meta, SourceOptions(sample_rate_hz=5e6, center_hz=5.7e9))
    assert source.info.sample_rate_hz == 5e6
    assert [block.center_hz for block in source.blocks(2000)] == [5.7e9, 5.8e9]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"datatype": "ri16_le"}, "real-valued"),
        ({"datatype": "ci12_le"}, "unknown sample type"),
        ({"sample_rate": None}, "--rate"),
        ({"sample_rate": -1}, "positive"),
        ({"sample_rate": "fast"}, "core:sample_rate"),
        ({"trailing_bytes": 1}, "whole number"),
        ({"trailing_bytes": 10**6}, "empty"),
        ({"captures": [{"sample_start": 3001}]}, "3,000 samples of the 3,001"),
        ({"annotations": [{"sample_start": 0, "sample_count": 4000}]}, "3,000 samples of the 4,000"),
        ({"extensions": [{"name": "lumen", "version": "2.0.0", "optional": True}]}, "upgrade"),
    ],
)
def test_metadata_that_cannot_be_used_is_refused(tmp_path, fields, cause):
    with pytest.raises(LumenError, match=f"a.sigmf-meta: .*{cause}"):
        open_source(write_sigmf(tmp_path / "a", PAIRS, **fields))
