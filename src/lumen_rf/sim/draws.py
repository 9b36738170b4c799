"""Seeds, and the ranges that a profile may give in place of any value."""

import hashlib
import math
from collections.abc import Callable
from random import Random
from typing import Any

Chance = Callable[[], float]
"""Gives a number from 0 up to 1."""


def key_of(*parts: object) -> int:
    """A 63-bit seed that depends on every part, and is the same in every process."""
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=8).digest(), "little") >> 1


def chance_of(*parts: object) -> Chance:
    """A stream of its own for each purpose, so that changing one setting leaves all other draws alone."""
    return Random(key_of(*parts)).random


def _between(limits: list[float], share: float) -> float:
    low, high = limits
    return low + (high - low) * share


def _log_between(limits: list[float], share: float) -> float:
    low, high = limits
    return low * math.pow(high / low, share)


_RANGES: dict[str, Callable[[list, float], Any]] = {
    "uniform": _between,
    "log": _log_between,
    "integer": lambda limits, share: math.floor(_between(limits, share) + share),
    "choice": lambda options, share: options[int(share * len(options))],
}


def draw(value: Any, chance: Chance) -> Any:
    """Replace each range, such as `{uniform = [1, 2]}`, with one of its values, however deep it lies."""
    if isinstance(value, list):
        return [draw(item, chance) for item in value]
    if not isinstance(value, dict):
        return value
    if len(value) == 1 and (kind := next(iter(value))) in _RANGES:
        try:
            picked = _RANGES[kind](value[kind], chance())
        except (TypeError, ValueError, LookupError, ArithmeticError):
            raise ValueError(f"{kind} = {value[kind]!r} is not a valid range") from None
        return draw(picked, chance)
    return {name: draw(item, chance) for name, item in value.items()}
