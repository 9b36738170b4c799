import pytest

from lumen_rf.data.catalog import load_catalog
from lumen_rf.errors import LumenError
from lumen_rf.sources.base import SourceOptions
from tests.sources.recordings import ramp, write_file, write_sigmf


def outline(entries):
    return [(entry.label, entry.session) for entry in entries]


def test_each_recording_of_a_class_folder_is_a_session(tmp_path, caplog):
    for name in (
        "Background/1.cu8",
        "mini/1.cu8",
        "mini/tue/1.cu8",
        "mini/notes.txt",
        "loose.cu8",
        ".git/1.cu8",
    ):
        write_file(tmp_path / name)
    options = SourceOptions(sample_rate_hz=1e6)
    entries = load_catalog([tmp_path], options)
    assert outline(entries) == [
        ("background", "background/1.cu8"),
        ("mini", "mini/1.cu8"),
        ("mini", "mini/1.cu8 (2)"),
    ]
    assert {entry.options for entry in entries} == {options}
    assert "loose.cu8" in caplog.text


def test_metadata_names_the_session_and_the_folder_names_the_class(tmp_path):
    labels = {"lumen:label": "old", "lumen:session": "tue", "lumen:gain_db": 30, "lumen:state": "flying"}
    for name in ("mini/a", "mini/b"):
        write_sigmf(tmp_path / name, ramp(9), **labels)
    entries = load_catalog([tmp_path])
    assert [(e.label, e.session, e.gain_db, e.state) for e in entries] == [("mini", "tue", 30, "flying")] * 2
    assert outline(load_catalog([tmp_path / "mini"])) == [("old", "tue")] * 2


def test_train_and_test_folders_are_splits_not_classes(tmp_path):
    for name in ("train/mini/1.cu8", "Val/mini/2.cu8", "test/mini/3.cu8"):
        write_file(tmp_path / name)
    found = {(entry.label, entry.split) for entry in load_catalog([tmp_path])}
    assert found == {("mini", "train"), ("mini", "validation"), ("mini", "test")}


def test_joined_sets_keep_like_names_apart_and_count_a_file_once(tmp_path):
    for name in ("a/mini/1.cu8", "b/mini/1.cu8"):
        write_file(tmp_path / name)
    manifest = write_file(tmp_path / "m.csv", b"path,label\nb/mini/1.cu8,mini\n")
    entries = load_catalog([tmp_path / "a", tmp_path / "b", tmp_path / "b/../a", manifest])
    assert outline(entries) == [("mini", "mini/1.cu8"), ("mini", "mini/1.cu8 (2)")]


def test_a_damaged_recording_is_listed_so_that_it_gets_reported(tmp_path):
    path = write_file(tmp_path / "mini/a.sigmf-meta", b"{")
    assert [entry.location for entry in load_catalog([tmp_path])] == [str(path)]


@pytest.mark.parametrize(
    ("file", "given", "cause"),
    [
        ("d/a.cu8", "d", "one subfolder per class"),
        ("d/mini/notes.txt", "d", "no recordings"),
        ("a.cu8", "a.cu8", "not a data set"),
        ("a.xlsx", "a.xlsx", "save the sheet as CSV"),
        ("a.cu8", "typo", "no such folder"),
    ],
)
def test_what_is_not_a_data_set_is_refused(tmp_path, file, given, cause):
    write_file(tmp_path / file)
    with pytest.raises(LumenError, match=f"{given}: .*{cause}"):
        load_catalog([tmp_path / given])
