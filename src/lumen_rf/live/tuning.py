"""Opening a source to listen to, and visiting several centre frequencies in turn."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path

from numpy.typing import NDArray

from lumen_rf.errors import LumenError
from lumen_rf.sources.base import Block, Source, SourceOptions
from lumen_rf.sources.opening import open_source, scheme_of

SourceName = str | Path | NDArray | Source


def open_receiver(
    what: SourceName, options: SourceOptions, gain_db: float | None, rate_hz: float | None = None
) -> Source:
    """Open any source. A SoapySDR radio is also given the gain, and `rate_hz` if the options name no rate."""
    if isinstance(what, str) and scheme_of(what) == "soapy":
        options = replace(options, sample_rate_hz=options.sample_rate_hz or rate_hz)
        what = what if gain_db is None else f"{what},gain={gain_db:g}"
    return open_source(what, options)


class Tour:
    """Stays for `dwell_s`, a whole number of blocks, at each frequency."""

    def __init__(self, source: Source, centers_hz: Sequence[float], dwell_s: float) -> None:
        tune = getattr(source, "tune", None)
        if tune is None:
            raise LumenError(f"{source.info.name}: cannot be tuned, so give one --freq, not several")
        for center_hz in reversed(centers_hz):  # One that is out of range should be refused now.
            tune(center_hz)
        self._source, self._tune, self._centers_hz, self._dwell_s = source, tune, centers_hz, dwell_s
        self.revisit_s = len(centers_hz) * (dwell_s + getattr(source, "settle_s", 0.0))
        """Planned at first, and then as measured over the last round."""
        self.listening_share = len(centers_hz) * dwell_s / self.revisit_s

    def blocks(self, size: int) -> Iterator[Block]:
        rate_hz = self._source.info.sample_rate_hz
        dwell = size * round(self._dwell_s * rate_hz / size)
        onward = cycle([*self._centers_hz[1:], self._centers_hz[0]])
        heard, round_ended = 0, None
        for block in self._source.blocks(size):
            yield block
            heard += len(block.samples)
            if heard >= dwell:
                heard, center_hz = 0, next(onward)
                self._tune(center_hz)
                if center_hz == self._centers_hz[0]:
                    if round_ended is not None:
                        self.revisit_s = (block.start - round_ended) / rate_hz
                    round_ended = block.start
