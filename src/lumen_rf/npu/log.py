"""Reading the compiler's verbose log, the only place where it reports errors, targets and cycles."""

import re
from dataclasses import dataclass

_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_ERROR = re.compile(r"^E (?:RKNN: \[.*?\] )?(.+)", re.MULTILINE)
_LAYER = re.compile(
    r"^D RKNN: \[.*?\] \d+ +(\w+) +\w+ +(NPU|CPU|GPU) .*? \d+/\d+/(\d+) .*?(\S*:\S*)? *$", re.MULTILINE
)
_ENDS = ("InputOperator", "OutputOperator")
_MOVES = ("Reshape", "Transpose")


@dataclass(frozen=True)
class Layer:
    """One row of the compiler's table."""

    kind: str
    name: str
    device: str
    cycles: int

    @property
    def computes(self) -> bool:
        """False if it only moves values about."""
        return self.kind not in _MOVES


def errors_in(log: str) -> list[str]:
    """The compiler can log an error, and still write a file and report success."""
    return list(dict.fromkeys(_ERROR.findall(_COLOUR.sub("", log))))


def layers_in(log: str) -> list[Layer]:
    """All but the input and outputs, which are always the CPU's."""
    return [
        Layer(kind, name.partition(":")[2], device, int(cycles))
        for kind, device, cycles, name in _LAYER.findall(_COLOUR.sub("", log))
        if kind not in _ENDS
    ]
