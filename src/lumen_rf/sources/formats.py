"""Sample types, and what recorders' file names say about their samples."""

import re
from pathlib import Path

import numpy as np

from lumen_rf.errors import LumenError
from lumen_rf.sources.base import SourceInfo, SourceOptions
from lumen_rf.units import parse_hz

NO_OPTIONS = SourceOptions()

_ALIASES = {
    **{"fc64": "cf64", "fc32": "cf32", "complex128": "cf64", "complex64": "cf32"},
    **{"cs32": "ci32", "cs16": "ci16", "sc16": "ci16", "cs8": "ci8", "sc8": "ci8"},
}
_TYPES = ("f64", "f32", "i32", "i16", "i8", "u32", "u16", "u8")
_FORMAT = re.compile(rf"([cr])({'|'.join(_TYPES)})(_le|_be)?")

RAW_SUFFIXES = {
    **{f".c{name}": f"c{name}" for name in _TYPES},
    **{f".{alias}": name for alias, name in _ALIASES.items()},
    ".cfile": "cf32",
    # Universal Radio Hacker counts the bits of I and Q together.
    ".complex": "cf32",
    ".complex16s": "ci8",
    ".complex16u": "cu8",
    ".complex32s": "ci16",
    ".complex32u": "cu16",
}
UNTYPED_SUFFIXES = (".dat", ".bin", ".iq", ".raw")

_GQRX = re.compile(r"gqrx_\d{8}_\d{6}_(\d+)_(\d+)_fc")
_URH = re.compile(r"-\d{8}_\d{6}-(\d+(?:_\d+)?[KMG]?)Hz-(\d+(?:_\d+)?[KMG]?)Sps")
_WORD = r"(?<![^\W_])(?<!\d[.,])(?:{})(?![^\W_])"
# As in rtl_433, a bare M is a frequency and a bare k is a rate. One digit before a k is more often a camera.
_CENTER = re.compile(_WORD.format(r"\d+(?:\.\d+)?(?:(?i:[kmg]?hz)|[MG])"))
_RATE = re.compile(_WORD.format(r"\d+(?:\.\d+)?(?i:[kmg]?sps)|\d{2,}(?:\.\d+)?k"))


def parse_format(text: str, name: str) -> np.dtype:
    """The type of each half of a sample, from SigMF's name for it or a short one."""
    key = text.strip().lower()
    match = _FORMAT.fullmatch(_ALIASES.get(key, key))
    if match is None:
        raise LumenError(
            f"{name}: unknown sample type {text!r}; use cf32, ci16, ci8, cu8 or a SigMF name such as ci32_be"
        )
    if match[1] == "r":
        raise LumenError(f"{name}: holds real-valued samples ({key}), and only complex IQ can be judged")
    return np.dtype(f"{'>' if match[3] == '_be' else '<'}{match[2][0]}{int(match[2][1:]) // 8}")


def format_name(dtype: np.dtype) -> str:
    """SigMF's name for complex samples whose halves have this type."""
    order = {"<": "_le", ">": "_be", "|": ""}[dtype.str[0]]
    return f"c{dtype.kind}{8 * dtype.itemsize}{order}"


def options_from_name(path: Path) -> SourceOptions:
    """What a file's name says. A name with two frequencies, or two rates, says nothing about them."""
    format = RAW_SUFFIXES.get(path.suffix.lower())
    if match := _GQRX.search(path.stem):
        return SourceOptions(format or "cf32", _only([match[2]]), _only([match[1]]))
    if match := _URH.search(path.stem):
        center, rate = (word.replace("_", ".") for word in match.groups())
        return SourceOptions(format, _only([rate]), _only([center]))
    return SourceOptions(format, _only(_RATE.findall(path.name)), _only(_CENTER.findall(path.name)))


def _only(words: list[str]) -> float | None:
    values = {parse_hz(word) for word in words if re.search("[1-9]", word)}
    return values.pop() if len(values) == 1 else None


def merge_options(*layers: SourceOptions) -> SourceOptions:
    """Take each field from the first layer that has it. Scales multiply."""
    return SourceOptions(
        format=next((o.format for o in layers if o.format is not None), None),
        sample_rate_hz=next((o.sample_rate_hz for o in layers if o.sample_rate_hz is not None), None),
        center_hz=next((o.center_hz for o in layers if o.center_hz is not None), None),
        scale=float(np.prod([o.scale for o in layers])),
    )


def required_dtype(name: str, options: SourceOptions) -> np.dtype:
    """The sample type of headerless samples, which is never guessed."""
    if options.format is None:
        also = "" if options.sample_rate_hz else " and --rate (such as 20M)"
        raise LumenError(f"{name}: the sample type is not known; give --format (cf32, ci16, ci8, cu8){also}")
    return parse_format(options.format, name)


def describe(name: str, dtype: np.dtype, samples: int | None, options: SourceOptions) -> SourceInfo:
    """Check that there are samples, and that enough is known to judge them."""
    if samples == 0:
        raise LumenError(f"{name}: is empty: it holds no samples")
    if format_name(dtype)[1:].partition("_")[0] not in _TYPES:
        raise LumenError(f"{name}: unknown sample type {dtype}; convert the samples to complex64")
    if options.sample_rate_hz is None:
        raise LumenError(f"{name}: the sample rate is not known; give --rate, such as --rate 20M")
    if not 0 < options.sample_rate_hz < np.inf:
        raise LumenError(f"{name}: the sample rate must be a positive number, not {options.sample_rate_hz}")
    return SourceInfo(
        name, format_name(dtype), float(options.sample_rate_hz), options.center_hz, samples, options.scale
    )


def whole_samples(name: str, size_bytes: int, sample_bytes: int) -> int:
    """How many samples fill this many bytes exactly."""
    samples, extra = divmod(size_bytes, sample_bytes)
    if extra:
        raise LumenError(
            f"{name}: is cut short, or its sample type is wrong: "
            f"{size_bytes:,} bytes is not a whole number of {sample_bytes}-byte samples"
        )
    return samples
