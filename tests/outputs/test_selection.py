import re

from hypothesis import given, settings
from hypothesis import strategies as st

from lumen_rf.outputs.selection import KnownOnly
from tests.outputs.support import detection, health


def known_only(labels):
    types = ["detected", *["updated"] * (len(labels) - 2), "lost"]
    choice = KnownOnly()
    events = [detection(type, label=label) for type, label in zip(types, labels, strict=True)]
    return [chosen for event in events for chosen in choice.select(event)]


def test_a_stranger_that_gets_a_class_is_announced_then():
    sent = known_only([None, None, "a", "a"])
    assert [(event.type, event.label) for event in sent] == [("detected", "a"), ("lost", "a")]


def test_a_known_link_that_turns_unknown_is_still_lost_under_its_class():
    sent = known_only(["a", None, None])
    assert [(event.type, event.label) for event in sent] == [("detected", "a"), ("lost", "a")]


def test_health_does_not_count_the_detections_that_were_left_out():
    choice = KnownOnly()
    choice.select(detection(label=None))
    assert choice.select(health(active=1))[0].active == 0


@settings(max_examples=200)
@given(st.lists(st.sampled_from([None, "a", "b"]), min_size=2, max_size=6))
def test_whatever_the_changes_a_link_is_detected_once_and_lost_once_or_never_named(labels):
    sent = known_only(labels)
    assert all(event.status == "known" and event.label for event in sent)
    assert re.fullmatch("du*l" if any(labels) else "", "".join(event.type[0] for event in sent))
