"""The decision layer, which all networks share: from a window's outputs to known, unknown or quiet."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lumen_rf.compiled import compiled
from lumen_rf.data.entry import BACKGROUND
from lumen_rf.model.card import Card, Prototypes
from lumen_rf.model.runtime import Outputs
from lumen_rf.model.timing import timing_odds
from lumen_rf.model.verdict import Status

EVEN_ODDS = math.log(2)
"""The presence at which a link is as likely as none."""
_STRANGER_WEIGHT, _LEAST_STRANGE = 0.25, -4.0
_LEAST_ODDS, _LEAST_IN_ALL = -1.5, -3.0
"""A link can be buried or off for a while, so a segment, and all together, count only so much against it."""
_OTHER_SIDE = -2.0
"""Odd background often half resembles both trained classes and strangers, so each gets only
a part of the other's odds."""
_IN_DOUBT = (0.0, 20.0)
"""The odds between which timing can turn a verdict, and so is worth testing."""
_MARGINAL, _CLEAR = 5.5, 3.0
"""Busy skies reach the first presence for seconds on end, but seldom the second more."""
_REMOTENESS_WEIGHT, _PLAIN = 2.0, 40.0
"""A network's scores are arbitrary for a signal unlike any that it met, so a class's prototypes count too.

They count in full from this presence up. A faint window is far from every tight class, even its own.
"""
_FAINT_REACH = 2.5
"""Near background, a wide class has prototypes close to any faint link, so an enrolled one gets a start."""


@dataclass(frozen=True)
class Evidence:
    """A window's outputs, pooled over its segments by how plainly each holds a link."""

    presence: float
    """-log of the probability that no segment holds a link. It is 0 where screening found nothing."""
    as_trained: float
    as_stranger: float
    """Its presence as each kind of link: the log odds against background, summed over the segments.

    One odd segment among quiet ones gets little. A network that knows no strangers gives `presence` for both.
    """
    scores: NDArray[np.float64]
    """Log probability of each trained class, given that there is a link."""
    stranger: float
    """Log odds that the link is of no trained class."""
    embedding: NDArray[np.float64]
    timing: float
    """What the timing of its packets adds to those odds. It is 0 where they leave no doubt."""


@dataclass(frozen=True)
class Decision:
    """A verdict, less where and when."""

    status: Status
    nearest: str
    confidence: float
    novelty: float
    evidence: Evidence
    clearance: float
    """How far the window stands above background: 0 is within its reach, 1 clear of it, 2 beyond doubt."""


def pool(
    card: Card,
    values: Sequence[NDArray] | NDArray,
    outputs: Sequence[Outputs],
    active: Sequence[bool] | NDArray,
) -> Evidence:
    """`values` are each segment's features. `outputs` has an item for each, or one for the whole window."""
    presence, by_kind, scores, stranger, embedding = _pool(
        np.concatenate([each.logits for each in outputs]),
        np.concatenate([each.embedding for each in outputs]),
        np.array(active if len(outputs) == len(active) else [any(active)]),
        len(card.classes),
        card.background_logit,
        card.stranger_logit,
    )
    as_trained, as_stranger = by_kind if card.stranger_logit else (presence, presence)
    timing = 0.0
    if _IN_DOUBT[0] < max(as_trained, as_stranger) < _IN_DOUBT[1]:
        shares = [each.share for each in outputs if each.share is not None]
        timing = timing_odds(values, shares, card.front_end.segment_s)
    return Evidence(presence, as_trained, as_stranger, scores, stranger, embedding, timing)


@compiled
def _pool(
    logits: NDArray, embeddings: NDArray, active: NDArray, classes: int, background: bool, stranger: bool
) -> tuple[float, tuple[float, float], NDArray, float, NDArray]:
    scores, embedding = np.zeros(classes), np.zeros(embeddings.shape[1])
    as_trained, as_stranger = np.full(len(logits), _LEAST_ODDS), np.full(len(logits), _LEAST_ODDS)
    presence, odds, total = 0.0, 0.0, 0.0
    for row in range(len(logits)):
        trained = _log_sum(logits[row, :classes])
        other = _log_sum(logits[row, classes + 1 :]) if stranger else trained - 20
        none = logits[row, classes] if background else trained - 20
        own_presence = np.logaddexp(0.0, np.logaddexp(trained, other) - none)
        if active[row]:
            presence += own_presence
            as_trained[row] = _odds_as(trained - none, other - none)
            as_stranger[row] = _odds_as(other - none, trained - none)
        weight = (1.0 if active[row] else 1e-6) * own_presence + 1e-30
        scores += weight * (logits[row, :classes] - trained)
        odds += weight * (other - trained)
        embedding += weight * embeddings[row] / (np.sqrt(np.sum(embeddings[row] ** 2)) + 1e-9)
        total += weight
    embedding /= np.sqrt(np.sum(embedding**2)) + 1e-300
    return presence, (_summed(as_trained), _summed(as_stranger)), scores / total, odds / total, embedding


@compiled
def _odds_as(own_odds: float, other_odds: float) -> float:
    return np.logaddexp(np.logaddexp(own_odds, other_odds + _OTHER_SIDE), _LEAST_ODDS)


@compiled
def _summed(odds: NDArray) -> float:
    return max(odds.sum(), np.maximum(odds, 0).sum() + _LEAST_IN_ALL)


@compiled
def _log_sum(logits: NDArray) -> float:
    return logits.max() + np.log(np.sum(np.exp(logits - logits.max())))


def likeliest(evidence: Evidence, remoteness: NDArray, is_field: bool) -> tuple[int, float]:
    """A window's class and its novelty. `remoteness` is its distance from each class, over the usual one.

    The paper's networks choose by score alone, as they do in the paper.
    """
    weight = _REMOTENESS_WEIGHT * min(evidence.presence / _PLAIN, 1) if is_field else 0.0
    top = int((evidence.scores - weight * remoteness).argmax())
    return top, math.log(remoteness[top]) + _STRANGER_WEIGHT * max(evidence.stranger, _LEAST_STRANGE)


class _Match(NamedTuple):
    """The class that a window is most like."""

    label: str
    distance: float
    novelty: float
    known: bool
    confidence: float
    presence: float
    needed: float
    """The presence up to which the window is quiet."""
    sure_radius: float = 0.0


class Decider:
    """Applies a card's calibration."""

    def __init__(self, card: Card) -> None:
        self.card = card
        calibration = card.calibration
        groups = [*calibration.trained, *calibration.enrolled]
        self._whitening = calibration.whitening.astype(np.float64)
        self._centers = np.concatenate([group.centers for group in groups]).astype(np.float64)
        self._radii = np.array([group.radius for group in calibration.trained])
        self._starts = np.cumsum([0] + [len(group.centers) for group in groups[:-1]])

    def __call__(self, evidence: Evidence) -> Decision:
        calibration = self.card.calibration
        distances = _distances(evidence.embedding, self._whitening, self._centers, self._starts)
        trained = len(self._radii)
        match, site = self._trained(evidence, distances[:trained]), math.inf
        for group, distance in zip(calibration.enrolled, distances[trained:].tolist(), strict=True):
            if group.label != BACKGROUND:
                match = self._or_enrolled(match, group, distance, evidence.presence)
            elif distance <= group.radius:
                site = min(site, distance)
        presence, needed = match.presence, match.needed
        if not match.known:
            presence, needed = evidence.as_stranger + evidence.timing, calibration.unknown_presence_threshold
        sureness = (
            math.log2(match.sure_radius / match.distance) if match.sure_radius and evidence.presence else 0.0
        )
        if presence <= needed and sureness <= 0:
            status: Status = "quiet"
            confidence = _logistic(calibration.quiet_curve, evidence.presence) if evidence.presence else 1.0
        elif site < (match.distance if match.known else math.inf):
            status, confidence = "quiet", _nearness(site, match.distance)
        elif match.known:
            status, confidence = "known", match.confidence
        else:
            status, confidence = "unknown", _logistic(calibration.unknown_curve, match.novelty)
        clearance = max((presence - max(needed, _MARGINAL)) / _CLEAR, sureness, 0.0)
        return Decision(status, match.label, confidence, match.novelty, evidence, clearance)

    def _trained(self, evidence: Evidence, distances: NDArray) -> _Match:
        calibration, scores = self.card.calibration, evidence.scores.tolist()
        top, strangeness = likeliest(evidence, distances / self._radii, self.card.stranger_logit)
        best = max(scores)
        odds = [math.exp((score - best) / calibration.temperature) for score in scores]
        label, known = self.card.classes[top], strangeness <= calibration.novelty_threshold
        needed = calibration.presence_thresholds.get(label, calibration.presence_threshold)
        presence = evidence.as_trained + evidence.timing * (label in calibration.clocked)
        return _Match(
            label, float(distances[top]), strangeness, known, odds[top] / sum(odds), presence, needed
        )

    def _or_enrolled(self, match: _Match, group: Prototypes, distance: float, presence: float) -> _Match:
        """The better of a match and an enrolled class, which the network may take for either kind of link."""
        calibration = self.card.calibration
        strangeness = calibration.novelty_threshold + math.log(distance / group.radius)
        known = distance <= group.radius
        reach = match.distance * (_FAINT_REACH if distance < group.sure_radius < group.radius else 1)
        if not ((known and distance < reach) if match.known else strangeness < match.novelty):
            return match
        confidence = _nearness(
            distance, reach if match.known and group.label != match.label else 2 * group.radius
        )
        needed = max(calibration.presence_thresholds.get(group.label, 0), calibration.presence_threshold)
        return _Match(
            group.label, distance, strangeness, known, confidence, presence, needed, group.sure_radius
        )


def _nearness(distance: float, rival: float) -> float:
    """A confidence in the nearer of two things."""
    return rival**2 / (rival**2 + distance**2)


def _logistic(curve: tuple[float, float], value: float) -> float:
    return (1 + math.tanh((curve[0] * value + curve[1]) / 2)) / 2


@compiled
def _distances(embedding: NDArray, whitening: NDArray, centers: NDArray, starts: NDArray) -> NDArray:
    """The squared distance to the nearest centre of each group, whose first rows are `starts`."""
    point = np.zeros(whitening.shape[1])
    for row in range(len(embedding)):
        for column in range(len(point)):
            point[column] += embedding[row] * whitening[row, column]
    distances, group = np.full(len(starts), np.inf), -1
    for row in range(len(centers)):
        group += group + 1 < len(starts) and row == starts[group + 1]
        square = 1e-9
        for column in range(len(point)):
            square += (centers[row, column] - point[column]) ** 2
        distances[group] = min(distances[group], square)
    return distances
