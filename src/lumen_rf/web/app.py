"""The page's routes. All of them only read."""

import math
import time

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from lumen_rf.web.board import Board
from lumen_rf.web.export import csv_chunks
from lumen_rf.web.guard import STATIC, Guard
from lumen_rf.web.metrics import build_registry
from lumen_rf.web.settings import MAX_HISTORY_DAYS, WebSettings

HEADERS = [
    ("Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'self'"),
    ("X-Content-Type-Options", "nosniff"),
    ("Referrer-Policy", "no-referrer"),
    ("Cache-Control", "no-store"),
]
MAX_HOURS = 24 * MAX_HISTORY_DAYS
MAX_LIMIT = 10_000


def build_app(board: Board, settings: WebSettings) -> ASGIApp:
    """Routes that read the disk are plain functions, which Starlette runs off its event loop."""
    registry = build_registry(board)

    async def index(request: Request) -> Response:
        return FileResponse(STATIC / "index.html")

    async def status(request: Request) -> Response:
        return JSONResponse(board.status())

    async def waterfall(request: Request) -> Response:
        return JSONResponse(board.waterfall.since(int(_number(request, "after", 0, 2**53))))

    async def healthz(request: Request) -> Response:
        reason = board.picture.deafness()
        return JSONResponse({"hearing": reason is None, "reason": reason}, 503 if reason else 200)

    def detections(request: Request) -> Response:
        recent = board.history.recent(_since_s(request, 24), int(_number(request, "limit", 1000, MAX_LIMIT)))
        return JSONResponse({**recent, "detections": board.with_state(recent["detections"])})

    def detections_csv(request: Request) -> Response:
        batches = map(board.with_state, board.history.batches(_since_s(request, MAX_HOURS)))
        download = {"Content-Disposition": 'attachment; filename="detections.csv"'}
        return StreamingResponse(csv_chunks(batches), headers=download, media_type="text/csv")

    def metrics(request: Request) -> Response:
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    def unreadable(request: Request, error: Exception) -> Response:
        return PlainTextResponse(f"The history cannot be read: {error}\n", 503)

    routes = [
        Route("/", index),
        Route("/api/status", status),
        Route("/api/waterfall", waterfall),
        Route("/api/detections", detections),
        Route("/api/detections.csv", detections_csv),
        Route("/healthz", healthz),
        Route("/metrics", metrics),
        Mount("/static", StaticFiles(directory=STATIC)),
    ]
    return Guard(Starlette(routes=routes, exception_handlers={OSError: unreadable}), settings)


def _since_s(request: Request, default_hours: float) -> float:
    return time.time() - 3600 * _number(request, "hours", default_hours, MAX_HOURS)


def _number(request: Request, name: str, default: float, most: float) -> float:
    try:
        value = float(request.query_params.get(name, default))
    except ValueError:
        value = math.nan
    if not 0 <= value <= most:
        raise HTTPException(400, f"{name} must be a number from 0 to {most}\n")
    return value
