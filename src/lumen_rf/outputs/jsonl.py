"""Events appended to a JSON Lines file."""

import json
import os
from pathlib import Path
from urllib.parse import unquote

from lumen_rf.errors import LumenError
from lumen_rf.live.events import Event, event_json
from lumen_rf.outputs.address import Options, read_options
from lumen_rf.outputs.base import Channel, Output, Site
from lumen_rf.outputs.queued import QueuedOutput


class FileOptions(Options):
    repeats: bool = True


class JsonLinesFile(Channel):
    """The file is opened for each event, so it can be rotated or removed under a running sensor."""

    def __init__(self, path: Path) -> None:
        self.name = f"file:{path}"
        self._path = path

    def deliver(self, event: Event) -> None:
        line = json.dumps(event_json(event)).encode() + b"\n"
        size = self._path.stat().st_size if self._path.is_file() else 0
        if size and not self._ends_a_line():  # A power cut left half a line.
            line = b"\n" + line
        try:
            with self._path.open("ab") as file:
                file.write(line)
        except OSError:
            if self._path.is_file():  # A full disk may have taken a part of the line.
                os.truncate(self._path, size)
            raise

    def _ends_a_line(self) -> bool:
        with self._path.open("rb") as file:
            file.seek(-1, os.SEEK_END)
            return file.read() == b"\n"


def open_url(url: str, site: Site) -> Output:
    place, _, query = url.partition(":")[2].partition("?")
    if place.startswith("//"):
        place = unquote(place[2:])
    path = Path(os.path.expanduser(place)).absolute()  # noqa: PTH111 (Path's own raises on ~stranger)
    options = read_options(place, query, FileOptions)
    if path.is_dir():
        raise LumenError(f"{path}: is a folder; name a file for the events")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.is_fifo():  # Opening a pipe waits for its reader.
            path.open("ab").close()
    except OSError as error:
        raise LumenError(f"{path}: cannot write events here: {error.strerror}") from None
    return QueuedOutput(JsonLinesFile(path), options, options.repeats)
