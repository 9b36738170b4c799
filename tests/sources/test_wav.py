import struct

import numpy as np
import pytest
import soundfile

from lumen_rf.errors import LumenError
from lumen_rf.sources.base import SourceOptions, to_complex
from lumen_rf.sources.opening import open_source
from tests.sources.recordings import ramp, samples_of, write_file

PAIRS = ramp(5000)


def chunk(key, body):
    return key + struct.pack("<I", len(body)) + body + bytes(len(body) % 2)


def wav(declared, before=b"", after=b""):
    fmt = chunk(b"fmt ", struct.pack("<HHIIHH", 1, 2, 48000, 192000, 4, 16))
    return b"RIFF\0\0\0\0WAVE" + fmt + before + b"data" + struct.pack("<I", declared) + bytes(PAIRS) + after


@pytest.mark.parametrize("container", ["WAV", "WAVEX", "RF64"])
@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE"])
def test_samples_agree_with_libsndfile(tmp_path, container, subtype):
    path = tmp_path / "a_250k.wav"
    soundfile.write(
        path, np.random.default_rng(0).uniform(-1, 1, (40_000, 2)), 2_000_000, subtype, format=container
    )
    source = open_source(path)
    expected = soundfile.read(path)[0] @ [1, 1j]
    assert source.info.sample_rate_hz == 2e6
    assert all(block.samples.flags.aligned for block in source.blocks(35_000))
    tolerance = 0.006 if subtype == "PCM_U8" else 1e-6  # Zero is at 127.5 here, and 128 there.
    np.testing.assert_allclose(to_complex(samples_of(source, 35_000)), expected, atol=tolerance)


@pytest.mark.parametrize("declared", [0, 10_000, 19_996, 40_000, 0xFFFFFFFF])
def test_a_wrong_size_field_loses_no_samples(tmp_path, declared, caplog):
    np.testing.assert_array_equal(
        samples_of(open_source(write_file(tmp_path / "a.wav", wav(declared)))), PAIRS
    )
    assert "header declares" in caplog.text


def test_chunks_around_the_samples_are_not_samples(tmp_path):
    data = wav(PAIRS.nbytes, chunk(b"JUNK", b"odd"), chunk(b"LIST", b"INFO!") + chunk(b"id3 ", b"tags"))
    np.testing.assert_array_equal(samples_of(open_source(write_file(tmp_path / "a.wav", data))), PAIRS)


def test_a_size_field_that_wrapped_at_4_gib_loses_no_samples(tmp_path):
    path = write_file(tmp_path / "a.wav", wav(PAIRS.nbytes))
    with path.open("r+b") as file:
        file.seek(2**32, 2)
        file.write(chunk(b"LIST", b"INFO"))
    assert open_source(path).info.samples == 2**30 + len(PAIRS)


def test_the_centre_comes_from_the_flag_the_name_or_the_auxi_chunk(tmp_path):
    data = wav(PAIRS.nbytes, chunk(b"auxi", struct.pack("<H30xI128x", 2024, 2_440_000_000)))
    assert open_source(write_file(tmp_path / "a.wav", data)).info.center_hz == 2.44e9
    named = write_file(tmp_path / "HDSDR_20240101_180000Z_5800000kHz_RF.wav", data)
    assert open_source(named).info.center_hz == 5.8e9
    assert open_source(named, SourceOptions(center_hz=1e9)).info.center_hz == 1e9


@pytest.mark.parametrize(
    ("channels", "subtype", "cause"), [(1, "PCM_16", "real-valued"), (2, "ULAW", "unknown sample type")]
)
def test_audio_is_refused(tmp_path, channels, subtype, cause):
    soundfile.write(tmp_path / "a.wav", np.zeros((100, channels)), 8000, subtype)
    with pytest.raises(LumenError, match=cause):
        open_source(tmp_path / "a.wav")


@pytest.mark.parametrize("length", [*range(1, 48), 1001])
def test_a_file_cut_in_its_header_or_within_a_sample_is_refused(tmp_path, length):
    with pytest.raises(LumenError, match=r"cut short|empty"):
        open_source(write_file(tmp_path / "a.wav", wav(PAIRS.nbytes)[:length]))
