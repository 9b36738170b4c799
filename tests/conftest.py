import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

import lumen_rf

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    os.environ["LUMEN_RF_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def real():
    """The folder of other people's off-air recordings, which are not part of this repository."""
    folder = os.environ.get("LUMEN_RF_REAL")
    if not folder:
        pytest.skip("set LUMEN_RF_REAL to the folder of real recordings (see docs/development.md)")
    return Path(folder)


@pytest.fixture(scope="session")
def cli():
    """Run `lumen-rf` as users do, and check its exit status."""

    def run(*arguments, status=0, stdin=None):
        command = [sys.executable, "-m", "lumen_rf", *map(str, arguments)]
        done = subprocess.run(command, input=stdin, capture_output=True, timeout=500)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def starter():
    return lumen_rf.load_model("starter")
