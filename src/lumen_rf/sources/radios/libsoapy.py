"""SoapySDR's C interface, as declared in SoapySDR/Device.h of version 0.8.

Its Python binding is not on PyPI, and a distribution builds it for one interpreter only. The C library
works from any virtual environment, and ctypes lets other threads run while a read waits.
"""

import ctypes
from collections.abc import Callable
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_long, c_longlong, c_size_t, c_void_p
from ctypes.util import find_library
from functools import cache
from typing import Any

from lumen_rf.errors import LumenError
from lumen_rf.sources.radios.radio import RadioError

RX = 1
HAS_TIME, END_ABRUPT = 1 << 2, 1 << 3
TIMEOUT, CORRUPTION, OVERFLOW = -1, -3, -4


class Range(ctypes.Structure):
    _fields_ = (("minimum", c_double), ("maximum", c_double), ("step", c_double))


_CHANNEL = (c_void_p, c_int, c_size_t)
_STREAM = (c_void_p, c_void_p)
_PROTOTYPES: dict[str, tuple[Any, ...]] = {
    # name: (result, *arguments)
    "lastError": (c_char_p,),
    "lastStatus": (c_int,),
    "makeStrArgs": (c_void_p, c_char_p),
    "unmake": (c_int, c_void_p),
    "getHardwareKey": (c_void_p, c_void_p),
    "getNativeStreamFormat": (c_void_p, *_CHANNEL, POINTER(c_double)),
    "setAntenna": (c_int, *_CHANNEL, c_char_p),
    "setSampleRate": (c_int, *_CHANNEL, c_double),
    "getSampleRate": (c_double, *_CHANNEL),
    "setBandwidth": (c_int, *_CHANNEL, c_double),
    "setFrequency": (c_int, *_CHANNEL, c_double, c_void_p),
    "getFrequency": (c_double, *_CHANNEL),
    "hasGainMode": (c_bool, *_CHANNEL),
    "setGainMode": (c_int, *_CHANNEL, c_bool),
    "getGainRange": (Range, *_CHANNEL),
    "setGain": (c_int, *_CHANNEL, c_double),
    "getGain": (c_double, *_CHANNEL),
    "setupStream": (c_void_p, c_void_p, c_int, c_char_p, POINTER(c_size_t), c_size_t, c_void_p),
    "activateStream": (c_int, *_STREAM, c_int, c_longlong, c_size_t),
    "readStream": (c_int, *_STREAM, POINTER(c_void_p), c_size_t, POINTER(c_int), POINTER(c_longlong), c_long),
    "deactivateStream": (c_int, *_STREAM, c_int, c_longlong),
    "closeStream": (c_int, *_STREAM),
}


@cache
def _library() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(find_library("SoapySDR") or "libSoapySDR.so.0.8")
    except OSError:
        raise LumenError(
            "the SoapySDR library is not installed. On Debian or Ubuntu it comes with your radio's driver: "
            "sudo apt install soapysdr-module-uhd (or -hackrf, -lms7, -bladerf, -all)"
        ) from None
    library.SoapySDR_getABIVersion.restype = library.SoapySDR_errToStr.restype = c_char_p
    version = library.SoapySDR_getABIVersion().decode()
    if not version.startswith("0.8"):
        raise LumenError(f"SoapySDR {version} is installed, but lumen-rf needs 0.8")
    return library


@cache
def _function(name: str) -> Callable[..., Any]:
    function = getattr(_library(), f"SoapySDRDevice_{name}")
    function.restype, *function.argtypes = _PROTOTYPES[name]
    return function


def call(name: str, *arguments: Any) -> Any:
    """Call SoapySDRDevice_<name>, and raise RadioError if the driver threw an exception."""
    result = _function(name)(*arguments)
    if _function("lastStatus")():
        raise RadioError(_function("lastError")().decode(errors="replace"))
    return result


def call_for_text(name: str, *arguments: Any) -> str:
    """The same, for the functions that return a string which the caller must free."""
    pointer = c_void_p(call(name, *arguments))
    text = ctypes.string_at(pointer).decode(errors="replace")
    _library().SoapySDR_free(pointer)
    return text


def error_name(code: int) -> str:
    """SoapySDR's name for a stream's error code, such as STREAM_ERROR."""
    return _library().SoapySDR_errToStr(code).decode()
