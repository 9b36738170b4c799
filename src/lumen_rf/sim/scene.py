"""Who is on the air in a scene: the names of a location, drawn into transmitters."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from lumen_rf.data.entry import BACKGROUND
from lumen_rf.errors import LumenError
from lumen_rf.sim.channel import Channel, draw_channel
from lumen_rf.sim.design import Design, Direction, Hops, Neighbour, Train
from lumen_rf.sim.draws import Chance, chance_of, key_of
from lumen_rf.sim.profiles import CLUTTER, NOISE, RANDOM, Catalogue, catalogue, drawn
from lumen_rf.sim.schedule import Bursts, Schedule, channel_grid_hz, hop_set_hz
from lumen_rf.sim.settings import DOPPLER_HZ, Settings, require_known

MOST_NAMES = 16
PAPER_RATE_HZ = 20e6
WINDOW_S = 0.3
HEARD_SHARE = 0.975
"""The share of the sampled band in which the anti-alias filter passes at least half the amplitude."""
USUAL_NEIGHBOURS = {"field": "wifi,bluetooth"}
OTHER_END: dict[Direction, Direction] = {"control": "telemetry", "telemetry": "control"}


def in_band(center_hz: NDArray, width_hz: float, tuned_hz: float, rate_hz: float) -> NDArray[np.bool_]:
    """A burst is in band when its centre is, or when it covers a tenth of the band."""
    half_hz = HEARD_SHARE * rate_hz / 2
    return np.abs(center_hz - tuned_hz) <= half_hz + max(0, width_hz / 2 - rate_hz / 10)


@dataclass(frozen=True)
class Voice:
    """One transmitter's bursts of one kind."""

    train: Train
    schedule: Schedule
    replies: bool
    channel: Channel
    snr_db: float
    key: int
    is_link: bool
    switch: tuple[float, float, float] | None = None
    """Seconds at which it comes on and goes off, and after which that repeats."""

    @property
    def width_hz(self) -> float:
        return self.train.wave.width_mhz * 1e6

    def bursts(self, epoch: int) -> Bursts:
        sent = self.schedule.bursts(epoch, self.replies)
        if self.switch is None:
            return sent
        on_s, off_s, every_s = self.switch
        clock_s = np.maximum(sent.start_s, 0) % every_s
        return sent.where((clock_s >= on_s) & (clock_s < off_s))


@dataclass(frozen=True)
class Device:
    """A link or a neighbour in one session, with the channels of each of its trains."""

    whose: tuple[object, ...]
    design: Design
    trains: tuple[tuple[Train, NDArray[np.float64]], ...]


def _channels_hz(hops: Hops, chance: Chance, near: tuple[float, float] | None, steer: bool) -> NDArray:
    """A fixed channel, or a tight comb, lies `near` a frequency. A hop set does only if `steer` is set."""
    if near is None:
        return hop_set_hz(hops, chance)
    home_hz, reach_hz = near
    if hops.pick == 1 and not hops.also_mhz:
        grid_hz = channel_grid_hz(hops)
        distance_hz = np.abs(grid_hz - home_hz)
        close_hz = grid_hz[distance_hz <= max(reach_hz, distance_hz.min())]
        return close_hz[[int(chance() * len(close_hz))]]
    for _ in range(20):
        channels_hz = hop_set_hz(hops, chance)
        is_cluster = hops.stride is not None and np.ptp(channels_hz) < reach_hz
        if not (steer or is_cluster) or np.abs(channels_hz - home_hz).min() <= reach_hz:
            break
    return channels_hz


def _often_heard(train: Train, hops: Hops, channels_hz: NDArray, near: tuple[float, float]) -> NDArray:
    """Drop far channels from a slow hopper's set, until it is expected in band twice in each window."""
    home_hz, reach_hz = near
    distance_hz = np.abs(channels_hz - home_hz)
    visits = WINDOW_S * train.timing.repeats / (train.timing.period_s * hops.packets)
    inside = max(1, int(np.sum(distance_hz <= reach_hz)))
    return channels_hz[np.sort(distance_hz.argsort()[: max(inside, int(inside * visits / 2))])]


def _device(
    whose: tuple[object, ...], design: Design, luck: Chance, near: tuple[float, float] | None, steer: bool
) -> Device:
    trains = [train for train in design.trains if luck() < train.chance]
    if all(train.aside for train in trains):
        main = [train for train in design.trains if not train.aside]
        kept = [*trains, main[int(luck() * len(main))]]
        trains = [train for train in design.trains if train in kept]
    chance = chance_of("channels", *whose)
    shared_hz = _channels_hz(design.hops, chance, near, steer)
    channels = [_channels_hz(t.hops, chance, near, steer) if t.hops else shared_hz for t in trains]
    if steer and near is not None:
        channels = [
            own_hz if train.aside else _often_heard(train, train.hops or design.hops, own_hz, near)
            for train, own_hz in zip(trains, channels, strict=True)
        ]
    return Device(whose, design, tuple(zip(trains, channels, strict=True)))


def _tuning_hz(device: Device, home_hz: float, rate_hz: float) -> float:
    """Where an operator would listen: the usual frequency, or the nearest at which the link is heard well."""
    channels_hz = next(channels_hz for train, channels_hz in device.trains if not train.aside)
    nearest_hz = float(channels_hz[np.abs(channels_hz - home_hz).argmin()])
    if abs(nearest_hz - home_hz) <= 0.45 * rate_hz:
        return home_hz
    inside_hz = (0.05 + 0.3 * chance_of("tuning", *device.whose)()) * rate_hz
    return round(nearest_hz + math.copysign(inside_hz, home_hz - nearest_hz), -4)


def neighbour_kinds(location: str, listed: str, known: Catalogue) -> dict[str, bool]:
    """The kinds that `neighbours=` asks for, and whether each is sure to be there."""
    kinds = [kind.strip() for kind in listed.lower().split(",")]
    for kind in kinds:
        require_known(location, "neighbour", kind, [*known.neighbour, "all", "none"])
    drawn_freely = {kind: kind == "wifi" for kind in known.neighbour if "all" in kinds}
    return drawn_freely | {kind: True for kind in kinds if kind in known.neighbour}


class Scene:
    """Everything about a scene that does not depend on where the receiver is tuned later."""

    def __init__(self, location: str, names: str, settings: Settings) -> None:
        self.settings = settings
        self._known: Catalogue = catalogue(settings.profiles)
        self.names = tuple(name.strip() for name in names.split("+"))
        if len(self.names) > MOST_NAMES:
            raise LumenError(f"{location}: a scene holds at most {MOST_NAMES} names")
        for name in self.names:
            if name in self._known.sets or "," in name:
                raise LumenError(
                    f"{location}: is a data set, and one recording is needed, such as sim:air-2s"
                )
            require_known(location, "simulated signal", name, self._known.names)
        self.session = (self.names, settings.seed, settings.variant)
        self.take = (settings.state, settings.link, settings.gain, settings.env, settings.freq)
        """What sets the recordings of one session apart: they share a hop set, but no payload or noise."""
        self.center_hz = settings.freq or 0.0
        self.voices: list[Voice] = []
        for place, name in enumerate(self.names):
            if name not in (BACKGROUND, NOISE, *self._known.neighbour):
                self._add_link(name, self.names[:place].count(name))
        self.center_hz = self.center_hz or Design.model_fields["freq_mhz"].default * 1e6
        for kind, certain in self._neighbours(location).items():
            self._add_neighbours(kind, certain)

    def _add_link(self, name: str, twin: int) -> None:
        settings = self.settings
        ranges = self._known.link_ranges(name)
        if ranges is None:
            variant = settings.seed if settings.variant is None else settings.variant
            whose: tuple[object, ...] = (name, twin, settings.seed, variant)
            luck = chance_of("variant", name, twin, variant)
            design = drawn(Design, name, self._known.family[name.removeprefix(RANDOM)], luck)
            home_hz = self.center_hz or design.freq_mhz * 1e6
            device = _device(whose, design, luck, (home_hz, 0.42 * settings.rate), steer=True)
        else:
            whose = (name, twin, settings.seed)
            luck = chance_of("design", *whose)
            design = drawn(Design, name, ranges, luck)
            aircraft = self._known.aircraft.get(name)
            home_hz = ((aircraft and aircraft.freq_mhz) or design.freq_mhz) * 1e6
            device = _device(whose, design, luck, (home_hz, 0.3 * PAPER_RATE_HZ), steer=False)
        self.center_hz = self.center_hz or _tuning_hz(device, home_hz, settings.rate)
        switch = None
        if settings.on is not None or settings.off is not None:
            switch = (settings.on or 0.0, settings.off or math.inf, settings.every or math.inf)
        for direction in OTHER_END:
            if settings.link in (direction, "both"):
                snr_db = settings.value("snr", direction, *whose)
                for voice in self._voices(device, direction, snr_db):
                    # Of a burst wider than the band, it is the part in the band that has this power.
                    spill_db = 10 * math.log10(max(1, voice.width_hz / settings.rate))
                    self.voices.append(
                        replace(voice, snr_db=voice.snr_db + spill_db, is_link=name != CLUTTER, switch=switch)
                    )

    def _neighbours(self, location: str) -> dict[str, bool]:
        listed = self.settings.neighbours
        if listed is None:
            listed = "all" if BACKGROUND in self.names else USUAL_NEIGHBOURS.get(self.settings.env, "none")
        kinds = neighbour_kinds(location, listed, self._known)
        return kinds | {name: True for name in self.names if name in self._known.neighbour}

    def _add_neighbours(self, kind: str, certain: bool) -> None:
        settings = self.settings
        given_db = settings.interference
        if given_db is None and set(self.names) <= {BACKGROUND, *self._known.neighbour}:
            given_db = settings.snr if kind in self.names else None
        count, number = 1, 0
        while number < count:
            whose = (kind, number, *self.session)
            luck = chance_of("design", *whose)
            design = drawn(Neighbour, kind, self._known.neighbour[kind], luck)
            if number == 0:
                count = max(design.devices, certain)
            if count == 0:
                return
            near = (self.center_hz, 0.45 * PAPER_RATE_HZ) if certain and number == 0 else None
            device = _device(whose, design, luck, near, steer=False)
            snr_db = design.snr_db + 10 * math.log10(PAPER_RATE_HZ / settings.rate)
            self.voices += self._voices(device, "control", snr_db if given_db is None else given_db)
            snr_db += 16 * luck() - 12
            self.voices += self._voices(device, "telemetry", snr_db if given_db is None else given_db)
            number += 1

    def _voices(self, device: Device, direction: Direction, snr_db: float) -> list[Voice]:
        """All that one end of a link sends."""
        settings, whose = self.settings, device.whose
        crystal_ppm = settings.value("crystal", *whose) or 0
        if crystal_ppm == "profile":
            crystal_ppm = device.design.crystal_ppm * (2 * chance_of("ppm", *whose)() - 1)
        voices = []
        channel = None
        earlier: dict[Direction, tuple[Schedule, ...]] = dict.fromkeys(OTHER_END, ())
        for place, (train, channels_hz) in enumerate(device.trains):
            schedule = Schedule(
                timing=train.idle if train.idle and settings.state == "arming" else train.timing,
                hops=train.hops or device.design.hops,
                channels_hz=channels_hz,
                key=key_of("schedule", 0 if train.in_step else place, *whose, settings.state, settings.gain)
                >> 1,
                clock_error=crystal_ppm * 1e-6,
                reply=train.reply,
                defers_to=earlier[train.direction] if train.defers else (),
            )
            earlier[train.direction] += (replace(schedule, defers_to=()),)
            replies = train.direction != direction
            if train.reply is not None or not replies:
                channel = channel or self._channel(direction, *whose)
                key = key_of("payload", place, direction, *whose, *self.take)
                voices.append(Voice(train, schedule, replies, channel, snr_db + train.level_db, key, False))
        return voices

    def _channel(self, *whose: object) -> Channel:
        settings = self.settings
        chance = chance_of("channel", *whose)
        doppler_hz = DOPPLER_HZ[settings.state] * (0.3 + 0.7 * chance())
        if settings.doppler is not None or settings.env == "ideal":
            doppler_hz = settings.value("doppler") or 0
        delay_ns, rice_db = settings.value("multipath", *whose), settings.value("rice", *whose)
        if "off" in (settings.multipath, settings.rice):
            delay_ns = rice_db = None
        return draw_channel(delay_ns, rice_db, doppler_hz, settings.value("shadowing", *whose) or 0, chance)
