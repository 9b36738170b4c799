"""The catalogue of aircraft, links, neighbours and random families, read from TOML."""

import re
import tomllib
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import Field, model_validator

from lumen_rf.data.entry import BACKGROUND
from lumen_rf.errors import LumenError
from lumen_rf.sim.design import Aircraft, Design, Neighbour, Table, explain
from lumen_rf.sim.draws import Chance, chance_of, draw

NOISE = "noise"
RANDOM = "random-"
CLUTTER = "random-clutter"
DATA = Path(__file__).with_name("data")
LARGEST_FILE_BYTES = 1_000_000

Drawn = TypeVar("Drawn", bound=Design)
Ranges = dict[str, dict[str, Any]]


class Catalogue(Table):
    """Links, neighbours and families keep their ranges until a session draws from them."""

    version: int = Field(1, ge=1, le=1)
    aircraft: dict[str, Aircraft] = Field(default_factory=dict)
    link: Ranges = Field(default_factory=dict)
    neighbour: Ranges = Field(default_factory=dict)
    family: Ranges = Field(default_factory=dict)
    sets: dict[str, tuple[str, ...]] = Field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        """All that a scene can name."""
        families = [RANDOM + name for name in self.family]
        return [*self.aircraft, *self.link, *self.neighbour, *families, BACKGROUND, NOISE]

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        names = self.names
        for name in [*names, *self.sets]:
            if not re.fullmatch(r"[a-z0-9][a-z0-9_.-]{0,63}", name):
                raise ValueError(f"{name!r}: a name is up to 64 lower-case letters, digits, '.', '-' and '_'")
            if names.count(name) + (name in self.sets) > 1:
                raise ValueError(f"{name!r} names two things")
        for name, aircraft in self.aircraft.items():
            if aircraft.link not in self.link:
                raise ValueError(f"aircraft.{name}: there is no link {aircraft.link!r}")
        for name, members in self.sets.items():
            if missing := [member for member in members if member not in names]:
                raise ValueError(f"sets.{name}: there is no {missing[0]!r}")
        return self

    def link_ranges(self, name: str) -> dict[str, Any] | None:
        """The table of a link, or of an aircraft's link."""
        return self.link.get(self.aircraft[name].link if name in self.aircraft else name)


def drawn(model: type[Drawn], name: str, ranges: dict[str, Any], chance: Chance) -> Drawn:
    """One design from a profile's ranges."""
    try:
        return model.model_validate(draw(ranges, chance))
    except ValueError as error:
        raise LumenError(f"{name}: {explain(error)}") from None


def _merged(tables: dict[str, Any], more: dict[str, Any]) -> dict[str, Any]:
    return tables | {
        section: tables.get(section, {}) | rows if isinstance(rows, dict) and section != "version" else rows
        for section, rows in more.items()
    }


@cache
def _built_in() -> dict[str, Any]:
    tables: dict[str, Any] = {}
    for name in ("aircraft", "links", "neighbours", "families"):
        tables = _merged(tables, tomllib.loads((DATA / f"{name}.toml").read_text("utf-8")))
    return tables


@lru_cache(maxsize=8)
def _with_additions(content: bytes) -> Catalogue:
    added = tomllib.loads(content.decode("utf-8-sig"))
    found = Catalogue.model_validate(_merged(_built_in(), added))
    for section, model in (("link", Design), ("family", Design), ("neighbour", Neighbour)):
        for name, ranges in added.get(section, {}).items():
            for chance in (lambda: 0.0, lambda: 1 - 1e-9, *(chance_of(trial) for trial in range(8))):
                drawn(model, f"{section}.{name}", ranges, chance)
    return found


def catalogue(profiles: str | Path | None = None) -> Catalogue:
    """The built-in profiles, joined by those in the user's file, which win where names meet."""
    if profiles is None:
        return _with_additions(b"")
    try:
        with Path(profiles).expanduser().open("rb") as file:
            content = file.read(LARGEST_FILE_BYTES + 1)
        if len(content) > LARGEST_FILE_BYTES:
            raise ValueError("a profile file holds at most 1 MB")
        return _with_additions(content)
    except OSError as error:
        raise LumenError(f"{profiles}: {error.strerror}") from None
    except RecursionError:
        raise LumenError(f"{profiles}: is nested too deeply") from None
    except ValueError as error:
        raise LumenError(f"{profiles}: {explain(error)}") from None
    except LumenError as error:
        raise LumenError(f"{profiles}: {error}") from None


def link_of(label: str, profiles: str | Path | None = None) -> str:
    """The link that an aircraft uses. Labels with the same answer cannot always be told apart."""
    known = catalogue(profiles)
    link = known.aircraft[label].link if label in known.aircraft else label
    return str(known.link.get(link, {}).get("same_as", link))


def wifi_only(label: str, profiles: str | Path | None = None) -> bool:
    """Whether all that is heard of this aircraft at 2.4 GHz is ordinary Wi-Fi."""
    return bool((catalogue(profiles).link_ranges(label) or {}).get("wifi_only"))
