"""The sensor's state for Prometheus."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, ProcessCollector
from prometheus_client.core import CounterMetricFamily as Counter
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.core import Metric
from prometheus_client.registry import Collector

from lumen_rf.web.board import Board

Row = tuple[type[Counter] | type[Gauge], str, str]

FROM_HEALTH: dict[str, Row] = {
    "level_dbfs": (Gauge, "level_dbfs", "Power of the whole band"),
    "clipped": (Gauge, "clipped_ratio", "Share of samples at full scale"),
    "load": (Gauge, "load_ratio", "Time spent judging over signal time; above 1 the sensor falls behind"),
    "temperature_c": (Gauge, "temperature_celsius", "Temperature of the board"),
    "simulated_source": (Gauge, "simulated_source", "1 if the samples come from the simulator"),
    "segments": (Counter, "segments", "Segments judged"),
    "lost_samples": (Counter, "lost_samples", "Samples that were never judged"),
    "gaps": (Counter, "gaps", "Breaks in the stream of samples"),
    "reopens": (Counter, "reopens", "Times that the radio was opened again"),
}
FROM_OUTPUTS: dict[str, Row] = {
    "connected": (Gauge, "output_connected", "1 while the output works"),
    "queued": (Gauge, "output_queued_events", "Events waiting to be delivered"),
    "dropped": (Counter, "output_dropped_events", "Events that will not be delivered"),
}


class _SensorCollector(Collector):
    def __init__(self, board: Board) -> None:
        self._board = board

    def collect(self) -> Iterator[Metric]:
        picture = self._board.picture
        yield Gauge(
            "lumen_rf_hearing", "1 while the sensor hears, 0 while it is deaf", not picture.deafness()
        )
        yield Gauge("lumen_rf_active_detections", "Links on the air now", len(picture.active))
        detections = Counter("lumen_rf_detections", "Detections since the start", labels=["status", "label"])
        for labels, count in self._board.counts().items():
            detections.add_metric(labels, count)
        yield detections
        if (health := picture.health) is None:
            return
        for field, (kind, name, meaning) in FROM_HEALTH.items():
            if (value := getattr(health, field)) is not None:
                yield kind(f"lumen_rf_{name}", meaning, value)
        for field, (kind, name, meaning) in FROM_OUTPUTS.items():
            family = kind(f"lumen_rf_{name}", meaning, labels=["output", "index"])
            for index, output in enumerate(health.outputs):  # Two webhooks on one host share a name.
                family.add_metric([output.name, str(index)], getattr(output, field))
            yield family


def build_registry(board: Board) -> CollectorRegistry:
    registry = CollectorRegistry()
    registry.register(_SensorCollector(board))
    ProcessCollector(registry=registry)
    return registry
