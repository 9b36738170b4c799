"""The environment of Rockchip's toolkit, whose old pins cannot share one with ours."""

import hashlib
import logging
import os
import shutil
import subprocess
import sys
from pathlib import Path

import platformdirs

from lumen_rf.errors import LumenError

log = logging.getLogger(__name__)

REQUIREMENTS = Path(__file__).with_name("requirements.txt")
PYTHONS = ((3, 12), (3, 11))
"""The versions for which every pin has a wheel."""
_COMPLETE = "complete"


def toolkit_folder() -> Path:
    """Named for the pins, under LUMEN_RF_TOOLKIT or else the user's data folder."""
    root = os.environ.get("LUMEN_RF_TOOLKIT") or platformdirs.user_data_dir("lumen-rf")
    return Path(root).absolute() / f"rknn-{hashlib.sha256(REQUIREMENTS.read_bytes()).hexdigest()[:8]}"


def is_installed() -> bool:
    return (toolkit_folder() / _COMPLETE).exists() and (toolkit_folder() / "bin" / "python").exists()


def toolkit_python() -> Path:
    """The environment's interpreter."""
    if not is_installed():
        raise LumenError("Rockchip's toolkit is not installed. Run: lumen-rf export --install-toolkit")
    return toolkit_folder() / "bin" / "python"


def install_toolkit() -> Path:
    """Make the environment unless it is there, and return its folder. An interrupted run starts afresh."""
    folder = toolkit_folder()
    if is_installed():
        return folder
    if sys.platform != "linux":
        raise LumenError("Rockchip's toolkit runs only on Linux")
    log.info("Installing Rockchip's toolkit in %s", folder)
    pip = [str(folder / "bin" / "python"), "-I", "-m", "pip", "install", "--no-deps", "--only-binary=:all:"]
    for command in ([_base_python(), "-m", "venv", "--clear", str(folder)], [*pip, "-r", str(REQUIREMENTS)]):
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        if done.returncode:
            reason = "\n".join(done.stdout.splitlines()[-5:])
            raise LumenError(f"{folder}: the toolkit could not be installed:\n{reason}")
    (folder / _COMPLETE).touch()
    return folder


def _base_python() -> str:
    if sys.version_info[:2] in PYTHONS:
        return sys.executable
    names = [f"python{major}.{minor}" for major, minor in PYTHONS]
    for path in filter(None, map(shutil.which, names)):
        return path
    raise LumenError(f"Rockchip's toolkit needs {' or '.join(names)} on the PATH")
