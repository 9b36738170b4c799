import shutil
from contextlib import closing
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import numpy as np

from lumen_rf.live.strangers import StrangerClips
from lumen_rf.sources.base import Block, SourceInfo
from lumen_rf.sources.opening import open_source

INFO = SourceInfo("test", "ci16_le", 10_000)
CLIP_BYTES = 120_000


def save(folder, limit_bytes, detections):
    with closing(StrangerClips(folder, limit_bytes / 1e9, INFO, lossy=False)) as clips:
        for number in range(detections):
            time = datetime(2030, 1, 1, tzinfo=UTC) + timedelta(minutes=number)
            for segment in range(50):
                clips.offer(f"{number:016x}", time, Block(np.ones((1000, 2), np.int16), 1000 * segment))
    return sorted(folder.glob("unknown-2030*.sigmf-meta"))


def test_the_oldest_clips_make_room_and_no_other_file_is_touched(tmp_path):
    (tmp_path / "unknown-keep.sigmf-data").write_bytes(b"mine")
    kept = save(tmp_path, 2.5 * CLIP_BYTES, detections=5)
    assert [path.stem[-1] for path in kept] == ["3", "4"]
    assert [open_source(path).info.samples for path in kept] == [30_000, 30_000]
    assert len(list(tmp_path.iterdir())) == 5


def test_a_cap_smaller_than_one_clip_still_holds(tmp_path):
    (kept,) = save(tmp_path, 10_000, detections=2)
    assert open_source(kept).info.samples == 2000


def test_a_nearly_full_disk_is_left_alone(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=1e6))
    assert save(tmp_path, 1e9, detections=2) == []
    assert caplog.text.count("nearly full") == 2
