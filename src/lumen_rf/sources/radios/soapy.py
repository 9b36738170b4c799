"""`soapy:ARGS`: any receiver that has a SoapySDR driver."""

import logging
import math
from contextlib import suppress
from ctypes import byref, c_double, c_int, c_longlong, c_size_t, c_void_p
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, ValidationError

from lumen_rf.errors import LumenError
from lumen_rf.sources.base import SourceInfo, SourceOptions
from lumen_rf.sources.formats import format_name, parse_format
from lumen_rf.sources.radios import libsoapy
from lumen_rf.sources.radios.libsoapy import RX, call, call_for_text
from lumen_rf.sources.radios.radio import READ_TIMEOUT_S, Radio, RadioError, Reading
from lumen_rf.units import format_si

log = logging.getLogger(__name__)

DEFAULT_RATE_HZ = 20e6
DEFAULT_CENTER_HZ = 2.45e9
LONGEST_READ = 1 << 17
"""Samples. Some drivers hang on long reads."""

_FORMATS = ("CS8", "CU8", "CS16", "CF32")
"""Native types that are kept. Packed ones such as CS12 are read as CS16."""
_PACKAGES = {"lime": "lms7"}


class _Receiver(BaseModel, frozen=True, allow_inf_nan=False):
    """The keys of ARGS that are ours. The others go to SoapySDR."""

    gain: float | None = None
    antenna: str | None = None
    channel: int = Field(default=0, ge=0, le=255)
    settle: float = Field(default=0.05, ge=0, le=5)


class SoapyRadio(Radio):
    """Opens and sets up the radio at once, so that `info` holds what it really does."""

    def __init__(self, what: str, options: SourceOptions) -> None:
        pairs = (pair.partition("=") for pair in what.removeprefix("soapy:").split(",") if pair.strip())
        keys = {key.strip(): value.strip() for key, _, value in pairs}
        try:
            self._receiver = _Receiver.model_validate(keys)
        except ValidationError as error:
            problem = error.errors()[0]
            raise LumenError(f"{what}: {problem['loc'][0]}: {problem['msg']}") from None
        if options.format is not None:
            log.warning("%s: a radio streams in its own sample type, so --format has no effect", what)
        self._arguments = ",".join(f"{k}={v}" for k, v in keys.items() if k not in _Receiver.model_fields)
        self._asked_rate_hz = options.sample_rate_hz or DEFAULT_RATE_HZ
        self._asked_center_hz = options.center_hz or DEFAULT_CENTER_HZ
        self._device: int | None = None
        self._stream: int | None = None
        self.settle_s = self._receiver.settle
        super().__init__(None)
        try:
            rate_hz = self._open()
            self._choose_format()
            self.hardware = call_for_text("getHardwareKey", self._device)
        except RadioError as error:
            advice = "" if self._device else _install_advice(keys.get("driver"))
            self.close()
            raise LumenError(f"{what}: {error}{advice}") from None
        self.info = SourceInfo(what, format_name(self.dtype), rate_hz, self.center_hz, scale=options.scale)
        self._report()

    def tune(self, center_hz: float) -> None:
        """Move to another frequency, between two blocks. The next block starts once the radio has settled."""
        self._asked_center_hz = center_hz
        try:
            self._set_frequency()
        except RadioError as error:
            if not self._streaming and self._device:
                raise LumenError(f"{self.info.name}: {error}") from None
            # The next read finds the radio closed, and reopens it at the new frequency.
            self.center_hz = center_hz
            self.close()

    def close(self) -> None:
        device, stream, self._device, self._stream = self._device, self._stream, None, None
        steps: list[Any] = [("deactivateStream", stream, 0, 0), ("closeStream", stream)] if stream else []
        for name, *arguments in [*steps, ("unmake",)] if device else []:
            with suppress(RadioError):  # An unplugged radio fails each step, but must still be released.
                call(name, device, *arguments)

    def _channel(self) -> tuple[int, int, int]:
        if not self._device:
            raise RadioError("the radio could not be tuned")
        return self._device, RX, self._receiver.channel

    def _open(self) -> float:
        """Find the radio, apply every setting, and return the sample rate that it chose."""
        self._device = call("makeStrArgs", self._arguments.encode())
        channel = self._channel()
        if self._receiver.antenna:
            call("setAntenna", *channel, self._receiver.antenna.encode())
        call("setSampleRate", *channel, self._asked_rate_hz)
        rate_hz = call("getSampleRate", *channel)
        if not rate_hz > 0:
            raise RadioError("the driver has no receiver")
        with suppress(RadioError):  # Not every radio has a filter to set.
            call("setBandwidth", *channel, rate_hz)
        self._set_frequency()
        if call("hasGainMode", *channel):
            call("setGainMode", *channel, False)
        gain_db, gains = self._receiver.gain, call("getGainRange", *channel)
        call("setGain", *channel, (gains.minimum + gains.maximum) / 2 if gain_db is None else gain_db)
        self.gain_db: float = call("getGain", *channel)
        return self._asked_rate_hz if math.isclose(rate_hz, self._asked_rate_hz, rel_tol=1e-5) else rate_hz

    def _set_frequency(self) -> None:
        call("setFrequency", *self._channel(), self._asked_center_hz, None)
        center_hz = call("getFrequency", *self._channel())
        if abs(center_hz - self._asked_center_hz) > self._asked_rate_hz / 2:
            asked, got = format_si(self._asked_center_hz, "Hz"), format_si(center_hz, "Hz")
            raise RadioError(f"the radio cannot tune to {asked}; it went to {got}")
        self.center_hz = float(round(center_hz))

    def _choose_format(self) -> None:
        full_scale = c_double()
        native = call_for_text("getNativeStreamFormat", *self._channel(), byref(full_scale))
        self._format = native if native in _FORMATS else "CS16"
        self.dtype = parse_format(self._format, self._arguments)
        # Pluto and bladeRF put 12 bits at the bottom of 16. Shifted up, levels and clipping read true.
        narrow = native == "CS16" and 1 <= full_scale.value <= 1 << 14
        self._shift = round(math.log2((1 << 15) / full_scale.value)) if narrow else 0

    def _report(self) -> None:
        rate = format_si(self.info.sample_rate_hz, "S/s")
        center = format_si(self.center_hz or 0, "Hz")
        log.info("%s: %s, %s, %s, gain %g dB", self.hardware, center, rate, self.info.format, self.gain_db)
        if self.info.sample_rate_hz != self._asked_rate_hz:
            log.warning("the radio chose %s in place of %s", rate, format_si(self._asked_rate_hz, "S/s"))
        if self._receiver.gain is not None and abs(self.gain_db - self._receiver.gain) > 0.5:
            log.warning("the radio chose a gain of %g dB in place of %g", self.gain_db, self._receiver.gain)

    def _start(self) -> None:
        if not self._device and self._open() != self.info.sample_rate_hz:
            raise RadioError("the radio came back with another sample rate")
        channels = byref(c_size_t(self._receiver.channel))
        self._stream = call("setupStream", self._device, RX, self._format.encode(), channels, 1, None)
        if code := call("activateStream", self._device, self._stream, 0, 0, 0):
            raise RadioError(f"the stream did not start ({libsoapy.error_name(code)})")
        self._due_ns: int | None = None
        self._cut_short = False

    def _read(self, into: NDArray) -> Reading:
        if not self._stream:
            raise RadioError("the radio could not be tuned")
        flags, time_ns, buffer = c_int(), c_longlong(), c_void_p(into.ctypes.data)
        wanted, timeout_us = min(len(into), LONGEST_READ), round(READ_TIMEOUT_S * 1e6)
        count = call("readStream", self._device, self._stream, buffer, wanted, flags, time_ns, timeout_us)
        if count in (0, libsoapy.TIMEOUT):
            return Reading()
        if count in (libsoapy.OVERFLOW, libsoapy.CORRUPTION):
            return Reading(overflow=True)
        if count < 0:
            raise RadioError(f"the stream failed ({libsoapy.error_name(count)})")
        if self._shift:
            limit = 1 << (15 - self._shift)
            np.clip(into[:count], -limit, limit - 1, out=into[:count])
            into[:count] <<= self._shift
        overflow, self._cut_short = self._cut_short, bool(flags.value & libsoapy.END_ABRUPT)
        skipped = self._skipped(time_ns.value, count) if flags.value & libsoapy.HAS_TIME else None
        return Reading(count, overflow, skipped)

    def _skipped(self, time_ns: int, count: int) -> int | None:
        """Timestamps show exactly where samples went missing, which a late overflow report does not."""
        per_ns = self.info.sample_rate_hz / 1e9
        due_ns = self._due_ns
        self._due_ns = time_ns + round(count / per_ns)
        if due_ns is None:
            return None
        skipped = round((time_ns - due_ns) * per_ns)
        return skipped if skipped > 2 else 0  # Less is rounding.


def _install_advice(driver: str | None) -> str:
    package = f"soapysdr-module-{_PACKAGES.get(driver, driver) if driver else 'all'}"
    return (
        ". Check that the radio is plugged in and that `SoapySDRUtil --find` lists it. "
        f"If its driver is missing, on Debian or Ubuntu: sudo apt install soapysdr-tools {package}"
    )
