"""How `prepare` scales with cores, workers and data. It prints one JSON object.

    python -m benchmarks.scaling [--recordings 16] [--seconds 4] [--arch field] [--folder DIR]

It times the command as users run it, on ci16 noise at 20 MS/s that the page cache holds. The larger data set
is ten times as many hard links to the same files, so it needs no more disk. Run it on a quiet machine.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import typer
from distributed import LocalCluster

from lumen_rf.parallel import cores

RATE_HZ = 20_000_000
SEGMENT_SAMPLES = RATE_HZ // 10
PAPER_CORPUS_S = 100_800


def _write(path: Path, segments: int, seed: int) -> None:
    rng = np.random.default_rng(seed)
    with path.open("wb") as file:
        for _ in range(segments):
            file.write(rng.integers(-300, 300, 2 * SEGMENT_SAMPLES, np.int16).data)


def _linked(folder: Path, files: list[Path], copies: int) -> Path:
    (folder / "link").mkdir(parents=True)
    for copy in range(copies):
        for file in files:
            (folder / "link" / f"{copy}-{file.name}").hardlink_to(file)
    return folder


def _run(cache: Path, *arguments: object) -> dict[str, float]:
    """Wall time, and the command's own CPU time and peak memory."""
    command = [sys.executable, "-m", "lumen_rf", "prepare", "--rate", str(RATE_HZ), *map(str, arguments)]
    start = time.perf_counter()
    process = subprocess.Popen(
        command, env=os.environ | {"LUMEN_RF_CACHE": str(cache)}, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return {
        "wall_s": round(time.perf_counter() - start, 2),
        "cpu_s": round(usage.ru_utime + usage.ru_stime, 2),
        "peak_rss_mb": round(usage.ru_maxrss / 1024),
    }


def main(recordings: int = 16, seconds: float = 4, arch: str = "field", folder: Path | None = None) -> None:
    with TemporaryDirectory(dir=folder) as scratch:
        root, cache = Path(scratch), Path(scratch, "cache")
        files = [root / f"{number}.ci16" for number in range(recordings)]
        for seed, file in enumerate(files):
            _write(file, round(10 * seconds), seed)
        small, large = _linked(root / "small", files, 1), _linked(root / "large", files, 10)

        def cold(data: Path, *arguments: object) -> dict[str, float]:
            shutil.rmtree(cache, ignore_errors=True)
            return _run(cache, data, "--arch", arch, *arguments)

        cold(small)  # Numba compiles.
        runs = {"nothing_to_do": _run(cache, small, "--arch", arch)}
        runs["small_1_thread"] = cold(small, "--threads", 1)
        runs["large_1_thread"] = cold(large, "--threads", 1)
        runs["large_2_threads"] = cold(large, "--threads", 2)
        cache_bytes = sum(file.stat().st_size for file in cache.rglob("*") if file.is_file())
        for count in (1, 2):
            loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
            with LocalCluster(n_workers=count, threads_per_worker=1, **loopback) as cluster:
                cold(small, "--scheduler", cluster.scheduler_address)  # The workers import.
                wall_s = cold(large, "--scheduler", cluster.scheduler_address)["wall_s"]
                runs[f"large_{count}_workers"] = {"wall_s": wall_s}

    def ratio(slow: str, fast: str, less_s: float = 0) -> float:
        return round((runs[slow]["wall_s"] - less_s) / (runs[fast]["wall_s"] - less_s), 2)

    signal_s = 10 * recordings * round(10 * seconds) / 10
    one_core = signal_s / runs["large_1_thread"]["wall_s"]
    figures = {
        "signals": "simulated",
        "arch": arch,
        "cores": cores(),
        "large_signal_s": signal_s,
        "runs": runs,
        "speed_up_of_2_threads": ratio("large_1_thread", "large_2_threads"),
        "speed_up_of_2_workers": ratio("large_1_workers", "large_2_workers"),
        "time_at_10_times_the_data": ratio("large_1_thread", "small_1_thread"),
        "the_same_less_start_up": ratio("large_1_thread", "small_1_thread", runs["nothing_to_do"]["wall_s"]),
        "times_real_time_on_1_core": round(one_core, 1),
        "read_mb_per_s_on_1_core": round(one_core * RATE_HZ * 4 / 1e6),
        "paper_corpus_core_hours": round(PAPER_CORPUS_S / one_core / 3600, 2),
        "paper_corpus_cache_gb": round(cache_bytes / signal_s * PAPER_CORPUS_S / 1e9, 1),
    }
    print(json.dumps(figures, indent=1))


if __name__ == "__main__":
    typer.run(main)
