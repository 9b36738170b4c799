"""Progress and logs, which go to stderr so that stdout holds only results."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import track

Item = TypeVar("Item")

stderr = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def progress(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """Iterate under a progress bar, which shows only on a terminal."""
    hidden = not stderr.is_terminal
    yield from track(items, description, total, console=stderr, transient=True, disable=hidden)
