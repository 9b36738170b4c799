from collections import Counter

import pytest

from lumen_rf.errors import LumenError
from lumen_rf.sim.datasets import entries
from lumen_rf.sim.source import open_scene


def hop_set(entry):
    voices = open_scene(entry.location).scene.voices
    return tuple(hz for voice in voices for hz in voice.schedule.channels_hz)


def test_states_and_gains_cycle_across_sessions():
    listed = entries("sim:paper?sessions=15")
    assert len({entry.label for entry in listed}) == 14
    assert len({entry.session for entry in listed}) == len({entry.location for entry in listed}) == 14 * 15
    assert len({(entry.state, entry.gain_db) for entry in listed[:15]}) == 15


def test_the_papers_protocol_gives_its_7200_seconds_for_an_aircraft():
    listed = entries("sim:air-2s?size=paper")
    assert sum(open_scene(entry.location).info.samples for entry in listed) == 7200 * 20e6
    assert set(Counter(entry.session for entry in listed).values()) == {6}
    assert len({hop_set(entry) for entry in listed[:6] if entry.link == "control"}) == 1
    assert {entry.link for entry in entries("sim:syma-x5?size=paper")} == {"control"}


def test_classes_sessions_and_seeds_share_no_hop_set():
    listed = entries("sim:bee35,mark4,neo") + entries("sim:bee35,mark4,neo?seed=1")
    assert len({hop_set(entry) for entry in listed}) == len({entry.session for entry in listed}) == 72


def test_every_session_is_tuned_where_its_link_is_heard():
    sources = [open_scene(entry.location) for entry in entries("sim:paper,strangers,lookalikes?sessions=6")]
    assert all(len(source.truth()) for source in sources)
    centers_hz = [source.info.center_hz for source in sources[: 14 * 6]]
    assert sum(hz in (2.43e9, 2.45e9, 2.475e9) for hz in centers_hz) > 0.8 * len(centers_hz)


def test_scene_keys_pass_through():
    (entry,) = entries("sim:neo?sessions=1&rate=10M&seconds=0.5&gain=55&state=moving&env=field")
    source = open_scene(entry.location, entry.options)
    assert (source.info.samples, source.scene.settings.env) == (5_000_000, "field")
    assert (entry.gain_db, entry.state) == (55, "moving")


def test_the_starter_set_names_families_with_a_new_variant_for_each_session():
    listed = entries("sim:starter?sessions=4")
    labels = {"ofdm-video", "gfsk-toy", "lora-hopper", "fsk-hobby", "analog-video", "background"}
    assert Counter(entry.label for entry in listed) == dict.fromkeys(labels, 4)
    assert len({open_scene(entry.location).scene.voices[0].train for entry in listed[:20]}) == 20


def test_what_holds_no_link_is_background():
    labels = [entry.label for entry in entries("sim:wifi,noise,random-clutter,neo+wifi?sessions=1")]
    assert labels == ["background", "background", "background", "neo"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("papers", "did you mean paper"),
        ("paper?sessions=0", "sessions: "),
        ("paper?seconds=inf", "seconds: "),
        ("paper?size=huge", "size: "),
        ("paper?sessions=100000", "at most 200,000"),
        ("paper?neighbours=wify", "did you mean wifi"),
    ],
)
def test_a_mistake_is_named(data, cause):
    with pytest.raises(LumenError, match=cause):
        entries(f"sim:{data}")
