import numpy as np
import pytest

from lumen_rf.data import cache
from lumen_rf.data.catalog import load_catalog
from lumen_rf.data.preparing import features_of
from lumen_rf.errors import LumenError
from lumen_rf.features.settings import FrontEnd
from tests.signals import save, toy, toy_set

FRONT_END = FrontEnd("waterfall", 250e3, 128)


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.setenv("LUMEN_RF_CACHE", str(tmp_path / "cache"))
    return toy_set(tmp_path / "data", {"wide": 3})


def prepared(data, front_end=FRONT_END):
    return features_of(load_catalog([data]), front_end)


def stamps(recordings):
    return [(each.folder / "values").stat().st_mtime_ns for each in recordings]


def test_only_a_changed_recording_is_computed_again(data):
    before = prepared(data)
    times = stamps(before)
    save(data / "wide/s1_433.92M_250k.cf32", toy("narrow", 1))
    after = prepared(data)
    assert [old == new for old, new in zip(times, stamps(after), strict=True)] == [True, False, True]
    assert not np.array_equal(before[1].read(0), after[1].read(0))
    assert len(list(data.rglob("*.*"))) == 3


def test_other_settings_get_other_features(data):
    assert prepared(data)[0].shape == (512, 128)
    assert prepared(data, FrontEnd("psd", 250e3, 1024))[0].shape == (1024,)


@pytest.mark.parametrize("name", ["values", "index.npz"])
def test_a_damaged_entry_is_made_again(data, name):
    first = prepared(data)[0]
    expected = first.read(0, len(first))
    (first.folder / name).write_bytes((first.folder / name).read_bytes()[:200])
    assert np.array_equal(prepared(data)[0].read(0, len(first)), expected)


def test_a_bad_recording_is_named_and_leaves_nothing_behind(data):
    save(data / "wide/bad_250k.cf32", np.full(30_000, np.nan))
    with pytest.raises(LumenError, match=r"bad_250k.*NaN"):
        prepared(data)
    assert len(list((cache.cache_root() / "features").iterdir())) == 3


def test_the_cap_drops_what_is_not_in_use_and_clearing_drops_only_ours(data, monkeypatch):
    folders = [each.folder for each in prepared(data)]
    monkeypatch.setenv("LUMEN_RF_CACHE_GB", "0.0005")
    cache.trim(keep=folders[:1])
    assert [folder.exists() for folder in folders] == [True, False, False]
    (cache.cache_root() / "notes.txt").write_text("the user's")
    cache.clear()
    assert [path.name for path in cache.cache_root().iterdir()] == ["notes.txt"]
