"""The whole product in one go, on simulated signals: train, evaluate, and identify fresh recordings."""

import logging
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lumen_rf.data.entry import BACKGROUND
from lumen_rf.errors import LumenError, require_extra
from lumen_rf.model.verdict import Verdict
from lumen_rf.reports.evaluating import METRICS, REPORT, claim_folder, evaluate
from lumen_rf.sim.export import simulate
from lumen_rf.training.train import train

log = logging.getLogger(__name__)

MODEL, RECORDINGS = "model.onnx", "recordings"
_MARK = ".lumen-rf-demo"
"""Says that the outputs in a folder are an earlier demo's, and may be replaced."""


@dataclass(frozen=True)
class Script:
    """The demo's signals. The fresh ones have another seed, so they share nothing with the rest."""

    training: str = "sim:demo,background?sessions=12&seconds=1"
    only_scored: tuple[str, ...] = (
        "sim:strangers?sessions=2&seconds=0.6",
        "sim:background?seed=2&sessions=12&seconds=0.6",
    )
    fresh: str = "sim:demo,background,flysky?seed=1&sessions=1&seconds=0.4"
    choices: dict[str, Any] = field(default_factory=lambda: {"epochs": 6})
    """For `train`. Fewer epochs than usual keep the demo within four minutes on two cores."""


@dataclass(frozen=True)
class Trial:
    """One fresh recording, and what the model made of it."""

    path: Path
    expected: str
    """Its class, or `quiet` for background, or `unknown` for a link that was not trained on."""
    verdict: Verdict

    @property
    def answer(self) -> str:
        return self.verdict.label or self.verdict.status


def demo(
    folder: Path, force: bool = False, script: Script | None = None
) -> tuple[dict[str, Any], list[Trial]]:
    """Write a model, its report and some recordings into the folder. Return the metrics and the trials."""
    script = script or Script()
    require_extra("all", "torch", "matplotlib", "sklearn", "jinja2")
    taken = [folder / name for name in (MODEL, RECORDINGS, REPORT, METRICS) if (folder / name).exists()]
    if taken and not force and not (folder / _MARK).exists():
        raise LumenError(
            f"{taken[0]}: already exists, and is not a demo's; name another folder or give --force"
        )
    claim_folder(folder, force=True)
    (folder / _MARK).touch()

    log.info("1/3 Simulating drone links and a busy sky, and training on them. This takes a few minutes.")
    model = train(script.training, folder / MODEL, force=True, **script.choices)
    log.info("2/3 Scoring the model on held-out simulated sessions, and on links that it has never met.")
    metrics = evaluate(model, [script.training, *script.only_scored], folder, force=True)
    log.info("3/3 Writing fresh simulated recordings, and identifying them.")
    trials = []
    for path in simulate(folder / RECORDINGS, script.fresh, force=True):
        label = path.parent.name
        expected = "quiet" if label == BACKGROUND else label if label in model.card.labels else "unknown"
        *_, summary = model.identify(path)
        trials.append(Trial(path, expected, summary))
    return metrics, trials
