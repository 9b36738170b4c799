"""Describing a class by a few points among the embeddings."""

import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.vq import kmeans2
from scipy.spatial.distance import cdist

from lumen_rf.data.entry import BACKGROUND
from lumen_rf.model.card import Calibration, Prototypes
from lumen_rf.model.decision import Evidence

_SHRINKAGE = 1.0
_MOST_CENTERS = 12
_ONE_SESSION = 1.5
"""A link is often enrolled from one session, which may lie at its edge. More takes in other links."""
_NEARER_SKIES = 0.0015
"""The share of calibration's background that may lie within a link's sure radius."""


def embeddings(evidence: Sequence[Evidence]) -> NDArray[np.float64]:
    return np.array([each.embedding for each in evidence])


def whitening(groups: Sequence[NDArray]) -> NDArray[np.float16]:
    """A matrix that shrinks the directions in which windows of one link differ among themselves."""
    offsets = np.concatenate([group - group.mean(0) for group in groups])
    spread, directions = np.linalg.eigh(offsets.T @ offsets / len(offsets))
    return (directions / np.sqrt(spread + _SHRINKAGE * spread.mean() + 1e-7)).astype(np.float16)


def centers_of(points: NDArray, per_center: int = 20, most: int = _MOST_CENTERS) -> NDArray[np.float16]:
    """K-means, since one link looks different by direction, flight state and mode."""
    count = min(most, len(np.unique(points, axis=0)), 1 + len(points) // per_center)
    with warnings.catch_warnings(action="ignore"):  # An empty cluster only stays where it began.
        return kmeans2(points, count, minit="++", seed=0)[0].astype(np.float16)


def distances_to(centers: NDArray, points: NDArray) -> NDArray[np.float64]:
    """Each point's squared distance from the nearest centre."""
    return cdist(points, centers, "sqeuclidean").min(1) + 1e-9


def enrolled_prototypes(label: str, evidence: Sequence[Evidence], calibration: Calibration) -> Prototypes:
    """Prototypes for a class that the network was not trained on. A background has many faces."""
    points = embeddings(evidence) @ calibration.whitening
    if label == BACKGROUND:
        centers = centers_of(points, 4, 4 * _MOST_CENTERS)
        radius = max(calibration.enrolled_radius, float(distances_to(centers, points).max()))
        return Prototypes(label=label, centers=centers, radius=radius)
    centers, radius = centers_of(points), _ONE_SESSION * calibration.enrolled_radius
    skies = calibration.skies * calibration.sky_step
    clear = float(np.quantile(distances_to(centers, skies), _NEARER_SKIES)) if len(skies) else 0.0
    return Prototypes(label=label, centers=centers, radius=radius, sure_radius=min(clear, radius))
