"""Keeping compiled loops from one run to the next.

Numba's own store is not safe. It numbers a function's files without a lock, so two processes that compile for
different sample types at once can leave one type's code under the other's name, for good. And it looks only
at a function's own file for changes, though the code holds functions and constants from others.
"""

import hashlib
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from lumen_rf.writing import atomic_path

_SEAL_BYTES = hashlib.sha256().digest_size


class CodeCache(FunctionCache):
    """Numba's choice of folder and its serialising, with our files."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _Files(Path(self.cache_path), f"{function.__module__}.{function.__qualname__}")

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Kept code needs only Numba's runtime. Numba would first set up all that it takes to compile."""
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)


class _Files:
    """One file for each signature and CPU, sealed with a checksum of its content and of all our source."""

    def __init__(self, folder: Path, function: str) -> None:
        self._folder, self._function = folder, function
        self._origin = _origin()

    def load(self, key: object) -> object | None:
        """None if the file is missing, damaged or made from other source."""
        with suppress(OSError):
            content = self._path(key).read_bytes()
            if content[:_SEAL_BYTES] == self._seal(body := content[_SEAL_BYTES:]):
                return pickle.loads(body)
        return None

    def save(self, key: object, code: object) -> None:
        """A full disk only means compiling again."""
        body = dumps(code)
        with suppress(OSError), atomic_path(self._path(key)) as scratch:
            scratch.write_bytes(self._seal(body) + body)

    def _path(self, key: object) -> Path:
        return self._folder / f"{self._function}-{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.nbc"

    def _seal(self, body: bytes) -> bytes:
        return hashlib.sha256(self._origin + body).digest()


@cache
def _origin() -> bytes:
    source = b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.rglob("*.py")))
    return hashlib.sha256(f"{sys.version} {numba.__version__}".encode() + source).digest()
