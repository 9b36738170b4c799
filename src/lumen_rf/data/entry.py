"""One labelled recording of a data set."""

from dataclasses import dataclass, field
from typing import Literal

from lumen_rf.sources.base import SourceOptions

BACKGROUND = "background"
"""The class that means no drone."""

Split = Literal["train", "validation", "test"]


@dataclass(frozen=True)
class Entry:
    """Where a recording is, and what it holds. `open_source(location, options)` opens it."""

    location: str
    label: str
    session: str
    """Recordings made together share this name. It is unique across the whole data set."""
    options: SourceOptions = field(default_factory=SourceOptions)
    state: str | None = None
    link: str | None = None
    gain_db: float | None = None
    split: Split | None = None
    """Set only where the user fixed it."""
