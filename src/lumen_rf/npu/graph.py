"""Rewriting a network's graph, with its function unchanged, into one that Rockchip's compiler takes."""

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import NodeProto, helper, numpy_helper

from lumen_rf.features.settings import FrontEnd
from lumen_rf.model.runtime import INPUT, input_shape
from lumen_rf.npu.file import Feed

Weights = dict[str, NDArray]


def for_npu(graph: bytes, front_end: FrontEnd) -> tuple[bytes, Feed]:
    """The graph to compile, and how to feed it. Its outputs are all 4-D."""
    model = onnx.load_from_string(graph)
    weights = {each.name: numpy_helper.to_array(each) for each in model.graph.initializer}
    outputs = [each.name for each in model.graph.output]
    nodes, feed = [], Feed()
    for node in model.graph.node:
        if node.op_type == "Identity":  # The exporter stores equal weights once.
            weights[node.output[0]] = weights[node.input[0]]
        elif node.op_type == "Cast":  # From the half precision in which a weight is stored.
            weights[node.output[0]] = weights[node.input[0]].astype(np.float32)
        elif node.op_type == "Flatten":
            # Unless the classes happen to fill the NPU's vectors, this goes to the CPU with an error.
            outputs[outputs.index(node.output[0])] = node.input[0]
        else:
            nodes.append(node)
    if front_end.feature == "psd":
        nodes, feed = _paper_network(nodes, weights)
    _, channels, height, width = input_shape(front_end)
    used = {name for node in nodes for name in node.input}
    rewritten = helper.make_graph(
        nodes,
        model.graph.name,
        [_tensor(INPUT, [1, channels * feed.fold, height, width // feed.fold])],
        [_tensor(name, None) for name in outputs],
        [numpy_helper.from_array(value, name) for name, value in weights.items() if name in used],
    )
    result = helper.make_model(rewritten, opset_imports=model.opset_import, ir_version=model.ir_version)
    return onnx.shape_inference.infer_shapes(result).SerializeToString(), feed


def _tensor(name: str, shape: list[int] | None) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)


def _paper_network(nodes: list[NodeProto], weights: Weights) -> tuple[list[NodeProto], Feed]:
    """As it stands, its 8192 bins overflow a 13-bit register, and its three channels leave the NPU idle.

    So neighbouring bins become channels. The Z-score moves to the feed, because decibels near -100 would lose
    their detail in FP16, let alone INT8.
    """
    subtract, divide, *nodes = nodes
    branches = [node for node in nodes if node.input[0] == divide.output[0]]
    second = [node for node in nodes if node.op_type == "Conv"][len(branches)]
    *stages, mean, linear = nodes[nodes.index(second) :]
    pool = next(node for node in nodes if node.op_type == "MaxPool")
    fold = helper.get_node_attr_value(pool, "strides")[1]
    weights["head.weight"] = weights[linear.input[1]][:, :, None, None]
    return [
        *_first_stage(branches, weights, fold, second.input[0]),
        *stages,
        helper.make_node("GlobalAveragePool", mean.input[:1], mean.output, "mean"),
        helper.make_node("Conv", [mean.output[0], "head.weight", linear.input[2]], linear.output, "head"),
    ], Feed(fold=fold, mean=weights[subtract.input[1]], deviation=weights[divide.input[1]])


def _first_stage(branches: list[NodeProto], weights: Weights, fold: int, output: str) -> list[NodeProto]:
    """Convolving and then pooling by `fold` is the maximum of `fold` convolutions of the folded input."""
    kernels = [weights[branch.input[1]][:, :, 0] for branch in branches]
    reach = -(-max(kernel.shape[2] // 2 for kernel in kernels) // fold)
    weights["first.bias"] = np.concatenate([weights[branch.input[2]] for branch in branches])
    nodes, names, size = [], [f"phase.{phase}" for phase in range(fold)], [1, 2 * reach + 1]
    for phase, name in enumerate(names):
        weights[f"{name}.weight"] = np.concatenate([_folded(each, fold, reach, phase) for each in kernels])
        inputs = [INPUT, f"{name}.weight", "first.bias"]
        nodes.append(helper.make_node("Conv", inputs, [name], name, kernel_shape=size, pads=[0, reach] * 2))
    return [
        *nodes,
        helper.make_node("Concat", names, ["phases"], "phases", axis=2),
        helper.make_node("MaxPool", ["phases"], ["largest"], "largest", kernel_shape=[fold, 1]),
        helper.make_node("Relu", ["largest"], [output], "first.relu"),
    ]


def _folded(kernel: NDArray, fold: int, reach: int, phase: int) -> NDArray:
    """From (out, depth, taps) to (out, fold * depth, 1, 2 * reach + 1), for outputs at this phase."""
    count, depth, taps = kernel.shape
    spread = np.zeros((count, depth, (2 * reach + 1) * fold), kernel.dtype)
    first = reach * fold + phase - taps // 2
    spread[:, :, first : first + taps] = kernel
    return spread.reshape(count, depth, -1, fold).transpose(0, 3, 1, 2).reshape(count, fold * depth, 1, -1)
