"""The live page as one of the sensor's outputs."""

import asyncio
import logging
import socket
import threading
from collections import deque
from dataclasses import replace

import platformdirs
import uvicorn

from lumen_rf.errors import LumenError
from lumen_rf.live.events import Event, OutputState, Snapshot
from lumen_rf.outputs import Site
from lumen_rf.outputs.address import Options
from lumen_rf.outputs.queued import QueuedOutput
from lumen_rf.web.app import HEADERS, build_app
from lumen_rf.web.board import Board
from lumen_rf.web.history import History
from lumen_rf.web.settings import WebSettings

log = logging.getLogger(__name__)

MAX_CONNECTIONS = 256

# Stopping does not wait for a stalled client, and uvicorn would log the answer that it cuts off as a crash.
logging.getLogger("uvicorn.error").addFilter(
    lambda record: not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))
)


class Page:
    """The server, the history and the waterfall each have a thread, and the sensor waits for none of them."""

    def __init__(self, settings: WebSettings, site: Site, model: str, simulated_model: bool) -> None:
        path = settings.history or platformdirs.user_state_path("lumen-rf") / f"history-{site.slug}.sqlite"
        history = History(path.expanduser(), settings.history_days, settings.history_rows)
        listener = _listen(settings)
        host, port = listener.getsockname()[:2]
        host = socket.gethostname() if host in ("0.0.0.0", "::") else host
        self.url = f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
        self._board = Board(history, site.name, model, simulated_model)
        self._history = QueuedOutput(history, Options())
        self._waiting: deque[Snapshot] = deque(maxlen=1)
        self._arrived = threading.Event()
        config = uvicorn.Config(
            build_app(self._board, replace(settings, port=port)),
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="error",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            headers=HEADERS,
            limit_concurrency=MAX_CONNECTIONS,
        )
        self._server = uvicorn.Server(config)
        self._serving = threading.Thread(
            target=self._server.run, args=([listener],), name="lumen-rf page", daemon=True
        )
        self._serving.start()
        threading.Thread(target=self._paint, name="lumen-rf waterfall", daemon=True).start()
        log.info("Live page at %s%s", self.url, " (it asks for the token)" if settings.token else "")

    def send(self, event: Event) -> None:
        self._history.send(event)
        self._board.apply(event)

    def show(self, snapshot: Snapshot) -> None:
        """If the last snapshot is still waiting, this one takes its place."""
        self._waiting.append(snapshot)
        self._arrived.set()

    def state(self) -> OutputState:
        history = self._history.state()
        return replace(history, name="page history", connected=history.connected and self._serving.is_alive())

    def close(self, timeout_s: float) -> None:
        self._server.should_exit = self._server.force_exit = True
        self._arrived.set()
        self._history.close(timeout_s)
        self._serving.join(min(timeout_s, 1.0))

    def _paint(self) -> None:
        while self._arrived.wait() and not self._server.should_exit:
            self._arrived.clear()
            if self._waiting:
                self._board.waterfall.add(self._waiting.pop())


def _listen(settings: WebSettings) -> socket.socket:
    """Bound here, in the caller's thread, so that a port in use is an error and not a line in a log."""
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family)
    except (OSError, TypeError) as error:
        raise LumenError(f"cannot serve the page on {settings.host} port {settings.port}: {error}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
