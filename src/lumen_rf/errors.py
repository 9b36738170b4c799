"""The errors that users are meant to see."""

from importlib.util import find_spec


class LumenError(Exception):
    """Bad input. The message names the file or setting and the cause, and the command exits with 2."""


def require_extra(extra: str, *modules: str) -> None:
    """Stop with the install command unless the modules that an optional extra brings are present."""
    for module in modules:
        if find_spec(module) is None:
            raise LumenError(
                f"this needs {module}, which comes with the '{extra}' extra. "
                f"In the lumen-rf checkout, run: pip install '.[{extra}]'"
            )
