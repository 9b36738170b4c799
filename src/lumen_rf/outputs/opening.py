"""From a URL to an output. A new kind of output is one module and its rows here."""

import re
from dataclasses import dataclass
from importlib import import_module

from lumen_rf.errors import LumenError, require_extra
from lumen_rf.outputs.base import Output, Site


@dataclass(frozen=True)
class Scheme:
    module: str
    """Has the function `open_url(url, site)`."""
    needs: tuple[str, ...] = ()
    """Modules from the `outputs` extra."""


SCHEMES = {
    "file": Scheme("jsonl"),
    "jsonl": Scheme("jsonl"),
    "mqtt": Scheme("mqtt", ("paho",)),
    "mqtts": Scheme("mqtt", ("paho",)),
    "tak+tcp": Scheme("tak"),
    "tak+tls": Scheme("tak"),
    "tak+udp": Scheme("tak"),
    "http": Scheme("webhook", ("httpx",)),
    "https": Scheme("webhook", ("httpx",)),
}


def open_output(url: str, site: Site) -> Output:
    """Check the URL and start delivering. A destination that is down is no error: events wait for it."""
    url = url.strip()
    if re.fullmatch(r"[^:?]+\.(jsonl|ndjson|json|log)(\?.*)?", url, re.IGNORECASE):
        url = f"file:{url}"
    scheme = SCHEMES.get(url.partition(":")[0].lower()) if ":" in url else None
    if scheme is None:
        named = re.match(r"[\w+]+://", url)
        raise LumenError(
            f"{named[0] if named else 'that'} is not a kind of output; "
            f"name a .jsonl file, or a URL that starts with one of: {', '.join(SCHEMES)}"
        )
    require_extra("outputs", *scheme.needs)
    return import_module(f"lumen_rf.outputs.{scheme.module}").open_url(url, site)
