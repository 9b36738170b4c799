"""What the machine is, and what a run costs it."""

import platform
import re
import time
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import psutil

from lumen_rf.parallel import cores


@dataclass(frozen=True)
class Machine:
    """Where a figure was measured."""

    name: str
    cores: int
    system: str
    versions: dict[str, str]


@dataclass(frozen=True)
class Usage:
    """CPU use since the reading before, and the rest as it is now."""

    process_cpu_percent: float
    """Of one core."""
    system_cpu_percent: float
    """Of all cores, by all processes."""
    rss_mb: float
    temperatures_c: dict[str, float]


def this_machine() -> Machine:
    """A board by its device tree, and anything else by its processor."""
    board, processors = Path("/proc/device-tree/model"), Path("/proc/cpuinfo")
    named = re.findall(r"model name\s*: (.+)", processors.read_text()) if processors.exists() else []
    name = board.read_text().strip("\0\n") if board.exists() else [*named, platform.machine()][0]
    versions = {each: version(each) for each in ("lumen-rf", "numpy", "numba", "pyfftw", "onnxruntime")}
    return Machine(name, cores(), platform.platform(), {"python": platform.python_version(), **versions})


class Meter:
    """Each reading covers the time since the last, or since the meter was made."""

    def __init__(self) -> None:
        self._process = psutil.Process()
        self._wall_s, self._cpu_s = time.perf_counter(), time.process_time()
        psutil.cpu_percent()

    def read(self) -> Usage:
        wall_s, cpu_s = time.perf_counter(), time.process_time()
        share = (cpu_s - self._cpu_s) / (wall_s - self._wall_s)
        self._wall_s, self._cpu_s = wall_s, cpu_s
        rss_mb = self._process.memory_info().rss / 1e6
        return Usage(round(100 * share, 1), psutil.cpu_percent(), round(rss_mb, 1), _temperatures_c())


def _temperatures_c() -> dict[str, float]:
    """The hottest sensor of each chip. A Rockchip board has one each for the SoC, core clusters and NPU."""
    chips = psutil.sensors_temperatures() if hasattr(psutil, "sensors_temperatures") else {}
    return {name: max(sensor.current for sensor in sensors) for name, sensors in chips.items() if sensors}
