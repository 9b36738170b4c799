"""The live page, its API and its history. Only `serve` needs the `web` extra."""

from typing import TYPE_CHECKING

from lumen_rf.errors import require_extra
from lumen_rf.outputs import Site
from lumen_rf.web.settings import WebSettings

if TYPE_CHECKING:
    from lumen_rf.web.page import Page

__all__ = ["WebSettings", "serve"]


def serve(
    settings: WebSettings, site: Site | None = None, *, model: str = "", simulated_model: bool = False
) -> "Page":
    """Start the page. It shows the model's name, and a notice if any class was learned from simulation."""
    require_extra("web", "starlette", "uvicorn", "prometheus_client")
    from lumen_rf.web.page import Page

    return Page(settings, site or Site(), model, simulated_model)
