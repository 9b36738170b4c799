"""The model card: all that travels with a network's weights."""

import base64
import io
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator, computed_field

from lumen_rf.data.entry import BACKGROUND
from lumen_rf.features.settings import FrontEnd

FORMAT_VERSION = 1


def _pack(array: np.ndarray) -> str:
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return base64.b64encode(buffer.getvalue()).decode()


def _unpack(value: Any) -> np.ndarray:
    if isinstance(value, np.ndarray):
        return value
    return np.load(io.BytesIO(base64.b64decode(value)), allow_pickle=False)


Array = Annotated[np.ndarray, PlainValidator(_unpack), PlainSerializer(_pack, when_used="json")]
"""In JSON, a base64 .npy file."""


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Session(_Frozen):
    """A session that shaped the model, and so cannot test it."""

    name: str
    labels: list[str]
    use: Literal["train", "validation", "enrolled"]
    fingerprints: Array


class Epoch(_Frozen):
    """One point of the training curves."""

    train_loss: float
    train_accuracy: float
    validation_loss: float
    validation_accuracy: float
    learning_rate: float


class Prototypes(_Frozen):
    """Where one class lies among the whitened embeddings."""

    label: str
    centers: Array
    radius: float
    """A squared distance from the nearest centre. For a trained class it is that of a typical window; for an
    enrolled one, the greatest that still counts."""
    sure_radius: float = 0.0
    """Hardly any background came this near, so within it a window needs no presence to count."""


class Calibration(_Frozen):
    """The decision layer's figures. docs/models.md says how they are set."""

    whitening: Array
    trained: list[Prototypes]
    """In the order of `Card.classes`."""
    enrolled: list[Prototypes] = []
    """Classes, or kinds of background, that only their prototypes know."""
    enrolled_radius: float = 1.0
    """How far the sessions of a link that the network never met lie from each other."""
    skies: Array = np.empty((0, 0), np.float16)
    """Where background windows lay among the whitened embeddings, which bounds each `sure_radius`."""
    sky_step: float = 1.0
    """The unit of `skies`, so that they can be stored as bytes."""
    temperature: float = 1.0
    presence_threshold: float = 0.0
    """With no more presence than this, a window is too faint to enrol, or to get an enrolled name."""
    presence_thresholds: dict[str, float] = {}
    """What each trained class needs of `Evidence.as_trained`, if not `presence_threshold`."""
    clocked: list[str] = []
    """The trained classes whose packets keep a clock. Only for them does `Evidence.timing` count."""
    unknown_presence_threshold: float = 0.0
    """What a window that matches no class needs of `Evidence.as_stranger` and its timing."""
    novelty_threshold: float = 0.0
    quiet_curve: tuple[float, float] = (0.0, 0.0)
    """Slope and offset of the log odds that a window holds no link, against its presence."""
    unknown_curve: tuple[float, float] = (0.0, 0.0)
    """The same for a link being a stranger, against its novelty."""


class Card(_Frozen):
    """Stored as JSON in the model file."""

    format_version: int = FORMAT_VERSION
    arch: str
    parameters: int
    front_end: FrontEnd
    classes: list[str]
    """The links that it was trained to name. Its logits are these, then background, then strangers."""
    background_logit: bool
    stranger_logit: bool
    has_background: bool
    """Whether any background was recorded for it."""
    calibration: Calibration
    simulated: list[str] = []
    """The classes that were learned from simulated signals alone."""
    not_independently_tested: list[str] = []
    sessions: list[Session] = []
    history: list[Epoch] = []
    seed: int = 0

    @computed_field  # type: ignore[prop-decorator]
    @property
    def labels(self) -> list[str]:
        """Every class that the model was trained on or has enrolled."""
        enrolled = [each.label for each in self.calibration.enrolled if each.label != BACKGROUND]
        return list(dict.fromkeys([*self.classes, *enrolled, *[BACKGROUND] * self.has_background]))
