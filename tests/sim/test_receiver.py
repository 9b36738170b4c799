"""Each impairment, turned on alone, is as large as was asked for."""

import numpy as np
import pytest
from scipy import stats

from tests.sim.measure import db, iq, occupied_hz, power_db, profile, psd, stored

NOISE = "sim:noise?env=ideal&format=cf32&seconds=0.05"
LINE = 'wave = {kind="sweep", width_mhz=0.001, cycle_ms=1e5}\ntiming = {period_ms=1, duty=1}'
FLAT = 'wave = {kind="ofdm", width_mhz=18}\ntiming = {period_ms=1, duty=1}'


@pytest.fixture
def scene(tmp_path):
    def at(train, mhz, keys):
        mine = profile(tmp_path, train, f"hops = {{list_mhz=[{mhz}]}}")
        return f"sim:mine?{mine}&env=ideal&format=cf32&freq=2.44G&gain=30&seconds=0.02&{keys}"

    return at


def test_noise_is_white_circular_and_gaussian():
    samples = iq(NOISE)
    samples /= np.sqrt(np.mean(np.abs(samples) ** 2))
    assert stats.kstest(samples.real[:200_000] * np.sqrt(2), "norm").pvalue > 0.001
    assert abs(np.mean(samples**2)) < 0.005
    assert np.ptp(db(psd(samples, 20e6, 128)[1])) < 0.4
    bins = np.abs(np.fft.fft(samples[: 1 << 19], norm="ortho")) ** 2
    assert stats.kstest(bins, "expon").statistic < 0.003


def test_noise_shows_no_trace_of_the_frames_that_it_is_made_in():
    power = np.abs(iq(NOISE + "&seconds=0.1")) ** 2
    lines = np.abs(np.fft.rfft(power - power.mean())) ** 2
    assert lines.max() / lines.mean() < 20


@pytest.mark.parametrize(
    "other", ["", "&seed=1", "&gain=71", "&state=moving", "&link=control", "&freq=2.45G"]
)
def test_no_stretch_of_noise_comes_twice(other):
    early, late = iq(NOISE)[:20_000], iq(NOISE + other)[0 if other else 20_000 :]
    match = np.abs(np.fft.ifft(np.fft.fft(late, 1 << 20) * np.fft.fft(early, 1 << 20).conj())) ** 2
    assert match.max() / match.mean() < 25


def test_gain_lifts_the_floor_until_the_radio_has_no_more():
    floor = {gain: power_db(iq(f"{NOISE}&gain={gain}")) for gain in (0, 20, 40, 70, 76, 100)}
    assert floor[0] == pytest.approx(floor[20], abs=0.05)
    assert np.diff(list(floor.values()))[2:] == pytest.approx([30, 6, 0], abs=0.05)


def test_dc_spike():
    samples = iq(NOISE + "&dc=-10")
    assert db(abs(samples.mean()) ** 2 / samples.var()) == pytest.approx(-10, abs=0.1)


def test_roll_off():
    level = db(psd(iq(NOISE + "&rolloff=6"), 20e6, 256)[1])
    assert np.ptp(level[28:228]) < 0.6
    assert level[128] - level[0] == pytest.approx(6, abs=0.6)


def test_droop():
    level = db(psd(iq(NOISE + "&droop=12"), 20e6, 256)[1])
    assert level[128] - level[[0, 64, 192]] == pytest.approx([12, 3, 3], abs=0.6)


def test_iq_image(scene):
    hz, power = psd(iq(scene(LINE, 2445, "snr=40&image=-35")), 20e6)
    assert db(power[hz == -5e6] / power[hz == 5e6]) == pytest.approx(-35, abs=0.2)


def test_crystal_offset(scene):
    hz, power = psd(iq(scene(LINE, 2445, "crystal=40")), 20e6, 16384)
    assert hz[power.argmax()] == pytest.approx(5e6 + 2445 * 40, abs=2e3)


def test_clipping_limits_i_and_q_separately(scene):
    pairs = stored(scene(FLAT, 2440, "snr=30&clip=-3"))
    assert np.mean(np.abs(pairs) == 1) == pytest.approx(2 * stats.norm.sf(2), rel=0.1)


def test_quantisation():
    values = np.unique(stored("sim:noise?seconds=0.01&bits=4&clip=0"))
    assert values.tolist() == list(range(-32768, 32768, 4096))


def test_formats_hold_the_same_signal():
    floats, shorts = (iq(f"sim:air-2s?seconds=0.01&format={name}") for name in ("cf32", "ci16"))
    assert np.abs(floats - shorts).max() < 2**-15


def test_multipath_ripples_the_spectrum(scene):
    flat, rippled = (
        db(psd(iq(scene(FLAT, 2440, keys)), 20e6, 64)[1])[6:58] for keys in ("", "multipath=200")
    )
    assert flat.std() < 0.2
    assert rippled.std() > 1


def test_fading_is_as_deep_as_the_rice_factor_says(scene):
    power = np.abs(iq(scene(LINE, 2440.05, "rate=250k&seconds=4&snr=40&rice=6&doppler=300"))) ** 2
    rice = 10**0.6
    assert power.var() / power.mean() ** 2 == pytest.approx((2 * rice + 1) / (rice + 1) ** 2, rel=0.2)


def test_a_line_passes_the_filter_bank_cleanly(scene):
    hz, power = psd(iq(scene(LINE, 2443.3217, "snr=50")), 20e6, 4096)
    assert db(power[np.abs(hz - 3.3217e6) > 60e3].max() / power.max()) < -70


@pytest.mark.parametrize(("train", "mhz"), [(LINE, 2450.3), (LINE, 2465), (FLAT, 2459.5)])
def test_what_lies_outside_the_band_does_not_alias_in(scene, train, mhz):
    hz, power = psd(iq(scene(train, mhz, "snr=40")), 20e6, 128)
    assert np.ptp(db(power[np.abs(hz) < 9.9e6][:-12])) < 1


def test_a_burst_across_the_edge_is_cut_and_not_folded(scene):
    samples = iq(scene(FLAT, 2452, "snr=45"))
    assert occupied_hz(samples, 20e6) == pytest.approx([3e6, 9.7e6], abs=0.2e6)
    hz, power = psd(samples, 20e6)
    assert db(power[(hz > -9.8e6) & (hz < 0)].max() / power.max()) < -43
