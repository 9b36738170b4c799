"""The real SoapySDR library, with driver.cpp for a radio. No physical radio takes part."""

import threading
import time
from contextlib import closing
from itertools import islice

import numpy as np
import pytest

from lumen_rf.errors import LumenError
from lumen_rf.sources.base import SourceOptions, to_complex
from lumen_rf.sources.opening import open_source
from lumen_rf.sources.radios import libsoapy, radio

OPTIONS = SourceOptions(sample_rate_hz=1e6, center_hz=2.43e9)


def take(source, count, size=10_000):
    with closing(source.blocks(size)) as blocks:
        return list(islice(blocks, count))


def counted(block):
    """The driver's own number for each sample."""
    return block.samples[:, 0].astype(int) + (block.samples[:, 1].astype(int) << 15)


def test_short_reads_make_whole_blocks_with_every_sample_in_order(soapy):
    source = open_source(soapy(ragged=1, mtu=777), OPTIONS)
    blocks = take(source, 5)
    assert [(block.start, block.gap, block.center_hz) for block in blocks] == [
        (start, False, 2.43e9) for start in range(0, 50_000, 10_000)
    ]
    assert np.array_equal(np.concatenate([counted(block) for block in blocks]), np.arange(50_000))
    assert (source.lost_samples, source.gaps) == (0, 0)
    assert abs(blocks[0].time.timestamp() - time.time()) < 60


@pytest.mark.parametrize("silent", [0, 1], ids=["reported", "seen only in the timestamps"])
def test_an_overflow_is_counted_and_marked_where_it_happened(soapy, silent):
    source = open_source(soapy(drop_at=14_000, silent=silent), OPTIONS)
    blocks = take(source, 4)
    assert [(block.start, len(block.samples), block.gap) for block in blocks] == [
        (0, 10_000, False),
        (10_000, 4_000, False),
        (15_000, 10_000, True),
        (25_000, 10_000, False),
    ]
    for block in blocks:
        assert np.array_equal(counted(block), block.start + np.arange(len(block.samples)))
    assert (source.lost_samples, source.gaps) == (1000, 1)


def test_without_timestamps_the_loss_is_estimated_from_the_clock(soapy):
    source = open_source(soapy(clock=0, fifo=0.3), OPTIONS)
    with closing(source.blocks(10_000)) as blocks:
        first = next(blocks)
        time.sleep(0.5)
        after = next(blocks)
    assert after.gap
    assert after.start - first.start == pytest.approx(counted(after)[0] - counted(first)[0], rel=0.6)
    assert source.lost_samples >= 400_000


@pytest.mark.parametrize(
    ("native", "dtype", "format", "full_scale"),
    [
        ("CS8", np.int8, "ci8", 128),
        ("CS16", np.int16, "ci16_le", 32768),
        ("CS16", np.int16, "ci16_le", 2048),
        ("CF32", np.float32, "cf32_le", 1),
    ],
)
def test_samples_keep_their_type_and_the_radios_full_scale_is_ours(
    soapy, tmp_path, native, dtype, format, full_scale
):
    np.array([[full_scale / 2, -full_scale]] * 64, dtype).tofile(tmp_path / "loop")
    source = open_source(soapy(native=native, full_scale=full_scale, file=tmp_path / "loop"), OPTIONS)
    (block,) = take(source, 1)
    assert (source.info.format, block.samples.dtype) == (format, dtype)
    assert np.all(to_complex(block.samples, source.info.scale) == 0.5 - 1j)


def test_rate_and_gain_are_what_the_radio_chose(soapy, caplog):
    with closing(open_source(soapy(gain=100), SourceOptions(sample_rate_hz=18e6))) as source:
        assert (source.info.sample_rate_hz, source.gain_db) == (20e6, 76)
    assert "20 MS/s in place of 18 MS/s" in caplog.text
    assert "76 dB in place of 100" in caplog.text


def test_the_default_gain_is_the_middle_of_the_range(soapy):
    with closing(open_source(soapy())) as source:
        assert source.gain_db == 38


def test_no_sample_from_before_a_retune_is_passed_on(soapy):
    source = open_source(soapy(show_freq=1, mtu=2000), OPTIONS)
    with closing(source.blocks(10_000)) as blocks:
        next(blocks)
        for megahertz in (2450, 2475):
            time.sleep(0.08)  # A backlog, on top of the tuner's lag.
            source.tune(megahertz * 1e6)
            block = next(blocks)
            assert (block.gap, block.center_hz) == (True, megahertz * 1e6)
            assert np.all(block.samples[:, 1] == megahertz)
            assert block.samples[0, 0] == block.start % 2**15
    assert (source.lost_samples, source.gaps) == (0, 0)


def test_a_stalled_radio_is_reopened(soapy, tmp_path, monkeypatch):
    monkeypatch.setattr(radio, "STALL_S", 0.3)
    source = open_source(soapy(faults=tmp_path), OPTIONS)
    with closing(source.blocks(10_000)) as blocks:
        next(blocks)
        (tmp_path / "stall").touch()
        block = next(blocks)
    assert block.gap
    assert counted(block)[0] == 0
    assert (source.reopens, source.fault) == (1, None)
    assert source.lost_samples > 250_000


def test_a_radio_unplugged_during_a_retune_comes_back_on_the_new_frequency(soapy, tmp_path):
    source = open_source(soapy(faults=tmp_path, show_freq=1), OPTIONS)
    with closing(source.blocks(10_000)) as blocks:
        next(blocks)
        (tmp_path / "unplug").touch()
        source.tune(2.475e9)
        threading.Timer(0.3, (tmp_path / "unplug").unlink).start()
        block = next(blocks)
    assert (block.gap, block.center_hz, source.reopens) == (True, 2.475e9, 1)
    assert np.all(block.samples[:, 1] == 2475)


def test_stop_ends_the_stream_while_the_radio_is_away(soapy, tmp_path):
    source = open_source(soapy(faults=tmp_path), OPTIONS)
    (tmp_path / "unplug").touch()
    threading.Timer(0.3, source.stop).start()
    assert list(source.blocks(10_000)) == []
    assert source.fault in ("USB transfer failed", "no device found")


@pytest.mark.parametrize(
    ("arguments", "center_hz", "message"),
    [
        ({"driver": "absent"}, None, "apt install soapysdr-tools soapysdr-module-absent"),
        ({"antenna": "TX9"}, None, "no antenna named TX9"),
        ({"gain": "loud"}, None, "gain: Input should be a valid number"),
        ({}, 2450, "cannot tune to 2.45 kHz; it went to 70 MHz"),
    ],
)
def test_what_cannot_be_opened_says_why(soapy, arguments, center_hz, message):
    with pytest.raises(LumenError, match=message):
        open_source(soapy(**arguments), SourceOptions(center_hz=center_hz))


def test_a_missing_library_says_what_to_install(monkeypatch):
    monkeypatch.setattr(libsoapy, "find_library", lambda name: "libNoSuchLibrary.so")
    with pytest.raises(LumenError, match="apt install soapysdr-module-uhd"):
        libsoapy._library.__wrapped__()
