"""Reading an output's URL. Passwords, paths and queries can be secrets, so no message repeats them."""

import os
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Self, TypeVar
from urllib.parse import SplitResult, unquote, urlsplit

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from lumen_rf.errors import LumenError

# A shell does not expand ~ inside a URL.
UserPath = Annotated[Path, BeforeValidator(os.path.expanduser)]


class Options(BaseModel):
    """The options in a URL's query that every output has."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    unknown: bool = True
    queue: int = Field(default=1000, ge=1, le=100_000)


class TlsOptions(Options):
    """PEM files: the authority to trust in place of the system's, and this sensor's certificate and key."""

    ca: UserPath | None = None
    cert: UserPath | None = None
    key: UserPath | None = None


SomeOptions = TypeVar("SomeOptions", bound=Options)


@dataclass(frozen=True)
class Address:
    """A network output's URL, checked."""

    name: str
    """Scheme, host and port, which are safe to show."""
    host: str
    port: int
    parts: SplitResult = field(repr=False)

    @classmethod
    def parse(cls, url: str, default_port: int) -> Self:
        scheme = url.partition(":")[0].lower()
        try:
            parts = urlsplit(url)
            host, port = parts.hostname or "", parts.port
            host.encode("idna")
        except ValueError:
            host = ""
        # An unescaped / ? or # ends the host early, which would show a piece of the password in its place.
        # A webhook's path may hold an @ of its own.
        cut_short = host and "@" in url and "@" not in parts.netloc and not scheme.startswith("http")
        if not host or port == 0 or cut_short:
            raise LumenError(
                f"write that output like {scheme}://HOST:PORT, with / ? # in a password as %2F %3F %23"
            )
        return cls(f"{scheme}://{parts.netloc.rpartition('@')[2]}", host, port or default_port, parts)


def read_options(name: str, query: str, model: type[SomeOptions]) -> SomeOptions:
    """The options in a query. A misspelt one is refused, as `unknwon=0` would otherwise do nothing."""
    pairs = (pair.partition("=") for pair in query.split("&") if pair)
    try:
        return model.model_validate({key: unquote(value) for key, _, value in pairs})
    except ValidationError as error:
        problem = error.errors()[0]
        if problem["type"] == "extra_forbidden":
            raise LumenError(f"{name}: the only options are {', '.join(model.model_fields)}") from None
        raise LumenError(f"{name}: option {problem['loc'][0]}: {problem['msg'].lower()}") from None


def tls_context(name: str, options: TlsOptions, wanted: bool) -> ssl.SSLContext | None:
    """A context that verifies the server, or None for a scheme without TLS."""
    files = [path for path in (options.ca, options.cert, options.key) if path]
    if not wanted:
        if files:
            raise LumenError(f"{name}: ca, cert and key need a scheme with TLS: mqtts, tak+tls or https")
        return None
    if options.key and not options.cert:
        raise LumenError(f"{name}: key needs cert as well")

    def no_password() -> str:
        raise LumenError(f"{name}: the key is encrypted; decrypt it with: openssl pkey -in KEY -out NEW")

    try:
        context = ssl.create_default_context(cafile=options.ca)
        if options.cert:
            context.load_cert_chain(options.cert, options.key, no_password)
    except (OSError, ValueError) as error:
        raise LumenError(f"{name}: cannot read {', '.join(map(str, files))} as PEM: {error}") from None
    return context
