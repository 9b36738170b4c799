from itertools import accumulate, pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lumen_rf.features.segments import segments, windows
from lumen_rf.sources.base import Block, Source, SourceInfo


class Counting(Source):
    """Each sample holds its own index. Blocks come in the given sizes, whatever is asked for."""

    info = SourceInfo("counting", "ci32_le", 1000.0)

    def __init__(self, sizes, gaps=()):
        self.edges, self.gaps = [0, *accumulate(sizes)], gaps

    def blocks(self, size):
        for first, stop in pairwise(self.edges):
            yield Block(np.arange(first, stop).repeat(2).reshape(-1, 2), first, gap=first in self.gaps)


def spans(source, size):
    found = list(segments(source, size))
    for each in found:
        assert each.samples[:, 0].tolist() == list(range(each.start, each.start + len(each.samples)))
    return [(each.start, each.start + len(each.samples), each.gap) for each in found]


@given(sizes=st.lists(st.integers(1, 250), min_size=1, max_size=20))
def test_the_block_size_does_not_change_the_segments(sizes):
    assert spans(Counting(sizes), 100) == spans(Counting([sum(sizes)]), 100)


def test_the_last_part_segment_reaches_back():
    assert spans(Counting([260]), 100) == [(0, 100, True), (100, 200, False), (160, 260, False)]


def test_no_segment_crosses_a_gap():
    found = spans(Counting([130, 40, 100], gaps=(130, 170)), 100)
    assert found == [(0, 100, True), (30, 130, False), (130, 170, True), (170, 270, True)]


def test_windows_slide_within_a_run_and_a_short_run_still_gets_one():
    found = windows("AbcdEFg", 3, str.isupper)
    assert ["".join(window) for window in found] == ["Abc", "bcd", "EEE", "Fgg"]
