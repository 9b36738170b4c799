import mmap
import os
import subprocess
import sys
import threading
import weakref

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lumen_rf.errors import LumenError
from lumen_rf.sources.base import SourceOptions, to_complex
from lumen_rf.sources.formats import format_name
from lumen_rf.sources.opening import file_identity, find_recordings, open_source
from tests.sources.recordings import ramp, samples_of, write_file, write_sigmf

RATE = SourceOptions(sample_rate_hz=1e6)
DTYPES = ["i1", "u1", "<i2", ">i2", "<u2", "<i4", ">u4", "<f4", ">f4", "<f8"]


@given(st.sampled_from(DTYPES), st.integers(1, 200_000), st.integers(500, 150_000))
def test_a_raw_file_comes_back_whole_in_blocks_of_the_size_asked(tmp_path_factory, dtype, count, size):
    pairs = ramp(count, dtype)
    path = write_file(tmp_path_factory.getbasetemp() / "any.dat", pairs)
    source = open_source(path, SourceOptions(format_name(pairs.dtype), 1e6))
    blocks = list(source.blocks(size))
    assert (source.info.name, source.info.samples) == (str(path), count)
    assert [block.start for block in blocks] == list(range(0, count, size))
    assert all(b.samples.dtype.isnative and b.samples.flags.c_contiguous and not b.gap for b in blocks)
    np.testing.assert_array_equal(np.concatenate([block.samples for block in blocks]), pairs)


def test_a_block_is_a_view_of_its_own_map_which_goes_with_it(tmp_path):
    blocks = open_source(write_file(tmp_path / "a.cs16", ramp(900_000)), RATE).blocks(2**18)
    block = next(blocks)
    owner = block.samples
    while isinstance(owner, np.ndarray):
        owner = owner.base
    mapped = weakref.ref(owner.obj)
    assert isinstance(mapped(), mmap.mmap)
    assert len(mapped()) == block.samples.nbytes
    assert not block.samples.flags.writeable
    del block, owner
    assert mapped() is None


def test_memory_does_not_grow_with_the_file(tmp_path):
    path = tmp_path / "large.cs16"
    with path.open("wb") as file:
        file.truncate(200 << 20)
    process = psutil.Process()
    before = process.memory_info().rss
    peak = max(process.memory_info().rss for _ in open_source(path, RATE).blocks(1 << 20))
    assert peak - before < 40 << 20


def test_a_file_that_shrinks_while_it_is_read_is_reported(tmp_path):
    path = write_file(tmp_path / "a.cs16", ramp(300_000))
    source = open_source(path, RATE)
    os.truncate(path, 1000)
    with pytest.raises(LumenError, match="cut short while"):
        samples_of(source)


def test_flags_win_over_the_name(tmp_path):
    path = write_file(tmp_path / "g001_433.92M_250k.cu8")
    info = open_source(path, SourceOptions("ci8", 1e6, 2e9, 3.0)).info
    assert (info.format, info.sample_rate_hz, info.center_hz, info.scale) == ("ci8", 1e6, 2e9, 3.0)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a_250k.cu8", b"", "is empty"),
        ("a_250k.cf32", bytes(12), "cut short"),
        ("a_250k.dat", bytes(8), "--format"),
        ("a.cf32", bytes(8), "--rate"),
        ("a_250k.npy", b"not an array", "not a .npy"),
        ("a.wav", b"RIFF", "damaged"),
        ("a.sigmf", b"not a tar", "archive"),
        ("a.sigmf.gz", b"x", "unpack"),
        ("a.sigmf-data", bytes(8), "a.sigmf-meta, is missing"),
        ("a.sigmf-meta", b"{", "damaged"),
        ("a.mat", b"MATLAB 5.0", "-v7.3"),
    ],
)
def test_bad_files_are_refused_by_name_and_cause(tmp_path, name, data, cause):
    with pytest.raises(LumenError, match=f"{name}: .*{cause}"):
        open_source(write_file(tmp_path / name, data))


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    with pytest.raises(LumenError, match="No such file"):
        open_source(tmp_path / "a.cu8")
    with pytest.raises(LumenError, match="is a folder"):
        open_source(tmp_path)


TONE = np.exp(0.3j * np.arange(3000))
PAIRS = np.stack([TONE.real, TONE.imag], axis=1)
ARRAYS = [
    TONE,
    TONE.astype(">c8"),
    TONE[None],
    TONE[:, None],
    TONE.repeat(2)[::2],
    PAIRS,
    np.asfortranarray(PAIRS),
]


@pytest.mark.parametrize("array", ARRAYS)
def test_arrays_read_alike_from_memory_and_from_npy(tmp_path, array):
    np.save(tmp_path / "a.npy", array)
    for source in (open_source(array, RATE), open_source(tmp_path / "a.npy", RATE)):
        np.testing.assert_allclose(to_complex(samples_of(source)), TONE, atol=1e-6)
        assert open_source(source) is source


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.ones(9), "real-valued"),
        (np.ones((3, 9), complex), "one row"),
        (np.ones(0, complex), "empty"),
        (np.ones((9, 2), np.int64), "unknown sample type"),
        (np.array([{}]), "object"),
    ],
)
def test_arrays_that_are_not_iq_are_refused(tmp_path, array, cause):
    np.save(tmp_path / "a.npy", array)
    for what in (array, tmp_path / "a.npy"):
        with pytest.raises(LumenError, match=cause):
            open_source(what, RATE)


def test_a_cut_npy_is_refused(tmp_path):
    np.save(tmp_path / "a.npy", TONE)
    os.truncate(tmp_path / "a.npy", 1024)
    with pytest.raises(LumenError, match="cut short"):
        open_source(tmp_path / "a.npy", RATE)


def test_a_pipe_gives_full_blocks_however_its_bytes_arrive(tmp_path, caplog):
    path, data = tmp_path / "live_250k.cs16", bytes(ramp(2500)) + b"x"
    os.mkfifo(path)

    def dribble():
        with path.open("wb", buffering=0) as pipe:
            for first in range(0, len(data), 333):
                pipe.write(data[first : first + 333])

    threading.Thread(target=dribble, daemon=True).start()
    source = open_source(path)
    blocks = list(source.blocks(1000))
    assert source.info.samples is None
    assert [(block.start, len(block.samples)) for block in blocks] == [(0, 1000), (1000, 1000), (2000, 500)]
    np.testing.assert_array_equal(np.concatenate([block.samples for block in blocks]), ramp(2500))
    assert "partway through a sample" in caplog.text


def test_standard_input_is_read_without_heavy_imports():
    code = """
import sys
from lumen_rf.sources.opening import SourceOptions, open_source
print(sum(len(b.samples) for b in open_source("-", SourceOptions("cu8", 1e6)).blocks(300)))
print({"sigmf", "soundfile", "h5py", "scipy", "numba"} & set(sys.modules))
"""
    done = subprocess.run([sys.executable, "-c", code], input=bytes(2000), capture_output=True, check=True)
    assert done.stdout.split() == [b"1000", b"set()"]


def test_a_folder_lists_each_recording_once_and_no_strays(tmp_path):
    wanted = [write_file(tmp_path / name) for name in ("a/1.cu8", "a/b/2.WAV", "c.dat", "orphan.sigmf-data")]
    wanted += [write_sigmf(tmp_path / "pair", ramp(9)), write_file(tmp_path / "broken.sigmf-meta")]
    wanted += [write_sigmf(tmp_path / "other", b"", dataset="other.bin")]
    (tmp_path / "other.sigmf-data").rename(tmp_path / "other.bin")
    for stray in (".DS_Store", "a/._1.cu8", "notes.txt", "a/x.png", "README", "__MACOSX/a/1.cu8", "bare"):
        write_file(tmp_path / stray)
    (tmp_path / "a/loop").symlink_to(tmp_path)
    assert find_recordings(tmp_path) == sorted(wanted)
    assert find_recordings(tmp_path, SourceOptions("cf32")) == sorted([*wanted, tmp_path / "bare"])


def test_identity_follows_every_file_behind_a_location(tmp_path):
    meta = write_sigmf(tmp_path / "a", ramp(9))
    data = meta.with_suffix(".sigmf-data")
    seen = {file_identity(meta)}
    assert seen == {file_identity(data), file_identity(tmp_path / "a")}
    for file in (meta, data):
        os.utime(file, ns=(1, 1))
        seen.add(file_identity(meta))
    assert len(seen | {file_identity(f"{meta}#1")}) == 4


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("devices/dsc/g001_433.92M_250k.cu8", SourceOptions(), ("cu8", 250e3, 433.92e6, 65536)),
        ("sigmf/adsb_offair_2m.sigmf-data", SourceOptions(), ("cf32_le", 2e6, 1090e6, 400_000)),
        ("wav/g092_868M_2048k_STEREO.wav", SourceOptions(), ("cf32_le", 2048e3, 868e6, 131_072)),
        ("rc-car/left forward.complex16s", RATE, ("ci8", 1e6, None, 20_799)),
        ("drone/mavic_air_2", SourceOptions("cf32", 50e6), ("cf32_le", 50e6, None, 225_280)),
    ],
)
def test_real_recordings_open(real, name, options, expected):
    source = open_source(real / name, options)
    info = source.info
    assert (info.format, info.sample_rate_hz, info.center_hz, len(samples_of(source))) == expected
