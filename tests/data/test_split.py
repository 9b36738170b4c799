from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lumen_rf.data.cache import Cached
from lumen_rf.data.catalog import load_catalog
from lumen_rf.data.entry import Entry
from lumen_rf.data.preparing import features_of
from lumen_rf.data.split import Stretch, divide, sessions_of
from lumen_rf.data.windows import balanced, screened_windows
from lumen_rf.errors import LumenError
from lumen_rf.features.settings import FrontEnd
from tests.signals import pairs, save, toy


def recording(label, session, marks=(), activity=(9,) * 12, **fields):
    count = len(activity)
    return Cached(
        Entry(f"{label}/{session}", label, session, **fields),
        *(Path(), (128,), np.dtype("u1"), 128, [0], False, None, np.zeros((count, 2))),
        np.arange(count) == 0,
        np.array(activity)[:, None],
        np.array(marks, np.uint64),
        None,
    )


def sides(division):
    return [
        [each.recording for each in side] for side in (division.train, division.validation, division.test)
    ]


def test_the_papers_protocol_splits_8_2_2_in_each_class_and_state():
    recordings = [
        recording(label, f"{label}-{state}-{n}", state=state, gain_db=gain)
        for label in "ab"
        for state in "vwxyz"
        for n in range(12)
        for gain in (40, 70)
    ]
    for side, sessions in zip(sides(divide(recordings, 0)), (8, 2, 2), strict=True):
        assert (
            list(Counter((each.entry.label, each.entry.state) for each in side).values())
            == [2 * sessions] * 10
        )


@given(
    rows=st.lists(
        st.tuples(st.sampled_from("abc"), st.integers(0, 25), st.integers(0, 90)), min_size=1, max_size=60
    ),
    seed=st.integers(0, 99),
)
def test_no_session_and_no_content_is_on_two_sides(rows, seed):
    recordings = [recording(label, str(session), [mark]) for label, session, mark in rows]
    division = divide(recordings, seed)
    timed = {id(each.recording) for each in division.validation if each.first > 0}
    train, validation, test = sides(division)
    held_out = [each for each in validation if id(each) not in timed]
    keys = [
        {each.entry.session for each in side} | {int(each.fingerprints[0]) for each in side} - {0}
        for side in (train, held_out, test)
    ]
    assert sum(map(len, keys)) == len(set.union(*keys))
    assert {each.entry.label for each in train} == {label for label, _, _ in rows}
    assert {id(each) for each in train + validation + test} == {id(each) for each in recordings}


def test_a_class_with_one_session_is_validated_on_separate_time_and_marked():
    division = divide([recording("rare", "r"), *(recording("usual", f"u{n}") for n in range(6))], 0)
    (train,), (validation,) = (
        [s for s in side if s.recording.entry.label == "rare"]
        for side in (division.train, division.validation)
    )
    assert train.stop < validation.first < validation.stop
    assert division.not_independently_tested == ["rare"]


def test_a_fixed_split_is_kept_unless_it_leaks():
    recordings = [recording("a", "1", [7], split="test"), *(recording("a", f"s{n}") for n in range(5))]
    assert [each.entry.session for each in sides(divide(recordings, 0))[2]] == ["1"]
    with pytest.raises(LumenError, match="different sides"):
        divide([*recordings, recording("a", "2", [7], split="train")], 0)


def test_the_same_content_is_caught_under_another_name_format_gain_and_cut(tmp_path):
    whole = np.round(pairs(toy("wide", 0)) * 20_000)
    (tmp_path / "wide").mkdir()
    whole.astype("<i2").tofile(tmp_path / "wide/original_250k.cs16")
    save(tmp_path / "wide/copy_250k.cf32", (0.3 * whole[31_337:]).view(np.complex64))
    save(tmp_path / "wide/other_250k.cf32", toy("wide", 1))
    groups = sessions_of(features_of(load_catalog([tmp_path]), FrontEnd("waterfall", 250e3, 128)))
    assert [sorted(Path(each.entry.location).name[:4] for each in group) for group in groups] == [
        ["copy", "orig"],
        ["othe"],
    ]


def test_empty_windows_train_only_as_background():
    activity = (0, 0, 0, 0, 5, 0)
    drone, sky = (
        Stretch.whole(recording(label, "s", activity=activity)) for label in ("drone", "background")
    )
    assert [window.segments for window in screened_windows([drone], 1)] == [(4,)]
    assert [window.segments for window in screened_windows([drone], 3)] == [(2, 3, 4), (3, 4, 5)]
    assert len(screened_windows([sky], 1)) == 6


def test_sampling_balances_classes_and_states():
    sizes = {("a", "hovering"): 200, ("a", "moving"): 10, ("b", None): 3}
    stretches = [
        Stretch.whole(recording(label, "s", activity=(9,) * size, state=state))
        for (label, state), size in sizes.items()
    ]
    sampler, rng = balanced(screened_windows(stretches, 1)), np.random.default_rng(0)
    drawn = Counter(sampler.draw(rng).recording.entry.state for _ in range(4000))
    assert [drawn[state] / 4000 for _, state in sizes] == pytest.approx([0.25, 0.25, 0.5], abs=0.03)
