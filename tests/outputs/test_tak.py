import socket
import ssl
from datetime import UTC, datetime, timedelta
from xml.etree.ElementTree import fromstring

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lumen_rf.errors import LumenError
from lumen_rf.outputs import Site
from lumen_rf.outputs.cot import detection_xml
from tests.outputs.support import MARKUP, SITE, detection, health, wait_for


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        yield listener


@pytest.fixture
def over_udp(output):
    """Send one event, and read this many messages."""
    with socket.socket(type=socket.SOCK_DGRAM) as peer:
        peer.bind(("127.0.0.1", 0))
        peer.settimeout(60)
        to = output(f"tak+udp://127.0.0.1:{peer.getsockname()[1]}")

        def exchange(event, messages=1):
            to.send(event)
            return [fromstring(peer.recv(65536)) for _ in range(messages)]

        yield exchange


def read_one(connection):
    connection.settimeout(60)
    data = b""
    while not data.endswith(b"</event>"):
        piece = connection.recv(1)
        assert piece
        data += piece
    return fromstring(data)


def valid_s(event):
    return (datetime.fromisoformat(event.get("stale")) - datetime.fromisoformat(event.get("start"))).seconds


def test_a_detection_is_a_spot_report_at_the_sensor_with_its_coverage_as_the_error(over_udp):
    (event,) = over_udp(detection(label=MARKUP))
    # What MITRE's base-event schema requires. Its numbers are xs:decimal, which has no exponent.
    assert set(event.attrib) == {"version", "uid", "type", "how", "time", "start", "stale"}
    unknown = {"hae": "9999999.0", "le": "9999999.0"}
    assert event.find("point").attrib == {"lat": "51.5000000", "lon": "-0.0000100", "ce": "750.0", **unknown}
    assert event.find("detail/contact").get("callsign") == MARKUP
    assert "2.4435 GHz" in event.findtext("detail/remarks")


def test_a_marker_is_kept_fresh_while_heard_and_goes_stale_when_lost(over_udp):
    heard = datetime.now(UTC) - timedelta(seconds=1)  # Judging runs a little behind the clock.
    (first,) = over_udp(detection(time=heard))
    _, again = over_udp(health(active=1), 2)
    (lost,) = over_udp(detection("lost", time=heard))
    assert first.get("uid") == again.get("uid") == lost.get("uid")
    assert [valid_s(event) for event in (first, again, lost)] == [60, 60, 1]
    assert lost.get("time") >= again.get("time")


def test_the_map_shows_a_deaf_sensor_and_a_simulation_as_such(over_udp):
    (sensor,) = over_udp(health(hearing=False, reason="unplugged"))
    assert sensor.find("detail/contact").get("callsign") == "roof (DEAF)"
    (drone,) = over_udp(detection(simulated_source=True))
    assert (drone.get("opex"), drone.find("detail/contact").get("callsign")) == ("s", "SIMULATED hopper")


@pytest.mark.parametrize("site", [Site("roof"), Site("roof", 0, 0)])
def test_tak_is_refused_without_a_position(output, site):
    with pytest.raises(LumenError, match="position"):
        output("tak+udp://127.0.0.1:1", site)


def test_an_event_after_the_server_hung_up_goes_to_the_next_connection(output, listener):
    to = output(f"tak+tcp://127.0.0.1:{listener.getsockname()[1]}")
    with listener.accept()[0] as connection:
        connection.sendall(b"<event/>" * 1000)
        to.send(detection(id="first"))
        assert read_one(connection).get("uid").endswith("first")
    to.send(detection(id="second"))
    with listener.accept()[0] as connection:
        assert read_one(connection).get("uid").endswith("second")


def test_tls_shows_the_sensors_certificate(output, listener, pem, monkeypatch):
    monkeypatch.setenv("HOME", str(pem.cert.parent))
    url = f"tak+tls://127.0.0.1:{listener.getsockname()[1]}?ca=~/cert.pem&server_name=takserver"
    output(f"{url}&cert={pem.cert}&key={pem.key}").send(detection())
    with pem.server_context(True).wrap_socket(listener.accept()[0], server_side=True) as connection:
        assert read_one(connection).get("type") == "a-u-A-M-F-Q"


def test_a_server_that_wants_a_certificate_is_reported(output, listener, pem, caplog):
    to = output(f"tak+tls://127.0.0.1:{listener.getsockname()[1]}?ca={pem.cert}")
    with pytest.raises(ssl.SSLError):
        pem.server_context(True).wrap_socket(listener.accept()[0], server_side=True)
    wait_for(lambda: "will keep trying" in caplog.text)
    assert not to.state().connected


@given(st.text(st.characters(exclude_categories=()), min_size=1))
def test_any_label_gives_well_formed_xml_with_nothing_added(label):
    event = detection(label=f"</remarks>\x00\ud800{label}")
    tags = [element.tag for element in fromstring(detection_xml(event, SITE, event.time, 60)).iter()]
    assert tags == ["event", "point", "detail", "contact", "remarks"]
