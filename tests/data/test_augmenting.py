import numpy as np
import pytest
from scipy.ndimage import label

from lumen_rf.data.augmenting import Cast, Mixer, cut
from lumen_rf.data.catalog import load_catalog
from lumen_rf.data.preparing import features_of
from lumen_rf.data.split import Stretch
from lumen_rf.data.windows import Lottery, screened_windows
from lumen_rf.features.settings import FrontEnd
from lumen_rf.features.waterfall import LEVELS_DB
from tests.signals import band, keyed, noise, save

FRONT_END = FrontEnd("waterfall", 2.56e6, 128)
SEGMENT, ROW_S = 256_000, 0.1 / 512


def recorded(folder, signal):
    save(folder / "link" / "s_2560k.cf32", signal + noise(len(signal), level=0.001))
    return features_of(load_catalog([folder]), FRONT_END)[0]


def loud_cells(window):
    return [LEVELS_DB[cut(np.random.default_rng(seed), window)] > 35 for seed in range(20)]


def burst_rises_db(cast, count):
    mixer = Mixer(FRONT_END)
    skies = [LEVELS_DB[mixer.mix(np.random.default_rng(seed), cast).coded] for seed in range(count)]
    return [np.quantile(sky, 0.75, 0) - np.median(sky, 0) for sky in skies]


def test_no_segment_of_a_recording_is_cut_so_that_its_rhythm_breaks(tmp_path):
    period = 30  # Rows. It does not divide a segment, so a cut that wrapped around would show a seam.
    link = keyed(band(2 * SEGMENT, 0.3), 2.56e6, 10 * ROW_S, period * ROW_S)
    windows = screened_windows([Stretch.whole(recorded(tmp_path, link))], 1)
    assert len(windows) == 2
    for window in windows:
        starts = [np.flatnonzero(np.diff(loud.any(1).astype(int)) > 0) for loud in loud_cells(window)]
        assert len({each[0] for each in starts}) > 5
        np.testing.assert_allclose(np.concatenate([np.diff(each) for each in starts]), period, atol=1)


def test_a_cut_takes_nothing_from_outside_its_side_of_the_split(tmp_path):
    narrow, wide = (keyed(band(SEGMENT, width), 2.56e6, 2e-3, 5e-3) for width in (0.03, 0.7))
    (window,) = screened_windows([Stretch(recorded(tmp_path, np.concatenate([wide, narrow, wide])), 1, 2)], 1)
    assert all(0 < np.mean(loud.mean(0) > 0.02) < 0.1 for loud in loud_cells(window))


def test_the_band_edge_cuts_some_wide_neighbours_to_slivers_but_never_a_link(tmp_path):
    wide = keyed(band(SEGMENT, 0.6, level=1), 2.56e6, 2e-3, 5e-3)
    (window,) = screened_windows([Stretch.whole(recorded(tmp_path, wide))], 1)

    def slivers(cast):
        rises_db = burst_rises_db(cast, 150)
        heard = [np.flatnonzero(rise > 6) for rise in rises_db if rise.max() > 15]
        return [bands for bands in heard if bands.max() < 20 or bands.min() > 108]

    assert {bands[0] < 64 for bands in slivers(Cast([], [window]))} == {True, False}
    assert not slivers(Cast([window], []))


def test_some_neighbours_collide_with_a_second_sender_but_never_a_link(tmp_path):
    narrow = keyed(band(SEGMENT, 0.03, 0.1, level=1), 2.56e6, 2e-3, 5e-3)
    (window,) = screened_windows([Stretch.whole(recorded(tmp_path, narrow))], 1)

    def collisions(cast):
        rises_db = burst_rises_db(cast, 100)
        peaks = [rise > max(10, rise.max() - 6) for rise in rises_db]
        widths = [np.bincount(label(loud)[0])[1:] for loud in peaks]
        # A spur is narrower than a burst, and a step in gain wider.
        return sum(np.sum((each > 3) & (each < 12)) > 1 for each in widths)

    assert 1 <= collisions(Cast([], [window])) <= 20
    assert not collisions(Cast([window], []))


def test_some_receivers_show_a_loud_link_faintly_in_the_mirror(tmp_path):
    narrow = keyed(band(SEGMENT, 0.03, 0.1, level=1), 2.56e6, 2e-3, 5e-3)
    (window,) = screened_windows([Stretch.whole(recorded(tmp_path, narrow))], 1)
    loud = [rise for rise in burst_rises_db(Cast([window], []), 400) if rise.max() > 45]
    mirrors = [(rise, 127 - rise.argmax()) for rise in loud if abs(rise.argmax() - 64) > 12]
    images = [rise.max() - rise[at] for rise, at in mirrors if rise[at] > np.median(rise) + 6]
    assert 0.1 < len(images) / len(mirrors) < 0.5
    assert 23 < np.median(images) < 45


@pytest.mark.parametrize("rate_hz", [250e3, 2.56e6, 20e6])
def test_a_wide_link_is_turned_down_equally_near_to_vanishing_at_every_rate(tmp_path, rate_hz):
    front_end, samples = FrontEnd("waterfall", rate_hz, 128), round(0.1 * rate_hz)
    link = keyed(band(samples, 0.5, level=0.1), rate_hz, 10e-3, 50e-3)
    save(tmp_path / "link" / f"s_{rate_hz / 1e3:.0f}k.cf32", link + noise(samples, level=0.001))
    (window,) = screened_windows([Stretch.whole(*features_of(load_catalog([tmp_path]), front_end))], 1)
    mixer = Mixer(front_end)
    shares = [mixer.mix(np.random.default_rng(seed), Cast([window], [])).share.max() for seed in range(200)]
    faint = np.quantile(shares, 0.05)
    over_noise = 0.3 * faint / (1 - faint)
    assert 700 < over_noise * np.sqrt(samples) < 1400


def test_a_lottery_follows_its_weights_and_never_draws_one_of_0():
    lottery, rng = Lottery("abcd", (0, 1, 3, 0)), np.random.default_rng(0)
    drawn = "".join(lottery.draw(rng) for _ in range(4000))
    assert set(drawn) == {"b", "c"}
    assert drawn.count("c") / 4000 == pytest.approx(0.75, abs=0.03)
