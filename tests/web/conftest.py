import shutil

import httpx
import pytest

from lumen_rf.web import WebSettings, serve
from tests.outputs.support import SITE

QUIET_CHROMIUM = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
]


@pytest.fixture(autouse=True)
def _private_state(monkeypatch, tmp_path):
    monkeypatch.delenv("LUMEN_RF_WEB_TOKEN", raising=False)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))


@pytest.fixture
def start_page(tmp_path):
    """Pages share one history file, as a sensor that restarts does. Each has a client, `http`."""
    pages = []

    def start(simulated_model=False, **settings):
        settings = WebSettings(**{"port": 0, "history": tmp_path / "history.sqlite", **settings})
        page = serve(settings, SITE, model="test.onnx", simulated_model=simulated_model)
        page.http = httpx.Client(base_url=page.url, trust_env=False, timeout=60, verify=False)
        pages.append(page)
        return page

    yield start
    for page in pages:
        page.http.close()
        page.close(60)


@pytest.fixture
def live(start_page):
    return start_page()


@pytest.fixture(scope="module")
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("install chromium")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=120_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=QUIET_CHROMIUM)
        yield browser
        browser.close()


@pytest.fixture
def tab(chromium):
    """A browser tab in which a script error, or a request to another machine, fails the test."""
    tab, faults = chromium.new_page(locale="en-GB"), []
    tab.set_default_timeout(120_000)
    tab.on("pageerror", faults.append)
    tab.on("console", lambda line: ("Content Security" in line.text) and faults.append(line.text))
    tab.on("request", lambda sent: sent.url.startswith("http://127.0.0.1:") or faults.append(sent.url))
    yield tab
    tab.close()
    assert not faults
