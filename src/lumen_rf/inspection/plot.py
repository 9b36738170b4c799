"""The picture of a recording: its spectrum above its waterfall."""

import math
import warnings
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from lumen_rf.features.spectra import Framing, measure
from lumen_rf.inspection.recording import RecordingReport, decibels
from lumen_rf.sources.base import Block, SourceInfo
from lumen_rf.units import format_si
from lumen_rf.writing import atomic_path

_ROWS = 1024
_DYNAMIC_RANGE_DB = 90


class Waterfall:
    """A picture of fixed size for a recording of any length.

    Where it has to merge rows it keeps the strongest, so that a short burst in a long recording shows.
    """

    def __init__(self, info: SourceInfo) -> None:
        expected = info.samples or 1 << 22
        self._scale = info.scale
        self._fft_size = int(np.clip(2 ** round(math.log2(expected) / 2), 64, 1024))
        frames = int(np.clip(2 ** math.ceil(math.log2(expected / self._fft_size / _ROWS)), 1, 16))
        self._step = self._row_samples = frames * self._fft_size
        self._cells = np.zeros((_ROWS, self._fft_size), np.float32)
        self._samples = 0

    def add(self, block: Block) -> None:
        count = len(block.samples)
        rows = math.ceil(count / self._step)
        cells = measure(block.samples, self._scale, Framing(self._fft_size, 1, rows, tapered=True)).cells
        while self._samples + count > _ROWS * self._row_samples:
            self._cells[: _ROWS // 2] = np.maximum(self._cells[::2], self._cells[1::2])
            self._cells[_ROWS // 2 :] = 0
            self._row_samples *= 2
        for index, cell in enumerate(cells):
            row = self._cells[(self._samples + index * self._step) // self._row_samples]
            np.maximum(row, cell, out=row)
        self._samples += count

    def power(self) -> NDArray:
        """Time by frequency, as power in each bin."""
        return self._cells[: math.ceil(self._samples / self._row_samples)] / self._fft_size


def draw(path: Path, report: RecordingReport, spectrum: NDArray, waterfall: Waterfall) -> None:
    """Both panels show power spectral density, so their levels can be compared."""
    rate_hz = report.sample_rate_hz
    center_hz = report.center_hz if len(report.centers_hz) == 1 else None
    unit, unit_hz = ("MHz", 1e6) if max(center_hz or 0, rate_hz) >= 2e6 else ("kHz", 1e3)
    low, high = (((center_hz or 0) + side * rate_hz / 2) / unit_hz for side in (-1, 1))
    time_unit, duration = (
        ("s", report.duration_s) if report.duration_s >= 1 else ("ms", 1e3 * report.duration_s)
    )
    cells = waterfall.power()
    cells_db = decibels(cells * (cells.shape[1] / rate_hz))
    spectrum_db = decibels(spectrum * (len(spectrum) / rate_hz))

    figure = Figure((10, 8), dpi=120, layout="constrained")
    panels = figure.subplot_mosaic("a.;bc", height_ratios=(1, 2.6), width_ratios=(50, 1))
    top, bottom = panels["a"], panels["b"]
    top.sharex(bottom)
    top.plot(np.linspace(low, high, len(spectrum), endpoint=False), spectrum_db, linewidth=0.6)
    top.set_ylim(bottom=max(top.get_ylim()[0], spectrum_db.max() - 1.5 * _DYNAMIC_RANGE_DB))
    top.set_ylabel("Mean PSD (dBFS/Hz)")
    top.grid(alpha=0.3)
    top.tick_params(labelbottom=False)
    top.set_title(_title(report), parse_math=False, loc="left", fontsize=11)
    strongest_db = float(cells_db.max())
    floor_db = max(float(np.percentile(cells_db, 15)), strongest_db - _DYNAMIC_RANGE_DB)
    image = bottom.imshow(
        cells_db,
        aspect="auto",
        extent=(low, high, duration, 0),
        vmin=floor_db,
        vmax=max(strongest_db, floor_db + 20),
    )
    bottom.set_xlabel(f"{'Frequency' if center_hz else 'Offset from the centre'} ({unit})")
    bottom.set_ylabel(f"Time ({time_unit}{', with the gaps closed' if report.gaps else ''})")
    bottom.ticklabel_format(useOffset=False)
    figure.colorbar(image, cax=panels["c"], label="PSD (dBFS/Hz)")
    with atomic_path(path) as scratch, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # A file name in a script that the font lacks.
        figure.savefig(scratch, format=path.suffix[1:].lower())


def _title(report: RecordingReport) -> str:
    facts = [report.format, format_si(report.sample_rate_hz, "S/s"), f"{report.power_dbfs:.1f} dBFS"]
    name = Path(report.source).name.encode(errors="replace").decode()
    return f"{name[-90:]}\n{', '.join(facts)}{', simulated' if report.simulated else ''}"
