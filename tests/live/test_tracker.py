"""Verdicts are made by hand here, one letter for each window: `.` quiet, `?` unknown, else a class."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lumen_rf.live.settings import Debounce
from lumen_rf.live.tracker import Tracker, Window
from lumen_rf.model.verdict import LinkMeasurement, Verdict

EPOCH = datetime(2030, 1, 1, tzinfo=UTC)
GONE = "." * 40


def window(letter, end_s, center_hz=2.45e9, confidence=0.95, length_s=0.3, link=None):
    status = {".": "quiet", "?": "unknown"}.get(letter, "known")
    label = letter if status == "known" else None
    verdict = Verdict(
        "window", "test", center_hz, end_s - length_s, end_s, status, label, label or "A", confidence, 0, True
    )
    return Window(verdict, EPOCH + timedelta(seconds=end_s), center_hz, lambda: link)


def in_a_row(letters, start_s=0.0, **details):
    return [window(letter, start_s + (n + 1) / 10, **details) for n, letter in enumerate(letters)]


def toured(*visits):
    """Visits to three frequencies in turn, 0.75 s apart."""
    return [
        each
        for n, letters in enumerate(visits)
        for each in in_a_row(letters, 0.75 * n + 0.25, center_hz=(2.43e9, 2.45e9, 2.475e9)[n % 3])
    ]


def events_of(windows):
    tracker = Tracker(Debounce(), window_s=0.3)
    return [event for each in windows for event in tracker.update(each)] + tracker.finish()


def story(windows):
    return [(e.type, e.label, e.signal_s) for e in events_of(windows) if e.type != "updated"]


def test_a_link_is_detected_once_updated_at_a_slow_pace_and_lost_once():
    events = events_of(in_a_row("." * 10 + "A" * 50 + GONE))
    assert [(event.type, event.signal_s) for event in events] == [
        ("detected", 1.4),
        ("updated", 3.4),
        ("updated", 5.4),
        ("lost", 9.0),
    ]
    assert len({event.id for event in events}) == 1
    lost = events[-1]
    assert [(time - EPOCH).total_seconds() for time in (lost.first_seen, lost.last_seen)] == [1.1, 6.0]
    assert (lost.status, lost.label, lost.simulated, lost.reason) == ("known", "A", True, "silent")


@pytest.mark.parametrize(("confidence", "windows"), [(1.0, 4), (0.8, 5), (0.61, 6)])
def test_less_confidence_takes_more_windows(confidence, windows):
    assert story(in_a_row("A" * 10, confidence=confidence))[0] == ("detected", "A", windows / 10)


def test_one_odd_segment_raises_nothing_however_sure_the_model_is():
    assert story(in_a_row(("AAA" + "." * 6) * 50 + "?" * 12, confidence=1.0)) == []


def test_scraps_between_gaps_count_for_little():
    assert story(in_a_row("A" * 10, length_s=0.05)) == []


def test_a_hopper_that_is_absent_from_most_segments_is_one_detection():
    present = np.random.default_rng(0).random(3000) < 0.4
    letters = ["A" if present[n : n + 3].any() else "." for n in range(len(present))]
    assert [event[0] for event in story(in_a_row(letters))] == ["detected", "lost"]


@pytest.mark.parametrize("pattern", ["AAB", "AAA???", "AAAABBBB", "AAAAAA....??BB"])
def test_a_link_that_flickers_is_one_detection(pattern):
    assert [event[:2] for event in story(in_a_row(pattern * 100))] == [("detected", "A"), ("lost", "A")]


def test_a_hasty_first_name_is_corrected_under_the_same_id():
    events = events_of(in_a_row("B" * 5 + "A" * 20))
    assert [(event.type, event.label) for event in events] == [
        ("detected", "B"),
        ("updated", "A"),
        ("lost", "A"),
    ]
    assert len({(event.id, event.first_seen) for event in events}) == 1


def test_one_drone_straight_after_another_is_a_second_detection():
    assert story(in_a_row("A" * 30 + "B" * 40 + GONE)) == [
        ("detected", "A", 0.4),
        ("detected", "B", 4.3),
        ("lost", "A", 6.0),
        ("lost", "B", 10.0),
    ]


def test_unknown_waits_longer_and_does_not_hide_a_drone_that_comes_and_goes():
    assert story(in_a_row("?" * 50 + "A" * 20 + "?" * 50)) == [
        ("detected", None, 1.6),
        ("detected", "A", 6.3),
        ("lost", "A", 10.0),
        ("lost", None, 12.0),
    ]


def test_a_drone_that_returns_gets_a_new_id():
    events = [event for event in events_of(in_a_row(("A" * 10 + GONE) * 2)) if event.type == "detected"]
    assert len({event.id for event in events}) == 2


def test_a_drone_is_not_lost_while_the_radio_looks_elsewhere():
    windows = in_a_row("A" * 5) + in_a_row("." * 600, 0.5, center_hz=2.43e9) + in_a_row("A" * 5, 61)
    assert [event.reason for event in events_of(windows) if event.type == "lost"] == ["stopped"]


def test_a_drone_at_two_tunings_is_one_detection_and_outlasts_a_missed_visit():
    here, nothing = "AAAAA", "....."
    visits = [here, here, nothing] * 3 + [nothing] * 3 + [here, nothing, nothing] + [nothing] * 9
    assert story(toured(*visits)) == [("detected", "A", 0.65), ("lost", "A", 14.05)]


def test_a_deaf_spell_does_not_lose_a_drone():
    windows = in_a_row("A" * 10) + in_a_row("..AAAA", start_s=600)
    assert [event[0] for event in story(windows)] == ["detected", "lost"]


def test_the_links_own_measurements_are_given_or_else_null():
    link = LinkMeasurement(offset_hz=-3e6, bandwidth_hz=8e5, level_dbfs=-41.26)
    events = events_of(in_a_row("A" * 10) + in_a_row("A" * 20, 1, link=link))
    assert [(event.frequency_hz, event.bandwidth_hz, event.level_dbfs) for event in events] == [
        (None, None, None),
        (2.447e9, 8e5, -41.3),
        (2.447e9, 8e5, -41.3),
    ]


@given(st.lists(st.tuples(st.sampled_from(".?ABC"), st.integers(1, 35)), max_size=30))
def test_every_id_goes_detected_then_updated_then_lost(runs):
    by_id = {}
    for event in events_of(in_a_row("".join(letter * length for letter, length in runs))):
        by_id.setdefault(event.id, []).append(event.type)
    for types in by_id.values():
        assert types == ["detected", *["updated"] * (len(types) - 2), "lost"]


def test_windows_that_barely_clear_the_background_keep_a_detection_but_raise_none():
    def faint(start_s):
        return [replace(each, clearance=0.0) for each in in_a_row("A" * 100, start_s)]

    assert events_of(faint(0)) == []
    first, *_, last = events_of(in_a_row("A" * 10) + faint(1))
    assert (first.type, last.type, last.reason, last.id) == ("detected", "lost", "stopped", first.id)


@pytest.mark.parametrize(("clearance", "detected_s"), [(2.0, 0.4), (1.0, 0.8)])
def test_doubt_between_two_classes_delays_only_a_link_that_is_itself_in_doubt(clearance, detected_s):
    windows = [replace(each, clearance=clearance) for each in in_a_row("A" * 12, confidence=0.5)]
    assert story(windows)[0] == ("detected", "A", detected_s)
