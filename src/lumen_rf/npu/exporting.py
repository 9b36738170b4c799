"""Converting a model for a Rockchip NPU, and checking the result."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import cast, get_args

import numpy as np
from numpy.typing import NDArray

from lumen_rf.console import progress
from lumen_rf.data.windows import Window
from lumen_rf.errors import LumenError
from lumen_rf.model.decision import Decision
from lumen_rf.model.file import model_path
from lumen_rf.model.model import Model, load_model
from lumen_rf.model.runtime import OnnxRuntime, network_inputs
from lumen_rf.npu.compiler import compile_graph
from lumen_rf.npu.file import Passport, Precision, write_rknn
from lumen_rf.npu.graph import for_npu
from lumen_rf.npu.log import Layer
from lumen_rf.npu.runtime import NpuRuntime
from lumen_rf.npu.targets import PLATFORMS, WINDOWS
from lumen_rf.npu.toolkit import toolkit_python
from lumen_rf.npu.trials import trial_windows
from lumen_rf.sources.base import SourceOptions
from lumen_rf.sources.formats import NO_OPTIONS
from lumen_rf.sources.opening import Locations, names_of
from lumen_rf.writing import claim_output

MOST_DIFFERING = 0.01


@dataclass(frozen=True)
class Export:
    """What the compiler and its simulator said. docs/npu.md explains each field."""

    output: str
    arch: str
    target: str
    precision: Precision
    cycles: int
    layers: list[Layer]
    calibration_windows: int
    windows: int
    simulated: bool
    statuses: dict[str, int]
    differing: int
    agreement: float

    @property
    def off_npu(self) -> list[Layer]:
        return [layer for layer in self.layers if layer.device != "NPU"]


def export(
    model: str | Path | Model,
    output: str | Path,
    *,
    target: str,
    data: Locations = (),
    precision: str | None = None,
    windows: int = WINDOWS,
    options: SourceOptions = NO_OPTIONS,
    force: bool = False,
) -> Export:
    """Write a .rknn file, unless the compiler logs an error or over 1 % of verdicts change.

    The precision is `int8` if there is `data`, and else `fp16`, which is then checked on simulated windows.
    """
    data = names_of(data)
    output, target, chosen = Path(output), target.lower(), _precision(precision, bool(data))
    if target not in PLATFORMS:
        raise LumenError(f"unknown target {target!r}; choose from {', '.join(PLATFORMS)}")
    if windows < 1:
        raise LumenError(f"an export must be checked on at least one window, not {windows}")
    reference = load_model(model)
    if not isinstance(reference.runtime, OnnxRuntime):
        raise LumenError(f"{model}: is already an NPU model; export the .onnx file")
    if not isinstance(model, Model) and output.exists() and output.samefile(model_path(model)):
        raise LumenError(f"{output}: is the model itself; name a .rknn file to write")
    toolkit_python()
    claim_output(output, force)
    card = reference.card
    calibration, check = trial_windows(card, data, options, windows, calibrate=chosen == "int8")
    graph, feed = for_npu(reference.runtime.graph, card.front_end)

    def middle_input(window: Window) -> NDArray[np.float32]:
        inputs = network_inputs(card.front_end, window.read())
        return inputs[len(inputs) // 2]

    with compile_graph(graph, PLATFORMS[target], map(feed, map(middle_input, calibration))) as build:
        simulated = Model(card, NpuRuntime(build, feed))
        pairs = [(_decide(reference, each), _decide(simulated, each)) for each in progress(check, "Checking")]
        differing = sum(_verdict(ours) != _verdict(theirs) for ours, theirs in pairs)
        if differing > MOST_DIFFERING * len(check):
            advice = " Try --precision fp16." * (chosen == "int8")
            raise LumenError(
                f"{output}: not written. In {chosen.upper()}, {differing} of {len(check)} verdicts "
                f"({differing / len(check):.1%}) differ from ONNX Runtime's, and the limit is "
                f"{MOST_DIFFERING:.0%}.{advice}"
            )
        # Noise looks the same in any layout, so the test vector is where a link is plainest.
        plainest = check[int(np.argmax([ours.evidence.presence for ours, _ in pairs]))]
        vector = middle_input(plainest).astype(np.float16)
        answers = [each for each in simulated.runtime(vector.astype(np.float32)) if each is not None]
    passport = Passport(target=target, precision=chosen, feed=feed, test_input=vector, test_outputs=answers)
    write_rknn(build.binary, card, passport, output)
    return Export(
        output=str(output),
        arch=card.arch,
        target=target,
        precision=chosen,
        cycles=sum(layer.cycles for layer in build.layers),
        layers=build.layers,
        calibration_windows=len(calibration),
        windows=len(check),
        simulated=all(window.recording.simulated for window in check),
        statuses=dict(Counter(ours.status for ours, _ in pairs)),
        differing=differing,
        agreement=1 - differing / len(check),
    )


def _precision(asked: str | None, has_data: bool) -> Precision:
    name = (asked or ("int8" if has_data else "fp16")).lower()
    if name not in get_args(Precision):
        raise LumenError(f"unknown precision {asked!r}; choose from {', '.join(get_args(Precision))}")
    if name == "int8" and not has_data:
        raise LumenError("INT8 is calibrated on your recordings; give --data")
    return cast(Precision, name)


def _decide(model: Model, window: Window) -> Decision:
    return model.decide(model.evidence(window.read(), window.active))


def _verdict(decision: Decision) -> tuple[str, str | None]:
    return decision.status, decision.nearest if decision.status == "known" else None
