import subprocess
import sys
import traceback

import pytest

from lumen_rf.errors import LumenError
from lumen_rf.outputs import Site


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("ftp://user:SECRET@127.0.0.1/", "ftp:// is not a kind of output"),
        ("user:SECRET@127.0.0.1", "is not a kind of output"),
        ("", "is not a kind of output"),
        ("mqtt://", "mqtt://HOST:PORT"),
        ("mqtt://user:SECRET/x@127.0.0.1", "%2F"),
        ("mqtt://user:12#SECRET@127.0.0.1", "%23"),
        ("mqtt://user:SECRET@127.0.0.1:99999", "HOST:PORT"),
        ("https://user:SECRET@[::1/", "HOST:PORT"),
        ("mqtt://127.0.0.1:1?unknwon=0", "the only options are unknown"),
        ("mqtt://127.0.0.1:1?password=SECRET", "the only options are"),
        ("mqtt://127.0.0.1:1?unknown=SECRET", "option unknown"),
        ("mqtt://127.0.0.1:1?queue=0", "option queue"),
        ("mqtt://127.0.0.1:1/a/+/b", "no + # or $"),
        ("mqtt://:SECRET@127.0.0.1:1", "no user"),
        ("mqtt://127.0.0.1:1?ca=ca.pem", "need a scheme with TLS"),
        ("mqtts://127.0.0.1:1?ca=missing.pem", "missing.pem"),
        ("http://127.0.0.1:1/SECRET?token_env=SECRET", "is unset"),
        ("http://127.0.0.1:1/SECRET\x01", "percent-encoded"),
        ("file:/", "is a folder"),
    ],
)
def test_a_bad_url_is_refused_with_its_cause_and_without_its_secrets(output, url, cause):
    with pytest.raises(LumenError) as refusal:
        output(url)
    assert cause in str(refusal.value)
    assert "SECRET" not in "".join(traceback.format_exception(refusal.value))


@pytest.mark.parametrize(
    "fields",
    [
        {"latitude": 91, "longitude": 0},
        {"latitude": 1, "longitude": float("nan")},
        {"latitude": 1},
        {"radius_m": 0},
        {"name": " "},
    ],
)
def test_an_impossible_site_is_refused(fields):
    with pytest.raises(LumenError):
        Site(**fields)


def test_names_that_differ_only_outside_ascii_get_different_topics():
    assert Site("北门").slug != Site("南门").slug
    assert Site("roof-2").slug == "roof-2"


def test_the_base_install_writes_files_and_is_told_which_extra_mqtt_needs(tmp_path):
    script = (
        "import sys; sys.modules.update(paho=None, httpx=None); from lumen_rf.outputs import *\n"
        "open_output('events.jsonl', Site()); open_output('mqtt://127.0.0.1:1', Site())"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert (tmp_path / "events.jsonl").exists()
    assert "pip install 'lumen-rf[outputs]'" in done.stderr
