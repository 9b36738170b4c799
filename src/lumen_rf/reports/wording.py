"""Words and number formats that the page and the terminal share."""

from collections.abc import Sequence
from typing import Any

SIGNALS = {
    "simulated": "All signals are simulated. These scores say little about real aircraft.",
    "real": "The signals are real recordings, as far as their metadata says.",
    "mixed": "Some signals are simulated and some are real. The table of classes says which.",
}
VIEWS = {
    "by_class": "Every class",
    "by_class_without_wifi_only": "Every class, less Wi-Fi-only aircraft",
    "by_link": "Shared links merged",
    "wifi_only": "Wi-Fi-only aircraft",
}
BASELINE = "linear on PSD"


def percent(value: Any) -> str:
    """Write a share, or a figure that holds one. Only all is 100 %, and only none is 0 %."""
    value = value["value"] if isinstance(value, dict) else value
    if not isinstance(value, int | float):
        return "-"
    return f"{100 * (min(max(value, 0.001), 0.999) if 0 < value < 1 else value):.1f} %"


def dig(figures: Any, *keys: str) -> Any:
    """A nested figure, or None where any level is missing."""
    for key in keys:
        figures = figures.get(key) if figures else None
    return figures


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """A plain table, whose first column is text and whose others are numbers."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows]


def summary(metrics: dict[str, Any]) -> str:
    """The main figures, for a terminal."""
    models = metrics["models"]
    lines = [SIGNALS[metrics["signals"]]]
    for key in models[0]["views"]:
        rows = [[VIEWS[key].upper(), "WINDOWS", "NEAREST", "LABEL", "STRANGERS UNKNOWN", "AUROC"]]
        scored = [
            (m["name"], dig(m, "views", key, "windows"), dig(m, "views", key, "open_set")) for m in models
        ]
        if metrics["baseline"]:
            scored.append((BASELINE, dig(metrics, "baseline", "views", key), None))
        for name, windows, strangers in scored:
            auroc = dig(strangers, "auroc", "value")
            shares = [dig(windows, field, "accuracy") for field in ("nearest", "label")]
            shares.append(dig(strangers, "unknown"))
            count = f"{dig(windows, 'count') or 0:,}"
            rows.append([name, count, *map(percent, shares), "-" if auroc is None else f"{auroc:.3f}"])
        columns = 6 if any(strangers for *_, strangers in scored) else 4
        lines += ["", *aligned([row[:columns] for row in rows])]
    lines.append("")
    for model in models:
        if alarms := model["false_alarms"]:
            lines.append(
                f"{model['name']}: {percent(alarms['not_quiet'])} of {alarms['count']:,} background windows "
                f"({alarms['seconds']:.3g} s) were not quiet."
            )
    for what, key in (
        ("Not independently tested", "not_independently_tested"),
        ("Not scored", "classes_not_scored"),
    ):
        if labels := sorted({label for model in models for label in model[key]}):
            lines.append(f"{what}: {', '.join(labels)}.")
    tested, left_out = (len(models[0][key]) for key in ("sessions_scored", "sessions_left_out"))
    lines.append(f"Sessions: {tested} scored, and {left_out} left out because they shaped the model.")
    return "\n".join(lines)


def marked(label: str, model: dict[str, Any]) -> str:
    """A class's name, with a dagger if training had no session of it to spare."""
    return label + " †" * (label in model["not_independently_tested"])
