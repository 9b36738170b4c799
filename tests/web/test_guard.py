import asyncio

import httpx
import pytest
from starlette.responses import Response

from lumen_rf.errors import LumenError
from lumen_rf.web import WebSettings
from lumen_rf.web.guard import Guard

TOKEN = "a token/of+enough&length"
PATHS = [
    "/",
    "/api/status",
    "/api/waterfall",
    "/api/detections",
    "/api/detections.csv",
    "/healthz",
    "/metrics",
]


def test_by_default_only_this_machine_is_served_and_only_by_a_loopback_name(live):
    def status(host):
        return live.http.get("/api/status", headers={"Host": host}).status_code

    assert live.url.startswith("http://127.0.0.1:")
    assert {status(host) for host in ("localhost:9000", "LOCALHOST", "127.0.0.1", "[::1]:80")} == {200}
    others = ("other.test", "localhost.other.test", "127.0.0.1.other.test", "other.test@localhost", "[", "")
    assert {status(host) for host in others} == {400}


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "sensor.test"])
def test_any_other_address_needs_a_token(host, monkeypatch):
    with pytest.raises(LumenError, match="LUMEN_RF_WEB_TOKEN"):
        WebSettings(host=host)
    monkeypatch.setenv("LUMEN_RF_WEB_TOKEN", "short")
    with pytest.raises(LumenError, match="at least 16"):
        WebSettings(host=host)
    monkeypatch.setenv("LUMEN_RF_WEB_TOKEN", TOKEN)
    assert TOKEN not in repr(WebSettings(host=host))


def test_with_a_token_no_route_answers_without_it(start_page, caplog):
    caplog.set_level("DEBUG", "lumen_rf")
    caplog.set_level("DEBUG", "uvicorn")
    http = start_page(token=TOKEN).http
    for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": b"Bearer \xff"}):
        assert {http.get(path, headers=headers).status_code for path in PATHS} == {401}
    assert http.get("/api/status", headers={"Authorization": f"Bearer {TOKEN}"}).status_code == 200
    assert http.get("/", params={"token": "wrong"}).status_code == 401
    assert http.get("/", params={"token": TOKEN}).status_code == 303
    assert http.get("/api/status").status_code == 200  # By the cookie.
    assert "enough" not in caplog.text


def test_a_sensor_on_the_network_answers_to_its_own_name_given_the_token():
    """Called in this process, so that nothing listens beyond loopback."""
    transport = httpx.ASGITransport(Guard(Response(), WebSettings(host="0.0.0.0", token=TOKEN)))

    def status(headers):
        request = httpx.Request(
            "GET", "http://127.0.0.1/api/status", headers={"Host": "roof.test", **headers}
        )
        return asyncio.run(transport.handle_async_request(request)).status_code

    assert (status({}), status({"Authorization": f"Bearer {TOKEN}"})) == (401, 200)
