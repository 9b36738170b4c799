import numpy as np
import pytest
import torch

from lumen_rf.model.runtime import OnnxRuntime, input_shape
from lumen_rf.training.exporting import to_onnx
from lumen_rf.training.field_network import FieldNetwork
from lumen_rf.training.networks import PaperNetwork
from lumen_rf.training.plan import Plan

PAPER = {"basic": 718, "multi-scale": 5890, "multi-channel": 9070, "lumen": 14830}


def build(arch, rate_hz=20e6):
    plan = Plan(arch)
    front_end = plan.front_end(rate_hz)
    torch.manual_seed(0)
    network = (
        PaperNetwork(plan.layout, front_end.depth, front_end.fft_size, 14)
        if plan.layout
        else FieldNetwork(14)
    )
    return network, front_end


@pytest.mark.parametrize(("arch", "count"), PAPER.items())
def test_parameter_counts_are_the_papers(arch, count):
    assert sum(weights.numel() for weights in build(arch)[0].parameters()) == count


@pytest.mark.parametrize(
    ("arch", "rate_hz"), [*((arch, 20e6) for arch in (*PAPER, "field")), ("field", 100e6)]
)
def test_onnx_runtime_agrees_with_pytorch(arch, rate_hz):
    network, front_end = build(arch, rate_hz)
    for buffer in (each for name, each in network.named_buffers() if name.endswith("_db")):
        buffer.uniform_(0.5, 2)
    network(torch.randn(4, *input_shape(front_end)[1:]) * 3 + 1)  # Moves BatchNorm off its defaults.
    features = torch.randn(input_shape(front_end))
    expected = network.eval()(features)
    if arch == "field":
        network.fold_normalisation()
    for found, wanted in zip(
        OnnxRuntime(to_onnx(network, front_end))(features.numpy()), expected, strict=False
    ):
        np.testing.assert_allclose(found, wanted.detach(), atol=1e-4)
