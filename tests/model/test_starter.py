"""What the field network and the decision layer do with skies, shown on the model that we ship."""

import numpy as np
import pytest

import lumen_rf
from benchmarks import packets
from lumen_rf.model.file import STARTER, parse_card
from lumen_rf.sources.opening import open_source
from tests.signals import band, keyed, noise, save, tone

COUNT = 6_000_000


@pytest.fixture(scope="module")
def hiss():
    return noise(COUNT)


def windows(model, what):
    return list(model.identify(what, sample_rate_hz=20e6))[:-1]


def labels(model, scenes):
    return [each.label or each.status for scene in scenes for each in windows(model, f"sim:{scene}")]


def test_the_starter_is_small_and_names_only_simulated_families(starter):
    assert STARTER.stat().st_size < 500_000
    families = ["analog-video", "fsk-hobby", "gfsk-toy", "lora-hopper", "ofdm-video"]
    assert starter.card.labels == starter.card.simulated == families


@pytest.mark.parametrize(
    ("name", "family"),
    [
        ("mini-4-pro", "ofdm-video"),
        ("h235", "gfsk-toy"),
        ("bee35", "lora-hopper"),
        ("pixhawk-pro", "fsk-hobby"),
        ("analog-fm", "analog-video"),
    ],
)
def test_links_get_their_family_in_the_field(starter, name, family):
    found = labels(starter, (f"{name}?env=field&seconds=0.5&seed={seed}" for seed in range(3)))
    assert found.count(family) >= 7


@pytest.mark.parametrize(
    ("scene", "family"),
    [
        ("air-2s?state=arming", "ofdm-video"),
        ("avata-2?state=arming", "ofdm-video"),
        ("hs210?state=hovering", "gfsk-toy"),
    ],
)
def test_short_bursts_at_a_round_period_get_their_family(starter, scene, family):
    assert set(labels(starter, (f"{scene}&seconds=0.3&gain=100&seed={seed}" for seed in range(4)))) == {
        family
    }


@pytest.mark.parametrize(
    "case", ["noise", "faint", "loud", "zeros", "dc", "spur", "gain-up", "gain-down", "clipped"]
)
def test_a_receiver_alone_is_quiet(starter, hiss, case):
    samples = {
        "noise": lambda: hiss,
        "faint": lambda: hiss * 1e-4,
        "loud": lambda: hiss * 1e4,
        "zeros": lambda: hiss * 0,
        "dc": lambda: hiss + 0.2,
        "spur": lambda: hiss + tone(COUNT, 0.21, 0.05),
        "gain-up": lambda: hiss * np.where(np.arange(COUNT) < 2_700_000, 1, 10),
        "gain-down": lambda: hiss * np.where(np.arange(COUNT) < 3_900_000, 30, 1),
        "clipped": lambda: np.clip(hiss.view(np.float32) * 500, -1, 1).view(np.complex64),
    }[case]()
    assert [each.status for each in windows(starter, samples)] == ["quiet"]


@pytest.mark.parametrize(("width", "center", "level"), [(0.9, 0, 0.1), (0.45, 0.1, 0.02), (0.8, 0, 1)])
def test_a_continuous_wide_link_is_never_quiet(starter, hiss, width, center, level):
    link = np.tile(band(COUNT // 3, width, center, level=level), 3)
    assert windows(starter, hiss + link)[0].status != "quiet"


def test_a_link_is_still_named_under_heavy_clipping(starter):
    assert labels(starter, ["air-2s?clip=10&format=ci8&seconds=0.3"]) == ["ofdm-video"]
    assert labels(starter, ["bee35?clip=10&format=ci8&seconds=0.3"]) == ["lora-hopper"]


def test_mostly_zero_input_gives_finite_verdicts(starter, real):
    for path in sorted((real / "rc-car").iterdir()):
        verdicts = list(starter.identify(path, sample_rate_hz=20e6))
        assert all(np.isfinite([each.confidence, each.novelty]).all() for each in verdicts)


def test_a_link_with_no_noise_between_its_bursts_is_heard(starter):
    assert (
        windows(starter, keyed(np.tile(band(COUNT // 3, 0.04, 0.2), 3), 20e6, 6e-4, 4e-3))[0].status
        != "quiet"
    )


def test_a_busy_sky_is_quiet_even_with_a_neighbour_that_training_left_out(starter):
    found = labels(starter, (f"background+zigbee?seconds=0.8&seed={seed}" for seed in range(17)))
    assert found.count("quiet") >= len(found) - 1


@pytest.mark.parametrize(("kind", "quiet"), [("Wi-Fi", 20), ("Zigbee", 20), ("BLE", 20)])
def test_real_packets_in_noise_are_as_quiet_as_the_model_card_says(starter, real, kind, quiet):
    found = packets.verdicts(starter, real, kind, 4)
    assert found.total() == 20
    assert found["quiet"] >= quiet


def test_of_two_links_one_is_named_and_never_a_third(starter):
    found = labels(starter, (f"air-2s+bee35?seconds=0.4&seed={seed}" for seed in range(4)))
    assert set(found) <= {"ofdm-video", "lora-hopper"}


def test_the_link_is_measured_and_not_the_louder_wifi_beside_it(starter, hiss):
    link = keyed(np.tile(band(COUNT // 3, 0.45, -0.25, level=0.03), 3), 20e6, 3.5e-3, 5e-3)
    wifi = np.tile(band(COUNT // 3, 0.35, 0.325, seed=2, level=0.2), 3)  # Part of the next channel up.
    lengths = np.random.default_rng(0).exponential([40_000, 12_000], (200, 2)).astype(int)
    wifi *= np.tile([False, True], 200).repeat(lengths.ravel())[:COUNT]
    (judgement,) = starter.judge(open_source(hiss + link + wifi, lumen_rf.SourceOptions(sample_rate_hz=20e6)))
    found = judgement.link()
    assert (found.offset_hz, found.bandwidth_hz) == pytest.approx((-5e6, 9e6), abs=5e5)
    assert found.level_dbfs == pytest.approx(20 * np.log10(0.03), abs=1)


def test_an_enrolled_stranger_is_named_in_other_sessions_and_old_classes_stay(starter, tmp_path):
    done = lumen_rf.enroll(starter, "<mine>", "sim:flysky?seconds=3&seed=1", tmp_path / "m.onnx")
    model = lumen_rf.load_model(tmp_path / "m.onnx")
    assert done.recognised > 0.9
    assert model.card.labels == [*starter.card.labels, "<mine>"]
    assert model.card.sessions[-1].use == "enrolled"
    found = labels(model, (f"flysky?seconds=0.6&seed={seed}" for seed in range(2, 7)))
    assert found.count("<mine>") >= 0.9 * len(found)
    others = [f"{name}?seconds=0.4" for name in ("air-2s", "bee35", "pixhawk-pro", "daeho")]
    assert labels(model, others) == labels(starter, others)


def test_a_link_too_sparse_to_be_heard_is_named_once_enrolled_and_the_sky_stays_quiet(starter, tmp_path):
    lumen_rf.enroll(starter, "dsmx", "sim:dsmx?seconds=3&seed=1", tmp_path / "m.onnx")
    model = lumen_rf.load_model(tmp_path / "m.onnx")
    found = labels(model, (f"dsmx?seconds=0.6&seed={seed}" for seed in range(2, 7)))
    assert found.count("dsmx") >= 0.9 * len(found)
    named = [each for each in windows(model, "sim:dsmx?seconds=1&seed=2") if each.label == "dsmx"]
    assert min(each.confidence for each in named) > 0.5
    assert "dsmx" not in labels(model, (f"background+bluetooth?seconds=0.4&seed={n}" for n in range(12)))
    events = lumen_rf.watch(model, "sim:dsmx?seconds=2&seed=9")
    assert [event.label for event in events if event.type == "detected"] == ["dsmx"]


def test_enrolling_background_also_silences_what_passes_for_a_sparse_link(starter, tmp_path):
    site = "dsmx?seconds=1&seed=3"
    lumen_rf.enroll(starter, "dsmx", "sim:dsmx?seconds=2&seed=1", tmp_path / "a.onnx")
    assert "dsmx" in labels(lumen_rf.load_model(tmp_path / "a.onnx"), [site])
    lumen_rf.enroll(tmp_path / "a.onnx", "background", f"sim:{site}", tmp_path / "b.onnx")
    assert set(labels(lumen_rf.load_model(tmp_path / "b.onnx"), [site])) == {"quiet"}


def test_a_card_that_holds_no_skies_still_enrols_a_link_that_is_heard(starter, tmp_path):
    stored = starter.card.model_dump_json(exclude={"calibration": {"skies"}})
    model = lumen_rf.Model(parse_card(stored, tmp_path), starter.runtime)
    assert lumen_rf.enroll(model, "x", "sim:flysky?seconds=0.6", tmp_path / "m.onnx").recognised == 1
    assert lumen_rf.load_model(tmp_path / "m.onnx").card.calibration.enrolled[0].sure_radius == 0


@pytest.mark.parametrize(
    ("kind", "seed"), [("wifi", 0), ("bluetooth", 0), ("bluetooth", 2), ("ble", 0), ("ble", 5), ("mouse", 0)]
)
def test_a_neighbour_cannot_be_enrolled_as_a_link(starter, tmp_path, kind, seed):
    with pytest.raises(lumen_rf.LumenError, match="cannot be told from background"):
        lumen_rf.enroll(starter, "x", f"sim:{kind}?seconds=1&seed={seed}", tmp_path / "m.onnx")


def test_enrolling_says_when_the_class_is_an_existing_one(cli, tmp_path):
    done = cli("enroll", "starter", "mine", "sim:air-2s?seconds=0.5", "-o", tmp_path / "m.onnx")
    assert "cannot be told from 'ofdm-video'" in done.stderr


def test_enrolling_background_silences_a_local_emitter_and_no_other(starter, tmp_path):
    assert "quiet" not in labels(starter, ["h235?seconds=0.5&seed=1&gain=40"])
    lumen_rf.enroll(starter, "background", "sim:h235?seconds=2&seed=1", tmp_path / "m.onnx")
    model = lumen_rf.load_model(tmp_path / "m.onnx")
    assert set(labels(model, ["h235?seconds=0.5&seed=1&gain=40"])) == {"quiet"}
    assert "quiet" not in labels(model, ["air-2s?seconds=0.4", "bee35?seconds=0.4"])


def test_there_is_nothing_to_enrol_from_noise(tmp_path, hiss):
    with pytest.raises(lumen_rf.LumenError, match="no signal"):
        lumen_rf.enroll("starter", "x", save(tmp_path / "n_20000k.cf32", hiss), tmp_path / "m.onnx")
    assert not (tmp_path / "m.onnx").exists()


def test_wifi_that_the_edge_of_the_band_cuts_to_a_sliver_raises_no_detection(starter):
    events = lumen_rf.watch(starter, "sim:background?seconds=2&seed=900003&freq=2.43G&env=field")
    assert {event.type for event in events} == {"health"}
