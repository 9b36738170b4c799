from pathlib import Path

import numpy as np
import pytest
from sigmf.sigmffile import dtype_info

from lumen_rf.errors import LumenError
from lumen_rf.sources.base import SourceOptions
from lumen_rf.sources.formats import format_name, options_from_name, parse_format

WIDE = [f"c{kind}_{order}" for kind in ("f64", "f32", "i32", "u32", "i16", "u16") for order in ("le", "be")]


@pytest.mark.parametrize("name", [*WIDE, "ci8", "cu8"])
def test_sigmf_names_mean_what_the_sigmf_library_says(name):
    dtype = parse_format(name, "x")
    assert dtype == dtype_info(name)["component_dtype"]
    assert format_name(dtype) == name


@pytest.mark.parametrize(
    ("short", "dtype"), [("cf32", "<f4"), ("CS16", "<i2"), ("ci16", "<i2"), ("cs8", "i1")]
)
def test_short_names_are_little_endian(short, dtype):
    assert parse_format(short, "x") == np.dtype(dtype)


@pytest.mark.parametrize(("name", "cause"), [("rf32_le", "real-valued"), ("ci12", "unknown sample type")])
def test_other_types_are_refused(name, cause):
    with pytest.raises(LumenError, match=f"x.dat: .*{cause}"):
        parse_format(name, "x.dat")


@pytest.mark.parametrize(
    ("name", "format", "rate_hz", "center_hz"),
    [
        ("g001_433.92M_250k.cu8", "cu8", 250e3, 433.92e6),
        ("gqrx_20260603_083011_134000000_8000000_fc.raw", "cf32", 8e6, 134e6),
        ("SDRSharp_20170821_180000Z_7086000Hz_IQ.wav", None, None, 7086e3),
        ("HDSDR_20170821_180000Z_7086kHz_RF.wav", None, None, 7086e3),
        ("HackRF-20240101_120000-2_475GHz-2MSps-1_75MHz.complex16s", "ci8", 2e6, 2.475e9),
        ("mini 2.44GHz 20Msps.SC16", "ci16", 20e6, 2.44e9),
        ("a.complex32s", "ci16", None, None),
        ("mavic_4k_50m.cfile", "cf32", None, None),
        ("wifi_20MHz_2437MHz.dat", None, None, None),
        ("BLE_0dBm_0MHz.bin", None, None, None),
        ("x_433,92M.iq", None, None, None),
    ],
)
def test_a_name_gives_only_what_it_says_plainly(name, format, rate_hz, center_hz):
    assert options_from_name(Path(name)) == SourceOptions(format, rate_hz, center_hz)
