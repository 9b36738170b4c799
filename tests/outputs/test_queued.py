import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lumen_rf.outputs.address import Options
from lumen_rf.outputs.base import Channel
from lumen_rf.outputs.queued import Backlog, QueuedOutput
from tests.outputs.support import detection, health, wait_for


class Stuck(Channel):
    """Hangs on its first event until released."""

    name = "stuck"

    def __init__(self):
        self.entered, self.release, self.got = threading.Event(), threading.Event(), []

    def deliver(self, event):
        self.entered.set()
        self.release.wait()
        if getattr(event, "id", "") == "odd":
            raise ValueError("s3cret")
        self.got.append(event)


@pytest.fixture
def stuck():
    channel = Stuck()
    yield channel
    channel.release.set()


def test_a_day_of_heartbeats_does_not_push_a_detection_out_of_the_queue(stuck):
    to = QueuedOutput(stuck, Options(queue=10))
    to.send(health())
    assert stuck.entered.wait(60)
    news = [detection(), detection("lost"), health(hearing=False), health(uptime_s=-1)]
    for event in [*news, *(health(uptime_s=number) for number in range(8640))]:
        to.send(event)
    assert (to.state().queued, to.state().dropped) == (11, 8634)
    stuck.release.set()
    to.close(60)
    assert stuck.got[1:5] == news
    assert [event.uptime_s for event in stuck.got[5:]] == list(range(8634, 8640))


def test_a_hung_output_holds_up_neither_another_output_nor_closing(stuck, output, tmp_path, caplog):
    hung, file = QueuedOutput(stuck, Options()), output(str(tmp_path / "events.jsonl"))
    for to in (hung, file):
        to.send(detection())
    wait_for((tmp_path / "events.jsonl").read_text)
    hung.close(0.05)
    assert "not delivered: 1" in caplog.text


def test_an_event_that_breaks_a_channel_is_counted_and_the_next_goes_through(stuck, caplog):
    stuck.release.set()
    to = QueuedOutput(stuck, Options())
    to.send(detection(id="odd"))
    to.send(detection(id="next"))
    to.close(60)
    assert ([event.id for event in stuck.got], to.state().dropped) == (["next"], 1)
    assert "s3cret" not in caplog.text


@given(st.lists(st.booleans(), max_size=40), st.integers(1, 10))
def test_the_backlog_keeps_order_its_bound_and_the_newest_news(news, size):
    backlog = Backlog(size)
    dropped = [gone for number, flag in enumerate(news, 1) if (gone := backlog.add(number, flag))]
    kept = list(iter(backlog.take, None))
    assert kept == sorted(set(range(1, len(news) + 1)) - set(dropped))
    assert len(kept) == min(size, len(news))
    assert set([number for number, flag in enumerate(news, 1) if flag][-size:]) <= set(kept)
