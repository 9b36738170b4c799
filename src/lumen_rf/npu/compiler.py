"""Driving Rockchip's compiler and simulator, in their own process."""

import os
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from lumen_rf.errors import LumenError
from lumen_rf.npu import worker
from lumen_rf.npu.log import Layer, errors_in, layers_in
from lumen_rf.npu.toolkit import toolkit_python

_LOG = "compiler.log"


@dataclass(frozen=True)
class Build:
    """A compiled graph. The simulator cannot load a saved file, so it lives only as long as this does."""

    binary: bytes
    layers: list[Layer]
    _connection: Connection
    _folder: Path

    def inference(self, inputs: list[NDArray]) -> list[NDArray]:
        """Simulate. This is the call that the board's runtime has, with channels last."""
        with _explained(self._folder):
            self._connection.send_bytes(worker.pack(inputs))
            return worker.unpack(self._connection.recv_bytes())


@contextmanager
def compile_graph(graph: bytes, platform: str, calibration: Iterable[NDArray] = ()) -> Iterator[Build]:
    """Compile in FP16, or in INT8 if there are inputs to calibrate on, with channels last."""
    python = toolkit_python()
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / worker.GRAPH).write_bytes(graph)
        for number, values in enumerate(calibration):
            np.save(folder / f"{number}.npy", values.transpose(0, 3, 1, 2))  # These it reads as ONNX would.
            with (folder / worker.CALIBRATION).open("a") as listing:
                print(f"{number}.npy", file=listing)
        ours, theirs = Pipe()
        with theirs, (folder / _LOG).open("wb") as log:
            process = subprocess.Popen(
                [python, "-I", "-u", worker.__file__, platform, str(theirs.fileno())],
                cwd=folder,
                env=os.environ | {"TMPDIR": name},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[theirs.fileno()],
            )
        try:
            with _explained(folder):
                ours.recv_bytes()
            yield Build((folder / worker.COMPILED).read_bytes(), _layers(folder), ours, folder)
        finally:
            process.kill()
            process.wait()
            ours.close()


def _layers(folder: Path) -> list[Layer]:
    log = (folder / _LOG).read_text(errors="replace")
    if errors := errors_in(log):
        raise LumenError(
            f"Rockchip's compiler logged an error, so its result is not safe to use: {errors[0]}"
        )
    if not (layers := layers_in(log)):
        raise LumenError("Rockchip's compiler listed no layers, so its log cannot be checked")
    return layers


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except (EOFError, ConnectionError):
        lines = (folder / _LOG).read_text(errors="replace").strip().splitlines()
        raise LumenError(
            f"Rockchip's toolkit stopped: {lines[-1] if lines else 'it gave no reason'}"
        ) from None
