from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lumen_rf.errors import LumenError
from lumen_rf.sim.profiles import catalogue
from lumen_rf.sim.source import open_scene, scene_identity
from lumen_rf.sources.base import SourceOptions, to_complex
from lumen_rf.sources.opening import open_source
from tests.sim.measure import db, iq, occupied_hz, power_db, profile, stored

BUSY = "sim:air-2s+syma-x5?env=field&seconds=0.04"


def test_a_scene_is_a_source_like_any_other():
    info = open_source("sim:bee35").info
    assert (info.format, info.sample_rate_hz, info.center_hz) == ("ci16_le", 20e6, 2.45e9)
    assert (info.samples, info.simulated) == (200_000_000, True)


def test_flags_win_over_keys():
    source = open_scene("sim:noise?rate=1M&freq=2.41G&seconds=0.01", SourceOptions("cs8", 2e6, 2.46e9, 0.5))
    info, block = source.info, next(source.blocks(50_000))
    assert (info.sample_rate_hz, info.center_hz, info.scale) == (2e6, 2.46e9, 0.5)
    assert (block.samples.shape, block.samples.dtype) == ((20_000, 2), np.int8)


@given(st.integers(500, 900_000))
def test_samples_do_not_depend_on_the_block_size(size):
    assert np.array_equal(stored(BUSY, size), stored(BUSY))


def test_scenes_read_in_turn_or_on_threads_do_not_disturb_each_other():
    other = "sim:analog-fm?seconds=0.04"
    pairs = list(zip(open_scene(BUSY).blocks(70_000), open_scene(other).blocks(70_000), strict=True))
    with ThreadPoolExecutor(2) as pool:
        for place, alone in enumerate(pool.map(stored, [BUSY, other])):
            assert np.array_equal(np.concatenate([pair[place].samples for pair in pairs]), alone)


@pytest.mark.parametrize("name", catalogue().names)
def test_every_name_gives_sound_samples(name):
    samples = iq(f"sim:{name}?seconds=0.03&format=cf32&env=field&neighbours=none&state=arming")
    assert np.isfinite(samples).all()
    assert -55 < power_db(samples) < -10


@pytest.mark.parametrize("rate", ["250k", "2.4M", "15.36M", "61.44M", "100M"])
def test_the_stated_snr_holds_at_every_rate(rate):
    scene = f"?seconds=0.02&rate={rate}&env=ideal&snr=20&link=telemetry&seed=1"
    source, samples = open_scene("sim:air-2s" + scene), iq("sim:air-2s" + scene)
    start, end = np.rint(source.truth()[1] * source.info.sample_rate_hz).astype(int)
    assert power_db(samples[start:end]) - power_db(iq("sim:noise" + scene)) == pytest.approx(20, abs=3)


@pytest.mark.parametrize("name", ["symax", "elrs-flrc-1000", "elrs-lora-500", "fasst", "flysky"])
def test_truth_marks_where_the_power_is(name):
    location = f"sim:{name}?seconds=0.05&rate=100M&freq=2.44G&env=ideal&snr=20"
    power = (np.abs(iq(location)) ** 2).reshape(-1, 500).mean(axis=1)
    time_s = (np.arange(len(power)) + 0.5) * 5e-6
    truth = open_scene(location).truth()
    marked = ((time_s[:, None] > truth[:, 0]) & (time_s[:, None] < truth[:, 1])).any(axis=1)
    assert db(power[marked].mean() / power[~marked].mean()) == pytest.approx(20, abs=0.7)
    assert np.mean(marked == (power > 30 * power.min())) > 0.997


def test_neighbours_and_clutter_are_not_truth():
    alone = open_scene("sim:syma-x5?seconds=1").truth()
    assert np.array_equal(open_scene("sim:syma-x5+wifi+random-clutter?seconds=1&env=field").truth(), alone)
    assert open_scene("sim:background").truth().shape == (0, 2)


def test_hops_are_not_steered_into_the_band():
    truth = open_scene("sim:elrs-lora-50?seconds=64").truth()
    assert len(truth) / (64 * 50) == pytest.approx(0.25, abs=0.02)
    empty = 1 - len(np.unique(truth // 0.1)) / 640
    assert 0.25 < empty < 0.5


def test_the_two_directions_add_up_to_both():
    control, telemetry, both = (
        open_scene(f"sim:air-2s?seconds=2&link={link}").truth() for link in ("control", "telemetry", "both")
    )
    assert len(control) > 50
    assert len(telemetry) >= 400
    assert sorted(map(tuple, both)) == sorted(map(tuple, [*control, *telemetry]))


def test_a_link_comes_and_goes_on_cue():
    start_s = open_scene("sim:air-2s?seconds=9&on=1&off=2.5&every=4").truth()[:, 0]
    assert set(start_s // 0.5) == {2, 3, 4, 10, 11, 12}
    power = np.abs(iq("sim:analog-fm?seconds=0.03&on=0.01&off=0.02&snr=20")) ** 2
    before, during, after = (db(power[at : at + 100_000].mean()) for at in (50_000, 260_000, 470_000))
    assert (during - before, after - before) == pytest.approx((20, 0), abs=1.5)


def test_analogue_video_never_pauses():
    power = (
        (np.abs(iq("sim:analog-fm?seconds=0.05&snr=30&freq=2.45G&rate=40M")) ** 2).reshape(-1, 100).mean(1)
    )
    assert db(power.min() / power.mean()) > -1.5


def test_an_endless_scene_has_no_length():
    source = open_scene("sim:background?seconds=inf&rate=1M")
    assert (source.info.samples, source.truth()) == (None, None)
    assert [block.start for block in islice(source.blocks(1000), 3)] == [0, 1000, 2000]


def test_after_a_retune_the_transmitters_have_carried_on(tmp_path):
    train = 'wave = {kind="fsk", baud_k=250, index=1}\ntiming = {burst_ms=12, period_ms=17}'
    location = f"sim:mine?seconds=0.7&rate=2M&snr=25&{profile(tmp_path, train, 'hops = {list_mhz=[2460.4]}')}"
    moved = open_scene(location + "&freq=2.43G")
    blocks = moved.blocks(123_457)
    away = [next(blocks) for _ in range(4)]
    moved.tune(2.46e9)
    there = list(blocks)
    assert [(b.gap, b.center_hz) for b in (away[-1], *there[:2])] == [
        (False, 2.43e9),
        (True, 2.46e9),
        (False, 2.46e9),
    ]
    heard = to_complex(np.concatenate([block.samples for block in there]))
    assert np.mean(occupied_hz(heard, 2e6, share=0.9)) == pytest.approx(0.4e6, abs=40e3)
    assert power_db(heard) - power_db(to_complex(away[0].samples)) > 20
    stayed = iq(location + "&freq=2.46G")[there[0].start :]
    envelopes = [np.abs(x[: len(x) // 100 * 100]).reshape(-1, 100).mean(axis=1) for x in (heard, stayed)]
    assert np.corrcoef(envelopes)[0, 1] > 0.99


def test_a_cache_key_follows_the_users_profiles(tmp_path):
    train = 'wave = {kind="fsk", baud_k=250, index=1}\ntiming = {burst_ms=1, period_ms=%d}'
    keys = [scene_identity(f"sim:mine?{profile(tmp_path, train % period)}") for period in (4, 5, 4)]
    assert keys[0] == keys[2] != keys[1]


@pytest.mark.parametrize(
    ("scene", "cause"),
    [
        ("mavic", "did you mean mavic-3-classic"),
        ("", "choose from"),
        ("paper", "is a data set"),
        ("noise?sed=1", "did you mean seed"),
        ("noise?seed", "needs a value"),
        ("noise?seed=-1", "seed: "),
        ("noise?seconds=nan", "seconds: "),
        ("noise?rate=1G", "250k to 100M"),
        ("noise?freq=high", "not a frequency"),
        ("noise?format=cu8", "format: "),
        ("noise?multipath=lots", "multipath: Input should be a valid number"),
        ("noise?on=2&off=1", "off must come after on"),
        ("noise?every=2", "every needs off"),
        ("noise?neighbours=wify", "did you mean wifi"),
        ("+".join(["noise"] * 17), "at most 16"),
    ],
)
def test_a_mistake_is_named(scene, cause):
    with pytest.raises(LumenError, match=cause):
        open_scene(f"sim:{scene}")
