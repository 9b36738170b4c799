"""Filling the feature cache for a data set."""

import logging
from collections.abc import Sequence
from pathlib import Path

from lumen_rf.console import progress
from lumen_rf.data import cache
from lumen_rf.data.cache import Cached
from lumen_rf.data.entry import Entry
from lumen_rf.errors import LumenError
from lumen_rf.features.settings import FrontEnd
from lumen_rf.parallel import cores, ordered_map
from lumen_rf.sources.opening import open_source
from lumen_rf.units import format_si

log = logging.getLogger(__name__)

_in_use: set[Path] = set()
"""Everything that this process has opened, which trimming the cache must leave alone."""


def lowest_rate_hz(entries: Sequence[Entry]) -> float:
    """The rate that a model of these recordings gets. Opens them all, and names every one that is bad."""
    rates, problems = set(), []
    for entry in entries:
        try:
            rates.add(open_source(entry.location, entry.options).info.sample_rate_hz)
        except LumenError as error:
            problems.append(str(error))
    _refuse(problems)
    if len(rates) > 1:
        listed = ", ".join(format_si(rate, "S/s") for rate in sorted(rates))
        log.info("The recordings have mixed rates (%s). The model uses the lowest.", listed)
    return min(rates)


def features_of(entries: Sequence[Entry], front_end: FrontEnd, description: str = "Features") -> list[Cached]:
    """Each recording's features, computed on all cores where the cache lacks them.

    Bad recordings are reported together, after the others are safe in the cache.
    """
    folders = [cache.cache_folder(entry, front_end) for entry in entries]
    _in_use.update(folders)
    found = [cache.load(entry, front_end, folder) for entry, folder in zip(entries, folders, strict=True)]
    missing = [index for index, cached in enumerate(found) if cached is None]

    def compute(index: int) -> str | None:
        try:
            cache.fill(entries[index], front_end, folders[index])
        except LumenError as error:
            return str(error)
        found[index] = cache.load(entries[index], front_end, folders[index])
        return None

    if missing:
        outcomes = list(progress(ordered_map(compute, missing, cores()), description, len(missing)))
        cache.trim(_in_use)
        _refuse([problem for problem in outcomes if problem])
    return [cached for cached in found if cached is not None]


def _refuse(problems: list[str]) -> None:
    if problems:
        more = [f"and {len(problems) - 20} more"] if len(problems) > 20 else []
        raise LumenError("\n".join(problems[:20] + more))
