"""Cursor-on-Target to a TAK server or client, over TCP, TLS or UDP."""

import socket
import ssl
import time
from contextlib import suppress
from typing import Any

from lumen_rf.errors import LumenError
from lumen_rf.live.events import Event, Health
from lumen_rf.outputs.address import Address, TlsOptions, read_options, tls_context
from lumen_rf.outputs.base import NETWORK_TIMEOUT_S, Channel, Output, Site
from lumen_rf.outputs.cot import detection_xml, sensor_xml
from lumen_rf.outputs.picture import Picture, report_valid_s
from lumen_rf.outputs.queued import QueuedOutput

PORTS = {"tak+tcp": 8087, "tak+tls": 8089, "tak+udp": 4242}
MIN_VALID_S = 60.0
"""Markers outlive a modest difference between the sensor's clock and the viewer's."""
HANDSHAKE_VERDICT_S = 0.5
DRAIN_S = 1.0


class TakOptions(TlsOptions):
    server_name: str | None = None
    """The name in the server's certificate, which for TAK servers is often not their address."""


class Tak(Channel):
    def __init__(self, address: Address, options: TakOptions, site: Site) -> None:
        self.name = address.name
        self._address = address
        self._site = site
        self._tls = tls_context(self.name, options, address.parts.scheme == "tak+tls")
        self._server_name = options.server_name or address.host
        self._picture = Picture()
        self._socket: socket.socket | None = None
        self._udp_peer: Any = None

    def connect(self) -> None:
        target = (self._address.host, self._address.port)
        if self._address.parts.scheme == "tak+udp":
            family, kind, _, _, self._udp_peer = socket.getaddrinfo(*target, type=socket.SOCK_DGRAM)[0]
            self._socket = socket.socket(family, kind)
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
            return
        self._socket = socket.create_connection(target, NETWORK_TIMEOUT_S)
        if hasattr(socket, "TCP_USER_TIMEOUT"):  # Or a dead path swallows events for a quarter of an hour.
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, int(2e3 * NETWORK_TIMEOUT_S))
        if self._tls:
            self._socket = self._tls.wrap_socket(self._socket, server_hostname=self._server_name)
            self._drain(HANDSHAKE_VERDICT_S)  # TLS 1.3 refuses a client only after the handshake.

    def deliver(self, event: Event) -> None:
        assert self._socket is not None
        self._picture.apply(event)
        valid_s = max(MIN_VALID_S, report_valid_s(self._picture.health))
        if isinstance(event, Health):
            messages, shown = [sensor_xml(event, self._site, valid_s)], list(self._picture.active.values())
        else:
            messages, shown = [], [event]
        # TAK keeps the message with the latest time, so `lost` must not be older than the last refresh.
        stamp = max(event.time, (self._picture.health or event).time)
        messages += [detection_xml(detection, self._site, stamp, valid_s) for detection in shown]
        self.idle()
        for message in messages:
            if self._udp_peer:
                self._socket.sendto(message, self._udp_peer)
            else:
                self._socket.sendall(message)

    def idle(self) -> None:
        if not self._udp_peer:
            self._drain(0)

    def farewell(self) -> None:
        self.idle()  # Closing with unread data resets the connection, which can discard the last events.

    def disconnect(self) -> None:
        if self._socket:
            self._socket.close()

    def _drain(self, wait_s: float) -> None:
        """Discard the traffic that a server sends to all its clients, and notice if it has hung up."""
        assert self._socket is not None
        deadline = time.monotonic() + DRAIN_S
        self._socket.settimeout(wait_s)
        with suppress(BlockingIOError, ssl.SSLWantReadError, *([TimeoutError] if wait_s else [])):
            while time.monotonic() < deadline:
                if not self._socket.recv(1 << 16):
                    raise ConnectionResetError("the server closed the connection")
        self._socket.settimeout(NETWORK_TIMEOUT_S)


def open_url(url: str, site: Site) -> Output:
    address = Address.parse(url, PORTS[url.partition(":")[0].lower()])
    options = read_options(address.name, address.parts.query, TakOptions)
    if not (site.latitude or site.longitude):
        raise LumenError(
            f"{address.name}: TAK needs the sensor's position, or detections would be drawn at 0, 0; "
            "give its latitude and longitude"
        )
    return QueuedOutput(Tak(address, options, site), options)
