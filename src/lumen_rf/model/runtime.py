"""Running a network."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from lumen_rf.features.settings import FrontEnd
from lumen_rf.features.waterfall import FOLD, ROWS, network_input

INPUT = "features"


class Outputs(NamedTuple):
    """What a network gives for one input. Each array has a leading axis of 1."""

    logits: NDArray[np.float32]
    embedding: NDArray[np.float32]
    share: NDArray[np.float32] | None = None
    """Only from the field network: the logit of the link's share of the power, on a coarse grid."""


class Runtime(Protocol):
    """Takes one input of `input_shape`. Several threads may call it at once."""

    def __call__(self, features: NDArray[np.float32]) -> Outputs: ...


class OnnxRuntime:
    """On the CPU, with one thread: these networks are too small to share out."""

    def __init__(self, graph: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self.graph = graph
        self.session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

    def __call__(self, features: NDArray[np.float32]) -> Outputs:
        return Outputs(*self.session.run(None, {INPUT: features}))


def input_shape(front_end: FrontEnd) -> tuple[int, int, int, int]:
    """Always 4-D with a batch of 1, as an NPU needs."""
    if front_end.feature == "psd":
        return 1, front_end.depth, 1, front_end.fft_size
    return 1, FOLD, ROWS // FOLD, front_end.fft_size


def network_inputs(front_end: FrontEnd, window: Sequence[NDArray] | NDArray) -> list[NDArray[np.float32]]:
    """The paper's networks take a whole window as one input; the field network takes each segment."""
    if front_end.feature == "psd":
        return [np.array(window, np.float32)[None, :, None]]
    return [network_input(np.ascontiguousarray(coded))[None] for coded in window]
