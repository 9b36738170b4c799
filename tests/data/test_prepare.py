import pytest

from lumen_rf.data import cache
from lumen_rf.data.catalog import load_catalog
from lumen_rf.data.preparing import prepare
from lumen_rf.features.settings import FrontEnd

DATA = "sim:symax?rate=1M&sessions=8&seconds=0.2"
FRONT_END = FrontEnd("psd", 1e6, 128)


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LUMEN_RF_CACHE", str(tmp_path))


def test_an_interrupted_run_resumes_without_redoing_finished_work(monkeypatch):
    entries, fill, filled = load_catalog([DATA]), cache.fill, []

    def fill_until_interrupted(entry, *rest):
        if len(filled) == limit:
            raise KeyboardInterrupt
        filled.append(entry)
        fill(entry, *rest)

    monkeypatch.setattr(cache, "fill", fill_until_interrupted)
    limit = 3
    with pytest.raises(KeyboardInterrupt):
        prepare(entries, FRONT_END, threads=1)
    limit = None
    done = prepare(entries, FRONT_END, threads=1)
    assert (done.recordings, done.computed, done.segments) == (8, 5, 16)
    assert filled == entries


def test_the_papers_networks_share_their_features_and_clear_removes_nothing_else(cli, tmp_path):
    (line,) = cli("prepare", DATA, "--arch", "basic,lumen").stdout.splitlines()
    assert line.startswith("psd: 8 recordings (8 new), 16 segments")
    (tmp_path / "notes.txt").write_text("mine")
    cli("prepare", "--clear")
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
