import os
import ssl
import subprocess
from types import SimpleNamespace

import pytest

from lumen_rf.outputs import open_output
from tests.outputs.support import SITE, Mosquitto


@pytest.fixture(autouse=True)
def _plain_environment(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith("LUMEN_RF_MQTT"):
            monkeypatch.delenv(name)


@pytest.fixture
def output():
    opened = []

    def open_one(url, site=SITE):
        opened.append(open_output(url, site))
        return opened[-1]

    yield open_one
    for each in opened:
        each.close(0.1)


@pytest.fixture
def mosquitto(tmp_path):
    brokers = []

    def start(settings="allow_anonymous true"):
        brokers.append(Mosquitto(tmp_path, settings))
        return brokers[-1]

    yield start
    for broker in brokers:
        broker.stop()


@pytest.fixture(scope="session")
def pem(tmp_path_factory):
    """A self-signed certificate for 127.0.0.1, which serves as authority, server and client."""
    folder = tmp_path_factory.mktemp("tls")
    cert, key = folder / "cert.pem", folder / "key.pem"
    request = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=test"
    )
    names = ["-addext", "subjectAltName=IP:127.0.0.1,DNS:takserver"]
    subprocess.run([*request.split(), *names, "-out", cert, "-keyout", key], check=True, capture_output=True)

    def server_context(check_clients=False):
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=cert)
        context.load_cert_chain(cert, key)
        context.verify_mode = ssl.CERT_REQUIRED if check_clients else ssl.CERT_NONE
        return context

    return SimpleNamespace(cert=cert, key=key, server_context=server_context)
