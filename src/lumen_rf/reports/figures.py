"""The report's pictures. Each function draws one, and returns None where the data has nothing to show."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from sklearn.manifold import TSNE

from lumen_rf.reports.judging import Judged
from lumen_rf.reports.metrics import Figures
from lumen_rf.reports.spectra import Spectra
from lumen_rf.reports.wording import dig, marked

INK, GREY = "#1c2733", "#8a96a3"
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6b4c9a", "#777777")
STYLE = {
    "text.parse_math": False,
    "svg.hashsalt": "lumen-rf",
    "font.size": 9,
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), INK),
    **dict.fromkeys(("axes.edgecolor", "xtick.color", "ytick.color"), GREY),
    **dict.fromkeys(("axes.spines.top", "axes.spines.right", "legend.frameon"), False),
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlelocation": "left",
    "axes.titlesize": 9.5,
    "grid.color": "#e8ecf0",
}
_WIDE, _HALF = 10.6, 5.2
_MARKERS = "os^Dv<>P"
_MOST_CLASSES = 60
"""Beyond this many, a picture that names each class cannot be read. metrics.json still has them all."""
_FIELDS = {"nearest": "Nearest class is right", "label": "Known, and named right"}


def _panels(width: float, height: float, columns: int = 1, **shared: bool) -> tuple[Figure, list[Axes]]:
    figure = Figure((width, height), layout="constrained")
    return figure, list(figure.subplots(1, columns, squeeze=False, **shared)[0])  # type: ignore[call-overload]


def _look(number: int) -> dict:
    marker = _MARKERS[(number + number // len(COLOURS)) % len(_MARKERS)]
    return {"color": COLOURS[number % len(COLOURS)], "marker": marker, "markersize": 4.5}


def _short(name: str) -> str:
    return name if len(name) <= 28 else f"{name[:13]}…{name[-14:]}"


def _legend(figure: Figure, handles: Sequence, names: Sequence[str], columns: int) -> None:
    """Handles are passed with their names, since Matplotlib drops a label that begins with an underscore."""
    figure.legend(
        handles, [*map(_short, names)], loc="outside lower center", ncols=columns, columnspacing=1.2
    )


def _points(rows: list[Figures], view: str, field: str) -> tuple[np.ndarray, np.ndarray]:
    """Each row's accuracy, and the ends of its interval. What is missing is NaN."""
    shares = [dig(row, "views", view, field, "accuracy") or {} for row in rows]
    values = np.array([share.get("value", np.nan) for share in shares])
    return values, np.array([share.get("interval") or [np.nan] * 2 for share in shares]).T


def snr(models: list[Figures], view: str) -> Figure | None:
    if not models[0]["snr"]:
        return None
    figure, panels = _panels(_WIDE, 3.3, 2, sharey=True)
    for axes, (field, title) in zip(panels, _FIELDS.items(), strict=True):
        for number, model in enumerate(models):
            levels = [row["snr_db"] for row in model["snr"]]
            values, ends = _points(model["snr"], view, field)
            axes.plot(levels, values, **_look(number))
            axes.fill_between(levels, *ends, color=_look(number)["color"], alpha=0.1, linewidth=0)
        axes.set(title=title, xlabel="Burst power over the whole band's noise (dB)", xticks=levels)
        axes.set_ylim(-0.03, 1.03)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    if len(models) > 1:
        _legend(figure, panels[0].lines, [model["name"] for model in models], 5)
    return figure


def impairments(models: list[Figures], view: str) -> Figure | None:
    names = [row["name"] for row in models[0]["impairments"]]
    if not names:
        return None
    height = 0.9 + len(names) * min(0.2 + 0.04 * len(models), 0.6)
    figure, panels = _panels(_WIDE, height, 2, sharey=True)
    for axes, (field, title) in zip(panels, _FIELDS.items(), strict=True):
        for number, model in enumerate(models):
            values, ends = _points(model["impairments"], view, field)
            places = np.arange(len(names)) + 0.7 * ((number + 0.5) / len(models) - 0.5)
            axes.hlines(places, *ends, color=_look(number)["color"], alpha=0.35)
            axes.plot(values, places, linestyle="", **_look(number))
        for row in range(0, len(names), 2):
            axes.axhspan(row - 0.5, row + 0.5, color="#f4f6f8", zorder=0)
        axes.set(title=title, xlim=(-0.03, 1.03), ylim=(len(names) - 0.5, -0.5))
        axes.set_yticks(range(len(names)), names)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(False, axis="y")
    if len(models) > 1:
        _legend(figure, panels[0].lines, [model["name"] for model in models], 5)
    return figure


def curves(models: list[Figures]) -> Figure | None:
    if not any(model["history"] for model in models):
        return None
    figure, panels = _panels(_WIDE, 3.2, 2)
    for axes, what in zip(panels, ("loss", "accuracy"), strict=True):
        for side, line in (("validation", "-"), ("train", ":")):
            for number, model in enumerate(models):
                values = np.array([epoch[f"{side}_{what}"] for epoch in model["history"]], float)
                look: dict = _look(number) | {"markersize": 2.5 * (side == "validation")}
                axes.plot(np.arange(len(values)) + 1, values, linestyle=line, linewidth=1.3, **look)
        axes.set(title=what.capitalize(), xlabel="Epoch")
        axes.set_ylim(bottom=0)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    panels[1].set_ylim(0, 1.02)
    panels[1].yaxis.set_major_formatter(PercentFormatter(1))
    if len(models) > 1:
        _legend(figure, panels[0].lines[: len(models)], [model["name"] for model in models], 5)
    return figure


def confusion(model: Figures) -> Figure | None:
    if not model["confusion"] or len(model["confusion"]["labels"]) > _MOST_CLASSES:
        return None
    labels = [_short(marked(label, model)) for label in model["confusion"]["labels"]]
    counts = np.array(model["confusion"]["counts"])
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    side = max(_HALF, 0.28 * len(labels) + 1)
    figure, (axes,) = _panels(side, side - 0.2)
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1.1, edgecolors="white", linewidth=1)
    for row, column in zip(*np.nonzero(counts), strict=True):
        share = shares[row, column]
        text = "<1" if share < 0.005 else ">99" if 0.995 <= share < 1 else f"{100 * share:.0f}"
        look = {"color": "white" if share > 0.55 else INK, "fontsize": 7 if len(labels) > 9 else 9}
        axes.text(column + 0.5, row + 0.5, text, look, ha="center", va="center")
    places = np.arange(len(labels)) + 0.5
    axes.set_xticks(places, labels, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(places, labels)
    axes.set(xlabel="Nearest class", ylabel="True class", ylim=(len(labels), 0))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.grid(False)
    return figure


def embedding_map(model: Figures, rows: Judged) -> Figure | None:
    """Strangers are grey crosses."""
    labels = [label for label in np.unique(rows.truth).tolist() if not model["classes"][label]["stranger"]]
    if len(rows) < 8 or len(labels) > _MOST_CLASSES or not rows.embedding.std(0).any():
        return None
    points = TSNE(perplexity=min(30, len(rows) / 4), random_state=0).fit_transform(rows.embedding)
    figure, (axes,) = _panels(_HALF, _HALF - 0.2)
    for number, label in enumerate(labels):
        axes.plot(*points[rows.truth == label].T, ls="", alpha=0.75, mew=0, **_look(number))
    names = [marked(label, model) for label in labels]
    if (strange := ~np.isin(rows.truth, labels)).any():
        axes.plot(*points[strange].T, "x", color=GREY, markersize=3.5, mew=0.7, zorder=1)
        names.append("strangers")
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set_visible(False)
    _legend(figure, axes.lines, names, 4 if max(map(len, names)) < 13 else 3)
    return figure


def reliability(model: Figures) -> Figure | None:
    if not model["reliability"]:
        return None
    stated, right, counts = (
        np.array([each[key] for each in model["reliability"]["bins"]])
        for key in ("confidence", "accuracy", "count")
    )
    figure, (axes,) = _panels(_HALF, 3.2)
    axes.plot([0, 1], [0, 1], color=GREY, linestyle="--", linewidth=1)
    axes.plot(stated, right, color=COLOURS[0], linewidth=1)
    axes.scatter(stated, right, 12 + 160 * counts / counts.sum(), COLOURS[0], clip_on=False)
    for x, y, count in zip(stated, right, counts, strict=True):
        axes.annotate(f"{count:,}", (x, y), (0, 8), textcoords="offset points", ha="center", fontsize=7)
    axes.set(xlabel="Stated confidence", ylabel="Share that is right", xlim=(0, 1.04), ylim=(-0.03, 1.12))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    return figure


def novelty(model: Figures) -> Figure | None:
    histogram = dig(model, "views", "by_class", "open_set", "novelty")
    if not histogram:
        return None
    figure, (axes,) = _panels(_HALF, 3.2)
    for side, colour in zip(("trained", "strangers"), COLOURS, strict=False):
        shares = np.array(histogram[side]) / max(1, sum(histogram[side]))
        axes.stairs(shares, histogram["edges"], fill=True, alpha=0.55, color=colour, label=side)
    axes.axvline(model["novelty_threshold"], color=INK, linestyle="--", linewidth=1, label="threshold")
    axes.set(xlabel="Novelty", ylabel="Share of windows")
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    axes.legend()
    return figure


def spectra(found: Spectra | None) -> Figure | None:
    if not found or not 0 < len(found.curves) <= _MOST_CLASSES:
        return None
    states = sorted({state for by_state in found.curves.values() for state in by_state})
    palette = COLOURS if len(states) <= len(COLOURS) else colormaps["turbo"](np.linspace(0, 1, len(states)))
    unit, unit_hz = ("MHz", 1e6) if found.offset_hz[-1] >= 1e6 else ("kHz", 1e3)
    columns = min(math.ceil(1.1 * len(found.curves) ** 0.5), len(found.curves), 5)
    columns = math.ceil(len(found.curves) / math.ceil(len(found.curves) / columns))
    rows = math.ceil(len(found.curves) / columns)
    figure, lines = Figure((_WIDE, 0.8 + 1.6 * rows), layout="constrained"), {}
    for place, (label, by_state) in enumerate(found.curves.items(), 1):
        axes = figure.add_subplot(rows, columns, place, title=_short(label))
        for state, level_db in by_state.items():
            colour = palette[states.index(state)]
            lines[state] = axes.plot(found.offset_hz / unit_hz, level_db, color=colour, linewidth=0.7)[0]
        axes.tick_params(labelsize=7.5)
        if place > len(found.curves) - columns:
            axes.set_xlabel(f"Offset ({unit})")
    figure.supylabel("dB over the median", fontsize=9)
    if any(states) and len(states) <= _MOST_CLASSES:
        _legend(figure, [lines[state] for state in states], [state or "no state" for state in states], 8)
    return figure
