"""`lumen-rf watch`"""

import json
import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

import typer

from lumen_rf.cli.options import Format, Json, Rate

_RADIO, _OUTPUTS, _PAGE = "Radio", "Outputs", "Live page"


def _option(name: str, help: str, panel: str | None = None, metavar: str | None = None) -> Any:
    return typer.Option(name, help=help, rich_help_panel=panel, metavar=metavar, show_default=False)


def command(
    model: Annotated[str | None, typer.Argument(metavar="MODEL", help="A model file, or 'starter'.")] = None,
    source: Annotated[
        str | None, typer.Argument(metavar="SOURCE", help="soapy:ARGS, zmq:ADDRESS, sim:SCENE, a file or -.")
    ] = None,
    config: Annotated[Path | None, _option("--config", "Settings in a TOML file. Flags win over it.")] = None,
    as_json: Json = False,
    realtime: Annotated[
        bool | None, _option("--realtime/--flat-out", "Pace of a replay: flat out, unless --web is given.")
    ] = None,
    save_unknown: Annotated[
        Path | None, _option("--save-unknown", "Keep the samples of unknown links here.", metavar="DIR")
    ] = None,
    freq: Annotated[
        list[str] | None, _option("--freq", "Centre frequency. Several are visited in turn.", _RADIO)
    ] = None,
    dwell: Annotated[float | None, _option("--dwell", "Seconds at each frequency.", _RADIO)] = None,
    gain: Annotated[float | None, _option("--gain", "Receiver gain in dB.", _RADIO)] = None,
    format: Format = None,
    rate: Rate = None,
    scale: Annotated[float | None, _option("--scale", "Multiplies amplitude.", "Raw samples")] = None,
    to: Annotated[
        list[str] | None, _option("--to", "A .jsonl file, mqtt://, tak+tcp:// or https://.", _OUTPUTS, "URL")
    ] = None,
    name: Annotated[str | None, _option("--name", "The sensor's name, if not the host's.", _OUTPUTS)] = None,
    lat: Annotated[float | None, _option("--lat", "The sensor's latitude in degrees.", _OUTPUTS)] = None,
    lon: Annotated[float | None, _option("--lon", "The sensor's longitude in degrees.", _OUTPUTS)] = None,
    radius: Annotated[float | None, _option("--radius", "How far it hears, in metres.", _OUTPUTS)] = None,
    web: Annotated[int | None, _option("--web", "Serve the live page on this port.", _PAGE, "PORT")] = None,
    web_host: Annotated[
        str | None, _option("--web-host", "Listen beyond 127.0.0.1; needs LUMEN_RF_WEB_TOKEN.", _PAGE)
    ] = None,
    history: Annotated[Path | None, _option("--history", "The page's SQLite file.", _PAGE)] = None,
) -> None:
    """Listen to a radio, and say when a drone's link comes on the air and when it goes."""
    from lumen_rf.live.stopping import stop_on_signal

    with stop_on_signal() as stop:
        from lumen_rf.live.events import event_json
        from lumen_rf.sensor import load_settings, run_sensor

        flags = _given(
            model=model,
            source=source,
            realtime=realtime,
            save_unknown=save_unknown,
            freq=freq or None,
            dwell_s=dwell,
            gain=gain,
            format=format,
            rate=rate,
            scale=scale,
            to=to or None,
            site=_given(name=name, latitude=lat, longitude=lon, radius_m=radius) or None,
            web=_given(port=web, host=web_host, history=history) or None,
        )
        settings, for_people = load_settings(config, flags), sys.stdout.isatty() and not as_json
        if for_people:
            from lumen_rf.live.terminal import HEALTH_S, show_events

            if "health_s" not in settings.model_fields_set:
                settings = settings.model_copy(update={"health_s": HEALTH_S})
        with closing(run_sensor(settings, stop)) as events:
            if for_people:
                show_events(events)
            else:
                for event in events:
                    print(json.dumps(event_json(event)), flush=True)


def _given(**flags: Any) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value is not None}
