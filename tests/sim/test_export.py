import numpy as np
import pytest
import sigmf

from lumen_rf.data.catalog import load_catalog
from lumen_rf.errors import LumenError
from lumen_rf.sim.datasets import entries
from lumen_rf.sim.export import simulate
from lumen_rf.sim.source import SceneSource, open_scene
from lumen_rf.sources.opening import open_source
from tests.sim.measure import stored

SMALL = "sim:neo,background?sessions=2&seconds=0.06"


def test_the_command_writes_the_scenes_as_a_data_set(cli, tmp_path):
    assert "4 simulated recording(s)" in cli("simulate", tmp_path / "out", "--data", SMALL).stdout
    on_disk = {entry.session: entry for entry in load_catalog([tmp_path / "out"])}
    for entry in entries(SMALL):
        found = on_disk[entry.session]
        assert (found.label, found.state, found.gain_db) == (entry.label, entry.state, entry.gain_db)
        source = open_source(found.location)
        assert source.info.simulated
        assert np.array_equal(next(source.blocks(2_000_000)).samples, stored(entry.location))
        assert np.allclose(source.truth(), open_scene(entry.location).truth(), atol=1e-7)
        sigmf.fromfile(found.location).validate()


def test_existing_recordings_are_kept_unless_forced(tmp_path):
    data = simulate(tmp_path, SMALL)[0].with_suffix(".sigmf-data")
    before = data.read_bytes()
    with pytest.raises(LumenError, match="already holds this data set"):
        simulate(tmp_path, SMALL)
    for change in ("&env=field", "&seconds=0.01"):
        with pytest.raises(LumenError, match="is another recording"):
            simulate(tmp_path, SMALL + change)
    assert data.read_bytes() == before
    simulate(tmp_path, SMALL + "&env=field", force=True)
    assert data.read_bytes() != before


def test_an_interrupted_run_carries_on(tmp_path, monkeypatch):
    blocks = SceneSource.blocks

    def interrupted(source, size):
        for block in blocks(source, size):
            yield block
            if "background" in source.info.name:
                raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(SceneSource, "blocks", interrupted)
        simulate(tmp_path, SMALL)
    finished = {path: path.stat().st_mtime_ns for path in (tmp_path / "neo").iterdir()}
    assert [open_source(path).info.samples for path in simulate(tmp_path, SMALL)] == [1_200_000] * 4
    assert finished == {path: path.stat().st_mtime_ns for path in finished}


def test_too_large_a_set_is_refused_before_anything_is_written(tmp_path):
    with pytest.raises(LumenError, match=r"needs 8,000,000\.0 GB"):
        simulate(tmp_path / "out", "sim:neo?sessions=1&seconds=1e8")
    assert not (tmp_path / "out").exists()


def test_a_file_is_no_place_for_a_data_set(tmp_path):
    (tmp_path / "out").touch()
    with pytest.raises(LumenError, match="is a file"):
        simulate(tmp_path / "out", SMALL)
