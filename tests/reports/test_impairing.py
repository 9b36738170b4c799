import numpy as np
import pytest

from lumen_rf.reports.impairing import Excerpt
from lumen_rf.sources.base import SourceInfo, to_complex
from lumen_rf.sources.opening import open_source

RATE_HZ = 4e6


def simulated(name, snr_db):
    source = open_source(f"sim:{name}?env=ideal&snr={snr_db}&seconds=0.1&link=control")
    return Excerpt(to_complex(next(source.blocks(2_000_000)).samples), source.info, 0)


def snr_db(excerpt):
    return 10 * np.log10(excerpt.burst_power / excerpt.noise_power)


@pytest.fixture(scope="module")
def bursts():
    """A tone at a quarter of the rate, 20 dB over unit noise for a tenth of the time."""
    index = np.arange(1 << 18)
    noise = np.random.default_rng(1).normal(0, 0.5**0.5, (len(index), 2)) @ [1, 1j]
    samples = noise + 10 * 1j ** (index % 4) * (index % 20480 < 2048)
    return Excerpt(samples.astype(np.complex64), SourceInfo("bursts", "cf32_le", RATE_HZ, 2.45e9), 0)


def power_db(samples, turns):
    """Of the line at so many turns a sample."""
    return 20 * np.log10(abs(np.mean(samples * np.exp(-2j * np.pi * turns * np.arange(len(samples))))))


@pytest.mark.parametrize(("name", "level_db"), [("symax", 20), ("elrs-lora-250", 5), ("bayang", 12)])
def test_the_estimated_snr_is_the_simulators(name, level_db):
    assert snr_db(simulated(name, level_db)) == pytest.approx(level_db, abs=1.5)


def test_noise_is_added_down_to_the_snr_asked_for_and_never_taken_away(bursts):
    assert np.var(bursts.snr(0)[2048:20480]) == pytest.approx(100, rel=0.1)
    assert bursts.snr(25) is None


def test_the_receivers_faults_have_the_levels_that_their_names_give(bursts):
    tone_db = power_db(bursts.samples, 0.25)
    assert power_db(bursts.dc(10), 0) == pytest.approx(10, abs=0.7)
    assert power_db(bursts.image(-20), -0.25) - tone_db == pytest.approx(-20, abs=0.5)
    assert power_db(bursts.crystal(60), 0.25 + 60e-6 * 2.45e9 / RATE_HZ) == pytest.approx(tone_db, abs=0.1)
    assert bursts.clip(6).real.max() == pytest.approx(5, rel=0.1)
    levels = np.unique(bursts.bits(4).real)
    assert np.ptp(levels) / np.diff(levels).min() == pytest.approx(15, abs=0.01)
    edge = Excerpt(np.tile([1, -1], 512).astype(np.complex64), bursts.info, 0)
    assert power_db(edge.droop(15), 0.5) == pytest.approx(-15, abs=0.01)


def test_doppler_fades_a_steady_carrier_and_still_echoes_do_not(bursts):
    carrier = Excerpt(np.ones(1 << 18, np.complex64), bursts.info, 0)
    assert np.abs(carrier.channel(300, 0, 0)).std() < 1e-4 < 0.1 < np.abs(carrier.channel(None, 0, 200)).std()


def test_wifi_is_added_only_in_a_band_that_has_it(bursts):
    assert np.abs(bursts.neighbour("wifi", 20) - bursts.samples).max() > 5
    assert Excerpt(bursts.samples, SourceInfo("", "cf32_le", RATE_HZ, 433e6), 0).neighbour("wifi", 20) is None
