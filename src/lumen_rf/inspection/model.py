"""What a model's card says."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from lumen_rf.data.entry import BACKGROUND
from lumen_rf.model.file import CHECKSUM_KEY

_TAIL_BYTES = 128


@dataclass(frozen=True)
class ModelReport:
    """What `inspect` says of a model."""

    type: str = field(default="model", init=False)
    source: str
    format_version: int
    arch: str
    labels: list[str]
    parameters: int
    feature: str
    sample_rate_hz: float
    fft_size: int
    segment_s: float
    depth: int
    enrolled: list[str]
    simulated: list[str]
    not_independently_tested: list[str]
    sessions: dict[str, int]
    """How many were used for training, validation and enrolment."""
    epochs: int
    seed: int

    @property
    def has_background(self) -> bool:
        return BACKGROUND in self.labels


def is_model(name: str | Path) -> bool:
    """By its name, or by the checksum that ends our models whatever they are called."""
    path = Path(name)
    if name == "starter" or path.suffix.lower() == ".onnx":
        return True
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            file.seek(-_TAIL_BYTES, 2)
            return CHECKSUM_KEY.encode() in file.read(_TAIL_BYTES)
    except OSError:
        return False


def describe_model(name: str | Path) -> ModelReport:
    """A model that is damaged is refused here as anywhere else."""
    from lumen_rf.model.model import load_card

    card = load_card(name)
    return ModelReport(
        source=str(name),
        format_version=card.format_version,
        arch=card.arch,
        labels=card.labels,
        parameters=card.parameters,
        feature=card.front_end.feature,
        sample_rate_hz=card.front_end.sample_rate_hz,
        fft_size=card.front_end.fft_size,
        segment_s=card.front_end.segment_s,
        depth=card.front_end.depth,
        enrolled=list(dict.fromkeys(each.label for each in card.calibration.enrolled)),
        simulated=card.simulated,
        not_independently_tested=card.not_independently_tested,
        sessions=dict(Counter(session.use for session in card.sessions)),
        epochs=len(card.history),
        seed=card.seed,
    )
