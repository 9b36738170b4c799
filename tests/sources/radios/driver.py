"""Builds driver.cpp, the radio that the tests and benchmarks/soak.py stream from."""

import os
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest


@cache
def install_driver():
    """SoapySDR looks for modules once in a process, so one build serves all tests, and their subprocesses."""
    folder = TemporaryDirectory(prefix="lumen-rf-driver-")
    source, module = Path(__file__).with_suffix(".cpp"), Path(folder.name, "liblumentest.so")
    flags = ["-std=c++17", "-O1", "-shared", "-fPIC"]
    subprocess.run(["g++", *flags, source, "-o", module, "-lSoapySDR"], check=True)
    os.environ["SOAPY_SDR_PLUGIN_PATH"] = folder.name
    return folder


@pytest.fixture(scope="session")
def soapy():
    """Names the test radio, with the given arguments, as a SOURCE."""
    if not Path("/usr/include/SoapySDR/Device.hpp").exists() and not os.environ.get("CI"):
        pytest.skip("needs g++ and libsoapysdr-dev")
    install_driver()

    def name(**arguments):
        pairs = {"driver": "lumentest", "fifo": 30, **arguments}
        return "soapy:" + ",".join(f"{key}={value}" for key, value in pairs.items())

    return name
