"""The settings of the live pipeline. Their names are the keys of the TOML file."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from lumen_rf.sources.base import SourceOptions
from lumen_rf.units import parse_hz

MAX_TUNINGS = 64


def _listed(value: object) -> object:
    """One frequency, or several with commas between them, stand for a list."""
    items = value if isinstance(value, list | tuple) else [value]
    return [part for item in items for part in str(item).split(",")]


Hertz = Annotated[float, BeforeValidator(parse_hz)]
Tunings = Annotated[
    tuple[Hertz, ...],
    Field(max_length=MAX_TUNINGS),
    BeforeValidator(_listed),
    AfterValidator(lambda tunings: tuple(dict.fromkeys(tunings))),
]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Debounce(Settings):
    """How verdicts become events. A known window scores up to 1, and an unknown one 0.75."""

    known_score: float = Field(default=3.6, gt=0)
    """Windows overlap, so one odd segment can spoil three of them. This takes at least four."""
    unknown_score: float = Field(default=12.0, gt=0)
    lost_s: float = Field(default=3.0, gt=0)
    update_s: float = Field(default=2.0, gt=0)


class WatchSettings(Settings):
    """docs/watch.md explains each."""

    format: str | None = None
    rate: Hertz | None = None
    freq: Tunings = ()
    scale: float = Field(default=1.0, gt=0)
    gain: float | None = None
    dwell_s: float = Field(default=0.7, gt=0, le=3600)
    realtime: bool = False
    buffer_s: float = Field(default=0.5, gt=0, le=60)
    health_s: float = Field(default=10.0, ge=0.1, le=3600)
    save_unknown: Path | None = None
    save_limit_gb: float = Field(default=2.0, gt=0)
    debounce: Debounce = Debounce()

    def source_options(self) -> SourceOptions:
        return SourceOptions(self.format, self.rate, self.freq[0] if self.freq else None, self.scale)
