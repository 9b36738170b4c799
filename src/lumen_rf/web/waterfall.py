"""The last seconds of each tuning, reduced once to what a screen can show and shared by all clients."""

import base64
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lumen_rf.live.events import Snapshot, format_time
from lumen_rf.live.settings import MAX_TUNINGS

ROWS_PER_FRAME = 4
FRAMES = 120
MAX_COLUMNS = 512
STEP_DB = 0.25


@dataclass
class _Band:
    frames: deque[dict[str, Any]] = field(default_factory=lambda: deque(maxlen=FRAMES))
    spectrum_dbfs: NDArray = field(default_factory=lambda: np.empty(0))
    level_dbfs: float = 0.0
    added_at: float = 0.0


class Waterfall:
    """Clients ask for the frames after the last one they have, so nothing is kept for any one client."""

    def __init__(self) -> None:
        self._bands: dict[tuple[float | None, float], _Band] = {}
        self._count = 0
        self._lock = threading.Lock()

    def add(self, snapshot: Snapshot) -> None:
        features = snapshot.judgement.features
        cells = _peaks(_peaks(features.waterfall_db(), ROWS_PER_FRAME).T, MAX_COLUMNS).T
        coded = np.clip(np.rint(cells / STEP_DB), 0, 255).astype(np.uint8)
        frame = {
            "time": format_time(snapshot.time),
            "columns": coded.shape[1],
            "cells": base64.b64encode(coded.tobytes()).decode(),
        }
        spectrum = _peaks(features.spectrum_dbfs(), MAX_COLUMNS)
        tuning = (snapshot.center_hz, snapshot.sample_rate_hz)
        with self._lock:
            self._count += 1
            band = self._bands[tuning] = self._bands.pop(tuning, _Band())
            band.frames.append({"number": self._count, **frame})
            band.spectrum_dbfs, band.level_dbfs, band.added_at = (
                spectrum,
                features.power_dbfs,
                time.monotonic(),
            )
            if len(self._bands) > MAX_TUNINGS:
                del self._bands[next(iter(self._bands))]

    def since(self, after: int) -> dict[str, Any]:
        with self._lock:
            bands = [
                {
                    "center_hz": center_hz,
                    "sample_rate_hz": sample_rate_hz,
                    "age_s": round(time.monotonic() - band.added_at, 2),
                    "level_dbfs": round(band.level_dbfs, 1),
                    "spectrum_dbfs": band.spectrum_dbfs.astype(float).round(1).tolist(),
                    "frames": list(takewhile(lambda each: each["number"] > after, reversed(band.frames)))[
                        ::-1
                    ],
                }
                for (center_hz, sample_rate_hz), band in self._bands.items()
            ]
            newest = self._count
        bands.sort(key=lambda band: band["center_hz"] or 0)
        return {"newest": newest, "step_db": STEP_DB, "depth": FRAMES, "bands": bands}


def _peaks(values: NDArray, count: int) -> NDArray:
    """At most `count` rows, each the maximum of its share: an average would hide a hopper's short bursts."""
    if len(values) <= count:
        return values
    return np.maximum.reduceat(values, np.arange(count) * len(values) // count)
