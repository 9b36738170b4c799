import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lumen_rf.errors import LumenError
from lumen_rf.sim.design import Design, Neighbour
from lumen_rf.sim.draws import chance_of, draw
from lumen_rf.sim.profiles import catalogue, drawn, link_of, wifi_only
from lumen_rf.sim.source import open_scene
from tests.sim.measure import iq, profile

KNOWN = catalogue()
WAVE = 'wave = {kind="fsk", baud_k=250, index=1}\n'
FAMILIES = [f"random-{name}" for name in KNOWN.family if name != "clutter"]


def test_aircraft_that_share_a_link_say_so():
    links = {name: link_of(name) for name in KNOWN.sets["paper"]}
    assert links["mini-4-pro"] == links["neo"] == links["avata-2"] != links["air-2s"]
    assert links["mavic-3-classic"] == links["air-2s"]
    assert links["bee35"] == links["mark4"]
    assert len(set(links.values())) == 10
    assert link_of("my own class") == "my own class"
    assert [name for name in links if wifi_only(name)] == ["phantom-3-se"]


def test_no_aircraft_uses_a_strangers_link():
    strangers = {link_of(name) for name in KNOWN.sets["strangers"] + KNOWN.sets["lookalikes"]}
    assert len(strangers) == 14
    assert not strangers & {link_of(name) for name in KNOWN.aircraft}


def test_every_draw_of_every_profile_is_valid():
    for model, section in ((Design, KNOWN.link), (Design, KNOWN.family), (Neighbour, KNOWN.neighbour)):
        for name, ranges in section.items():
            for chance in (lambda: 0, lambda: 0.999999, *(chance_of(seed) for seed in range(100))):
                assert drawn(model, name, ranges, chance).trains


@given(st.floats(0, 1, exclude_max=True))
def test_ranges_keep_to_their_limits(share):
    ranges = [{"uniform": [2, 5]}, {"log": [2, 5]}, {"integer": [2, 5]}, {"choice": [2, {"log": [3, 5]}]}]
    assert all(2 - 1e-9 <= value <= 5 + 1e-9 for value in draw(ranges, lambda: share))


@pytest.mark.parametrize("family", FAMILIES)
def test_a_variant_fixes_the_design_and_a_seed_the_session(family):
    def voices(variant, seed):
        return open_scene(f"sim:{family}?variant={variant}&seed={seed}").scene.voices

    first, again, other = voices(1, 1), voices(1, 2), voices(2, 1)
    assert [v.train for v in first] == [v.train for v in again] != [v.train for v in other]
    assert first[0].snr_db != again[0].snr_db


@pytest.mark.parametrize("family", FAMILIES)
def test_a_random_link_is_usually_in_band(family):
    heard = [len(open_scene(f"sim:{family}?seed={seed}&seconds=0.3").truth()) > 0 for seed in range(100)]
    assert np.mean(heard) > 0.9


def test_a_cluster_of_senders_that_a_scene_names_is_in_band_and_a_hop_set_is_drawn_blind():
    def offsets_hz(name, seed):
        scene = open_scene(f"sim:{name}?seed={seed}&freq=2420M").scene
        return scene.voices[0].schedule.channels_hz - scene.center_hz

    clusters = [offsets_hz("cluster", seed) for seed in range(100)]
    assert all(0 < np.ptp(each) <= 3.5e6 for each in clusters)
    assert np.mean([np.abs(each).min() < 10e6 for each in clusters]) > 0.95
    assert np.mean([np.abs(offsets_hz("hs210", seed)).min() < 10e6 for seed in range(100)]) < 0.9


def test_only_a_moving_mouse_never_misses_a_report():
    def is_steady(name, seed):
        starts_s = open_scene(f"sim:{name}?seed={seed}").scene.voices[0].bursts(1).start_s
        return np.ptp(np.diff(starts_s)) < 1e-4

    assert all(is_steady("moving-mouse", seed) and not is_steady("mouse", seed) for seed in range(20))


@given(
    st.sampled_from([*FAMILIES, "random-clutter", "background"]), st.integers(0, 10**6), st.floats(0.25, 40)
)
def test_any_variant_renders_at_any_rate(name, seed, rate_mhz):
    samples = iq(f"sim:{name}?seed={seed}&rate={rate_mhz}M&seconds=0.02&format=cf32&gain=30&env=field")
    assert 0 < np.abs(samples).max() < 0.5


def test_the_manuals_example_profile_works(tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "simulator.md").read_text()
    path = tmp_path / "my links.toml"
    path.write_text(re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1], "utf-8-sig", newline="\r\n")
    truth = open_scene(f"sim:my-quad?profiles={path}&rate=100M&freq=2.44G&seconds=1&link=control").truth()
    assert len(truth) == pytest.approx(200, abs=1)
    assert link_of("my-quad", path) == "my-link"


@pytest.mark.parametrize(
    ("train", "cause"),
    [
        (WAVE + "timing = {burst_ms=5, period_ms=4}", "link.mine: trains.0.timing: the bursts do not fit"),
        (WAVE + "timing = {burst_ms=1, period_ms={uniform=[0.99, 90]}}", "do not fit"),
        (WAVE + "timing = {burst_ms=1}", "give burst_ms with"),
        (WAVE + "timing = {burst_ms=1, period_ms=4, jiter_ms=1}", "jiter_ms: no such key"),
        (WAVE + "timing = {burst_ms={log=[0, 1]}, period_ms=4}", "is not a valid range"),
        (WAVE + "timing = {burst_ms=0.001, gap_ms=0}", "at most 20,000"),
        (WAVE + "timing = {burst_ms=1, period_ms=4}\n[aircraft.x]\nlink='y'", "there is no link 'y'"),
        (WAVE + "timing = {burst_ms=1, period_ms=4}\n[aircraft.'../x']\nlink='mine'", "a name is"),
        (WAVE + "timing = {burst_ms=1, period_ms=4}\n[aircraft.wifi]\nlink='mine'", "names two things"),
        ("wave = {", "line 4"),
        ("wave = " + "[" * 5000, "nested too deeply"),
        ("#" * 1_000_001, "at most 1 MB"),
    ],
    ids=lambda text: text[-25:],
)
def test_a_bad_profile_is_refused_with_its_file_and_cause(tmp_path, train, cause):
    with pytest.raises(LumenError, match=rf"mine\.toml: .*{cause}"):
        open_scene(f"sim:mine?{profile(tmp_path, train)}")


def test_a_missing_profile_file_is_named():
    with pytest.raises(LumenError, match=r"nowhere\.toml: No such file"):
        open_scene("sim:noise?profiles=nowhere.toml")
