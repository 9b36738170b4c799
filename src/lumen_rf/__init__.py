"""Tells from IQ samples whether a drone's radio link is on the air, and which kind it is.

Each name is imported when first used, so that a sensor loads nothing that it does not need.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lumen_rf.benchmarking.running import bench as bench
    from lumen_rf.errors import LumenError as LumenError
    from lumen_rf.inspection.inspecting import inspect as inspect
    from lumen_rf.live.recording import record as record
    from lumen_rf.live.watching import watch as watch
    from lumen_rf.model.enrolling import enroll as enroll
    from lumen_rf.model.model import Model as Model
    from lumen_rf.model.model import load_model as load_model
    from lumen_rf.model.verdict import Verdict as Verdict
    from lumen_rf.npu.exporting import export as export
    from lumen_rf.reports.comparing import compare as compare
    from lumen_rf.reports.evaluating import evaluate as evaluate
    from lumen_rf.sim.export import simulate as simulate
    from lumen_rf.sources.base import SourceOptions as SourceOptions
    from lumen_rf.training.train import train as train

# ONNX Runtime reports to Microsoft unless this is set before it loads. A sensor sends nothing unasked.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

_HOMES = {
    "LumenError": "errors",
    "Model": "model.model",
    "SourceOptions": "sources.base",
    "Verdict": "model.verdict",
    "bench": "benchmarking.running",
    "compare": "reports.comparing",
    "enroll": "model.enrolling",
    "evaluate": "reports.evaluating",
    "export": "npu.exporting",
    "inspect": "inspection.inspecting",
    "load_model": "model.model",
    "record": "live.recording",
    "simulate": "sim.export",
    "train": "training.train",
    "watch": "live.watching",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
