import pytest
from hypothesis import given
from hypothesis import strategies as st

from lumen_rf.parallel import in_spurts


@given(st.lists(st.integers()), st.integers(1, 5))
def test_spurts_change_no_item_and_lose_none_to_an_error(items, size):
    def failing():
        yield from items
        raise OSError

    assert list(in_spurts(items, size)) == items
    taken = []
    with pytest.raises(OSError):  # noqa: PT011
        taken.extend(in_spurts(failing(), size))
    assert taken == items
