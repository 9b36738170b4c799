import numpy as np
import pytest

from lumen_rf.errors import LumenError
from lumen_rf.model.runtime import OnnxRuntime, input_shape
from lumen_rf.npu.compiler import compile_graph
from lumen_rf.npu.graph import for_npu
from lumen_rf.npu.runtime import NpuRuntime
from lumen_rf.training.plan import Plan

pytestmark = pytest.mark.usefixtures("toolkit")


def test_an_error_in_the_log_fails_a_build_that_the_toolkit_calls_a_success(untrained):
    graph, _ = untrained(Plan("lumen"))
    with pytest.raises(LumenError, match="bit width of field value exceeds"), compile_graph(graph, "rk3588"):
        pass


def test_a_toolkit_that_stops_is_reported_in_a_line():
    with pytest.raises(LumenError, match=r"toolkit stopped: .+$"), compile_graph(b"not a graph", "rk3588"):
        pass


@pytest.mark.parametrize(
    ("arch", "platform"), [("lumen", "rk3588"), ("lumen", "rk3566"), ("field", "rk3576"), ("field", "rk3568")]
)
def test_rewritten_networks_compile_cleanly_and_simulate_rightly(untrained, arch, platform):
    graph, front_end = untrained(Plan(arch), classes=5)
    rewritten, feed = for_npu(graph, front_end)
    middle, width = (-70, 10) if arch == "lumen" else (0, 1)
    features = np.random.default_rng(0).normal(middle, width, input_shape(front_end)).astype(np.float32)
    with compile_graph(rewritten, platform) as build:
        simulated = NpuRuntime(build, feed)(features)
    assert not [layer for layer in build.layers if layer.computes and layer.device != "NPU"]
    assert sum(layer.cycles for layer in build.layers) > 50_000
    for ours, theirs in zip(OnnxRuntime(graph)(features), simulated, strict=True):
        if ours is not None:
            np.testing.assert_allclose(theirs, ours, atol=2e-3, strict=True)
