"""`lumen-rf prepare`."""

from typing import Annotated

import typer

from lumen_rf.cli.compare import Scheduler, listed
from lumen_rf.cli.options import Format, Freq, Rate, Scale, source_options
from lumen_rf.errors import LumenError
from lumen_rf.units import format_si


def command(
    data: Annotated[
        list[str] | None,
        typer.Argument(metavar="DATA...", help="Class folders, CSV manifests or sim: data sets."),
    ] = None,
    arch: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help="Whose features: field by default. The paper's four share theirs."),
    ] = None,
    segment: Annotated[float | None, typer.Option(help="Seconds in a segment.")] = None,
    fft_size: Annotated[int | None, typer.Option(help="A power of two.")] = None,
    scheduler: Scheduler = None,
    threads: Annotated[int | None, typer.Option(min=1, max=256, help="Cores to use; all by default.")] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Empty the cache first.")] = False,
    format: Format = None,
    rate: Rate = None,
    freq: Freq = None,
    scale: Scale = 1.0,
) -> None:
    """Fill the feature cache ahead of time. If interrupted, run it again and it resumes."""
    from lumen_rf.data import cache
    from lumen_rf.data.catalog import load_catalog
    from lumen_rf.data.preparing import lowest_rate_hz, prepare
    from lumen_rf.training.plan import Plan

    if not data and not clear:
        raise LumenError("name a data set, or give --clear to empty the cache")
    segment_s = Plan.segment_s if segment is None else segment
    plans = [
        Plan(name, segment_s=segment_s, fft_size=fft_size, depth=1)
        for name in listed("--arch", arch, str) or [Plan.arch]
    ]
    entries = load_catalog(data, source_options(format, rate, freq, scale)) if data else []
    rate_hz = lowest_rate_hz(entries) if entries else None
    front_ends = dict.fromkeys(plan.front_end(rate_hz) for plan in plans if rate_hz)
    if clear:
        cache.clear()
        print(f"Emptied the cache in {cache.cache_root()}")
    for front_end in front_ends:
        done = prepare(entries, front_end, scheduler, threads)
        print(
            f"{front_end.feature}: {done.recordings:,} recordings ({done.computed:,} new), {done.segments:,} "
            f"segments, {format_si(float(f'{done.size_bytes:.3g}'), 'B')} in {cache.cache_root()}"
        )
