"""A whole sensor from its settings: the live pipeline, its outputs and its page."""

import threading
import tomllib
from collections.abc import Generator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import ValidationError, field_validator

from lumen_rf.errors import LumenError
from lumen_rf.live.events import Event, OutputState, Snapshot
from lumen_rf.live.settings import Debounce, WatchSettings
from lumen_rf.live.watching import Listener, watch
from lumen_rf.model.model import Model, load_model
from lumen_rf.outputs import Output, Site, open_output
from lumen_rf.web import WebSettings, serve

CLOSE_S = 5.0
"""How long outputs may go on delivering after the sensor stops."""
LARGEST_FILE_BYTES = 1 << 16


class SensorSettings(WatchSettings):
    """All that a TOML file can say."""

    model: str
    source: str
    to: tuple[str, ...] = ()
    site: Site | None = None
    web: WebSettings | None = None

    @field_validator("to", mode="before")
    @classmethod
    def _one_is_a_list(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value


_KEYS = {
    (): list(SensorSettings.model_fields),
    ("debounce",): list(Debounce.model_fields),
    ("site",): [field.name for field in fields(Site)],
    ("web",): [field.name for field in fields(WebSettings)],
}


def load_settings(path: Path | None = None, overrides: Mapping[str, Any] | None = None) -> SensorSettings:
    """Read a TOML file. `overrides` win over it, key by key inside its tables too."""
    values = _read_toml(path) if path else {}
    for key, value in (overrides or {}).items():
        merge = isinstance(value, dict) and isinstance(values.get(key), dict)
        values[key] = values[key] | value if merge else value
    values.setdefault("realtime", "web" in values)  # Nobody can watch a replay that runs flat out.
    where = f"{path}: " if path else ""
    try:
        return SensorSettings.model_validate(values)
    except ValidationError as error:
        raise LumenError(where + "; ".join(map(_explain, error.errors()))) from None
    except LumenError as error:
        raise LumenError(f"{where}{error}") from None


def run_sensor(settings: SensorSettings, stop: threading.Event | None = None) -> Generator[Event, None, None]:
    """Like `watch`, but each event also goes to the outputs and the page that the settings ask for."""
    model = load_model(settings.model)
    with closing(_Outputs()) as outputs:
        outputs.open(settings, model)
        yield from watch(model, settings.source, settings, listener=outputs, stop=stop)


class _Outputs(Listener):
    def __init__(self) -> None:
        self._outputs: list[Output] = []
        self._page: Any = None

    def open(self, settings: SensorSettings, model: Model) -> None:
        site = settings.site or Site()
        for url in settings.to:
            self._outputs.append(open_output(url, site))
        if settings.web:
            name, simulated = Path(settings.model).name, bool(model.card.simulated)
            self._page = serve(settings.web, site, model=name, simulated_model=simulated)
            self._outputs.append(self._page)

    def send(self, event: Event) -> None:
        for output in self._outputs:
            output.send(event)

    def show(self, snapshot: Snapshot) -> None:
        if self._page:
            self._page.show(snapshot)

    def states(self) -> tuple[OutputState, ...]:
        return tuple(output.state() for output in self._outputs)

    def close(self) -> None:
        """All at once, so that a dead output does not use up the time of the others."""
        with ThreadPoolExecutor(len(self._outputs) or 1) as pool:
            list(pool.map(lambda output: output.close(CLOSE_S), self._outputs))


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_FILE_BYTES + 1)
        if len(content) > LARGEST_FILE_BYTES:
            raise LumenError(f"{path}: is over {LARGEST_FILE_BYTES >> 10} kB, too large for a settings file")
        return tomllib.loads(content.decode("utf-8-sig"))
    except OSError as error:
        raise LumenError(f"{path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise LumenError(f"{path}: is not TOML in UTF-8: {error}") from None


def _explain(problem: Any) -> str:
    """Values are left out, since an output's URL or the page's token may be secret."""
    *table, key = problem["loc"]
    name = ".".join(map(str, problem["loc"]))
    if problem["type"] == "missing":
        return f"no {name} was given, as an argument or in a --config file"
    if problem["type"] not in ("extra_forbidden", "unexpected_keyword_argument"):
        return f"{name}: {problem['msg']}"
    if table and key in _KEYS[()]:
        return f"{key} belongs above the first [table], not under [{table[0]}]"
    guess = get_close_matches(str(key), _KEYS[tuple(table)], 1)
    return f"{name} is not a setting" + (f"; did you mean {guess[0]}?" if guess else "")
