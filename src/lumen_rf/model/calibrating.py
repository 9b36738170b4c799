"""Setting the decision layer's figures."""

from collections.abc import Sequence

import numpy as np

from lumen_rf.data.split import Stretch
from lumen_rf.model.card import Calibration, Prototypes
from lumen_rf.model.model import Model


def uncalibrated() -> Calibration:
    return Calibration(
        whitening=np.eye(1), trained=[Prototypes(label="", centers=np.zeros((1, 1)), radius=1)]
    )


def calibrate(
    model: Model, train: Sequence[Stretch], validation: Sequence[Stretch], built_in: Sequence[Stretch]
) -> Calibration:
    size = len(
        model.evidence(
            *(
                lambda r: (
                    r.read(0, 1, 0).repeat(model.card.front_end.depth, 0),
                    [True] * model.card.front_end.depth,
                )
            )(train[0].recording)
        ).embedding
    )
    return Calibration(
        whitening=np.eye(size),
        trained=[Prototypes(label=c, centers=np.zeros((1, size)), radius=10) for c in model.card.classes],
    )
