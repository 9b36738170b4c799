"""The decision layer alone, on made-up outputs of a network."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lumen_rf.model.card import Calibration, Prototypes
from lumen_rf.model.decision import Decider, pool
from lumen_rf.model.runtime import Outputs

NEAR, FAR = [1, 0.01], [0, 1]


@pytest.fixture(scope="module")
def card(starter):
    calibration = Calibration(
        whitening=np.eye(2),
        trained=[Prototypes(label="toy", centers=np.array([[1.0, 0]]), radius=0.01)],
        presence_threshold=5.5,
        presence_thresholds={"toy": 3.5},
        unknown_presence_threshold=6,
        novelty_threshold=1.8,
    )
    return starter.card.model_copy(update={"classes": ["toy"], "calibration": calibration})


def decided(card, trained, stranger=(-9, -9, -9), embeddings=(NEAR,) * 3, active=(True,) * 3):
    """From each segment's log odds against background."""
    outputs = [
        Outputs(np.float32([[own, 0, other]]), np.float32([embedding]))
        for own, other, embedding in zip(trained, stranger, embeddings, strict=True)
    ]
    return Decider(card)(pool(card, [], outputs, active))


def test_a_faint_link_in_every_segment_is_named_and_one_odd_segment_is_not(card):
    steady, odd = decided(card, (1.3, 1.3, 1.3)), decided(card, (5.5, -4, -4))
    assert odd.evidence.presence > steady.evidence.presence
    assert (steady.status, odd.status) == ("known", "quiet")


def test_a_plain_link_is_named_from_its_first_segment(card):
    assert decided(card, (-30, -30, 8)).status == "known"
    assert decided(card, (0, 0, 8), active=(False, False, True)).status == "known"


def test_a_brief_link_is_named_in_a_deep_window(card):
    assert decided(card, [-30] * 31 + [8], [-9] * 32, [NEAR] * 32, [True] * 32).status == "known"


def test_a_plain_link_far_from_its_class_is_unknown_though_the_network_sees_no_stranger(card):
    assert decided(card, (8, 8, 8), embeddings=(FAR,) * 3).status == "unknown"


def test_odds_that_are_split_between_a_class_and_strangers_do_not_add_up(card):
    split = decided(card, (1.7, 1.7, 1.7), (1.7, 1.7, 1.7), (FAR,) * 3)
    assert split.evidence.presence > 6
    assert split.status == "quiet"


def test_buried_segments_do_not_make_a_plain_link_strange(card):
    assert decided(card, (1, 1, 20), (0, 0, 0), (FAR, FAR, NEAR)).status == "known"


@pytest.mark.parametrize(("each", "timing", "status"), [(1, 5, "unknown"), (1, 0, "quiet"), (3, -5, "quiet")])
def test_timing_turns_a_doubtful_stranger(card, each, timing, status):
    evidence = decided(card, (-9,) * 3, (each,) * 3, (FAR,) * 3).evidence
    assert Decider(card)(replace(evidence, timing=timing)).status == status


@pytest.mark.parametrize(("clocked", "status"), [([], "known"), (["toy"], "quiet")])
def test_the_lack_of_a_clock_counts_only_against_a_class_that_keeps_one(card, clocked, status):
    card = card.model_copy(update={"calibration": card.calibration.model_copy(update={"clocked": clocked})})
    assert Decider(card)(replace(decided(card, (2, 2, 2)).evidence, timing=-8)).status == status


@pytest.mark.parametrize(
    ("is_field", "odds", "embedding", "nearest"),
    [
        (True, 9, [1, 0.2], "varied"),
        (True, 9, NEAR, "toy"),
        (True, 0, [1, 0.2], "toy"),
        (False, 9, [1, 0.2], "toy"),
    ],
)
def test_a_plain_link_far_outside_a_tight_class_goes_to_a_varied_one(
    card, is_field, odds, embedding, nearest
):
    varied = Prototypes(label="varied", centers=np.array([[0.9, 0.4]]), radius=0.2)
    calibration = card.calibration.model_copy(update={"trained": [*card.calibration.trained, varied]})
    card = card.model_copy(
        update={"classes": ["toy", "varied"], "calibration": calibration, "stranger_logit": is_field}
    )
    outputs = [Outputs(np.float32([[odds, odds - 2, 0, -9]]), np.float32([embedding]))] * 3
    decision = Decider(card)(pool(card, [], outputs, [True] * 3))
    assert decision.nearest == nearest
    if decision.status == "known":
        assert decision.confidence == pytest.approx(0.88 if nearest == "toy" else 0.12, abs=0.01)


odds = st.tuples(*[st.floats(-40, 40)] * 3)


@given(trained=odds, stranger=odds)
def test_what_screening_finds_empty_is_quiet_whatever_the_network_says(card, trained, stranger):
    assert decided(card, trained, stranger, active=(False,) * 3).status == "quiet"


@given(trained=odds, more=st.floats(0, 20))
def test_better_odds_never_silence_a_link(card, trained, more):
    before, after = (decided(card, np.add(trained, each)) for each in (0, more))
    assert before.status == "quiet" or after.status == "known"
