"""A real Dask scheduler and two worker processes, on loopback."""

import os
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from distributed import Client, LocalCluster

from lumen_rf import LumenError, SourceOptions, cluster
from lumen_rf.data.catalog import load_catalog
from lumen_rf.data.preparing import features_of
from lumen_rf.features.settings import FrontEnd
from lumen_rf.reports.comparing import compare

FRONT_END = FrontEnd("waterfall", 1e6, 128)


@pytest.fixture(scope="module")
def dask():
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as up:
        yield up


@pytest.fixture
def entries(tmp_path, monkeypatch):
    """Listed by paths that are relative to a folder that the workers are not in."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LUMEN_RF_CACHE", "shared")
    (tmp_path / "data/link").mkdir(parents=True)
    for seed in range(60):
        np.random.default_rng(seed).integers(-99, 99, 600_000, np.int8).tofile(f"data/link/{seed}.ci8")
    return load_catalog(["data"], SourceOptions(sample_rate_hz=1e6))


def test_a_cluster_gives_the_local_features_though_a_worker_is_killed(dask, entries, tmp_path, monkeypatch):
    def finished():
        return len(list(tmp_path.glob("shared/features/[!.]*")))

    with Client(dask, set_as_default=False) as client:
        victim = min(client.run(os.getpid).values())
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(features_of, entries, FRONT_END, scheduler=dask.scheduler_address)
        while finished() < 4 and not running.done():
            time.sleep(0.002)
        os.kill(victim, signal.SIGKILL)
        assert finished() < len(entries)
        remote = running.result(300)
    monkeypatch.setenv("LUMEN_RF_CACHE", "local")
    for theirs, ours in zip(remote, features_of(entries, FRONT_END), strict=True):
        assert theirs.folder != ours.folder
        assert np.array_equal(theirs.read(0, 3), ours.read(0, 3))
        assert np.array_equal(theirs.fingerprints, ours.fingerprints)


def test_a_worker_names_a_bad_recording(dask, entries, tmp_path):
    np.full(400_000, np.nan, np.float32).tofile("data/link/bad.cf32")
    listed = load_catalog(["data"], SourceOptions(sample_rate_hz=1e6))
    with pytest.raises(LumenError, match=r"bad\.cf32: .* NaN"):
        features_of(listed[-2:], FRONT_END, scheduler=dask.scheduler_address)


def test_compare_trains_on_the_workers(dask, tmp_path):
    data, address = "sim:symax,bayang?rate=1M&sessions=4&seconds=0.2", dask.scheduler_address
    found = compare(data, tmp_path, arch=["basic"], fft_size=[128], epochs=1, quick=True, scheduler=address)
    assert len(found["models"][0]["history"]) == 1
    assert "train_run" in dask.scheduler.task_prefixes


def test_a_scheduler_that_does_not_answer_is_named(entries, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_TIMEOUT_S", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(LumenError, match="no Dask scheduler answers"):
            features_of(entries, FRONT_END, scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
