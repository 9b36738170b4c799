"""The page in a real Chromium."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from lumen_rf.live.events import OutputState
from tests.outputs.support import MARKUP, detection, health, wait_for
from tests.web.support import BURST_OFFSET_HZ, snapshot

# Mean position, as a share of the plot's width, of the waterfall's pixels that pass a test on r, g and b.
POSITION = """(test) => {
  const canvas = document.querySelector(".band canvas"), passes = {
    mark: (r, g, b) => r > 240 && g > 95 && g < 120 && b < 110,
    burst: (r, g, b) => r > 150 && g > 200 && b < 230,
  }[test];
  if (!canvas?.width) return null;
  const [left, top] = [44, Math.round(0.3 * canvas.height) + 26], width = canvas.width - left;
  const { data } = canvas.getContext("2d").getImageData(left, top, width, canvas.height - top);
  let [sum, count] = [0, 0];
  for (let n = 0; n < data.length; n += 4) {
    if (passes(data[n], data[n + 1], data[n + 2])) [sum, count] = [sum + ((n / 4) % width), count + 1];
  }
  return count ? sum / count / width : null;
}"""


def test_text_from_the_sensor_stays_text_and_fits_a_phone(live, tab):
    live.show(snapshot())
    outputs = (OutputState(MARKUP * 3, False, 4, 1),)
    live.send(health(source=MARKUP * 3, warnings=(MARKUP,), outputs=outputs, interval_s=600))
    live.send(detection(label=MARKUP))
    live.send(detection(id="long", label="W" * 200))
    tab.set_viewport_size({"width": 360, "height": 740})
    tab.goto(live.url)
    for place in ("#active", "#rows", "#timeline", "#about", "#warnings", "#outputs"):
        expect(tab.locator(place)).to_contain_text(MARKUP)
    expect(tab.locator("#outputs")).to_contain_text("Down, 4 waiting, 1 dropped")
    expect(tab.locator("main img")).to_have_count(0)
    expect(tab.locator("#simulated")).to_be_hidden()
    assert tab.evaluate("document.documentElement.scrollWidth") == 360


def test_a_burst_and_its_mark_are_drawn_at_their_frequency(live, tab):
    live.send(health(interval_s=600))
    tab.goto(live.url)
    burst = wait_for(lambda: live.show(snapshot()) or tab.evaluate(POSITION, "burst"))
    live.send(detection(frequency_hz=2.44e9 + BURST_OFFSET_HZ))
    mark = wait_for(lambda: tab.evaluate(POSITION, "mark"))
    assert (burst, mark) == pytest.approx((0.75, 0.75), abs=0.015)


def test_a_deaf_sensor_and_a_lost_connection_never_look_quiet(start_page, tab):
    page, headline = start_page(simulated_model=True), tab.locator("#headline")
    page.send(health(interval_s=600))
    page.send(detection("lost", label="last night's"))
    tab.goto(page.url)
    expect(headline).to_have_text("No drone link heard")
    expect(tab.locator("#simulated")).to_contain_text("Simulated model")
    page.send(health(hearing=False, reason="the radio was unplugged", interval_s=600))
    expect(headline).to_have_text("Sensor is deaf")
    expect(tab.locator("#detail")).to_contain_text("the radio was unplugged")
    page.close(60)
    expect(headline).to_have_text("No connection")
    start_page(port=urlsplit(page.url).port).send(health(interval_s=600))
    expect(headline).to_have_text("No drone link heard")
    expect(tab.locator("#rows")).to_contain_text("last night's")


def test_the_token_is_typed_once_and_leaves_the_address_bar(start_page, tab):
    page = start_page(token="correct horse & battery")
    tab.goto(page.url)
    tab.fill("#token", "correct horse & battery")
    tab.press("#token", "Enter")
    expect(tab.locator("#headline")).to_have_text("Starting")
    assert tab.url == page.url
