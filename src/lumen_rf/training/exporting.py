"""Between PyTorch and ONNX."""

import io
import warnings
from typing import Any

import onnx
import torch
from torch import nn

from lumen_rf.features.settings import FrontEnd
from lumen_rf.model.runtime import INPUT, Outputs, input_shape


def to_onnx(network: nn.Module, front_end: FrontEnd) -> bytes:
    """The network's graph, for a batch of one."""
    network = network.eval().to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    example = torch.zeros(input_shape(front_end))
    graph: Any = io.BytesIO()
    names = list(Outputs._fields[: len(network(example))])
    with warnings.catch_warnings(action="ignore"):
        # The newer exporter takes seconds, and writes the paths of source files into the model.
        torch.onnx.export(
            network,
            (example,),
            graph,
            input_names=[INPUT],
            output_names=names,
            opset_version=17,
            dynamo=False,
        )
    return bytes(graph.getvalue())


def weights_of(graph: bytes) -> dict[str, torch.Tensor]:
    """A graph's weights, by the names that they had in PyTorch."""
    initializers = onnx.load_from_string(graph).graph.initializer
    return {each.name: torch.tensor(onnx.numpy_helper.to_array(each)) for each in initializers}
