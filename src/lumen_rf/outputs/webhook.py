"""Each event as the JSON body of an HTTP POST."""

import json
import logging
import os
import re

import httpx

from lumen_rf.errors import LumenError
from lumen_rf.live.events import Event, event_json
from lumen_rf.outputs.address import Address, TlsOptions, read_options, tls_context
from lumen_rf.outputs.base import NETWORK_TIMEOUT_S, Channel, Output, Rejected, Site
from lumen_rf.outputs.queued import THREAD_NAME, QueuedOutput

TRY_LATER = {408, 425, 429, *range(500, 600)}

# httpx logs each request's whole URL, and a webhook's URL is its password.
logging.getLogger("httpx").addFilter(lambda record: record.threadName != THREAD_NAME)


class WebhookOptions(TlsOptions):
    repeats: bool = True
    token_env: str | None = None
    """The environment variable that holds a bearer token. Named per URL, so it goes to that server alone."""


class Webhook(Channel):
    connects = False

    def __init__(self, address: Address, url: httpx.URL, options: WebhookOptions, site: Site) -> None:
        self.name = address.name
        self._url = url
        self._sensor = site.name
        headers = {"Content-Type": "application/json", "User-Agent": "lumen-rf"}
        if options.token_env is not None:
            token = os.environ.get(options.token_env, "").strip()
            if not re.fullmatch(r"[!-~]+", token):
                raise LumenError(
                    f"{self.name}: the variable that token_env names is unset, or holds no token"
                )
            headers["Authorization"] = f"Bearer {token}"
        tls = tls_context(self.name, options, url.scheme == "https")
        self._client = httpx.Client(headers=headers, verify=tls or True, timeout=NETWORK_TIMEOUT_S)

    def deliver(self, event: Event) -> None:
        body = json.dumps({**event_json(event), "sensor": self._sensor})
        try:
            with self._client.stream("POST", self._url, content=body) as response:  # The reply is not read.
                status = response.status_code
        except httpx.ConnectError as error:
            raise ConnectionError(str(error)) from None
        except httpx.TransportError as error:  # These can quote the server, which can quote the URL.
            raise ConnectionError(f"no proper answer ({type(error).__name__})") from None
        if not httpx.codes.is_success(status):
            problem = f"answered {status} {httpx.codes.get_reason_phrase(status)}"
            raise ConnectionError(problem) if status in TRY_LATER else Rejected(problem)


def open_url(url: str, site: Site) -> Output:
    address = Address.parse(url, 80)
    pairs = address.parts.query.split("&")
    ours = [pair for pair in pairs if pair.partition("=")[0] in WebhookOptions.model_fields]
    # `key` is also what many services call their own secret.
    if not any(pair.startswith("cert=") for pair in ours):
        ours = [pair for pair in ours if not pair.startswith("key=")]
    options = read_options(address.name, "&".join(ours), WebhookOptions)
    theirs = "&".join(pair for pair in pairs if pair not in ours)
    try:
        target = httpx.URL(address.parts._replace(query=theirs).geturl())
    except (httpx.InvalidURL, ValueError):
        raise LumenError(f"{address.name}: the URL has a character that must be percent-encoded") from None
    return QueuedOutput(Webhook(address, target, options, site), options, options.repeats)
