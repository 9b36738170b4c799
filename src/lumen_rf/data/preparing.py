"""Filling the feature cache for a data set."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lumen_rf.cluster import on_cluster
from lumen_rf.console import progress
from lumen_rf.data import cache
from lumen_rf.data.cache import Cached
from lumen_rf.data.entry import Entry
from lumen_rf.errors import LumenError
from lumen_rf.features.settings import FrontEnd
from lumen_rf.parallel import cores, unordered_map
from lumen_rf.sim.settings import join, split
from lumen_rf.sources.opening import open_source, scheme_of
from lumen_rf.units import format_si

log = logging.getLogger(__name__)

_in_use: set[Path] = set()
"""Everything that this process has opened, which trimming the cache must leave alone."""


@dataclass(frozen=True)
class Prepared:
    """What `prepare` found and did."""

    recordings: int
    computed: int
    """The others were in the cache already."""
    segments: int
    size_bytes: int


@dataclass(frozen=True)
class _Job:
    entry: Entry
    front_end: FrontEnd
    folder: Path

    def load(self) -> Cached | None:
        return cache.load(self.entry, self.front_end, self.folder)

    def require(self) -> Cached:
        if cached := self.load():
            return cached
        raise LumenError(
            f"{self.entry.location}: its features have gone from {self.folder}. If another command shares "
            "the cache, raise LUMEN_RF_CACHE_GB; then run this one again"
        )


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


def features_of(
    entries: Sequence[Entry], front_end: FrontEnd, description: str = "Features", scheduler: str | None = None
) -> list[Cached]:
    """Each recording's features, computed on all cores, or on a cluster, where the cache lacks them.

    Bad recordings are reported together, after the others are safe in the cache.
    """
    jobs = _jobs(entries, front_end)
    found = [job.load() for job in jobs]
    _compute([job for job, cached in zip(jobs, found, strict=True) if not cached], description, scheduler)
    return [cached or job.require() for job, cached in zip(jobs, found, strict=True)]


def prepare(
    entries: Sequence[Entry], front_end: FrontEnd, scheduler: str | None = None, threads: int | None = None
) -> Prepared:
    """Fill the cache, holding no recording's features in memory for longer than it takes to count them."""
    jobs = _jobs(entries, front_end)
    missing = [job for job in jobs if not job.load()]
    _compute(missing, "Features", scheduler, threads)
    sizes = [
        (len(cached), sum(file.stat().st_size for file in cached.folder.iterdir()))
        for cached in map(_Job.require, jobs)
    ]
    return Prepared(len(jobs), len(missing), *map(sum, zip(*sizes, strict=True)))


def portable(entry: Entry) -> Entry:
    """The same recording, for a process with another working folder."""
    if scheme_of(entry.location) != "sim":
        return replace(entry, location=str(Path(entry.location).absolute()))
    names, keys = split(entry.location)
    if "profiles" not in keys:
        return entry
    profiles = Path(keys["profiles"]).expanduser().absolute()
    return replace(entry, location=join(names, keys | {"profiles": profiles}))


def _jobs(entries: Sequence[Entry], front_end: FrontEnd) -> list[_Job]:
    jobs = [_Job(entry, front_end, cache.cache_folder(portable(entry), front_end)) for entry in entries]
    _in_use.update(job.folder for job in jobs)
    return jobs


def _compute(jobs: list[_Job], description: str, scheduler: str | None, threads: int | None = None) -> None:
    if not jobs:
        return
    if scheduler:
        sent = [replace(job, entry=portable(job.entry)) for job in jobs]
        outcomes = on_cluster(fill_cache, sent, scheduler, cache.cache_root())
    else:
        outcomes = unordered_map(fill_cache, jobs, threads or cores())
    problems = sorted(filter(None, progress(outcomes, description, len(jobs))))
    if len(problems) < len(jobs):
        cache.trim(_in_use)
    _refuse(problems)


def fill_cache(job: _Job) -> str | None:
    """The task of a thread or a worker. It returns what is wrong with the recording, if anything is."""
    try:
        if not job.folder.exists():
            cache.fill(job.entry, job.front_end, job.folder)
    except LumenError as error:
        return str(error)
    return None


def _refuse(problems: list[str]) -> None:
    if problems:
        more = [f"and {len(problems) - 20} more"] if len(problems) > 20 else []
        raise LumenError("\n".join(problems[:20] + more))
