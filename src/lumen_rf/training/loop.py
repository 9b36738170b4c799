"""The training loop that all networks share. It can be interrupted, and resumes at the last epoch."""

import ctypes
import json
import logging
import platform
from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from lumen_rf.console import progress
from lumen_rf.features.settings import FrontEnd
from lumen_rf.model.card import Epoch
from lumen_rf.parallel import ordered_map
from lumen_rf.writing import atomic_path

log = logging.getLogger(__name__)

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3

Batch = tuple[Tensor, ...]
"""The inputs, then the class of each, then whatever else the loss needs."""


class Recipe(ABC):
    """What differs between ways of training."""

    learner: nn.Module
    """The network, with any weights that only its loss uses."""
    optimiser: torch.optim.Optimizer
    epochs: int
    steps: int
    """In an epoch."""

    @abstractmethod
    def batch(self, rng: np.random.Generator) -> Batch: ...

    @abstractmethod
    def validation_batches(self) -> Iterable[Batch]: ...

    @abstractmethod
    def loss(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The mean loss, and the logits."""

    @abstractmethod
    def learning_rate(self, history: list[Epoch], step: int) -> float: ...

    @abstractmethod
    def is_best(self, history: list[Epoch]) -> bool:
        """Whether the latest weights are the ones to keep so far."""

    @abstractmethod
    def export(self, front_end: FrontEnd) -> tuple[bytes, int]:
        """The trained network as ONNX, and how many parameters it has."""

    def stops_early(self, history: list[Epoch]) -> bool:
        return False

    def begin_epoch(self) -> None:  # noqa: B027
        """Called while no batch is being drawn, so that what it changes leaves the run repeatable."""


def fit(recipe: Recipe, seed: int, device: torch.device, checkpoint: Path) -> list[Epoch]:
    """Train, and leave the best weights in the learner, on the CPU."""
    learner = recipe.learner.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    _keep_freed_memory()
    history, best = _resume(recipe, checkpoint)
    while len(history) < recipe.epochs and not recipe.stops_early(history):
        epoch = len(history) + 1
        recipe.begin_epoch()
        generators = (np.random.default_rng([seed, epoch, step]) for step in range(recipe.steps))
        batches = progress(ordered_map(recipe.batch, generators, 1), f"Epoch {epoch}", recipe.steps)
        train_loss, train_accuracy = _run(recipe, batches, device, history)
        with torch.no_grad():
            loss, accuracy = _run(recipe, recipe.validation_batches(), device, None)
        history.append(
            Epoch(
                train_loss=train_loss,
                train_accuracy=train_accuracy,
                validation_loss=loss,
                validation_accuracy=accuracy,
                learning_rate=recipe.optimiser.param_groups[0]["lr"],
            )
        )
        if recipe.is_best(history):
            best = {name: value.detach().cpu().clone() for name, value in learner.state_dict().items()}
        _save(recipe, history, best, checkpoint)
        log.info(
            "Epoch %d/%d: loss %.3f, accuracy %.3f; on validation %.3f, %.3f",
            *(epoch, recipe.epochs, train_loss, train_accuracy, loss, accuracy),
        )
    learner.cpu().load_state_dict(best)
    return history


def _keep_freed_memory() -> None:
    """glibc would return each step's buffers to the kernel, and spend a quarter of the time on faults."""
    if platform.libc_ver()[0] == "glibc":
        for parameter in (_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(parameter, 2**30)


def _run(
    recipe: Recipe, batches: Iterable[Batch], device: torch.device, history: list[Epoch] | None
) -> tuple[float, float]:
    """Mean loss and accuracy. With a history it also learns."""
    recipe.learner.train(history is not None)
    total, correct, count = 0.0, 0, 0
    for step, batch in enumerate(batches):
        batch = tuple(part.to(device) for part in batch)
        loss, logits = recipe.loss(batch)
        if history is not None:
            for group in recipe.optimiser.param_groups:
                group["lr"] = recipe.learning_rate(history, step) * group.get("speed", 1)
            recipe.optimiser.zero_grad()
            loss.backward()
            recipe.optimiser.step()
        total += loss.item() * len(logits)
        correct += int((logits.argmax(1) == batch[1]).sum())
        count += len(logits)
    return total / count, correct / count


def _save(recipe: Recipe, history: list[Epoch], best: dict[str, Tensor], path: Path) -> None:
    sections = {"now": recipe.learner.state_dict(), "best": best, **recipe.optimiser.state_dict()["state"]}
    arrays = {
        f"{section}/{name}": value.cpu().numpy()
        for section, state in sections.items()
        for name, value in state.items()
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_path(path) as scratch:
        np.savez(scratch, history=json.dumps([epoch.model_dump() for epoch in history]), **arrays)


def _resume(recipe: Recipe, path: Path) -> tuple[list[Epoch], dict[str, Tensor]]:
    if not path.exists():
        return [], {}
    sections: dict[str, dict[str, Tensor]] = {}
    with np.load(path) as saved:
        history = [Epoch(**epoch) for epoch in json.loads(saved["history"].item())]
        for key in set(saved) - {"history"}:
            section, name = key.split("/")
            sections.setdefault(section, {})[name] = torch.from_numpy(saved[key])
    recipe.learner.load_state_dict(sections.pop("now"))
    best = sections.pop("best")
    moments = {int(index): state for index, state in sections.items()}
    recipe.optimiser.load_state_dict(recipe.optimiser.state_dict() | {"state": moments})
    log.info("Resuming an interrupted run after epoch %d.", len(history))
    return history, best
