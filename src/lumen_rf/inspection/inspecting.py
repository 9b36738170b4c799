"""Tells recordings, data sets and models apart."""

from pathlib import Path

from numpy.typing import NDArray

from lumen_rf.data.manifest import MANIFEST_SUFFIXES, WORKBOOK_SUFFIXES
from lumen_rf.errors import LumenError, require_extra
from lumen_rf.inspection.audit import DataSetReport, audit
from lumen_rf.inspection.model import ModelReport, describe_model, is_model
from lumen_rf.inspection.recording import RecordingReport, measure_recording
from lumen_rf.sources.base import Source, SourceOptions
from lumen_rf.sources.formats import NO_OPTIONS
from lumen_rf.sources.opening import open_source, scheme_of
from lumen_rf.writing import claim_output

LIVE_S = 2.0
"""How long a radio or an endless scene is read for."""
PLOT_SUFFIXES = (".png", ".jpg", ".svg", ".pdf")

Report = RecordingReport | DataSetReport | ModelReport


def inspect(
    path: str | Path | NDArray | Source,
    options: SourceOptions = NO_OPTIONS,
    *,
    plot: str | Path | None = None,
    force: bool = False,
) -> Report:
    """Describe a recording or an array, audit a data set, or read a model's card.

    `plot` names a picture to draw of a recording. An existing file is kept unless `force` is set.
    """
    if isinstance(path, str | Path) and (is_model(path) or _is_data_set(path)):
        if plot is not None:
            raise LumenError(f"{path}: is not a recording, and --plot draws one recording")
        return describe_model(path) if is_model(path) else audit([path], options)
    if plot is not None:
        if Path(plot).suffix.lower() not in PLOT_SUFFIXES:
            raise LumenError(f"{plot}: a plot's name must end in one of {', '.join(PLOT_SUFFIXES)}")
        require_extra("report", "matplotlib")
        claim_output(Path(plot), force)
    source = open_source(path, options)
    live = source.info.samples is None and isinstance(path, str) and scheme_of(path)
    limit_s = LIVE_S if live else None
    if plot is None:
        return measure_recording(source, limit_s)[0]
    from lumen_rf.inspection.plot import Waterfall, draw

    waterfall = Waterfall(source.info)
    report, spectrum = measure_recording(source, limit_s, waterfall.add)
    draw(Path(plot), report, spectrum, waterfall)
    return report


def _is_data_set(path: str | Path) -> bool:
    if scheme_of(path) == "sim":
        try:
            open_source(path)
        except LumenError:
            return True  # Not one scene. The catalogue says so if it is no set either.
    if scheme_of(path):
        return False
    return Path(path).is_dir() or Path(path).suffix.lower() in MANIFEST_SUFFIXES + WORKBOOK_SUFFIXES
