import json

import numpy as np
import pytest
import sigmf
import soundfile

from lumen_rf.errors import LumenError
from lumen_rf.sources.annotating import Annotation, annotate
from lumen_rf.sources.base import SourceOptions
from lumen_rf.sources.opening import find_recordings, open_source
from tests.sources.recordings import ramp, samples_of, write_file, write_sigmf

PAIRS = ramp(3000)
MINI = Annotation(0.001, 0.002, "mini", "confidence 0.9")


def annotations_of(meta):
    return json.loads(meta.read_text())["annotations"]


def test_the_users_metadata_survives_and_ours_is_replaced(tmp_path):
    theirs = [{"sample_start": 1500, "label": "mine ✓", "generator": "me", "x:deep": {"a": [1, None, 2**70]}}]
    meta = write_sigmf(
        tmp_path / "a", PAIRS, [{"sample_start": 0, "frequency": 2.4e9}], theirs, **{"x:k": 0.1}
    )
    meta.chmod(0o640)
    before = json.loads(meta.read_text())
    annotate(meta, [Annotation(0, 0.003, "old")])
    assert annotate(meta.with_suffix(".sigmf-data"), [MINI]) == meta
    after = json.loads(meta.read_text())
    assert after["annotations"].pop(0) == {
        "core:sample_start": 1000,
        "core:sample_count": 1000,
        "core:freq_lower_edge": 2399.5e6,
        "core:freq_upper_edge": 2400.46e6,
        "core:label": "mini",
        "core:comment": "confidence 0.9",
        "core:generator": "lumen-rf identify",
    }
    assert after == before
    assert meta.stat().st_mode & 0o777 == 0o640


def test_times_skip_lost_samples_and_stop_at_the_end(tmp_path):
    captures = [{"sample_start": 0}, {"sample_start": 1000, "global_index": 5000}]
    meta = annotate(write_sigmf(tmp_path / "a", PAIRS, captures), [Annotation(0.0055, 1, "mini")])
    (only,) = annotations_of(meta)
    assert (only["core:sample_start"], only["core:sample_count"]) == (1500, 1500)
    sigmf.fromfile(meta).validate()


def test_edges_follow_the_centre_in_the_metadata_not_the_flag(tmp_path):
    annotation = Annotation(0, 0.001, "mini", None, 2.4001e9, 2.4002e9)
    (only,) = annotations_of(
        annotate(write_sigmf(tmp_path / "a", PAIRS), [annotation], SourceOptions(center_hz=2.4e9))
    )
    assert (only["core:freq_lower_edge"], only["core:freq_upper_edge"]) == (1e5, 2e5)


@pytest.mark.filterwarnings("ignore:.*core.dataset")
@pytest.mark.parametrize("suffix", [".cs16", ".npy", ".wav"])
def test_other_formats_get_metadata_beside_them_and_stay_one_recording(tmp_path, suffix):
    path = tmp_path / f"a_2440M_1Msps{suffix}"
    writers = {
        ".cs16": write_file,
        ".npy": np.save,
        ".wav": lambda p, pairs: soundfile.write(p, pairs, 10**6),
    }
    writers[suffix](path, PAIRS)
    before = path.read_bytes()
    annotate(path, [MINI], SourceOptions(sample_rate_hz=2e6))
    assert open_source(path).info.sample_rate_hz == 1e6
    meta = annotate(path, [MINI])
    assert path.read_bytes() == before == meta.with_suffix(".sigmf-data").read_bytes()
    assert find_recordings(tmp_path) == [path]
    assert [item["core:sample_start"] for item in annotations_of(meta)] == [1000]
    np.testing.assert_array_equal(samples_of(open_source(meta)), PAIRS)
    theirs = sigmf.fromfile(meta)
    theirs.validate()
    assert theirs.sample_count == len(PAIRS)


def test_what_cannot_be_annotated_says_why(tmp_path):
    sigmf.fromfile(write_sigmf(tmp_path / "a", PAIRS)).archive(tmp_path / "b.sigmf")
    with pytest.raises(LumenError, match="unpack"):
        annotate(tmp_path / "b.sigmf", [MINI])
    with pytest.raises(LumenError, match="cannot be annotated"):
        annotate("-", [MINI], SourceOptions("cu8", 1e6))
    write_sigmf(tmp_path / "c_250k.cu8", PAIRS)
    with pytest.raises(LumenError, match="not written by lumen-rf"):
        annotate(write_file(tmp_path / "c_250k.cu8"), [MINI])
