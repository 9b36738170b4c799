import json
import resource
import subprocess
import sys
from contextlib import contextmanager
from datetime import UTC, datetime

import numpy as np
import pytest
import sigmf
from hypothesis import given
from hypothesis import strategies as st

from lumen_rf.errors import LumenError
from lumen_rf.sources.base import Block, SourceInfo
from lumen_rf.sources.opening import open_source, read_labels
from lumen_rf.sources.sigmf_writer import Labels, SigmfWriter
from tests.sources.recordings import ramp, samples_of

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error:Found undeclared extensions")

INFO = SourceInfo("radio", "ci16_le", 1e6, 2.4e9)


def valid_samples(path):
    recording = sigmf.fromfile(path)
    recording.validate()
    assert recording.sample_count == open_source(path).info.samples
    return recording.sample_count


@contextmanager
def disk_full_at(size_bytes):
    """Past this limit the kernel writes part of a buffer and then fails, as on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size_bytes, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


STEP = st.tuples(
    st.integers(1, 50), st.sampled_from([0, 0, 7]), st.booleans(), st.sampled_from([2.4e9, 5.8e9])
)


@given(st.lists(STEP, min_size=1, max_size=8))
def test_every_sample_comes_back_with_its_index_centre_and_gap(tmp_path_factory, steps):
    def by_sample(blocks):
        return [
            (b.start + i, *pair, b.center_hz, b.gap and i == 0)
            for b in blocks
            for i, pair in enumerate(b.samples)
        ]

    path, blocks, start = tmp_path_factory.getbasetemp() / "steps", [], 0
    with SigmfWriter(path, INFO, force=True) as writer:
        for count, lost, gap, center_hz in steps:
            start += lost if blocks else 0
            writer.write(Block(ramp(count), start, center_hz, gap))
            broken = bool(blocks and (gap or lost or center_hz != blocks[-1].center_hz))
            blocks.append(Block(ramp(count), start, center_hz, broken))
            start += count
    assert by_sample(open_source(path).blocks(13)) == by_sample(blocks)


def test_the_recording_is_valid_after_every_block_and_keeps_its_labels(tmp_path):
    labels = Labels(label="mini 2", session="día 1", state="flying", link="down", gain_db=0.0)
    info = SourceInfo("sim", "ci16_le", 1e6, 2.4e9, scale=0.5, simulated=True)
    time = datetime(2026, 1, 1, tzinfo=UTC)
    truth = [[0.0001, 0.0002], [0.0009, 0.0021], [0.0012, 0.0015], [0.0029, 0.005]]
    with SigmfWriter(tmp_path / "v1.2", info, labels, truth=truth) as writer:
        writer.write(Block(ramp(1000), 0, time=time))
        assert valid_samples(writer.meta_path) == 1000
        assert open_source(writer.meta_path).truth() is None
        writer.write(Block(ramp(1000), 2000, gap=True))
        assert valid_samples(writer.meta_path) == 2000
    assert valid_samples(tmp_path / "v1.2.sigmf-meta") == 2000
    source = open_source(writer.meta_path)
    assert (source.info.simulated, source.info.scale, next(source.blocks(9)).time) == (True, 0.5, time)
    assert read_labels(writer.meta_path) == labels.model_copy(update={"simulated": True})
    np.testing.assert_allclose(source.truth(), [[0.0001, 0.0002], [0.0009, 0.0021], [0.0029, 0.003]])


def test_many_gaps_are_on_disk_at_once_without_rewriting_the_metadata_for_each(tmp_path):
    rewrites, inode = 0, None
    with SigmfWriter(tmp_path / "a", INFO) as writer:
        for step in range(300):
            writer.write(Block(ramp(10), 20 * step))
            assert len(json.loads(writer.meta_path.read_bytes())["captures"]) == step + 1
            rewrites += inode != (inode := writer.meta_path.stat().st_ino)
    assert rewrites < 15
    assert " " * 10 not in writer.meta_path.read_text()


def test_no_bursts_is_not_the_same_as_no_truth(tmp_path):
    with SigmfWriter(tmp_path / "a", INFO, truth=[]) as writer:
        writer.write(Block(ramp(10), 0))
    assert open_source(writer.meta_path).truth().shape == (0, 2)


def test_a_full_disk_keeps_the_whole_samples_so_far(tmp_path):
    with SigmfWriter(tmp_path / "a", INFO) as writer:
        writer.write(Block(ramp(1000), 0))
        with disk_full_at(6001), pytest.raises(LumenError, match="1,500 samples so far are kept"):
            writer.write(Block(ramp(1000), 5000, gap=True))
    assert valid_samples(writer.meta_path) == 1500


@pytest.mark.parametrize("count", [1, 1000])
def test_a_disk_that_is_full_from_the_start_is_left_clean(tmp_path, count):
    with disk_full_at(100), pytest.raises(LumenError, match="nothing was written"):
        SigmfWriter(tmp_path / "a", INFO).write(Block(ramp(count), 0))
    assert not list(tmp_path.iterdir())


def test_a_kill_leaves_a_valid_recording(tmp_path):
    code = """
import itertools, sys, numpy as np
from lumen_rf.sources.base import Block, SourceInfo
from lumen_rf.sources.sigmf_writer import SigmfWriter
writer = SigmfWriter(sys.argv[1], SourceInfo("radio", "ci16_le", 1e6))
for step in itertools.count():
    writer.write(Block(np.ones((999, 2), np.int16), 2000 * step))
    if step == 20:
        print(flush=True)
"""
    with subprocess.Popen([sys.executable, "-c", code, tmp_path / "a"], stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        child.kill()
    assert valid_samples(tmp_path / "a.sigmf-meta") >= 21 * 999
    assert all(block.start % 2000 == 0 for block in open_source(tmp_path / "a").blocks(5000))


def test_an_existing_recording_is_kept_until_forced_and_then_until_samples_come(tmp_path):
    with SigmfWriter(tmp_path / "a", INFO) as writer:
        writer.write(Block(ramp(10), 0))
    with pytest.raises(LumenError, match="--force"):
        SigmfWriter(tmp_path / "a.sigmf-data", INFO)
    SigmfWriter(tmp_path / "a", INFO, force=True).close()
    np.testing.assert_array_equal(samples_of(open_source(tmp_path / "a")), ramp(10))
