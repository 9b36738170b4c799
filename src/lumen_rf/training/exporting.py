"""Between PyTorch and ONNX."""

import io
import warnings
from typing import Any

import onnx
import torch
from torch import nn

from lumen_rf.features.settings import FrontEnd
from lumen_rf.model.runtime import INPUT, Outputs, input_shape

_HALF = ".half"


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


def parameter_count(network: nn.Module) -> int:
    return sum(weights.numel() for weights in network.parameters())


def halved(graph: bytes) -> bytes:
    """Store a graph's weights in half precision, as an NPU holds them. Runtimes widen them as they load."""
    model = onnx.load_from_string(graph)
    for each in model.graph.initializer:
        name, values = each.name, onnx.numpy_helper.to_array(each)
        each.CopyFrom(onnx.numpy_helper.from_array(values.astype("float16"), name + _HALF))
        model.graph.node.insert(
            0, onnx.helper.make_node("Cast", [each.name], [name], to=onnx.TensorProto.FLOAT)
        )
    return bytes(model.SerializeToString())


def weights_of(graph: bytes) -> dict[str, torch.Tensor]:
    """A graph's weights, by the names that they had in PyTorch."""
    initializers = onnx.load_from_string(graph).graph.initializer
    return {
        each.name.removesuffix(_HALF): torch.tensor(onnx.numpy_helper.to_array(each)) for each in initializers
    }
