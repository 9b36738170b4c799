"""The networks that `--arch` can name."""

from dataclasses import dataclass

from lumen_rf.errors import LumenError
from lumen_rf.features.settings import Feature


@dataclass(frozen=True)
class PaperLayout:
    """One of the paper's networks."""

    kernels: tuple[int, ...]
    """One parallel branch of the first stage for each."""
    channels: tuple[int, ...]
    """Of each branch, then of each later stage."""


@dataclass(frozen=True)
class Architecture:
    """A network, and the input that it expects."""

    feature: Feature
    stacks: bool
    """Whether a window holds several segments, or just one."""
    layout: PaperLayout | None = None


ARCHITECTURES = {
    "basic": Architecture("psd", False, PaperLayout((3,), (8, 16))),
    "multi-scale": Architecture("psd", False, PaperLayout((3, 11, 21), (10, 24, 36))),
    "multi-channel": Architecture("psd", True, PaperLayout((3,), (16, 32, 64))),
    "lumen": Architecture("psd", True, PaperLayout((3, 11, 21), (8, 48, 64))),
    "field": Architecture("waterfall", True),
}


def architecture(name: str) -> Architecture:
    """Look a network up by its name."""
    if name not in ARCHITECTURES:
        raise LumenError(f"unknown network {name!r}; choose from {', '.join(ARCHITECTURES)}")
    return ARCHITECTURES[name]
