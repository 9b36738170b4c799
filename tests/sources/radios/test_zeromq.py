import os
import socket
import subprocess
import threading
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

from lumen_rf.errors import LumenError
from lumen_rf.sources.base import SourceOptions
from lumen_rf.sources.opening import open_source

zmq = pytest.importorskip("zmq")


@pytest.fixture
def address():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return f"tcp://127.0.0.1:{server.getsockname()[1]}"


@contextmanager
def subscribed(address, format=None):
    """The stream never ends by itself, so a timer keeps a failing test from hanging."""
    source = open_source(f"zmq:{address}", SourceOptions(format, 1e6, 2.45e9))
    timer = threading.Timer(60, source.stop)
    timer.start()
    try:
        with closing(source.blocks(30_000)) as blocks:
            yield source, blocks
    finally:
        timer.cancel()


@contextmanager
def flowgraph(address, tags, key=""):
    if not Path("/usr/bin/gnuradio-config-info").exists() and not os.environ.get("CI"):
        pytest.skip("needs the gnuradio package")
    script = Path(__file__).with_name("flowgraph.py")
    with subprocess.Popen(["/usr/bin/python3", "-I", script, address, tags, key], stdin=subprocess.PIPE):
        yield


def counts_on(samples):
    return np.all(np.diff(samples[:, 0]) % 100_000 == 1) and np.all(samples[:, 1] == -samples[:, 0])


def test_a_gnu_radio_flowgraph_arrives_whole_and_may_restart(address):
    with subscribed(address) as (source, blocks):
        with flowgraph(address, "plain"):
            first = list(islice(blocks, 5))
        assert (source.info.format, first[0].center_hz) == ("cf32_le", 2.45e9)
        assert counts_on(np.concatenate([block.samples for block in first]))
        next(block for block in blocks if source.fault)
        with flowgraph(address, "plain", key="iq"):
            after = next(blocks)
        assert after.gap
        assert counts_on(after.samples)


def test_pass_tags_gives_the_exact_place_of_each_loss(address):
    with subscribed(address) as (source, blocks), flowgraph(address, "tags"):
        taken = list(islice(blocks, 12))
    assert all(counts_on(block.samples) for block in taken)
    assert len({(block.samples[0, 0] - block.start) % 100_000 for block in taken}) == 1
    assert source.lost_samples > 0  # The message that holds the tag is left out.


def test_messages_of_another_type_are_a_fault_that_names_the_flag(address):
    with (
        zmq.Context.instance().socket(zmq.XPUB) as publisher,
        subscribed(address, "ci16") as (source, blocks),
    ):
        publisher.bind(address)

        def send():
            publisher.recv()
            publisher.send(np.arange(8, dtype="<i2").tobytes())
            publisher.send(b"\0" * 6)

        sender = threading.Thread(target=send)
        sender.start()
        assert next(blocks).samples.tolist() == [[0, 1], [2, 3], [4, 5], [6, 7]]
        assert "check --format" in source.fault
        sender.join()


@pytest.mark.parametrize(
    ("name", "rate", "message"),
    [("zmq:127.0.0.1:5555", None, "give --rate"), ("zmq:x://", 1e6, "write it like")],
)
def test_what_cannot_be_opened_says_why(name, rate, message):
    with pytest.raises(LumenError, match=message):
        open_source(name, SourceOptions(sample_rate_hz=rate))
