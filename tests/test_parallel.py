from itertools import chain, count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lumen_rf.parallel import in_spurts

spurts = given(st.lists(st.integers()), st.integers(1, 5), st.integers(0, 3))


@spurts
def test_spurts_keep_the_order(items, size, threads):
    assert list(in_spurts(abs, str, items, size, threads)) == [str(abs(item)) for item in items]


@pytest.mark.parametrize("failing", ["source", "first", "second"])
@spurts
def test_spurts_lose_nothing_to_an_error_and_give_nothing_after_it(failing, items, size, threads):
    def step(name):
        return lambda item: 1 / 0 if item is None and name == failing else item

    source, taken = map(step("source"), chain(items, [None], count())), []
    with pytest.raises(ZeroDivisionError):
        taken.extend(in_spurts(step("first"), step("second"), source, size, threads))
    assert taken == items


def test_a_spurt_of_one_reads_nothing_ahead():
    source = count()
    assert next(in_spurts(abs, abs, source, 1, 0)) == 0
    assert next(source) == 1
