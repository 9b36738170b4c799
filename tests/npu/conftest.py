import pytest
import torch

from lumen_rf.npu.toolkit import is_installed
from lumen_rf.training.exporting import to_onnx
from lumen_rf.training.field_network import FieldNetwork
from lumen_rf.training.networks import PaperNetwork


@pytest.fixture(scope="session")
def toolkit():
    if not is_installed():
        pytest.skip("run: lumen-rf export --install-toolkit")


@pytest.fixture(scope="session")
def untrained():
    """A plan's graph with random weights, and its front end."""

    def make(plan, classes=14):
        torch.manual_seed(0)
        front_end = plan.front_end(20e6)
        if plan.layout:
            network = PaperNetwork(plan.layout, front_end.depth, front_end.fft_size, classes)
            network.mean_db.normal_(-70, 3)
            network.deviation_db.uniform_(3, 8)
        else:
            (network := FieldNetwork(classes)).fold_normalisation()
        return to_onnx(network, front_end), front_end

    return make
