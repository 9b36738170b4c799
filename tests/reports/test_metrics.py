import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score

from lumen_rf.reports import metrics
from lumen_rf.reports.judging import Judged, overlapping
from lumen_rf.reports.views import View
from lumen_rf.reports.wording import percent


def table(truth, **columns):
    """Windows that hold a burst and are named right, but for the columns that are given."""
    usual = {"session": 0, "holds_burst": True, "status": "known", "nearest": truth}
    usual |= {"confidence": 1.0, "novelty": 0.0, "new_s": 0.1}
    filled = {name: np.broadcast_to(value, len(truth)) for name, value in (usual | columns).items()}
    return Judged(truth=np.array(truth), embedding=np.zeros((len(truth), 2), np.float32), **filled)


def test_nearest_is_scored_whatever_the_status_and_label_only_when_known():
    found = metrics.trained_figures(
        table(list("aabb"), nearest=list("aaba"), status=["known", "quiet", "unknown", "known"])
    )
    assert found["nearest"]["accuracy"]["value"] == 0.75
    assert found["label"]["accuracy"]["value"] == 0.25
    assert found["status"] == {"known": 0.5, "unknown": 0.25, "quiet": 0.25}


def test_class_figures_are_scikit_learns_on_the_windows_that_hold_a_burst():
    rng = np.random.default_rng(0)
    truth, nearest, holds = rng.choice(list("abc"), 200), rng.choice(list("abc"), 200), rng.random(200) < 0.7
    found = metrics.per_class(table(truth, nearest=nearest, holds_burst=holds), list("abc"))
    expected = np.transpose(precision_recall_fscore_support(truth[holds], nearest[holds]))
    for (label, row), figures in zip(found.items(), expected, strict=True):
        own = row["nearest"]
        assert [own["precision"], own["recall"]["value"], own["f1"], row["count"]] == pytest.approx(figures)
        assert row["share_without_burst"] == pytest.approx(1 - holds[truth == label].mean())


def test_an_interval_reflects_the_number_of_sessions_and_not_of_windows():
    def interval(windows_each):
        session = np.arange(10).repeat(windows_each)
        return metrics.share(session < 5, session)["interval"]

    assert interval(1) == interval(500) == pytest.approx([0.2, 0.8], abs=0.101)  # Binomial(10, 0.5).


def test_there_is_no_interval_from_one_session_or_from_sessions_that_all_agree():
    assert metrics.share(np.array([True, False]), np.zeros(2, int))["interval"] is None
    assert metrics.share(np.ones(8, bool), np.arange(8))["interval"] is None


@given(st.integers(0, 999), st.integers(1, 40), st.integers(1, 40))
def test_auroc_is_scikit_learns_even_with_ties(seed, known, strange):
    rng = np.random.default_rng(seed)
    sides = [
        table(["a"] * count, novelty=rng.integers(0, 6, count) + shift, session=rng.integers(0, 4, count))
        for count, shift in ((known, 0.0), (strange, 1.0))
    ]
    expected = roc_auc_score([0] * known + [1] * strange, np.r_[sides[0].novelty, sides[1].novelty])
    assert metrics.open_set(*sides)["auroc"]["value"] == pytest.approx(expected)


def test_false_alarms_are_counted_in_windows_and_in_runs_that_end_with_their_session():
    status = ["quiet", "known", "unknown", "known", "quiet", "quiet"]
    found = metrics.false_alarms(
        table(["background"] * 6, status=status, session=[0, 0, 0, 1, 1, 1], new_s=300)
    )
    assert (found["not_quiet"]["value"], found["windows_per_hour"], found["alarms_per_hour"]) == (0.5, 6, 4)


def test_a_silent_hour_vouches_for_three_alarms_an_hour_and_no_fewer():
    found = metrics.false_alarms(table(["background"], status="quiet", new_s=3600))
    assert found["alarms_per_hour_at_most"] == pytest.approx(-np.log(0.05))


def test_calibration_error_is_the_gap_between_confidence_and_accuracy():
    found = metrics.reliability(table(list("aaaa"), nearest=list("abaa"), confidence=[0.75, 0.75, 1, 1]))
    assert [each["accuracy"] for each in found["bins"]] == [0.5, 1]
    assert found["expected_calibration_error"] == pytest.approx(0.125)


def test_merging_forgives_a_shared_link_and_takes_its_other_aircraft_for_no_stranger():
    view = View({"a", "b", "c"}, {"a + b"}, {"a": "a + b", "b": "a + b"})
    trained, strangers = view.bursts(table(["a", "b", "c", "background"], nearest=list("aaaa")))
    assert trained.truth.tolist() == trained.nearest.tolist() == ["a + b"] * 2
    assert strangers.truth.tolist() == ["c"]


spans = st.lists(st.tuples(st.integers(0, 30), st.integers(1, 9)), max_size=8)


@given(spans, spans)
def test_a_window_holds_a_burst_when_they_share_any_time(windows, bursts):
    windows, bursts = (np.array(each, float).reshape(-1, 2).cumsum(1) for each in (windows, bursts))
    expected = [any(on < end and off > start for on, off in bursts) for start, end in windows]
    assert overlapping(windows, bursts).tolist() == expected


def test_rounding_never_hides_an_error():
    assert [*map(percent, (1, 0.99999, 1e-6, 0, None))] == ["100.0 %", "99.9 %", "0.1 %", "0.0 %", "-"]
