"""When and where a link's bursts are sent. Nothing here knows where the receiver is tuned."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lumen_rf.sim.design import Hops, Reply, Timing
from lumen_rf.sim.draws import Chance
from lumen_rf.sim.fastmath import shares

EPOCH_S = 0.5
FIRST_S = -0.05
"""Bursts are planned an epoch at a time. The first starts early, so that a scene opens in mid-flow."""
BACKOFF_S = 1e-4
"""The mean wait within a clump of sporadic bursts."""


def epoch_of(time_s: float) -> int:
    return math.floor((time_s - FIRST_S) / EPOCH_S)


class Bursts(NamedTuple):
    """Columns with one row for each burst, in order of time."""

    start_s: NDArray[np.float64]
    end_s: NDArray[np.float64]
    center_hz: NDArray[np.float64]
    number: NDArray[np.int64]

    def where(self, keep: NDArray | slice) -> "Bursts":
        return Bursts(self.start_s[keep], self.end_s[keep], self.center_hz[keep], self.number[keep])


def channel_grid_hz(hops: Hops) -> NDArray[np.float64]:
    if hops.list_mhz:
        return np.array(hops.list_mhz) * 1e6
    count = math.floor((hops.last_mhz - hops.first_mhz) / hops.step_mhz + 1e-6) + 1
    return (hops.first_mhz + hops.step_mhz * np.arange(count)) * 1e6


def hop_set_hz(hops: Hops, chance: Chance) -> NDArray[np.float64]:
    """The channels of one session, in the order in which they are visited."""
    channels = channel_grid_hz(hops)
    key = int(chance() * 2**53)
    if hops.stride is not None:
        comb = min(len(channels), ((hops.pick or len(channels)) - 1) * hops.stride + 1)
        first = int(chance() * max(len(channels) - comb + 1, min(hops.stride, len(channels))))
        channels = channels[first :: hops.stride][: hops.pick]
    elif hops.pick is not None:
        channels = channels[np.sort(shares(key, np.arange(len(channels))).argsort()[: hops.pick])]
    channels = np.concatenate([np.array(hops.also_mhz) * 1e6, channels])
    if hops.order == "shuffled":
        channels = channels[shares(key + 1, np.arange(len(channels))).argsort()]
    return channels


@dataclass(frozen=True)
class Schedule:
    """The bursts of one train in one recording."""

    timing: Timing
    hops: Hops
    channels_hz: NDArray[np.float64]
    key: int
    clock_error: float
    """The crystal's relative error, which moves carrier and timing alike."""
    reply: Reply | None = None
    defers_to: tuple["Schedule", ...] = ()

    def bursts(self, epoch: int, replies: bool = False) -> Bursts:
        """The packets, or the replies to them, that start within an epoch."""
        begin_s = FIRST_S + epoch * EPOCH_S
        plan = self._sporadic if self.timing.sporadic else self._periodic
        start_s, end_s, number = plan(epoch, begin_s)
        hop = number // self.hops.packets
        if replies and self.reply is not None and self.reply.own_channel:
            hop = -1 - hop
        if self.hops.order == "random":
            hop = (shares(self.key + 1, hop) * len(self.channels_hz)).astype(np.int64)
        center_hz = self.channels_hz[hop % len(self.channels_hz)] * (1 + self.clock_error)
        sent = Bursts(start_s, end_s, center_hz, number)
        if self.timing.skip:
            sent = sent.where(shares(self.key + 2, number) >= self.timing.skip)
        for schedule in self.defers_to:
            other = schedule.bursts(epoch)
            begun = np.searchsorted(other.start_s, sent.end_s + self._reply_s)
            sent = sent.where(begun == np.searchsorted(np.sort(other.end_s), sent.start_s))
        if self.reply is not None:
            sent = self._with_replies(sent, self.reply, replies)
        sent = sent.where((sent.start_s >= begin_s) & (sent.start_s < FIRST_S + (epoch + 1) * EPOCH_S))
        return sent.where(sent.start_s.argsort(kind="stable"))

    @property
    def _reply_s(self) -> float:
        """How long the air stays busy after a packet."""
        if self.reply is None or self.reply.replaces:
            return 0.0
        wanted_s = (self.reply.delay_ms + (self.reply.burst_ms or self.timing.length_s * 1e3)) / 1e3
        pause_s = self.timing.period_s - self.timing.busy_s
        if self.reply.each_repeat:
            pause_s = min(pause_s, self.timing.repeat_gap_ms / 1e3)
        return wanted_s if self.timing.sporadic else min(wanted_s, 0.95 * pause_s)

    def _with_replies(self, sent: Bursts, reply: Reply, replies: bool) -> Bursts:
        repeats = 1 if reply.each_repeat else self.timing.repeats
        answered = sent.number % (reply.every * repeats) == repeats - 1
        if reply.replaces:
            return sent.where(answered == replies)
        if not replies:
            return sent
        sent = sent.where(answered & (self._reply_s > 0))
        delay_s = min(reply.delay_ms / 1e3, self._reply_s / 2)
        return sent._replace(start_s=sent.end_s + delay_s, end_s=sent.end_s + self._reply_s)

    def _lengths_s(self, number: NDArray[np.int64]) -> NDArray[np.float64] | float:
        if self.timing.shortest == 1:
            return self.timing.length_s
        return self.timing.length_s * self.timing.shortest ** shares(self.key + 3, number)

    def _periodic(self, epoch: int, begin_s: float) -> tuple[NDArray, NDArray, NDArray]:
        timing = self.timing
        period_s = timing.period_s / (1 + self.clock_error)
        age = self.key % 1_000_003 + (self.key >> 32) % 4096 / 4096
        first = math.floor((begin_s - timing.jitter_ms / 1e3) / period_s + age) - 1
        last = math.ceil((begin_s + EPOCH_S) / period_s + age)
        number = np.arange(first * timing.repeats, (last + 1) * timing.repeats)
        period, repeat = np.divmod(number, timing.repeats)
        start_s = (period - age) * period_s + repeat * (timing.length_s + timing.repeat_gap_ms / 1e3)
        if timing.continuous:
            return start_s, (period + 1 - age) * period_s, number
        if timing.jitter_ms:
            start_s += shares(self.key + 4, period) * timing.jitter_ms / 1e3
        return start_s, start_s + self._lengths_s(number), number

    def _sporadic(self, epoch: int, begin_s: float) -> tuple[NDArray, NDArray, NDArray]:
        timing = self.timing
        mean_s = timing.length_s * (
            1 if timing.shortest == 1 else (timing.shortest - 1) / math.log(timing.shortest)
        )
        spacing_s = mean_s / timing.duty if timing.duty else timing.period_s
        busy_s = mean_s + self._reply_s + BACKOFF_S / 2
        pause_s = max(spacing_s - busy_s - timing.clump * BACKOFF_S, BACKOFF_S) / (1 - timing.clump)
        expected = EPOCH_S / max(spacing_s, busy_s)
        number = (epoch << 20) + np.arange(int(1.5 * expected + 8 / (1 - timing.clump)) + 8)
        length_s = self._lengths_s(number)
        clumped = shares(self.key + 5, number) < timing.clump
        clumped[0] = False
        wait_s = -np.log1p(-shares(self.key + 6, number)) * np.where(clumped, BACKOFF_S, pause_s)
        free_s = begin_s + np.cumsum(wait_s + BACKOFF_S / 2 + length_s + self._reply_s)
        fits = free_s < begin_s + EPOCH_S
        end_s = free_s - self._reply_s
        return (end_s - length_s)[fits], end_s[fits], number[fits]
