"""What a profile may say about a link: its waveforms, timing and channels."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

LONGEST_BURST_MS = 25.0
WIDEST_SPAN_MHZ = 120.0

Direction = Literal["control", "telemetry"]
Share = Annotated[float, Field(ge=0, le=1)]
BurstMs = Annotated[float, Field(ge=0.001, le=LONGEST_BURST_MS)]
WidthMhz = Annotated[float, Field(ge=0.001, le=80)]
RadioMhz = Annotated[float, Field(ge=1, le=100_000)]
Span = Annotated[float, Field(ge=1, le=8)]


class Table(BaseModel):
    """A TOML table in which a misspelt key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def explain(error: ValueError) -> str:
    """The first thing wrong with a table, in one line."""
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors()[0]
    cause = "no such key" if first["type"] == "extra_forbidden" else first["msg"]
    where = ".".join(str(part) for part in first["loc"] if not str(part).startswith("constrained-"))
    return f"{where}{': ' if where else ''}{cause.removeprefix('Value error, ')}"


class Ofdm(Table):
    kind: Literal["ofdm"]
    width_mhz: float = Field(ge=0.05, le=80)
    spacing_khz: float = Field(default=15, ge=5, le=500)
    prefix: float = Field(default=0.0703, ge=0, le=0.5)
    taper: Share = 0.2
    """The share of the prefix over which one symbol fades into the next."""
    bits: Literal[2, 4, 6] = 2
    zadoff_chu: tuple[Annotated[int, Field(ge=0)], ...] = ()
    """Which symbols of each 15 are Zadoff-Chu sequences, counting from 0."""
    training: bool = False
    """Starts as 802.11 does, with two symbols on every fourth carrier."""
    shoulder_db: float = Field(default=-35, le=0)
    span: Span = 1.2


class Fsk(Table):
    kind: Literal["fsk"]
    baud_k: float = Field(ge=1, le=20_000)
    index: float = Field(ge=0.1, le=6)
    """Twice the deviation over the baud rate."""
    bt: float = Field(default=0.5, ge=0.25, le=10)
    chips: int = Field(default=1, ge=1, le=64)
    """Chips to a bit. 11 is the Barker code."""
    preamble_bits: int = Field(default=8, ge=0)
    carrier_us: float = Field(default=0, ge=0)
    """Bare carrier before the first bit."""
    span: Span = 3.5

    @property
    def width_mhz(self) -> float:
        return self.baud_k * (self.index + 0.55) / 1e3


class Chirp(Table):
    kind: Literal["chirp"]
    width_mhz: float = Field(ge=0.05, le=20)
    spreading_factor: int = Field(ge=4, le=12)
    preamble_symbols: int = Field(default=12, ge=0)
    span: Span = 2.5


class Psk(Table):
    kind: Literal["psk"]
    baud_k: float = Field(ge=10, le=40_000)
    barker_us: float = Field(default=0, ge=0)
    """How long the burst is Barker-spread BPSK, before it turns to QPSK."""
    span: Span = 1.4

    @property
    def width_mhz(self) -> float:
        return self.baud_k * 1.45 / 1e3


class Video(Table):
    kind: Literal["video"]
    swing_mhz: float = Field(ge=0.5, le=20)
    """From sync tip to white."""
    line_us: float = Field(default=64, ge=20, le=200)
    colour_mhz: float = Field(default=4.43, ge=0, le=6)
    colour: Share = 0.1
    sound_mhz: float = Field(default=6.0, ge=0, le=8)
    sound: Share = 0.05
    detail: Share = 0.1
    """Fine grain in the picture, as a share of the swing."""
    span: Span = 1.6

    @property
    def width_mhz(self) -> float:
        return self.swing_mhz + 4


class Sweep(Table):
    kind: Literal["sweep"]
    width_mhz: WidthMhz
    cycle_ms: float = Field(ge=0.01, le=100_000)
    shape: Literal["sine", "saw"] = "sine"
    span: Span = 1.1


Wave = Annotated[Ofdm | Fsk | Chirp | Psk | Video | Sweep, Field(discriminator="kind")]


class Hops(Table):
    """The channels from `first_mhz` to `last_mhz`, or those in `list_mhz`, of which a session uses `pick`."""

    first_mhz: RadioMhz = 2402
    last_mhz: RadioMhz = 2480
    step_mhz: float = Field(default=1, ge=0.01)
    list_mhz: tuple[RadioMhz, ...] = ()
    pick: int | None = Field(default=None, ge=1)
    stride: int | None = Field(default=None, ge=1)
    """The picked channels lie this many steps apart."""
    also_mhz: tuple[RadioMhz, ...] = ()
    packets: int = Field(default=1, ge=1, le=1_000_000)
    order: Literal["shuffled", "listed", "random"] = "shuffled"

    @model_validator(mode="after")
    def _holds_channels(self) -> Self:
        if not 0 <= (self.last_mhz - self.first_mhz) / self.step_mhz <= 10_000:
            raise ValueError("first_mhz to last_mhz must hold 1 to 10,000 channels")
        return self


class Reply(Table):
    """A burst from the other end, on the channel of the packet that it answers."""

    burst_ms: BurstMs | None = None
    delay_ms: float = Field(default=0.1, ge=0, le=100)
    every: int = Field(default=1, ge=1, le=1_000_000)
    replaces: bool = False
    """Takes the packet's own slot."""
    own_channel: bool = False
    """Hops too, as in Bluetooth."""
    each_repeat: bool = False
    """Answers each of a period's repeats, and not only the last."""


class Timing(Table):
    """Give `burst_ms` with `period_ms`, `gap_ms` or `duty`; or `period_ms` with `duty`."""

    burst_ms: BurstMs | None = None
    period_ms: float | None = Field(default=None, ge=0.05, le=100_000)
    gap_ms: float | None = Field(default=None, ge=0, le=100_000)
    duty: float | None = Field(default=None, ge=1e-6, le=1)
    repeats: int = Field(default=1, ge=1, le=100)
    repeat_gap_ms: float = Field(default=0.1, ge=0, le=1000)
    jitter_ms: float = Field(default=0, ge=0, le=1000)
    shortest: float = Field(default=1, gt=0, le=1)
    """Lengths vary from this share of `burst_ms` up to all of it."""
    skip: Share = 0
    sporadic: bool = False
    """Bursts come at random, with the period as their mean spacing."""
    clump: float = Field(default=0, ge=0, le=0.99)
    """The chance that a sporadic burst follows the last one at once."""

    @model_validator(mode="after")
    def _adds_up(self) -> Self:
        given = [value is not None for value in (self.burst_ms, self.period_ms, self.gap_ms, self.duty)]
        if sum(given) != 2 or not (given[0] or (given[1] and given[3])):
            raise ValueError("give burst_ms with one of period_ms, gap_ms and duty, or period_ms with duty")
        if self.length_s > LONGEST_BURST_MS / 1e3:
            raise ValueError(f"a burst lasts at most {LONGEST_BURST_MS:g} ms; for no pause, give duty = 1")
        if self.busy_s > self.period_s * (1 + 1e-9):
            raise ValueError("the bursts do not fit in the period")
        if self.period_s < 50e-6 * self.repeats:
            raise ValueError("a train holds at most 20,000 bursts a second")
        return self

    @property
    def length_s(self) -> float:
        return (self.burst_ms or (self.period_ms or 0) * (self.duty or 0) / self.repeats) / 1e3

    @property
    def busy_s(self) -> float:
        """From the start of a period's first burst to the end of its last."""
        return self.repeats * self.length_s + (self.repeats - 1) * self.repeat_gap_ms / 1e3

    @property
    def period_s(self) -> float:
        if self.period_ms is not None:
            return self.period_ms / 1e3
        return self.busy_s / self.duty if self.duty else self.busy_s + (self.gap_ms or 0) / 1e3

    @property
    def continuous(self) -> bool:
        return self.duty == 1 and not self.sporadic


class Train(Table):
    """One kind of burst, and when and where it is sent."""

    direction: Direction = "control"
    wave: Wave
    timing: Timing
    idle: Timing | None = None
    """The timing before take-off, if it differs."""
    hops: Hops | None = None
    reply: Reply | None = None
    ramp_us: float = Field(default=2, ge=0, le=1000)
    level_db: float = Field(default=0, ge=-60, le=60)
    chance: Share = 1
    aside: bool = False
    """An occasional extra, such as a beacon, that is never all there is to a link."""
    defers: bool = False
    """Keeps off the air while an earlier train from the same end is on."""
    in_step: bool = False
    """Its periods start with those of the first train."""

    @model_validator(mode="after")
    def _fits_in_memory(self) -> Self:
        if self.wave.width_mhz * self.wave.span > WIDEST_SPAN_MHZ:
            raise ValueError(f"a wave's width times its span must be at most {WIDEST_SPAN_MHZ:g} MHz")
        return self


class Design(Table):
    """A link with all its ranges drawn."""

    trains: tuple[Train, ...] = Field(min_length=1, max_length=16)
    hops: Hops = Hops()
    """Shared by the trains that have none of their own."""
    crystal_ppm: float = Field(default=10, ge=0, le=200)
    freq_mhz: RadioMhz = 2440
    wifi_only: bool = False
    same_as: str | None = None
    """A link from which this one cannot be told in one of its directions."""

    @model_validator(mode="after")
    def _sends_something(self) -> Self:
        if all(train.aside for train in self.trains):
            raise ValueError("at least one train must not be an aside")
        return self


class Neighbour(Design):
    """One device that is not a drone."""

    devices: int = Field(default=1, ge=0, le=32)
    """How many are around on a busy sky."""
    snr_db: float = Field(ge=-30, le=80)
    """Burst power over the noise in 20 MHz."""


class Aircraft(Table):
    link: str
    freq_mhz: RadioMhz | None = None
