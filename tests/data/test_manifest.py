import pytest

from lumen_rf.data.catalog import load_catalog
from lumen_rf.data.entry import Entry
from lumen_rf.errors import LumenError
from lumen_rf.sources.base import SourceOptions
from tests.sources.recordings import write_file

CLEAN = "path,label,session,gain,scale,split\niq/a.cu8,café,tue,-2.5,0.5,test\niq/b.cu8,background,,,,\n"
GERMAN = CLEAN.replace(",", ";").replace("2.5", "2,5").replace("0.5", "0,5")


@pytest.fixture
def read(tmp_path):
    write_file(tmp_path / "iq/a.cu8")
    write_file(tmp_path / "iq/b.cu8")
    return lambda text, encoding="utf-8": load_catalog(
        [write_file(tmp_path / "m.csv", text.encode(encoding))]
    )


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        GERMAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "sep=;\n" + GERMAN,
        "Flights, May;;\n\n" + GERMAN + ";;;;;\n\n",
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("-2.5", '"-2,5 dB"'),
        CLEAN.replace("path,label,session,gain", "Path,LABEL,Session,Gain (dB)").replace("test", "Test"),
        CLEAN.replace("iq/", ".\\iq\\"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("background,,,,", "background"),
        CLEAN.replace("é", "e\u0301"),
    ],
)
def test_a_manifest_reads_the_same_however_it_was_saved(tmp_path, read, text):
    assert read(text) == [
        Entry(
            str(tmp_path / "iq/a.cu8"), "café", "tue", SourceOptions(scale=0.5), gain_db=-2.5, split="test"
        ),
        Entry(str(tmp_path / "iq/b.cu8"), "background", "background/b.cu8"),
    ]


def test_a_no_break_space_does_not_make_another_class(read):
    assert {entry.label for entry in read("path,label\niq/a.cu8,mini 2\niq/b.cu8,mini\xa02\n")} == {"mini 2"}


def test_rows_may_describe_raw_samples(read):
    (entry,) = read('path;label;format;rate;freq\niq/a.cu8;x;ci8;20M;"2,45G"\n')
    assert entry.options == SourceOptions("ci8", 20e6, 2.45e9)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("path,", "name,", "no header row"),
        ("session", "Label", "two columns named label"),
        ("iq/a.cu8", "iq/z.cu8", "line 2: .*z.cu8 does not exist"),
        ("iq/a.cu8", "C:\\iq\\a.cu8", "line 2: .*Windows drive"),
        ("iq/a.cu8", "iq", "line 2: .*is a folder"),
        ("background", "", "line 3: the label is empty"),
        ("-2.5", "high", "line 2: the gain is 'high'"),
        ("-2.5", "-2,5", "line 2: has more cells"),
        ("0.5", '"1,250"', "line 2: .*ambiguous"),
        ("tue", "tue\0", "line 2: .*control character"),
        ("0.5", "0", "line 2: .*above 0"),
        ("test", "dev", "line 2: the split is 'dev'"),
        ("tue", '"tue', "line 3: .*quote"),
    ],
)
def test_a_mistake_is_named_with_its_line(read, old, new, cause):
    with pytest.raises(LumenError, match=f"m.csv.*{cause}"):
        read(CLEAN.replace(old, new))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_refused_with_the_fix(read, encoding):
    with pytest.raises(LumenError, match="save it as CSV UTF-8"):
        read(CLEAN, encoding)
