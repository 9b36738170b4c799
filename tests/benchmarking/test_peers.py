"""The comparison is only worth anything if every rival computes what we compute."""

import subprocess
from contextlib import closing

import pytest

from benchmarks import peers, rivals
from benchmarks.timing import timed


@pytest.fixture(scope="module", params=peers.FORMATS)
def recording(request, tmp_path_factory):
    return rivals.Recording(tmp_path_factory.mktemp("peers") / "samples", request.param, 2).write()


@pytest.fixture(scope="module")
def gnu_radio():
    if subprocess.run([rivals.SYSTEM_PYTHON, "-c", "import gnuradio"]).returncode:
        pytest.skip("the system's Python has no GNU Radio")
    with closing(rivals.GnuRadio()) as radio:
        yield radio


def test_scipy_gives_our_psd_at_every_setting(recording):
    ours = peers.front_end(recording)().result
    for runner in (rivals.welch(recording), *rivals.blocked_scipy(recording).values()):
        assert abs(runner().result - ours).max() < peers.SAME_PSD_DB


def test_gnu_radio_gives_our_psd_at_every_setting(recording, gnu_radio):
    runners = {peers.OURS: peers.front_end(recording), **gnu_radio.settings(recording)}
    assert peers.difference_db(runners) < peers.SAME_PSD_DB


def test_a_rival_with_another_psd_stops_the_race(recording):
    ours = peers.front_end(recording)
    with pytest.raises(SystemExit, match="differ"):
        peers.difference_db({peers.OURS: ours, "louder": timed(lambda: ours().result + 0.1, 2)})
