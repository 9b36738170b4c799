"""The decision layer, which all networks share: from a window's outputs to known, unknown or quiet."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lumen_rf.compiled import compiled
from lumen_rf.data.entry import BACKGROUND
from lumen_rf.model.card import Card
from lumen_rf.model.runtime import Outputs
from lumen_rf.model.verdict import Status


@dataclass(frozen=True)
class Evidence:
    """A window's outputs, pooled over its segments by how likely each is to hold a link."""

    presence: float
    """The mean probability that a segment holds a link. It is 0 where screening found nothing."""
    scores: NDArray[np.float64]
    """Log probability of each trained class, given that there is a link."""
    stranger: float
    """Log odds that the link is of no trained class."""
    embedding: NDArray[np.float64]


@dataclass(frozen=True)
class Decision:
    """A verdict, less where and when."""

    status: Status
    nearest: str
    confidence: float
    novelty: float
    evidence: Evidence


def pool(card: Card, outputs: Sequence[Outputs], active: Sequence[bool] | NDArray) -> Evidence:
    """`outputs` holds one item for each segment, or a single one for the whole window."""
    presence, scores, stranger, embedding = _pool(
        np.concatenate([each.logits for each in outputs]),
        np.concatenate([each.embedding for each in outputs]),
        np.array(active if len(outputs) == len(active) else [any(active)]),
        len(card.classes),
        card.background_logit,
        card.stranger_logit,
    )
    return Evidence(presence, scores, stranger, embedding)


@compiled
def _pool(
    logits: NDArray, embeddings: NDArray, active: NDArray, classes: int, background: bool, stranger: bool
) -> tuple[float, NDArray, float, NDArray]:
    scores, embedding = np.zeros(classes), np.zeros(embeddings.shape[1])
    presence, odds, total = 0.0, 0.0, 0.0
    for row in range(len(logits)):
        trained = _log_sum(logits[row, :classes])
        other = logits[row, -1] if stranger else trained - 20
        link = 1 / (1 + np.exp(logits[row, classes] - np.logaddexp(trained, other))) if background else 1.0
        weight = link * (1.0 if active[row] else 1e-6) + 1e-30
        presence += link * active[row] / len(logits)
        scores += weight * (logits[row, :classes] - trained)
        odds += weight * (other - trained)
        embedding += weight * embeddings[row] / (np.sqrt(np.sum(embeddings[row] ** 2)) + 1e-9)
        total += weight
    return presence, scores / total, odds / total, embedding / (np.sqrt(np.sum(embedding**2)) + 1e-300)


@compiled
def _log_sum(logits: NDArray) -> float:
    return logits.max() + np.log(np.sum(np.exp(logits - logits.max())))


class Decider:
    """Applies a card's calibration."""

    def __init__(self, card: Card) -> None:
        self.card = card
        calibration = card.calibration
        self._groups = [*calibration.trained, *calibration.enrolled]
        self._whitening = calibration.whitening.astype(np.float64)
        self._centers = np.concatenate([group.centers for group in self._groups]).astype(np.float64)
        self._starts = np.cumsum([0] + [len(group.centers) for group in self._groups[:-1]])
        self._radii = np.array([group.radius for group in self._groups])

    def distances(self, evidence: Evidence) -> NDArray[np.float64]:
        """The squared distance to each trained, then each enrolled, group of prototypes."""
        offsets = self._centers - evidence.embedding @ self._whitening
        return np.minimum.reduceat(np.einsum("ij,ij->i", offsets, offsets), self._starts) + 1e-9

    def __call__(self, evidence: Evidence) -> Decision:
        calibration, trained = self.card.calibration, len(self.card.classes)
        distances = self.distances(evidence)
        top = int(evidence.scores.argmax())
        confidence = 1 / np.exp((evidence.scores - evidence.scores[top]) / calibration.temperature).sum()
        novelty = float(np.log(distances[top] / self._radii[top])) + 0.25 * max(evidence.stranger, -4.0)
        nearest = self.card.classes[top]
        status: Status = "known" if novelty <= calibration.novelty_threshold else "unknown"
        if evidence.presence < calibration.presence_threshold:
            status, confidence = "quiet", 1 - evidence.presence
        return Decision(status, nearest, float(confidence), novelty, evidence)
