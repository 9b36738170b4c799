"""What the files of public drone data sets do not say about themselves, known from their names."""

import re
from pathlib import Path

from lumen_rf.errors import LumenError
from lumen_rf.sources.base import SourceOptions
from lumen_rf.units import parse_hz

_DRONEDETECT_FOLDER = re.compile(r"[A-Z0-9]{3}_(?:ON|HO|FY)")
_DRONEDETECT_FILE = re.compile(r"[A-Z0-9]{3}_\d{4}_\d{2}\.dat")
DRONERFA_FILE = re.compile(r"(?P<flight>(?P<code>T[01]{4,5})(?:_D[01]{2})?_S[01]{1,2})[01]{3}\.mat")
DRONERFB_FILE = re.compile(
    r"(?P<capture>(?P<model>[A-Z])\d+_(?:IN|OUT)(?:_S\d+)?|background(?:_\w+)?)_slice_\d+\.mat"
)
_RFUAV_FILE = re.compile(r"(?P<pack>.+)_[\d.]+-[\d.]+s\.iq|(?P<whole>pack\d+)\.iq")

MAX_XML_BYTES = 1 << 20

_UNUSABLE = {
    re.compile(r"[01]{5}[LH]_\d+\.csv"): (
        "belongs to the DroneRF data set, which holds real-valued amplitudes as text, not IQ samples"
    ),
    re.compile(r"IQdata_sample\d+_target\d+_snr-?\d+\.pt|dataset\.pt"): (
        "belongs to the Noisy Drone RF data set: its files are pickles, which are not safe to load, "
        "hold 75 ms at most, and name no recording, so no split of them is free of leakage"
    ),
}


def refuse_unusable(path: Path) -> None:
    """Say why, if the file belongs to a public data set that cannot be used."""
    for pattern, reason in _UNUSABLE.items():
        if pattern.fullmatch(path.name):
            raise LumenError(f"{path}: {reason}")


def is_dronedetect(path: Path) -> bool:
    folder = path.absolute().parent.name
    return bool(_DRONEDETECT_FILE.fullmatch(path.name) and _DRONEDETECT_FOLDER.fullmatch(folder))


def rfuav_pack(path: Path) -> str | None:
    """The name of the RFUAV pack that this file is a piece of."""
    match = _RFUAV_FILE.fullmatch(path.name)
    pack = match and (match["pack"] or match["whole"])
    return (
        pack if pack and (re.fullmatch(r"pack\d+", pack) or path.with_name(f"{pack}.xml").is_file()) else None
    )


def dronerfb_listing(path: Path) -> Path | None:
    """DroneRFb-DIR's test files are only numbered. A list beside their folder gives their first names."""
    if path.suffix != ".mat" or not path.stem.isdecimal():
        return None
    folder = path.absolute().parent
    listing = folder.parent / f"{folder.name}_labels.txt"
    return listing if listing.is_file() else None


def companions(path: Path) -> list[Path]:
    """The XML file that describes an RFUAV pack, if this is a piece of one."""
    xml = path.with_name(f"{pack}.xml") if (pack := rfuav_pack(path)) else None
    return [xml] if xml and xml.is_file() else []


def raw_options(path: Path) -> SourceOptions:
    """Sample type, rate and frequency, for a headerless file of a known set."""
    if is_dronedetect(path):
        return SourceOptions("cf32", 60e6, 2437.5e6)
    for xml in companions(path):
        fields = _rfuav_fields(xml)
        try:
            return SourceOptions("cf32", parse_hz(fields["SampleRate"]), parse_hz(fields["CenterFrequency"]))
        except KeyError as error:
            raise LumenError(f"{xml}: has no {error.args[0]}") from error
        except LumenError as error:
            raise LumenError(f"{xml}: {error}") from error
    return SourceOptions()


def _rfuav_fields(xml: Path) -> dict[str, str]:
    from xml.etree import ElementTree

    if xml.stat().st_size > MAX_XML_BYTES:
        raise LumenError(f"{xml}: is over {MAX_XML_BYTES >> 20} MiB, too large to describe a pack")
    try:
        return {element.tag: (element.text or "").strip() for element in ElementTree.parse(xml).iter()}
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise LumenError(f"{xml}: is damaged ({error})") from error
