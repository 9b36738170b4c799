"""The test for a clock, on drawn waterfalls and marks."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lumen_rf.features.waterfall import ROWS, SHARE_CELL, encode
from lumen_rf.model.timing import clock_ratio, timing_odds

TURNS = (0, 3, 4, 9, 11, 12, 17, 20, 21, 25)
STEADY = [20 + 11 / 100 * ROWS * turn for turn in TURNS]
SPORADIC = [31, 140, 301, 377, 598, 766, 905, 1122, 1190, 1431]


def drawn(starts, length=7, width=6, wifi=(), segments=3, channel=None):
    """Waterfalls with a marked packet on some channel at each start, and unmarked wide bursts."""
    rng = np.random.default_rng(0)
    power = rng.gamma(15, 1 / 15, (segments * ROWS, 128)).astype(np.float32)
    marks = np.full((segments * ROWS // SHARE_CELL[0], 128 // SHARE_CELL[1]), -4, np.float32)
    for start in np.round(starts).astype(int):
        low = channel or rng.integers(128 - width)
        power[start : start + length, low : low + width] += 30
        marks[start // 8 : (start + length + 7) // 8, low // 16 : (low + width + 15) // 16] = 2
    for start in wifi:
        power[start : start + 12] += 20
    coded = encode(power, np.ones(128, np.float32))
    return np.split(coded, segments), [each[None, None] for each in np.split(marks, segments)], 0.1


def test_a_clock_counts_for_a_link_though_most_turns_are_out_of_band():
    assert timing_odds(*drawn(STEADY)) == 7


def test_the_clock_of_a_mouse_or_of_a_ble_connection_counts_neither_way():
    assert timing_odds(*drawn(STEADY, channel=40)) == 0
    assert timing_odds(*drawn(20 + np.array(TURNS) * 11.25 / 100 * ROWS)) == 0


def test_sporadic_packets_count_against_a_link_and_so_does_one_in_each_segment():
    assert timing_odds(*drawn(SPORADIC)) < -4
    assert timing_odds(*drawn([100, 790, 1201])) < -4


def test_the_lack_of_a_clock_does_not_count_under_busy_wifi():
    assert timing_odds(*drawn(SPORADIC, wifi=range(50, 1500, 83))) == 0


@pytest.mark.parametrize("shape", [{"length": 60}, {"width": 60}])
def test_long_bursts_and_wide_ones_are_not_judged(shape):
    assert timing_odds(*drawn(SPORADIC, **shape)) == 0


def test_an_empty_sky_is_not_judged():
    assert timing_odds(*drawn([])) == 0


def test_the_repeats_that_stretch_a_short_recording_are_no_clock():
    coded, marks, segment_s = drawn([31, 77, 140, 233, 301, 377, 460], segments=1)
    assert timing_odds(coded * 3, marks * 3, segment_s) == timing_odds(coded, marks, segment_s) < 0


def test_a_deep_window_is_judged_by_its_newest_segments():
    assert timing_odds(*drawn(SPORADIC + [5 * ROWS + start for start in STEADY], segments=8)) == 7


@given(period=st.floats(20, 120), second=st.floats(0.25, 0.45), seed=st.integers(0, 999))
def test_two_packets_to_a_frame_of_4_ms_or_more_are_a_clock(period, second, seed):
    frames = np.arange(0, 3 * ROWS, period)
    times = np.random.default_rng(seed).choice([*frames, *(frames + second * period)], 24, replace=False)
    assert clock_ratio(np.sort(times).round().astype(np.float32)) > 3


@pytest.mark.parametrize("count", [4, 10, 32])
def test_random_times_keep_to_markovs_bound(count):
    rng = np.random.default_rng(count)
    times = np.sort(rng.uniform(0, 3 * ROWS, (400, count))).astype(np.float32)
    ratios = np.array([clock_ratio(each) for each in times])
    assert np.mean(ratios > 1) <= np.exp(-1)
    assert np.mean(ratios > 3) <= np.exp(-3)
