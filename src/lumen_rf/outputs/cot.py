"""Events as Cursor-on-Target 2.0 XML, the language of TAK.

One antenna gives no bearing and no range. So a detection is drawn where the sensor stands, with the
coverage radius as its circular error, and its remarks say so.
"""

from datetime import datetime, timedelta
from xml.etree.ElementTree import Element, SubElement, tostring

from lumen_rf.live.events import Detection, Health, format_time
from lumen_rf.outputs.base import Site
from lumen_rf.outputs.picture import class_name
from lumen_rf.units import format_si

# Atoms of unknown affiliation in the air: a drone, or no telling what. Then our own ground sensor.
TYPES = {"known": "a-u-A-M-F-Q", "unknown": "a-u-A"}
SENSOR_TYPE = "a-f-G-E-S"
NOT_KNOWN_M = "9999999.0"


def detection_xml(detection: Detection, site: Site, time: datetime, valid_s: float) -> bytes:
    """A `lost` detection replaces its marker with one that is stale at once."""
    lost = detection.type == "lost"
    facts = [f"confidence {detection.confidence:.0%}"] if detection.status == "known" else []
    if detection.frequency_hz is not None:
        facts.append(format_si(detection.frequency_hz, "Hz"))
    if detection.bandwidth_hz is not None:
        facts.append(f"{format_si(detection.bandwidth_hz, 'Hz')} wide")
    if detection.level_dbfs is not None:
        facts.append(f"{detection.level_dbfs:.0f} dBFS")
    if detection.simulated:
        facts.append("class learned from simulated signals")
    name = class_name(detection)
    remarks = (
        f"{', '.join([name, *facts])}. {'No longer heard' if lost else 'Heard'} by {site.name}. "
        "The position is the sensor's, not the transmitter's."
    )
    event = _event(
        f"lumen-rf.{site.slug}.{detection.id}", TYPES[detection.status], time, 1 if lost else valid_s
    )
    return _finish(event, site, f"{name} (lost)" if lost else name, remarks, detection.simulated_source)


def sensor_xml(health: Health, site: Site, valid_s: float) -> bytes:
    """The sensor's own marker, which says when it is deaf and goes stale when it dies."""
    event = _event(f"lumen-rf.{site.slug}", SENSOR_TYPE, health.time, valid_s)
    callsign = site.name if health.hearing else f"{site.name} (DEAF)"
    remarks = "Drone link sensor, " + ("listening." if health.hearing else f"deaf: {health.reason}.")
    return _finish(event, site, callsign, remarks, health.simulated_source)


def _event(uid: str, kind: str, time: datetime, valid_s: float) -> Element:
    now, stale = format_time(time), format_time(time + timedelta(seconds=valid_s))
    # m-c: the coordinates come from a machine's configuration.
    return Element("event", version="2.0", uid=uid, type=kind, how="m-c", time=now, start=now, stale=stale)


def _finish(event: Element, site: Site, callsign: str, remarks: str, simulated: bool) -> bytes:
    if simulated:
        event.set("opex", "s")
        callsign, remarks = f"SIMULATED {callsign}", f"SIMULATED. {remarks}"
    position = {"lat": f"{site.latitude:.7f}", "lon": f"{site.longitude:.7f}", "ce": f"{site.radius_m:.1f}"}
    SubElement(event, "point", position, hae=NOT_KNOWN_M, le=NOT_KNOWN_M)
    detail = SubElement(event, "detail")
    SubElement(detail, "contact", callsign=_printable(callsign))
    SubElement(detail, "remarks").text = _printable(remarks)
    return b'<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(event, "unicode").encode()


def _printable(text: str) -> str:
    """XML has no way to write most control characters, even escaped."""
    return "".join(character if character.isprintable() else " " for character in text)
