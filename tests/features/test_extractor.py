import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from lumen_rf.errors import LumenError
from lumen_rf.features.extractor import Extractor
from lumen_rf.features.settings import FrontEnd, default_fft_size
from lumen_rf.features.spectra import Framing, looks, measure
from lumen_rf.features.waterfall import LEVELS_DB, ROWS, encode
from lumen_rf.sources.base import Block, SourceInfo
from tests.signals import band, noise, pairs, tone

RATE_HZ = 20e6
COUNT = 2_000_000
both = pytest.mark.parametrize("feature", ["psd", "waterfall"])


def extractor(feature, rate_hz=RATE_HZ, model_rate_hz=None, scale=1.0):
    model_rate_hz = model_rate_hz or rate_hz
    front_end = FrontEnd(feature, model_rate_hz, default_fft_size(feature, model_rate_hz))
    return Extractor(front_end, SourceInfo("test", "cf32_le", rate_hz, scale=scale))


def features(feature, samples, **settings):
    return extractor(feature, **settings)(Block(pairs(samples), 0))


@pytest.fixture(scope="module")
def hiss():
    return noise(COUNT)


def test_the_psd_is_scipys_mean_periodogram(hiss):
    samples = hiss + tone(COUNT, 0.123) + 0.02
    _, density = signal.welch(samples, 1, "boxcar", 8192, 0, detrend=False, return_onesided=False)
    expected = 10 * np.log10(np.fft.fftshift(density) + 1e-10)
    np.testing.assert_allclose(features("psd", samples).values, expected, atol=2e-3)


@pytest.mark.parametrize(("frame", "frames"), [(128, 8), (192, 16)])
def test_the_waterfall_is_scipys_spectrogram_over_the_noise(frame, frames):
    count = frame * frames * ROWS
    samples = noise(count) + tone(count, 0.2) * (np.arange(count) % 50_000 < 9000)
    *_, density = signal.spectrogram(samples, 1, "hann", frame, 0, 384, detrend=False, return_onesided=False)
    cells = np.fft.fftshift(density[::3], 0).T.reshape(ROWS, frames, 128).mean(1)
    found = LEVELS_DB[features("waterfall", samples, rate_hz=count * 10).values]
    np.testing.assert_allclose(found, np.maximum(10 * np.log10(cells / 0.01**2), LEVELS_DB[0]), atol=0.35)


@given(cycles=st.floats(-0.5, 0.5))
def test_no_frequency_falls_between_the_bands(cycles):
    found = features("waterfall", tone(COUNT, cycles, level=1))
    assert found.power_dbfs == pytest.approx(0, abs=0.01)
    assert 10 * np.log10(found.spectra.mean.mean()) == pytest.approx(0, abs=0.3)
    assert found.spectra.mean.max() >= 0.95 * 128 / 1.5 * 10**-0.142  # A plain Hann frame at its worst.


@pytest.mark.parametrize("bands", [1, 8])
@pytest.mark.parametrize("overhang", [0, 64])
def test_noise_varies_as_its_looks_say(hiss, overhang, bands):
    framing = Framing(128, 1, ROWS, True, overhang)
    patches = measure(pairs(hiss), 1, framing).cells.reshape(ROWS, -1, bands).mean(2)
    assert patches.mean() ** 2 / patches.var() == pytest.approx(looks(COUNT, framing, 1, bands), rel=0.05)


def test_wrapping_leaves_a_signal_of_1_mhz_as_far_out_of_the_noise():
    plain, wrapped = (looks(COUNT, Framing(128, 1, ROWS, True, overhang), 1, 7) for overhang in (0, 64))
    assert 5 * np.log10(wrapped / plain) > -0.15


def test_each_byte_is_the_nearest_level():
    power = np.logspace(-3, 8, 128 * 64, dtype=np.float32).reshape(64, 128)
    expected = np.clip(10 * np.log10(power), LEVELS_DB[0], LEVELS_DB[-1])
    np.testing.assert_allclose(LEVELS_DB[encode(power, np.ones(128, np.float32))], expected, atol=0.155)


@both
def test_a_full_scale_tone_is_0_dbfs(feature):
    assert features(feature, tone(COUNT, 0.1, level=1)).power_dbfs == pytest.approx(0, abs=0.01)


@both
@given(seed=st.integers(0, 2**32), dtype=st.sampled_from(["u1", "i2", "i4", "f4", "f8"]))
def test_the_sample_format_does_not_change_the_features(feature, seed, dtype):
    whole = np.random.default_rng(seed).integers(-128, 128, (25_000, 2))
    if dtype == "u1":  # Zero lies between two codes, so its values are those of no signed byte.
        reference, other = (whole + 0.5) / 128, whole + 128
    else:
        reference, other = whole.astype("i1"), whole * {"i2": 2**8, "i4": 2**24}.get(dtype, 2**-7)
    extract = extractor(feature, 250e3)
    assert np.array_equal(extract(Block(reference, 0)).values, extract(Block(other.astype(dtype), 0)).values)


@given(gain_db=st.floats(-90, 90))
def test_gain_does_not_change_the_waterfall(gain_db):
    samples = noise(200_000) + band(200_000, 0.1, 0.2) * (np.arange(200_000) % 9000 < 2000)
    plain = features("waterfall", samples, rate_hz=2e6).values.astype(int)
    scaled = features("waterfall", samples, rate_hz=2e6, scale=10 ** (gain_db / 20)).values
    assert np.abs(plain - scaled).max() <= 1


@both
@given(start=st.integers(0, COUNT - 4000))
def test_screening_keeps_a_short_burst_at_any_offset(feature, hiss, start):
    samples = hiss.copy()
    samples[start : start + 4000] += band(4000, 0.05, 0.2, level=0.015)
    assert features(feature, samples).activity[0] > 1


@both
@pytest.mark.parametrize(("width", "center"), [(0.9, 0), (0.45, 0), (0.45, 0.27), (0.05, -0.3)])
def test_screening_keeps_a_signal_that_never_stops(feature, hiss, width, center):
    assert features(feature, hiss + band(COUNT, width, center, level=0.03)).activity[0] > 1


@both
@pytest.mark.parametrize("case", ["noise", "loud", "zeros", "dc", "spur", "filter", "few"])
def test_screening_ignores_the_receiver_itself(feature, hiss, case):
    samples = {
        "noise": lambda: hiss,
        "loud": lambda: hiss * 1e5,
        "zeros": lambda: hiss * 0,
        "dc": lambda: hiss + 0.3,
        "spur": lambda: hiss + tone(COUNT, 0.1234, 0.3),
        "filter": lambda: signal.lfilter(*signal.butter(3, 0.8), hiss) + noise(COUNT, 5, 0.002),
        "few": lambda: hiss[:50],
    }[case]()
    assert features(feature, samples).activity[0] < 1


@pytest.mark.parametrize("duty", [0.77, 1])
def test_the_floor_stays_under_a_link_that_fills_the_band(hiss, duty):
    link = band(COUNT, 0.9, level=0.1 * 0.9**0.5) * (np.arange(COUNT) % 100_000 < duty * 100_000)
    found = features("waterfall", hiss + link)
    np.testing.assert_allclose(10 * np.log10(found.noise / 0.01**2), 0, atol=1)


@both
def test_a_wider_recording_is_cut_into_slices_with_the_same_density(feature):
    count = 1_000_000
    found = features(
        feature, noise(count, level=0.01 * 5**0.5) + band(count, 0.02, 0.35), rate_hz=10e6, model_rate_hz=2e6
    )
    offsets_hz = np.array(extractor(feature, 10e6, 2e6).offsets_hz)
    assert offsets_hz[found.activity > 1].tolist() == [3e6, 4e6]
    narrow = features(feature, noise(200_000), rate_hz=2e6)
    assert np.median(found.values) == pytest.approx(
        np.median(narrow.values), abs=0.2 if feature == "psd" else 1
    )


def test_a_narrower_recording_is_refused_with_both_rates():
    with pytest.raises(LumenError, match=r"10 MS/s.*20 MS/s"):
        extractor("psd", 10e6, 20e6)


@both
@pytest.mark.parametrize("value", [np.nan, np.inf, 1e30])
def test_samples_that_are_not_numbers_are_refused(feature, value):
    samples = noise(25_000)
    samples[777] = value
    with pytest.raises(LumenError, match="NaN"):
        features(feature, samples, rate_hz=250e3)


def test_clipping_is_counted():
    samples = np.clip(pairs(noise(COUNT, level=2**0.5)) * 128, -128, 127).astype(np.int8)
    assert extractor("waterfall")(Block(samples, 0)).clipped == pytest.approx(0.32, abs=0.01)


@pytest.mark.parametrize(
    "settings", [{"fft_size": 1000}, {"depth": 0}, {"segment_s": 1e-6}, {"segment_s": np.nan}]
)
def test_impossible_settings_are_refused(settings):
    with pytest.raises(LumenError):
        FrontEnd(**{"feature": "psd", "sample_rate_hz": RATE_HZ, "fft_size": 8192} | settings)
