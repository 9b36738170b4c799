"""Reading `sim:NAME+NAME?key=value&...`."""

import difflib
import math
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self, TypeVar
from urllib.parse import quote, unquote

from pydantic import BeforeValidator, Field, model_validator

from lumen_rf.errors import LumenError
from lumen_rf.sim.design import Table, explain
from lumen_rf.sim.draws import chance_of, draw
from lumen_rf.units import parse_hz

SCHEME = "sim:"
OFF = "off"
LOWEST_RATE_HZ, HIGHEST_RATE_HZ = 250e3, 100e6
FORMATS = {"ci16": "ci16_le", "cs16": "ci16_le", "ci8": "ci8", "cs8": "ci8", "cf32": "cf32_le"}

State = Literal["arming", "takeoff", "hovering", "landing", "moving"]
DOPPLER_HZ: dict[State, float] = {"arming": 2, "takeoff": 25, "hovering": 8, "landing": 15, "moving": 130}
"""The most that each flight state brings. A session has 30 to 100 % of it."""

_RECEIVER = {
    "crystal": "profile",
    "dc": {"uniform": [-34, -10]},
    "image": {"uniform": [-60, -40]},
    "rolloff": {"uniform": [3, 6]},
}
ENVIRONMENTS: dict[str, dict[str, Any]] = {
    "ideal": {"snr": {"uniform": [15, 30]}},
    "clean": {"snr": {"uniform": [15, 30]}, **_RECEIVER},
    "field": {
        "snr": {"uniform": [-3, 9]},
        "multipath": {"log": [20, 300]},
        "rice": {"uniform": [0, 12]},
        "shadowing": {"uniform": [0, 2]},
        **_RECEIVER,
    },
}
"""What each `env` draws for the keys that a scene leaves out. All others are off."""


def _hertz(text: str | float) -> float:
    try:
        return parse_hz(text)
    except LumenError as error:
        raise ValueError(str(error)) from None


Hertz = Annotated[float, BeforeValidator(_hertz)]
Format = Annotated[
    Literal["ci16_le", "ci8", "cf32_le"], BeforeValidator(lambda name: FORMATS.get(name.lower(), name))
]
Off = Literal["off"] | None


class Settings(Table):
    """The keys of a scene. docs/simulator.md says what each means."""

    seed: int = Field(0, ge=0)
    variant: int | None = Field(None, ge=0)
    seconds: float = Field(10, gt=0, allow_inf_nan=True)
    rate: Hertz = 20e6
    freq: Hertz | None = None
    format: Format = "ci16_le"
    state: State = "hovering"
    link: Literal["control", "telemetry", "both"] = "both"
    gain: float = Field(70, ge=0, le=120)
    env: Literal["ideal", "clean", "field"] = "clean"
    snr: float | None = Field(None, ge=-60, le=80)
    on: float | None = Field(None, ge=0)
    off: float | None = Field(None, ge=0)
    every: float | None = Field(None, gt=0)
    neighbours: str | None = None
    interference: float | None = Field(None, ge=-60, le=80)
    profiles: str | None = None

    multipath: Annotated[float, Field(ge=0, le=1000)] | Off = None
    rice: Annotated[float, Field(ge=-40, le=60)] | Off = None
    doppler: Annotated[float, Field(ge=0, le=5000)] | Off = None
    shadowing: Annotated[float, Field(ge=0, le=20)] | Off = None
    crystal: Annotated[float, Field(ge=-1000, le=1000)] | Off = None
    dc: Annotated[float, Field(ge=-80, le=60)] | Off = None
    image: Annotated[float, Field(ge=-100, le=-3)] | Off = None
    rolloff: Annotated[float, Field(ge=0, le=60)] | Off = None
    droop: Annotated[float, Field(ge=0, le=60)] | Off = None
    clip: Annotated[float, Field(ge=-30, le=60)] | Off = None
    bits: Annotated[int, Field(ge=2, le=16)] | Off = None

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if not LOWEST_RATE_HZ <= self.rate <= HIGHEST_RATE_HZ:
            raise ValueError("rate: must be from 250k to 100M")
        if 1e9 < self.seconds < math.inf:
            raise ValueError("seconds: must be at most 1e9, or inf")
        if self.off is not None and self.off <= (self.on or 0):
            raise ValueError("off must come after on")
        if self.every is not None and self.every < (self.off or math.inf):
            raise ValueError("every needs off, and must be no less than it")
        return self

    def value(self, key: str, *whose: object) -> Any:
        """A key as it was given, or else as `env` draws it for this owner. None means off."""
        given = getattr(self, key)
        if given is None:
            return draw(ENVIRONMENTS[self.env].get(key), chance_of(key, self.seed, *whose))
        return None if given == OFF else given


Keys = TypeVar("Keys", bound=Table)


def split(location: str) -> tuple[str, dict[str, str]]:
    """The names and the keys of a location."""
    names, _, query = location.removeprefix(SCHEME).partition("?")
    keys: dict[str, str] = {}
    for pair in filter(None, query.split("&")):
        key, equals, value = (unquote(part).strip() for part in pair.partition("="))
        if not equals or not value:
            raise LumenError(f"{location}: {key!r} needs a value, as in seed=1")
        keys[key] = value
    return names.strip().lower(), keys


def join(names: str, keys: dict[str, Any]) -> str:
    """The reverse of `split`."""
    query = "&".join(f"{key}={quote(str(value), safe='/,+:~')}" for key, value in keys.items())
    return f"{SCHEME}{names}{'?' if query else ''}{query}"


def require_known(location: str, what: str, word: str, known: Iterable[str]) -> None:
    """Refuse a word that is not known, and say what may have been meant."""
    known = list(known)
    if word not in known:
        close = difflib.get_close_matches(word, known, 3) or [name for name in known if word and word in name]
        hint = f"did you mean {' or '.join(close)}?" if close else f"choose from {', '.join(known)}"
        raise LumenError(f"{location}: there is no {what} {word!r}; {hint}")


def validated(model: type[Keys], location: str, keys: dict[str, Any]) -> Keys:
    """Check the keys of a location."""
    for key in keys:
        require_known(location, "key", key, model.model_fields)
    try:
        return model.model_validate(keys)
    except ValueError as error:
        raise LumenError(f"{location}: {explain(error)}") from None
