import json

import numpy as np
import pytest
from matplotlib.image import imread
from scipy.signal import welch

from lumen_rf.errors import LumenError
from lumen_rf.inspection import inspect
from lumen_rf.inspection.plot import Waterfall
from lumen_rf.inspection.text import show
from lumen_rf.sources.base import Block, SourceInfo, SourceOptions
from tests.sources.recordings import write_file, write_sigmf

RATE = SourceOptions(sample_rate_hz=1e6)


def tone(count, offset_hz=123_456.0):
    return np.exp(2j * np.pi * offset_hz / 1e6 * np.arange(count))


@pytest.mark.parametrize(("dtype", "zero", "full"), [("<f4", 0, 1), ("<i2", 0, 32768), ("u1", 127.5, 128)])
def test_a_tone_at_half_scale_reads_minus_6_dbfs_in_any_format(dtype, zero, full):
    values = tone(600_000, -200_100).view(float).reshape(-1, 2) * full / 2 + zero
    report = inspect((values if full == 1 else values.round()).astype(dtype), RATE)
    assert (report.samples, report.duration_s, report.clipped) == (600_000, 0.6, 0)
    assert report.power_dbfs == pytest.approx(-6.02, abs=0.02)
    assert report.peak_offset_hz == pytest.approx(-200_100, abs=10)


@pytest.mark.parametrize("count", [100, 5000])
def test_a_recording_shorter_than_the_fft_is_measured(count):
    report = inspect(tone(count), SourceOptions(sample_rate_hz=1e6, scale=0.1))
    assert report.power_dbfs == -20
    assert report.peak_offset_hz == pytest.approx(123_456, abs=50)


def test_power_counts_a_burst_wherever_it_falls():
    samples = np.zeros(100_000, complex)
    samples[-100:] = 1
    assert inspect(samples, RATE).power_dbfs == -30


def test_a_real_recording_agrees_with_scipy(real):
    samples = np.fromfile(real / "sigmf/adsb_offair_2m.sigmf-data", "<c8")
    frequencies, psd = welch(samples, 2e6, nperseg=8192, return_onesided=False, detrend=False)
    report = inspect(real / "sigmf/adsb_offair_2m.sigmf-meta")
    assert report.power_dbfs == pytest.approx(10 * np.log10(np.mean(abs(samples) ** 2)), abs=0.01)
    assert report.peak_offset_hz == pytest.approx(frequencies[psd.argmax()], abs=5e3)


def test_silence_has_no_peak_and_can_be_drawn(tmp_path):
    report = inspect(np.zeros(10, complex), RATE, plot=tmp_path / "a.png")
    assert (report.power_dbfs, report.peak_offset_hz) == (-200, None)
    assert imread(tmp_path / "a.png").shape[:2] == (960, 1200)


def test_nan_is_refused():
    with pytest.raises(LumenError, match="NaN"):
        inspect(np.array([1, np.nan, 1j]), RATE)


def test_gaps_retunes_and_clipping_are_shown_and_names_stay_text(tmp_path, capsys):
    captures = [{"sample_start": 0, "frequency": 2.4e9}, {"sample_start": 500, "frequency": 5.8e9}]
    report = inspect(write_sigmf(tmp_path / "[red]\x1b", np.full((1000, 2), 32767, "<i2"), captures))
    assert (report.gaps, report.centers_hz) == (1, [2.4e9, 5.8e9])
    show(report)
    text = capsys.readouterr().out
    assert all(part in text for part in ("[red]\\x1b", "2.4 GHz, 5.8 GHz", "lower the gain"))


def test_an_endless_scene_is_read_for_two_seconds():
    report = inspect("sim:noise?seconds=inf&rate=1M")
    assert report.simulated
    assert 2 <= report.duration_s < 3


def test_the_waterfall_keeps_one_short_burst_in_a_stream_of_any_length():
    waterfall = Waterfall(SourceInfo("-", "cf32_le", 1e6))
    silence = np.zeros((2**19, 2), np.float32)
    burst = silence.copy()
    burst[:4096] = tone(4096, 250e3).view(float).reshape(-1, 2)
    for index in range(20):
        waterfall.add(Block(burst if index == 5 else silence, index * 2**19))
    power = waterfall.power()
    assert len(power) <= 1024
    assert np.divide(np.unravel_index(power.argmax(), power.shape), power.shape).tolist() == [0.25, 0.75]
    assert power.sum(1).max() == pytest.approx(1, rel=0.01)


def test_a_plot_replaces_nothing_unasked(tmp_path):
    with pytest.raises(LumenError, match="--force"):
        inspect(tone(100), RATE, plot=write_file(tmp_path / "a.png"))
    with pytest.raises(LumenError, match="must end in"):
        inspect(tone(100), RATE, plot=tmp_path / "a.cf32")
    with pytest.raises(LumenError, match="draws one recording"):
        inspect(tmp_path, plot=tmp_path / "b.png")


def test_the_command_reads_standard_input_and_gives_the_contracts_fields(cli, tmp_path):
    flags = ["--format", "cf32", "--rate", "1M", "--freq", "2.45G", "--json", "--plot", tmp_path / "a.png"]
    found = json.loads(cli("inspect", "-", *flags, stdin=tone(50_000).astype("<c8").tobytes()).stdout)
    expected = {
        "format": "cf32_le",
        "sample_rate_hz": 1e6,
        "center_hz": 2.45e9,
        "samples": 50_000,
        "power_dbfs": 0,
    }
    assert found.items() >= expected.items()
    assert found["peak_offset_hz"] == pytest.approx(123_456, abs=10)
    assert imread(tmp_path / "a.png").std() > 0.1
