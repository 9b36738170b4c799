"""Whether the sensor can hear, so that a deaf one never passes for a quiet sky."""

import math
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime

import psutil

from lumen_rf.live.events import Health
from lumen_rf.live.reader import Reader

DEAF_AFTER_S = 2.5
USELESS_AFTER_S = 1.0
"""This much signal that is all zeros, or overloaded, means that the sensor is deaf."""
SILENCE_DBFS = -190.0
OVERLOADED = 0.25
CLIPPING = 0.001
BUSY = 0.8
COVERAGE = 0.8
"""A warning is due when less than this share of the expected signal was judged."""
COVERAGE_OVER_S = 3.0


@dataclass
class Levels:
    """Mean level and clipping over a number of segments."""

    count: int = 0
    _power: float = 0.0
    _clipped: float = 0.0

    def add(self, power_dbfs: float, clipped: float) -> None:
        self.count += 1
        self._power += 10 ** (power_dbfs / 10)
        self._clipped += clipped

    @property
    def level_dbfs(self) -> float | None:
        return round(10 * math.log10(self._power / self.count + 1e-20), 1) if self.count else None

    @property
    def clipped(self) -> float | None:
        return round(self._clipped / self.count, 6) if self.count else None


@dataclass
class _Interval:
    """What has happened since the last report, and the count of gaps at that time."""

    gaps: int = 0
    judged_s: float = 0.0
    busy_s: float = 0.0
    began: float = field(default_factory=time.monotonic)
    levels: Levels = field(default_factory=Levels)


class Monitor:
    """Watches the reader and the judged segments. Its caller keeps two threads from using it at once."""

    def __init__(self, reader: Reader, interval_s: float, window_s: float) -> None:
        self._reader, self._interval_s, self._window_s = reader, interval_s, window_s
        self._interval = _Interval()
        self._began = self._judged_at = time.monotonic()
        self._waited_s = self._end_s = self._useless_s = 0.0
        self._useless: str | None = None
        self._segments = 0
        self._center_hz = reader.info.center_hz
        self._said: tuple[str | None] | None = None

    def judged(
        self, start_s: float, end_s: float, center_hz: float | None, power_dbfs: float, clipped: float
    ) -> None:
        """Note a window, with the level and clipping of its newest segment."""
        now, interval = time.monotonic(), self._interval
        new_s = max(0.0, end_s - max(start_s, self._end_s))
        interval.judged_s += new_s
        interval.busy_s += now - self._judged_at - (self._reader.waited_s - self._waited_s)
        self._judged_at, self._waited_s, self._end_s = now, self._reader.waited_s, end_s
        interval.levels.add(power_dbfs, clipped)
        self._segments += 1
        self._center_hz = center_hz
        if power_dbfs < SILENCE_DBFS:
            self._useless = "the samples are all zero"
        elif clipped > OVERLOADED:
            self._useless = "the receiver is overloaded; lower its gain"
        elif end_s - start_s < self._window_s / 4:
            self._useless = "the samples come in scraps too short to judge"
        else:
            self._useless = None
        self._useless_s = self._useless_s + new_s if self._useless else 0.0

    def due(self) -> Health | None:
        """A report, if it is time for one or the sensor's hearing has changed."""
        reason = self._why_deaf()
        if self._said is None and reason is None and not self._segments:
            return None
        if self._said == (reason,) and time.monotonic() - self._interval.began < self._interval_s:
            return None
        return self.report(reason)

    def report(self, reason: str | None) -> Health:
        """A report now. The sensor is deaf if there is a reason."""
        reader, interval = self._reader, self._interval
        self._interval, self._said = _Interval(gaps=reader.gaps), (reason,)
        load = round(max(0.0, interval.busy_s) / interval.judged_s, 3) if interval.judged_s else None
        return Health(
            time=datetime.now(UTC),
            hearing=reason is None,
            reason=reason,
            warnings=tuple(self._warnings(interval, load)) if reason is None else (),
            source=reader.info.name,
            simulated_source=reader.info.simulated,
            uptime_s=round(time.monotonic() - self._began, 1),
            interval_s=self._interval_s,
            center_hz=self._center_hz,
            sample_rate_hz=reader.info.sample_rate_hz,
            revisit_s=round(reader.tour.revisit_s, 2) if reader.tour else None,
            level_dbfs=interval.levels.level_dbfs,
            clipped=interval.levels.clipped,
            segments=self._segments,
            lost_samples=reader.lost_samples,
            gaps=reader.gaps,
            reopens=reader.radio.reopens if reader.radio else 0,
            load=load,
            temperature_c=_temperature_c(),
        )

    def _why_deaf(self) -> str | None:
        reader, now = self._reader, time.monotonic()
        if reader.radio and reader.radio.fault:
            return reader.radio.fault
        if reader.live and now - self._judged_at > DEAF_AFTER_S + self._window_s:
            arriving = now - reader.arrived_at < DEAF_AFTER_S
            return "samples arrive, but none are being judged" if arriving else "no samples are arriving"
        if self._said and self._said[0] and self._judged_at < self._interval.began:
            return self._said[0]  # It hears again only once it has judged something.
        return self._useless if self._useless_s >= USELESS_AFTER_S - 1e-6 else None

    def _warnings(self, interval: _Interval, load: float | None) -> list[str]:
        reader, elapsed_s = self._reader, time.monotonic() - interval.began
        gaps, clipped = reader.gaps - interval.gaps, interval.levels.clipped or 0.0
        coverage = interval.judged_s / max(elapsed_s, 1e-9)
        expected = reader.tour.listening_share if reader.tour else 1.0
        checks = {
            f"{clipped:.1%} of samples clip; lower the gain": clipped > CLIPPING,
            f"samples were lost in {gaps} gap(s)": gaps > 0,
            "processing barely keeps up": reader.live and (load or 0) > BUSY,
            f"only {coverage:.0%} of the time was judged; check the sample rate and the link to the radio": (
                reader.live and elapsed_s >= COVERAGE_OVER_S and coverage < COVERAGE * expected
            ),
        }
        return [warning for warning, applies in checks.items() if applies]


def _temperature_c() -> float | None:
    """The hottest of the system's sensors."""
    chips = psutil.sensors_temperatures() if hasattr(psutil, "sensors_temperatures") else {}
    return max((round(sensor.current, 1) for chip in chips.values() for sensor in chip), default=None)
