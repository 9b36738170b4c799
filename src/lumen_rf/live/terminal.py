"""The sensor as people see it in a terminal."""

import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from lumen_rf.live.events import Detection, Event, Health
from lumen_rf.units import format_si

HEALTH_S = 3.0
"""Someone who is setting the gain needs the level sooner than a service does."""

_METER_CELLS, _METER_RANGE_DB = 20, 100.0
_STYLES = {"detected": "bold red", "updated": "yellow", "lost": "green"}


def show_events(events: Iterable[Event], console: Console | None = None) -> None:
    """Print a line for each change, above a status that is kept up to date."""
    active: dict[str, Detection] = {}
    health: Health | None = None
    with redrawn(console or Console(), _status(health, active)) as live:
        for event in events:
            if isinstance(event, Health):
                was_hearing = health is None or health.hearing
                if event.hearing != was_hearing and event.reason != "stopped":
                    news = "hearing again" if event.hearing else f"DEAF      {event.reason}"
                    live.console.print(_text(f"{event.time:%F %TZ}  {news}", "bold"))
                health = event
            else:
                if event.type != "updated" or active.get(event.id, event).label != event.label:
                    line = f"{event.time:%F %TZ}  {event.type:8}  {_describe(event)}"
                    live.console.print(_text(line, _STYLES[event.type]))
                active[event.id] = event
                if event.type == "lost":
                    del active[event.id]
            live.update(_status(health, active), refresh=True)


@contextmanager
def redrawn(console: Console, first: Group | Text, transient: bool = False) -> Iterator[Live]:
    """A display that is redrawn in place, with log lines going above it and not through it."""
    stderr = sys.stderr
    handlers = [
        h for h in logging.root.handlers if isinstance(h, logging.StreamHandler) and h.stream is stderr
    ]
    with Live(
        first,
        console=console,
        auto_refresh=False,
        transient=transient,
        redirect_stdout=False,
        redirect_stderr=stderr.isatty(),
    ) as live:
        try:
            for handler in handlers:
                handler.setStream(sys.stderr)
            live.refresh()
            yield live
        finally:
            for handler in handlers:
                handler.setStream(stderr)


def meter(level_dbfs: float | None, clipped: float | None) -> str:
    """A bar from -100 dBFS to full scale, with the figures."""
    if level_dbfs is None:
        return "no level"
    filled = round(_METER_CELLS * min(1.0, max(0.0, 1 + level_dbfs / _METER_RANGE_DB)))
    return f"[{'#' * filled:.<{_METER_CELLS}}] {level_dbfs:.1f} dBFS, {clipped or 0:.2%} clipped"


def _text(line: str, style: str = "") -> Text:
    """Labels come from files, and must not be able to steer the terminal."""
    return Text("".join(character if character.isprintable() else "?" for character in line), style)


def _describe(event: Detection) -> str:
    parts = [f"{event.label} {event.confidence:.0%}" if event.label else f"unknown (nearest {event.nearest})"]
    if event.frequency_hz is not None:
        parts.append(format_si(round(event.frequency_hz, -4) or event.frequency_hz, "Hz"))
    if event.bandwidth_hz is not None:
        parts.append(
            f"{format_si(float(f'{event.bandwidth_hz:.2g}'), 'Hz')} wide, {event.level_dbfs:.0f} dBFS"
        )
    if event.simulated:
        parts.append("class learned from simulation")
    return ", ".join(parts)


def _status(health: Health | None, active: dict[str, Detection]) -> Group:
    if health is None:
        return Group(_text("Starting", "dim"))
    if not health.hearing:
        headline = _text(
            "Stopped" if health.reason == "stopped" else f"DEAF: {health.reason}", "bold reverse"
        )
    else:
        headline = _text(" ON THE AIR ", "bold white on red") if active else _text("Quiet", "bold green")
    source = [health.source + (" (simulated)" if health.simulated_source else "")]
    if health.revisit_s or health.center_hz:
        source.append(
            f"revisit {health.revisit_s:g} s" if health.revisit_s else format_si(health.center_hz or 0, "Hz")
        )
    work = [meter(health.level_dbfs, health.clipped), f"{health.lost_samples:,} samples lost"]
    if health.load is not None:
        work.append(f"load {health.load:.0%}")
    if health.temperature_c is not None:
        work.append(f"{health.temperature_c:.0f} °C")
    return Group(
        Text(),
        headline,
        *(_text(f"  {_describe(event)}", "bold") for event in active.values()),
        _text(", ".join(source), "dim"),
        _text(", ".join(work), "dim"),
        *(
            _text(
                f"{output.name}: {'up' if output.connected else 'DOWN'}, "
                f"{output.queued} queued, {output.dropped} dropped",
                "dim" if output.connected else "yellow",
            )
            for output in health.outputs
        ),
        *(_text(warning, "yellow") for warning in health.warnings),
    )
