"""Running a .rknn model through rknn-toolkit-lite2, on the board."""

import ctypes
import logging
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from lumen_rf.errors import LumenError, install_command
from lumen_rf.model.card import Card
from lumen_rf.model.runtime import Outputs
from lumen_rf.npu.file import Feed, Passport, parse_rknn

TOLERANCE = {"fp16": 0.03, "int8": 0.1}
"""How far the board's answer to the test vector may be from the simulator's, as a share of its length."""


class Device(Protocol):
    """The board's runtime, or the toolkit's simulator."""

    def inference(self, inputs: list[NDArray]) -> list[NDArray] | None: ...


class NpuRuntime:
    """Calls take turns, because Rockchip's runtime keeps one set of buffers."""

    def __init__(self, device: Device, feed: Feed) -> None:
        self._device, self._feed, self._turn = device, feed, threading.Lock()

    def __call__(self, features: NDArray[np.float32]) -> Outputs:
        values = self._feed(features)
        with self._turn:
            outputs = self._device.inference(inputs=[values])
        if outputs is None:
            raise LumenError("the NPU failed to run the model")
        logits, embedding, *share = (np.asarray(each, np.float32) for each in outputs)
        return Outputs(logits.reshape(1, -1), embedding.reshape(1, -1), *share)


def load_rknn(content: bytes, path: Path) -> tuple[Card, NpuRuntime]:
    """Put a model on the NPU, and refuse it unless it answers its test vector as the simulator did."""
    binary, card, passport = parse_rknn(content, path)
    with _contained():
        runtime = NpuRuntime(_open_device(binary, passport.target, path), passport.feed)
        outputs = runtime(passport.test_input.astype(np.float32))
    _check(outputs, passport, path)
    return card, runtime


def _open_device(binary: bytes, target: str, path: Path) -> Device:
    try:
        from rknnlite.api import RKNNLite
    except ImportError as error:
        raise LumenError(
            f"{path}: runs only on a Rockchip board, with the 'npu' extra ({error}). "
            f"There, run: {install_command('npu')}. Elsewhere use the .onnx model"
        ) from error
    device = RKNNLite()
    with NamedTemporaryFile(suffix=".rknn") as file:  # It gets the compiler's bytes, and none of ours.
        file.write(binary)
        file.flush()
        if device.load_rknn(file.name) != 0 or device.init_runtime() != 0:
            raise LumenError(
                f"{path}: the NPU did not take this model for the {target}. Check the chip, that "
                "/usr/lib/librknnrt.so is as new as rknn-toolkit-lite2, and that this user may open /dev/dri"
            )
    return device


def _check(outputs: Outputs, passport: Passport, path: Path) -> None:
    for name, got, expected in zip(Outputs._fields, outputs, passport.test_outputs, strict=False):
        if got is None or got.shape != expected.shape:
            problem = f"do not have the shape {expected.shape}"
        else:
            error = np.linalg.norm(got - expected) / (np.linalg.norm(expected) + 1e-9)
            problem = "" if error <= TOLERANCE[passport.precision] else f"are {error:.0%} off"
        if problem:
            raise LumenError(
                f"{path}: fails its test vector on this NPU (the {name} values {problem}), so its verdicts "
                "would be wrong. Update librknnrt.so and the NPU driver, or use the .onnx model"
            )


@contextmanager
def _contained() -> Iterator[None]:
    """Rockchip's code greets on stdout, where our results go, and renames the levels of Python's logging."""
    levels = logging.getLevelNamesMapping()
    names = {level: logging.getLevelName(level) for level in levels.values()}
    sys.stdout.flush()
    stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        ctypes.CDLL(None).fflush(None)
        os.dup2(stdout, 1)
        os.close(stdout)
        for name, level in [*levels.items(), *((name, level) for level, name in names.items())]:
            logging.addLevelName(level, name)
