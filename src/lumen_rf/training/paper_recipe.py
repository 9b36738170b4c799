"""The paper's training: Adam on cross-entropy, a rate that halves on plateaus, and early stopping."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lumen_rf.data.windows import Window, at_most, balanced
from lumen_rf.features.settings import FrontEnd
from lumen_rf.model.card import Epoch
from lumen_rf.training.exporting import parameter_count, to_onnx
from lumen_rf.training.loop import Batch, Recipe
from lumen_rf.training.networks import PaperNetwork

EPOCHS = 100
_BATCH = 64
_LEARNING_RATE, _WEIGHT_DECAY = 1e-3, 1e-4
_PLATEAU_PATIENCE, _STOPPING_PATIENCE = 3, 10
_TRAIN_PER_CLASS, _VALIDATION_PER_CLASS = 4800, 1200
"""The paper's 7,200 windows of a class, split 8/2/2. Each epoch draws anew from all that there are."""
_FEWEST_STEPS = 24
"""Patience is counted in epochs, so a small set would otherwise stop after a few dozen steps."""


class PaperRecipe(Recipe):
    """Trains one of the paper's networks."""

    def __init__(
        self,
        network: PaperNetwork,
        labels: Sequence[str],
        train: Sequence[Window],
        validation: Sequence[Window],
        epochs: int | None,
    ) -> None:
        self.learner, self.epochs = network, epochs or EPOCHS
        self.optimiser = torch.optim.Adam(network.parameters(), _LEARNING_RATE, weight_decay=_WEIGHT_DECAY)
        self.steps = max(_FEWEST_STEPS, min(len(train), _TRAIN_PER_CLASS * len(labels)) // _BATCH)
        self._index = {label: index for index, label in enumerate(labels)}
        self._sampler = balanced(train)
        self._validation = at_most(validation, _VALIDATION_PER_CLASS)
        network.mean_db[:], network.deviation_db[:] = map(torch.from_numpy, z_score_statistics(train))

    def batch(self, rng: np.random.Generator) -> Batch:
        return self._stack([self._sampler.draw(rng) for _ in range(_BATCH)])

    def validation_batches(self) -> Iterator[Batch]:
        for first in range(0, len(self._validation), 16):
            yield self._stack(self._validation[first : first + 16])

    def loss(self, batch: Batch) -> tuple[Tensor, Tensor]:
        logits = self.learner(batch[0])[0]
        return functional.cross_entropy(logits, batch[1]), logits

    def learning_rate(self, history: list[Epoch], step: int) -> float:
        """Replayed from the history, so that a resumed run needs no scheduler state."""
        stand_in = torch.optim.SGD([torch.zeros(1)], _LEARNING_RATE)
        plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(stand_in, factor=0.5, patience=_PLATEAU_PATIENCE)
        for epoch in history:
            plateau.step(epoch.validation_loss)
        return float(stand_in.param_groups[0]["lr"])

    def is_best(self, history: list[Epoch]) -> bool:
        return _epochs_since_best(history) == 0

    def export(self, front_end: FrontEnd) -> tuple[bytes, int]:
        return to_onnx(self.learner, front_end), parameter_count(self.learner)

    def stops_early(self, history: list[Epoch]) -> bool:
        return bool(history) and _epochs_since_best(history) >= _STOPPING_PATIENCE

    def _stack(self, windows: Sequence[Window]) -> Batch:
        values = torch.from_numpy(np.stack([window.read() for window in windows]))
        return values.float()[:, :, None], torch.tensor([self._index[window.label] for window in windows])


def z_score_statistics(train: Sequence[Window]) -> tuple[np.ndarray, np.ndarray]:
    """Each bin's mean and deviation in dB, from the windows of the lowest gain where gains are given."""
    gains = [gain for window in train if (gain := window.recording.entry.gain_db) is not None]
    lowest = min(gains, default=None)
    chosen = at_most([window for window in train if window.recording.entry.gain_db == lowest], 200)
    mean, square = np.zeros((2, chosen[0].recording.width))
    for window in chosen:
        values = window.read().astype(np.float64)
        mean += values.mean(0) / len(chosen)
        square += (values**2).mean(0) / len(chosen)
    return mean, np.sqrt(np.maximum(square - mean**2, 0.01))


def _epochs_since_best(history: list[Epoch]) -> int:
    return len(history) - 1 - int(np.argmin([epoch.validation_loss for epoch in history]))
