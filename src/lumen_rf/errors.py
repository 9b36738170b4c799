"""The errors that users are meant to see."""

import shlex
import sys
from importlib.util import find_spec


class LumenError(Exception):
    """Bad input. The message names the file or setting and the cause, and the command exits with 2."""


def require_extra(extra: str, *modules: str) -> None:
    """Stop with the install command unless the modules that an optional extra brings are present."""
    for module in modules:
        if find_spec(module) is None:
            raise LumenError(f"this needs {module}, from the '{extra}' extra. Run: {install_command(extra)}")


def install_command(extra: str) -> str:
    """It names this very Python, whose pip then adds the extra to what is installed, from whatever source."""
    return shlex.join([sys.executable, "-m", "pip", "install", f"lumen-rf[{extra}]"])
