"""The live pipeline: one thread reads, one judges, and one keeps an eye on both."""

import logging
import threading
from collections.abc import Generator
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from lumen_rf.errors import LumenError
from lumen_rf.features.extractor import rate_ratio
from lumen_rf.live.buffer import POLL_S, Buffer
from lumen_rf.live.events import Event, Health, OutputState, Snapshot
from lumen_rf.live.health import Monitor
from lumen_rf.live.reader import Reader
from lumen_rf.live.settings import WatchSettings
from lumen_rf.live.strangers import StrangerClips
from lumen_rf.live.tracker import Tracker, Window
from lumen_rf.live.tuning import SourceName, Tour, open_receiver
from lumen_rf.model.judgement import Judgement
from lumen_rf.model.model import Model, load_model
from lumen_rf.sources.arrays import ArraySource
from lumen_rf.sources.base import SourceInfo, SourceOptions
from lumen_rf.sources.formats import parse_format
from lumen_rf.sources.radios.soapy import SoapyRadio
from lumen_rf.units import format_si

log = logging.getLogger(__name__)

QUEUED_EVENTS = 10_000


class Listener:
    """Is told everything at once, from the pipeline's threads, so its methods must not wait."""

    def send(self, event: Event) -> None:
        """Take an event, whether or not anyone is reading `watch`."""

    def show(self, snapshot: Snapshot) -> None:
        """Take a judged segment."""

    def states(self) -> tuple[OutputState, ...]:
        """What `health` should say about outputs."""
        return ()


def watch(
    model: Model | str | Path,
    source: SourceName,
    settings: WatchSettings | None = None,
    *,
    listener: Listener | None = None,
    stop: threading.Event | None = None,
) -> Generator[Event, None, None]:
    """Listen to a source, and yield `detected`, `updated`, `lost` and `health` events.

    When the source ends or `stop` is set, the pending `lost` events and a last `health` follow.
    """
    model = load_model(model)
    with ExitStack() as cleanup:
        pipeline = _Pipeline(
            model, source, settings or WatchSettings(), listener or Listener(), stop, cleanup
        )
        yield from pipeline.run()


class _Pipeline:
    def __init__(
        self,
        model: Model,
        what: SourceName,
        settings: WatchSettings,
        listener: Listener,
        stop: threading.Event | None,
        cleanup: ExitStack,
    ) -> None:
        front_end = model.card.front_end
        source = open_receiver(what, settings.source_options(), settings.gain, front_end.sample_rate_hz)
        reader = Reader(source, settings.buffer_s, realtime=settings.realtime, stop=stop)
        self._reader = cleanup.enter_context(closing(reader))
        info, window_s = source.info, front_end.depth * front_end.segment_s
        if settings.gain is not None and not isinstance(source, SoapyRadio):
            raise LumenError(f"{info.name}: has no gain to set; --gain is for soapy: radios")
        if len(settings.freq) > 1:
            dwell_s = round(settings.dwell_s / front_end.segment_s) * front_end.segment_s
            if dwell_s < window_s:
                raise LumenError(f"dwell_s must be at least the model's window of {window_s:g} s")
            reader.tour = Tour(source, settings.freq, dwell_s)
            places = ", ".join(format_si(center_hz, "Hz") for center_hz in settings.freq)
            log.info("visiting %s in turn: the revisit time is %.2f s", places, reader.tour.revisit_s)
        rate_ratio(front_end, info)  # A rate that cannot be judged is refused before anything starts.
        if reader.live:
            _warm_up(model, info)
        self._model, self._listener = model, listener
        self._tracker = Tracker(settings.debounce, window_s, info.simulated)
        self._monitor = Monitor(reader, settings.health_s, window_s)
        self._clips = None
        if settings.save_unknown:
            clips = StrangerClips(settings.save_unknown, settings.save_limit_gb, info, self._reader.lossy)
            self._clips = cleanup.enter_context(closing(clips))
        self._events: Buffer[Event] = Buffer(QUEUED_EVENTS, lossy=self._reader.live)
        self._publishing = threading.Lock()
        self._judging = True
        self._began = self._heard = datetime.now(UTC)

    def run(self) -> Generator[Event, None, None]:
        ended = threading.Event()
        judge = threading.Thread(target=self._judge, name="judge", daemon=True)
        judge.start()
        threading.Thread(target=self._supervise, args=(ended,), name="health", daemon=True).start()
        try:
            yield from self._events.drain()
        finally:
            ended.set()
            self._reader.stop()
            self._events.close()
            judge.join()

    def _judge(self) -> None:
        failure = None
        try:
            for judgement in self._model.judge(self._reader, live=self._reader.live or bool(self._clips)):
                self._take(judgement)
                del judgement  # Its samples would count against the memory of the buffer.
        except BaseException as error:
            failure = error
        try:
            self._reader.close()
            with self._publishing:
                self._judging = False
                for event in self._tracker.finish():
                    self._publish(event)
                self._publish(self._monitor.report("the sensor has failed" if failure else "stopped"))
        finally:
            self._events.close(failure)

    def _take(self, judgement: Judgement) -> None:
        verdict, newest, features = judgement.verdict, judgement.newest, judgement.features
        center_hz = self._reader.info.center_hz if newest.center_hz is None else newest.center_hz
        time = (newest.ended or self._began + timedelta(seconds=verdict.end_s)).astimezone(UTC)
        with self._publishing:
            self._heard = time
            self._monitor.judged(
                verdict.start_s, verdict.end_s, center_hz, features.power_dbfs, features.clipped
            )
            self._publish(self._monitor.due())
            for event in self._tracker.update(
                Window(verdict, time, center_hz, judgement.link, judgement.clearance)
            ):
                self._publish(event)
        self._listener.show(Snapshot(time, center_hz, self._reader.info.sample_rate_hz, judgement))
        stranger = verdict.status == "unknown" and self._tracker.id_of(None)
        if self._clips and stranger and newest.segment:
            self._clips.offer(stranger, time, newest.segment)

    def _supervise(self, ended: threading.Event) -> None:
        """Health goes out even when no segment comes to prompt it."""
        while not ended.wait(2 * POLL_S):
            with self._publishing:
                if self._judging:
                    self._publish(self._monitor.due())

    def _publish(self, event: Event | None) -> None:
        if event is None:
            return
        if isinstance(event, Health):
            event = replace(event, active=self._tracker.active, outputs=self._listener.states())
            if not self._reader.live:  # A flat-out replay runs ahead of the clock.
                event = replace(event, time=max(event.time, self._heard))
        self._listener.send(event)
        if dropped := self._events.put(event):
            log.warning("nothing is reading the events, so %d of them were dropped", len(dropped))


def _warm_up(model: Model, info: SourceInfo) -> None:
    """Compile and plan before the radio starts, which would otherwise overflow while that is done."""
    dtype = parse_format(info.format, info.name).newbyteorder("=")
    samples = np.zeros((round(model.card.front_end.segment_s * info.sample_rate_hz), 2), dtype)
    samples[:: 1 << 16] = 100
    for judgement in model.judge(ArraySource(samples, SourceOptions(None, info.sample_rate_hz), info.name)):
        judgement.rehearse()
