"""Events, state and availability on an MQTT broker."""

import json
import logging
import os
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from paho.mqtt.client import Client, error_string
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode
from pydantic import Field

from lumen_rf.errors import LumenError
from lumen_rf.live.events import Event, Health, event_json
from lumen_rf.outputs.address import Address, TlsOptions, read_options, tls_context
from lumen_rf.outputs.base import NETWORK_TIMEOUT_S, Channel, Output, Site
from lumen_rf.outputs.home_assistant import discovery_messages
from lumen_rf.outputs.picture import Picture, class_name
from lumen_rf.outputs.queued import QueuedOutput

log = logging.getLogger(__name__)

KEEPALIVE_S = 20
MAX_TOPIC_LENGTH = 500


class MqttOptions(TlsOptions):
    discovery: bool = True
    discovery_prefix: str = Field("homeassistant", pattern=r"^[\w-]+(/[\w-]+)*$", max_length=MAX_TOPIC_LENGTH)


class Broker(Channel):
    """Everything goes at QoS 1, and an event leaves the queue only when the broker has acknowledged it."""

    def __init__(self, address: Address, options: MqttOptions, site: Site) -> None:
        self.name = address.name
        self._address = address
        self._tls = tls_context(self.name, options, address.parts.scheme == "mqtts")
        self._login = _login(address)
        self._root = root = unquote(address.parts.path).strip("/") or f"lumen-rf/{site.slug}"
        if {"+", "#", "$"} & set(root) or not root.isprintable() or len(root) > MAX_TOPIC_LENGTH:
            raise LumenError(
                f"{self.name}: a topic has at most {MAX_TOPIC_LENGTH} characters, and no + # or $"
            )
        self._discovery = (
            discovery_messages(options.discovery_prefix, root, site) if options.discovery else {}
        )
        self._client_id = f"lumenrf{secrets.token_hex(8)}"
        self._picture = Picture()
        self._state: dict[str, Any] = {}
        self._client = Client(CallbackAPIVersion.VERSION2)

    def connect(self) -> None:
        """A new client each time, or paho would send again what the queue is also about to."""
        answers: list[ReasonCode] = []
        self._client = client = Client(
            CallbackAPIVersion.VERSION2, self._client_id, reconnect_on_failure=False
        )
        client.on_connect = lambda _client, _data, _flags, reason, _properties: answers.append(reason)
        client.connect_timeout = NETWORK_TIMEOUT_S
        client.will_set(f"{self._root}/availability", "offline", qos=1, retain=True)
        if self._login:
            client.username_pw_set(*self._login)
        if self._tls:
            client.tls_set_context(self._tls)
        client.connect(self._address.host, self._address.port, KEEPALIVE_S)
        try:
            self._await(lambda: bool(answers))
        finally:
            if answers and answers[0].is_failure:
                raise ConnectionRefusedError(f"the broker refused the connection: {answers[0]}")
        for topic, config in self._discovery.items():
            self._publish(topic, config)
        self._announce()

    def deliver(self, event: Event) -> None:
        self._picture.apply(event)
        if isinstance(event, Health):
            self._publish(f"{self._root}/health", event_json(event))
            self._announce()  # The will of an earlier run can fire after this one has connected.
        else:
            self._publish(f"{self._root}/events", event_json(event), retain=False)
            # The event has arrived. If the state fails, the next connection sends it, without a duplicate.
            with suppress(OSError):
                self._publish_state()

    def idle(self) -> None:
        self._turn(0)
        self._publish_state()

    def farewell(self) -> None:
        self._publish(f"{self._root}/availability", "offline")
        self._client.disconnect()

    def disconnect(self) -> None:
        if connection := self._client.socket():
            connection.close()

    def _announce(self) -> None:
        """State first, so that `online` never vouches for what an earlier run left behind."""
        self._state = {}
        self._publish_state()
        self._publish(f"{self._root}/availability", "online")

    def _publish_state(self) -> None:
        reason = self._picture.deafness()
        classes = sorted(class_name(detection) for detection in self._picture.active.values())
        state = {"hearing": reason is None, "reason": reason, "detected": bool(classes), "classes": classes}
        if state != self._state:
            self._publish(f"{self._root}/state", state)
            self._state = state

    def _publish(self, topic: str, payload: str | dict[str, Any], retain: bool = True) -> None:
        text = payload if isinstance(payload, str) else json.dumps(payload)
        message = self._client.publish(topic, text, qos=1, retain=retain)
        if message.rc:
            raise ConnectionError(error_string(message.rc).rstrip("."))
        self._await(message.is_published)

    def _await(self, done: Callable[[], bool]) -> None:
        deadline = time.monotonic() + NETWORK_TIMEOUT_S
        while not done():
            if time.monotonic() > deadline:
                raise TimeoutError("the broker does not answer")
            self._turn(0.5)

    def _turn(self, timeout_s: float) -> None:
        if code := self._client.loop(timeout_s):
            raise ConnectionError(error_string(code).rstrip("."))


def _login(address: Address) -> tuple[str, str | None] | None:
    parts = address.parts
    if parts.password:
        log.warning("%s: other users can see a password in a URL; use LUMEN_RF_MQTT_PASSWORD", address.name)
    user = unquote(parts.username or "") or os.environ.get("LUMEN_RF_MQTT_USERNAME")
    password = unquote(parts.password or "") or os.environ.get("LUMEN_RF_MQTT_PASSWORD")
    if password and not user:
        raise LumenError(f"{address.name}: there is a password but no user; set LUMEN_RF_MQTT_USERNAME")
    return (user, password) if user else None


def open_url(url: str, site: Site) -> Output:
    address = Address.parse(url, 8883 if url.lower().startswith("mqtts") else 1883)
    options = read_options(address.name, address.parts.query, MqttOptions)
    return QueuedOutput(Broker(address, options, site), options)
