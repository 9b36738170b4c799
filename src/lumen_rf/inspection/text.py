"""Reports as people read them in a terminal."""

import sys
from collections.abc import Iterator, Mapping, Sequence

from rich.console import Console, RenderableType
from rich.table import Table

from lumen_rf.inspection.audit import DataSetReport
from lumen_rf.inspection.inspecting import Report
from lumen_rf.inspection.model import ModelReport
from lumen_rf.inspection.recording import CLIPPING_LIMIT, RecordingReport
from lumen_rf.units import format_si

_LISTED_FILES = 5


def show(report: Report) -> None:
    """Print to stdout. Only a terminal gets its lines folded."""
    console = Console(
        markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 10_000
    )
    if isinstance(report, DataSetReport):
        parts = _data_set(report)
    else:
        parts = _model(report) if isinstance(report, ModelReport) else _recording(report)
    for part in parts:
        console.print(_plain(part) if isinstance(part, str) else part)


def _plain(text: str) -> str:
    """Names come from users' files, and must not steer the terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def _facts(facts: Mapping[str, str | None]) -> Iterator[str]:
    width = max(map(len, facts))
    return (f"{name:{width}}  {value}" for name, value in facts.items() if value)


def _span(values: Sequence[float], unit: str) -> str:
    if len(values) > 2:
        return f"{format_si(values[0], unit)} to {format_si(values[-1], unit)}"
    return ", ".join(format_si(value, unit) for value in values) or "-"


def _recording(report: RecordingReport) -> Iterator[RenderableType]:
    peak_hz = report.peak_offset_hz
    yield from _facts(
        {
            "Recording": report.source + " (simulated)" * report.simulated,
            "Format": report.format,
            "Sample rate": format_si(report.sample_rate_hz, "S/s"),
            "Centre": _span(report.centers_hz, "Hz") if report.centers_hz else "not known",
            "Length": f"{report.duration_s:,.6g} s, {report.samples:,} samples",
            "Start": report.time.isoformat() if report.time else None,
            "Gaps": f"{report.gaps:,}" if report.gaps else None,
            "Power": "none: every sample is 0" if peak_hz is None else f"{report.power_dbfs:.1f} dBFS",
            "Peak": None
            if peak_hz is None
            else f"{'+' * (peak_hz > 0)}{format_si(peak_hz, 'Hz')} from the centre",
            "DC": None if peak_hz is None else f"{report.dc_dbfs:.1f} dBFS",
            "Clipped": f"{report.clipped:.2%}" + " (lower the gain)" * (report.clipped > CLIPPING_LIMIT),
        }
    )


def _model(report: ModelReport) -> Iterator[RenderableType]:
    yield from _facts(
        {
            "Model": report.source,
            "Network": f"{report.arch}, {report.parameters:,} parameters",
            "Classes": ", ".join(report.labels),
            "Enrolled": ", ".join(report.enrolled),
            "Only simulated": ", ".join(report.simulated),
            "Not independently tested": ", ".join(report.not_independently_tested),
            "Background": None if report.has_background else "none was recorded",
            "Sample rate": f"{format_si(report.sample_rate_hz, 'S/s')} or more",
            "Features": f"{report.feature}, {report.fft_size}-point FFT",
            "Window": f"{report.depth} segment(s) of {report.segment_s:g} s",
            "Sessions": ", ".join(f"{count} {use}" for use, count in report.sessions.items()),
            "Training": f"{report.epochs} epoch(s), seed {report.seed}",
        }
    )


def _data_set(report: DataSetReport) -> Iterator[RenderableType]:
    yield (
        f"{report.source}: {len(report.classes)} classes, {report.recordings:,} recordings, "
        f"{report.sessions:,} sessions, {report.duration_s:,.1f} s"
    )
    if report.measured_s < 0.999 * report.duration_s:
        yield f"The checks read {report.measured_s:,.1f} s, from the start of each recording."
    table = Table(box=None, pad_edge=False)
    table.add_column("Class", overflow="fold")
    for name in ("Files", "Sessions", "Seconds", "Active", "Rate", "Centre", "Gain"):
        table.add_column(name, justify="right")
    for each in report.classes:
        table.add_row(
            _plain(each.label) + " (simulated)" * each.simulated,
            f"{each.recordings:,}",
            f"{each.sessions:,}",
            f"{each.duration_s:,.1f}",
            f"{each.active:.0%}",
            _span(each.sample_rates_hz, "S/s"),
            _span(each.centers_hz, "Hz"),
            _span(each.gains_db, "dB"),
        )
    yield from ("", table, "")
    for finding in report.findings:
        yield f"- {finding.message}"
        yield from (f"    {file}" for file in finding.files[:_LISTED_FILES])
        if len(finding.files) > _LISTED_FILES:
            yield f"    and {len(finding.files) - _LISTED_FILES} more, which --json lists"
    if not report.findings and not report.errors:
        yield "No faults found."
