"""Numbers as people write them for radios: 20e6, 20M, 2.45G."""

import math
import re

from lumen_rf.errors import LumenError

_PREFIXES = {"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9}
_QUANTITY = re.compile(r"(.*?)\s*([kmg]?)(?:hz|s/s|sps)?", re.IGNORECASE | re.DOTALL)


def parse_hz(text: str | float) -> float:
    """Read a positive frequency or sample rate."""
    match = _QUANTITY.fullmatch(str(text).strip())
    assert match is not None
    try:
        value = round(float(match[1]) * _PREFIXES[match[2].lower()], 6)
    except ValueError:
        value = math.nan
    if not 0 < value < math.inf:
        raise LumenError(f"{text!r} is not a frequency or rate; write it like 20e6, 20M or 2.45G")
    return value


def format_si(value: float, unit: str) -> str:
    """Write 2.45e9 and "Hz" as "2.45 GHz"."""
    for prefix, size in (("G", 1e9), ("M", 1e6), ("k", 1e3)):
        if abs(value) >= size:
            return f"{value / size:.6g} {prefix}{unit}"
    return f"{value:.6g} {unit}"
