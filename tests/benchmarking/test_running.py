import json
import sys
import threading
from itertools import count
from types import SimpleNamespace

import psutil
import pytest

from lumen_rf.benchmarking import running
from lumen_rf.benchmarking.running import MOST_POINTS, bench
from lumen_rf.benchmarking.text import describe
from lumen_rf.benchmarking.workloads import Loop
from lumen_rf.errors import LumenError
from lumen_rf.features.settings import FrontEnd
from lumen_rf.sources.base import Block


def test_one_command_times_both_parts(cli):
    result = json.loads(cli("bench", "starter", "--duration", 0.6, "--json").stdout)
    assert list(result["parts"]) == ["network", "samples-to-verdict"]
    for part in result["parts"].values():
        assert part["duration_s"] >= 0.3
        assert part["iterations"] == sum(point["iterations"] for point in part["timeline"])
        assert 0 < part["latency"]["median_ms"] <= part["latency"]["p99_ms"] <= part["latency"]["worst_ms"]
        assert part["rss_mb"]["lowest"] > 30


def test_a_long_run_is_summed_up_rightly_in_a_bounded_timeline(monkeypatch):
    clock, steps = SimpleNamespace(now=0.0), count()

    def step():
        clock.now += 0.2 if next(steps) % 1000 == 999 else 0.02

    monkeypatch.setattr(running, "time", SimpleNamespace(perf_counter=lambda: clock.now))
    monkeypatch.setitem(running.WORKLOADS, "network", lambda *_: step)
    part = bench("starter", 1800, only="network").parts["network"]
    assert len(part.timeline) == MOST_POINTS
    assert part.duration_s == pytest.approx(1800, abs=0.2)
    assert (part.latency.median_ms, part.latency.mean_ms) == pytest.approx((20, 20.18), rel=1e-3)
    assert part.latency.worst_ms == pytest.approx(200)
    assert part.over_segment == part.over_twice_median == (part.iterations + 1) // 1000
    assert part.times_real_time == pytest.approx(100 / 20.18, abs=0.01)


def test_plots_and_temperatures_come_from_the_sensors(tmp_path, monkeypatch):
    sensors = {"npu_thermal": [SimpleNamespace(current=41.5)], "soc_thermal": [SimpleNamespace(current=44.0)]}
    monkeypatch.setattr(psutil, "sensors_temperatures", lambda: sensors, raising=False)
    result = bench("starter", 0.1, output=tmp_path)
    assert result.parts["network"].temperatures_c["npu_thermal"].mean == 41.5
    assert "44.0, at most 44.0" in describe(result)
    assert {path.name for path in tmp_path.iterdir()} == {"bench.json", *running.PICTURES}


def test_without_matplotlib_there_is_json_and_no_stale_plot(tmp_path, monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    (tmp_path / "latency.png").touch()
    with pytest.raises(LumenError, match="already exists"):
        bench("starter", 1800, output=tmp_path)
    bench("starter", 0.01, output=tmp_path, force=True)
    assert [path.name for path in tmp_path.iterdir()] == ["bench.json"]
    assert "'lumen-rf[report]'" in caplog.text


def test_a_stopped_run_reports_what_it_has():
    (stop := threading.Event()).set()
    assert [part.iterations for part in bench("starter", 1800, stop=stop).parts.values()] == [1]


@pytest.mark.parametrize(
    "settings",
    [{"duration_s": 0}, {"duration_s": float("nan")}, {"duration_s": 1e12}, {"only": "x"}, {"format": "x"}],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(LumenError):
        bench("starter", **settings)


@pytest.mark.parametrize("format", ["cu8", "ci16", "cf32"])
def test_every_segment_holds_a_signal_so_that_no_work_is_skipped(format):
    source = Loop(FrontEnd("waterfall", 2e6, 128), format)
    for samples in source.segments:
        features = source.extractor(Block(samples, 0))
        assert features.activity.min() > 1
        assert features.clipped == 0
