"""Who may see the page: the Host check and the token."""

import hashlib
import hmac
from pathlib import Path
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from lumen_rf.web.settings import WebSettings, is_loopback

STATIC = Path(__file__).parent / "static"
_SIGN_IN_ASSETS = {"/static/style.css", "/static/icon.svg"}
_COOKIE_LIFE_S = 365 * 86400


class Guard:
    def __init__(self, app: ASGIApp, settings: WebSettings) -> None:
        self._app = app
        self._local = is_loopback(settings.host)
        self._digest = _digest(settings.token) if settings.token else None
        self._cookie = f"lumen-rf-{settings.port}"  # Browsers share cookies between the ports of a host.

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._intercept(Request(scope)) or self._app)(scope, receive, send)

    def _intercept(self, request: Request) -> Response | None:
        # A web site can point its own name at 127.0.0.1, but it cannot make the browser hide that name.
        if self._local and not _names_loopback(request.headers.get("host", "")):
            return PlainTextResponse("This page answers only to localhost or a loopback address.\n", 400)
        path = request.scope["path"]
        if self._digest is None or path in _SIGN_IN_ASSETS:
            return None
        if path == "/" and self._matches(_digest(request.query_params.get("token", ""))):
            welcome = RedirectResponse("./", 303)  # Takes the token out of the address bar.
            welcome.set_cookie(self._cookie, self._digest, _COOKIE_LIFE_S, httponly=True, samesite="lax")
            return welcome
        kind, _, bearer = request.headers.get("authorization", "").partition(" ")
        offered = _digest(bearer) if kind.lower() == "bearer" else request.cookies.get(self._cookie, "")
        if self._matches(offered):
            return None
        challenge = {"WWW-Authenticate": "Bearer"}
        if path == "/":
            return FileResponse(STATIC / "sign-in.html", 401, challenge)
        return PlainTextResponse("Send the header Authorization: Bearer TOKEN\n", 401, challenge)

    def _matches(self, offered: str) -> bool:
        return offered.isascii() and hmac.compare_digest(offered, self._digest or "")


def _digest(token: str) -> str:
    return hashlib.sha256(token.strip().encode()).hexdigest()


def _names_loopback(host_header: str) -> bool:
    try:
        return "@" not in host_header and is_loopback(urlsplit(f"//{host_header}").hostname or "")
    except ValueError:
        return False
