import threading
import time
from contextlib import closing
from itertools import count, islice, pairwise

import numpy as np
import pytest

from lumen_rf.errors import LumenError
from lumen_rf.live import reader as reading
from lumen_rf.live.reader import Reader
from lumen_rf.live.tuning import Tour
from lumen_rf.sources.base import Block, Source, SourceInfo, SourceOptions
from lumen_rf.sources.opening import open_source

OPTIONS = SourceOptions(sample_rate_hz=1e6)


class Made(Source):
    info = SourceInfo("made", "ci16_le", 1e6)

    def __init__(self, blocks=None, error=None):
        self.made, self._count, self._error = [], blocks, error

    def blocks(self, size):
        for number in islice(count(), self._count):
            self.made.append(Block(np.zeros((size, 2), np.int16), number * size))
            yield self.made[-1]
        if self._error:
            raise self._error


def test_a_file_waits_for_a_slow_consumer_and_is_not_copied():
    source = Made(20)
    for number, block in enumerate(Reader(source, 0.5).blocks(1000)):
        time.sleep(0.002)
        assert block is source.made[number]
        assert len(source.made) <= number + 3
    assert number == 19


def test_the_sources_error_comes_after_its_samples():
    blocks = Reader(Made(2, LumenError("cut short")), 0.5).blocks(1000)
    assert len(list(islice(blocks, 2))) == 2
    with pytest.raises(LumenError, match="cut short"):
        next(blocks)


def test_realtime_plays_no_faster_than_the_signal():
    began = time.monotonic()
    blocks = list(Reader(Made(30), 60, realtime=True).blocks(10_000))
    assert time.monotonic() - began >= 0.29
    assert [block.gap for block in blocks] == [False] * 30
    assert abs(blocks[-1].time.timestamp() - time.time()) < 60


def test_a_consumer_that_falls_behind_loses_counted_samples_and_the_radio_none(soapy):
    reader = Reader(open_source(soapy(), OPTIONS), buffer_s=0.05)
    taken = []
    with closing(reader.blocks(10_000)) as blocks:
        taken.append(next(blocks))
        while not reader.lost_samples:
            time.sleep(0.01)
        reader.stop()
        taken += blocks
    missing = [after.start - before.start - 10_000 for before, after in pairwise(taken)]
    assert [block.gap for block in taken[1:]] == [samples > 0 for samples in missing]
    assert taken[0].start + sum(missing) == reader.lost_samples
    assert len(taken) <= 1 + 5
    assert reader.radio.lost_samples == 0


def test_a_hung_driver_ends_in_an_error_so_that_the_service_can_restart(soapy, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "HUNG_S", 0.3)
    monkeypatch.setattr(reading, "RELEASE_S", 0.1)
    reader = Reader(open_source(soapy(faults=tmp_path), OPTIONS), 0.5)
    (tmp_path / "hang").touch()
    with pytest.raises(LumenError, match="driver has not answered"):
        list(reader.blocks(10_000))
    (tmp_path / "hang").unlink()


def test_stop_ends_an_endless_source():
    stop = threading.Event()
    blocks = Reader(Made(), 0.5, stop=stop).blocks(1000)
    next(blocks)
    stop.set()
    assert len(list(blocks)) <= 1


def test_frequencies_are_visited_in_turn_and_the_revisit_time_is_measured(soapy):
    source = open_source(soapy(show_freq=1, mtu=2000), OPTIONS)
    tour = Tour(source, (2.43e9, 2.45e9, 2.475e9), dwell_s=0.02)
    assert tour.revisit_s == pytest.approx(3 * (0.02 + 0.05))
    with closing(tour.blocks(10_000)) as blocks:
        taken = list(islice(blocks, 13))
    assert [block.center_hz / 1e6 for block in taken] == [2430, 2430, 2450, 2450, 2475, 2475] * 2 + [2430]
    assert all(np.all(block.samples[:, 1] == block.center_hz / 1e6) for block in taken[2:])
    assert [block.gap for block in taken[2:6]] == [True, False, True, False]
    assert tour.revisit_s == (taken[11].start - taken[5].start) / 1e6


def test_a_tour_that_cannot_be_made_is_refused_at_the_start(soapy):
    with pytest.raises(LumenError, match="cannot be tuned"):
        Tour(Made(), (2.43e9, 2.45e9), 0.7)
    with closing(open_source(soapy())) as radio, pytest.raises(LumenError, match="cannot tune to 24 GHz"):
        Tour(radio, (2.43e9, 24e9), 0.7)
