import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lumen_rf.benchmarking.latency import Histogram


@given(st.lists(st.floats(0.1, 1e5), min_size=1, max_size=300))
def test_statistics_agree_with_numpy(values):
    histogram = Histogram()
    for value in values:
        histogram.add(value)
    exact = [np.mean(values), *np.quantile(values, [0.5, 0.95, 0.99], method="inverted_cdf"), max(values)]
    assert list(vars(histogram.latency()).values()) == pytest.approx(exact, rel=1.1e-3)
    assert sum(value > 3.004 for value in values) <= histogram.over(3) <= sum(value > 3 for value in values)


def test_absurd_latencies_are_counted():
    histogram = Histogram()
    for value in (0, 1e12):
        histogram.add(value)
    assert (histogram.count, histogram.over(5), histogram.latency().worst_ms) == (2, 1, 1e12)
