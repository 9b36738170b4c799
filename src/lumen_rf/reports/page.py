"""The report: one HTML file that needs nothing else."""

import base64
import io
import warnings
from typing import Any

import matplotlib
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from lumen_rf.reports import figures, wording
from lumen_rf.reports.scoring import Results
from lumen_rf.reports.spectra import BANDS
from lumen_rf.units import format_si

PAPER_ACCURACY = {"basic": 0.775, "multi-scale": 0.876, "multi-channel": 0.942, "lumen": 0.975}
"""On the paper's own 14 aircraft, recorded in an anechoic chamber."""


def render(results: Results) -> str:
    """The whole page. Pictures are inside it, and it runs no script."""
    models = results.metrics["models"]
    view = "by_link" if wording.dig(models[0], "views", "by_link", "windows") else "by_class"
    with matplotlib.rc_context(figures.STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph")  # A class's name in a script that the font lacks.
        pictures = {
            "snr": _uri(figures.snr(models, view)),
            "impairments": _uri(figures.impairments(models, view)),
            "curves": _uri(figures.curves(models)),
            "spectra": _uri(figures.spectra(results.spectra)),
        }
        own = [
            {
                "confusion": _uri(figures.confusion(model)),
                "map": _uri(figures.embedding_map(model, rows)),
                "reliability": _uri(figures.reliability(model)),
                "novelty": _uri(figures.novelty(model)),
            }
            for model, rows in zip(models, results.embedded, strict=True)
        ]
    loader = PackageLoader("lumen_rf.reports")
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    templates.filters.update(percent=wording.percent, dig=wording.dig, number=_number, si=format_si)
    templates.globals.update(words=wording, paper_accuracy=PAPER_ACCURACY, bands=BANDS)
    return templates.get_template("report.html").render(
        results.metrics, pictures=pictures, own_pictures=own, stress_view=view
    )


def _uri(figure: Figure | None) -> str | None:
    if figure is None:
        return None
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(buffer.getvalue()).decode()}"


def _number(value: Any, decimals: int = 0) -> str:
    return "-" if value is None else f"{value:,.{decimals}f}"
