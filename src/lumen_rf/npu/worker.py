"""Compiles a graph, then simulates it on request. The toolkit's Python runs this, so it imports none of ours.

Arguments: the platform and the descriptor of a connection. Files are in the working folder.
"""

import io
import sys
from multiprocessing.connection import Connection
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

GRAPH, CALIBRATION, COMPILED = "graph.onnx", "calibration.txt", "compiled.rknn"


def pack(arrays: list[np.ndarray]) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, *arrays)
    return buffer.getvalue()


def unpack(message: bytes) -> list[np.ndarray]:
    return list(np.load(io.BytesIO(message)).values())


def _do_without_pytorch() -> None:
    """The toolkit imports PyTorch for a loader and a quantiser that we never call.

    From PyPI that would be gigabytes of CUDA. These names let the import pass, and any real use still fails.
    """
    nn = SimpleNamespace(Module=object, functional=SimpleNamespace())
    torch = SimpleNamespace(nn=nn, no_grad=lambda: lambda function: function)
    modules: dict[str, Any] = {"torch": torch, "torch.nn": nn, "torch.nn.functional": nn.functional}
    sys.modules.update(modules)


def _check(status: int, step: str) -> None:
    if status != 0:
        sys.exit(f"E {step} failed")


def main(platform: str, descriptor: str) -> None:
    _do_without_pytorch()
    from rknn.api import RKNN

    quantise = Path(CALIBRATION).exists()
    rknn = RKNN(verbose=True)
    _check(rknn.config(target_platform=platform), "config")
    _check(rknn.load_onnx(GRAPH), "load_onnx")
    _check(rknn.build(do_quantization=quantise, dataset=CALIBRATION if quantise else None), "build")
    _check(rknn.export_rknn(COMPILED), "export_rknn")
    _check(rknn.init_runtime(), "init_runtime")
    with Connection(int(descriptor)) as connection:
        connection.send_bytes(pack([]))
        while True:
            inputs = unpack(connection.recv_bytes())
            connection.send_bytes(pack(rknn.inference(inputs=inputs, data_format="nhwc")))


if __name__ == "__main__":
    main(*sys.argv[1:])
