"""What the package does to the machine that it runs on."""

import os
import subprocess
import sys
from importlib.metadata import version

IDENTIFY = (
    "import numpy, lumen_rf;"
    "list(lumen_rf.load_model('starter').identify(numpy.zeros(9999, 'F'), sample_rate_hz=20e6));"
)


def run(script, **variables):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_"))}
    subprocess.run([sys.executable, "-c", script], env=inherited | variables, check=True)


def test_onnx_runtime_starts_no_telemetry(tmp_path):
    """With telemetry on, it writes a device id and a queue of reports under the home folder."""
    run(IDENTIFY, HOME=str(tmp_path), TMPDIR=str(tmp_path))
    assert [path for path in tmp_path.rglob("*") if path.is_file() and "numba" not in path.parts] == []


def test_judging_loads_nothing_heavy_that_it_does_not_need():
    heavy = {"torch", "matplotlib", "sklearn", "dask", "onnx", "scipy.linalg"}
    run(f"{IDENTIFY} import sys; assert not {heavy} & set(sys.modules); import scipy.linalg.cython_blas")


def test_loops_compile_where_there_is_no_folder_to_keep_them_in(tmp_path):
    script = (
        "import numpy; from lumen_rf.features.floor import _median; assert _median(numpy.arange(5.0)) == 2"
    )
    (tmp_path / "file").touch()
    run(
        script,
        NUMBA_CACHE_LOCATOR_CLASSES="UserProvidedCacheLocator",
        NUMBA_CACHE_DIR=str(tmp_path / "file" / "folder"),
    )


def test_the_command_gives_its_version(cli):
    assert cli("--version").stdout == f"lumen-rf {version('lumen-rf')}\n"
