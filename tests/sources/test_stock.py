import numpy as np

from lumen_rf.sources.stock import Stock


def test_memory_is_used_again_only_after_its_last_view_has_gone():
    stock = Stock(1000, np.dtype(np.int16))
    first = stock.take()
    address, view = first.ctypes.data, first[10:20].reshape(-1).view(np.uint8)
    del first
    second = stock.take()
    assert not np.shares_memory(second, view)
    del view
    assert stock.take().ctypes.data == address
