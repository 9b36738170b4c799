import json
import logging
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from lumen_rf.live.events import event_json
from tests.outputs.support import detection, wait_for


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.json = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(self)
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 204)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.statuses = [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def test_the_service_gets_its_own_query_untouched_and_nothing_logs_it(server, output, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("HOOK", "s3cret-token\n")
    to = output(f"{server.url}/s3cret@path?key=s3cret%2F+&unknown=0&token_env=HOOK&b")
    event = detection()
    to.send(detection(id="stranger", label=None))
    to.send(event)
    to.close(60)
    (request,) = server.requests
    assert request.path == "/s3cret@path?key=s3cret%2F+&b"
    assert request.headers["Authorization"] == "Bearer s3cret-token"
    assert request.json == {**event_json(event), "sensor": "roof"}
    assert "s3cret" not in caplog.text + repr(to.state())


def test_a_password_in_the_url_is_sent_as_basic_authentication(server, output):
    to = output(server.url.replace("//", "//Aladdin:open%20sesame@"))
    to.send(detection())
    to.close(60)
    assert server.requests[0].headers["Authorization"] == "Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ=="  # RFC 7617
    assert to.state().name == server.url


def test_a_busy_server_is_tried_again_in_order_with_one_line_in_the_log(server, output, caplog):
    server.statuses = [503, 429]
    to = output(server.url)
    for id in "ab":
        to.send(detection(id=id))
    to.close(60)
    assert [request.json["id"] for request in server.requests] == ["a", "a", "a", "b"]
    assert (to.state().dropped, caplog.text.count("will keep trying")) == (0, 1)


@pytest.mark.parametrize("status", [404, 307])
def test_a_refusal_or_a_redirect_is_counted_and_not_repeated(server, output, status):
    server.statuses = [status]
    to = output(server.url)
    to.send(detection())
    wait_for(lambda: to.state().dropped == 1)
    assert (len(server.requests), to.state().connected) == (1, False)
    to.send(detection("lost"))
    wait_for(lambda: to.state().connected)


def test_https_verifies_the_server(server, output, pem, caplog):
    server.socket = pem.server_context().wrap_socket(server.socket, server_side=True)
    url = server.url.replace("http", "https")
    output(url).send(detection(id="untrusted"))
    wait_for(lambda: "CERTIFICATE_VERIFY_FAILED" in caplog.text)
    output(f"{url}?ca={pem.cert}").send(detection(id="trusted"))
    assert wait_for(lambda: server.requests)[0].json["id"] == "trusted"
