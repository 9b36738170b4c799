"""Simulated data sets: `sim:SET?keys` as a list of labelled scenes, with no IQ on disk."""

from collections.abc import Iterator
from itertools import product
from typing import Any, Literal

from pydantic import Field

from lumen_rf.data.entry import BACKGROUND, Entry
from lumen_rf.errors import LumenError
from lumen_rf.sim.design import Design
from lumen_rf.sim.draws import chance_of, key_of
from lumen_rf.sim.profiles import CLUTTER, NOISE, RANDOM, Catalogue, catalogue, drawn
from lumen_rf.sim.scene import neighbour_kinds
from lumen_rf.sim.settings import DOPPLER_HZ, Settings, join, require_known, split, validated
from lumen_rf.sources.base import SourceOptions

STATES = tuple(DOPPLER_HZ)
GAIN_SCALES = {40.0: 1.0, 70.0: 0.5, 100.0: 0.1}
"""The paper's three gains, and the factors by which it scales their recordings."""
PAPER_CENTERS = ("2.43G", "2.45G", "2.475G")
MOST_ENTRIES = 200_000


class SetSettings(Settings):
    """The keys of a data set: these, and any key of a scene."""

    seconds: float = Field(2, gt=0)
    sessions: int = Field(12, ge=1, le=MOST_ENTRIES)
    size: Literal["paper"] | None = None


def _label(name: str, known: Catalogue) -> str:
    """Whatever holds no link is background."""
    quiet = (BACKGROUND, NOISE, CLUTTER, *known.neighbour)
    return "+".join(part.removeprefix(RANDOM) for part in name.split("+") if part not in quiet) or BACKGROUND


def _directions(name: str, known: Catalogue) -> list[str]:
    """The directions in which a link sends anything."""
    ranges = known.link_ranges(name)
    if ranges is None:
        return ["both"]
    trains = drawn(Design, name, ranges, chance_of()).trains
    return [end for end in ("control", "telemetry") if any(t.direction == end or t.reply for t in trains)]


def _takes(name: str, known: Catalogue, settings: SetSettings) -> Iterator[tuple[str, int, dict[str, Any]]]:
    """For each recording of a name: its session's name and number, and its own keys."""
    fixed = settings.model_fields_set
    states = [settings.state] if "state" in fixed else STATES
    gains = [settings.gain] if "gain" in fixed else list(GAIN_SCALES)
    if settings.size is None:
        for number in range(settings.sessions):
            state, gain = states[number % len(states)], gains[number % len(gains)]
            yield f"{number:02}", number, {"seconds": settings.seconds, "state": state, "gain": gain}
        return
    links = [settings.link] if "link" in fixed else _directions(name, known)
    for state, number, gain, link in product(states, range(settings.sessions), gains, links):
        seconds = settings.seconds if "seconds" in fixed else 40 if state == "moving" else 15
        yield f"{state}-{number:02}", number, {"seconds": seconds, "state": state, "gain": gain, "link": link}


def entries(location: str) -> list[Entry]:
    """The recordings of `sim:SET[,SET...][?keys]`, where a SET may also be any one scene's names."""
    listed, keys = split(location)
    settings = validated(SetSettings, location, keys)
    known = catalogue(settings.profiles)
    words = [word.strip() for word in listed.split(",")]
    for word in words:
        for part in word.split("+"):
            choices = known.names if "+" in word else [*known.sets, *known.names]
            require_known(location, "simulated set or signal", part, choices)
    neighbour_kinds(location, settings.neighbours or "none", known)
    names = list(dict.fromkeys(name for word in words for name in known.sets.get(word, [word])))
    if len(names) * settings.sessions * (30 if settings.size else 1) > MOST_ENTRIES:
        raise LumenError(f"{location}: a simulated data set holds at most {MOST_ENTRIES:,} recordings")
    passed = {key: value for key, value in keys.items() if key not in ("sessions", "size", "seed")}
    found = []
    for name in names:
        label = _label(name, known)
        for session, number, own in _takes(name, known, settings):
            scene: dict[str, Any] = {"seed": key_of(name, settings.seed, session) % 10**12}
            scene |= {key: f"{value:g}" if isinstance(value, float) else value for key, value in own.items()}
            if RANDOM in name:
                scene["variant"] = scene["seed"]
            if label == BACKGROUND:
                scene["freq"] = PAPER_CENTERS[(number + number // 3) % len(PAPER_CENTERS)]
            scale = GAIN_SCALES.get(own["gain"], 1.0) if settings.size else 1.0
            found.append(
                Entry(
                    location=join(name, scene | passed),
                    label=label,
                    session=f"sim-{name}-{settings.seed}-{session}",
                    options=SourceOptions(scale=scale),
                    state=None if label == BACKGROUND else own["state"],
                    link=None if label == BACKGROUND else own.get("link", settings.link),
                    gain_db=own["gain"],
                )
            )
    return found
