import h5py
import numpy as np
import pytest

from lumen_rf.data.catalog import load_catalog
from lumen_rf.errors import LumenError
from lumen_rf.sources.opening import file_identity, open_source
from tests.sources.recordings import ramp, samples_of, write_file, write_mat

PAIRS = ramp(100, "<f8")
XML = """<?xml version="1.0" encoding="UTF-8"?>
<SignalHoundIQFile Version="1.0"><Drone>other name</Drone>
<CenterFrequency>5765000000.000</CenterFrequency><SampleRate>100000000</SampleRate></SignalHoundIQFile>"""


def outline(folder):
    """Label, session without the set's name, MS/s and MHz."""
    pairs = [(entry, open_source(entry.location, entry.options).info) for entry in load_catalog([folder])]
    return [
        (e.label, e.session.partition("/")[2], i.sample_rate_hz / 1e6, i.center_hz / 1e6) for e, i in pairs
    ]


def test_dronedetect_takes_label_and_state_from_the_folder(tmp_path):
    for name in (
        "BLUE/MP1_FY/MA1_0110_00.dat",
        "BLUE/MP1_FY/MA1_0110_01.dat",
        "CLEAN/MP1_ON/MAV_0000_00.dat",
    ):
        write_file(tmp_path / "DroneDetect_V2" / name)
    sessions = ["BLUE/MP1_FY", "BLUE/MP1_FY", "CLEAN/MP1_ON"]
    assert outline(tmp_path) == [("MP1", session, 60, 2437.5) for session in sessions]
    assert [entry.state for entry in load_catalog([tmp_path])] == ["flying", "flying", "on"]


def test_an_rfuav_pack_is_a_session_described_by_its_xml(tmp_path):
    for pack in ("AVATA.1/AVATA/VTSBW=10/pack1", "AVATA.1/AVATA/VTSBW=20/pack2", "H16/pack1"):
        xml = write_file(tmp_path / f"{pack}.xml", XML.encode())
        piece = write_file(tmp_path / f"{pack}_0-1s.iq")
        write_file(tmp_path / f"{pack}_1-2s.iq")
    packs = [("AVATA", "AVATA/VTSBW=10/pack1"), ("AVATA", "AVATA/VTSBW=20/pack2"), ("H16", "H16/pack1")]
    assert outline(tmp_path) == [(*pack, 100, 5765) for pack in packs for _ in range(2)]
    before = file_identity(piece)
    xml.write_text(XML.replace("SampleRate", "Rate"))
    assert file_identity(piece) != before
    with pytest.raises(LumenError, match=r"pack1\.xml: has no SampleRate"):
        open_source(piece)


def test_dronerfa_lists_both_receivers_of_a_flight_as_one_session(tmp_path):
    for name in ("T0000_D00_S0000", "T0010_D00_S0000", "T0010_D00_S0001", "T0010_D00_S1000", "T10010_S0000"):
        write_mat(tmp_path / f"{name}.mat", RF0=PAIRS, RF1=-PAIRS)
    flights = [("background", "T0000_D00_S0"), *[("T0010", "T0010_D00_S0")] * 2, ("T0010", "T0010_D00_S1")]
    expected = [(*flight, 100, mhz) for flight in flights for mhz in (2440, 5800)]
    assert outline(tmp_path) == expected + [("T10010", "T10010_S0", 100, mhz) for mhz in (915, 2440)]
    np.testing.assert_array_equal(samples_of(open_source(tmp_path / "T10010_S0000.mat"), 30), PAIRS)
    np.testing.assert_array_equal(samples_of(open_source(f"{tmp_path}/T10010_S0000.mat#RF1"), 30), -PAIRS)


def test_dronerfa_has_a_gap_every_ten_million_samples(tmp_path):
    with h5py.File(tmp_path / "T0001_D00_S0000.mat", "w") as file:
        for key in ("RF0_I", "RF0_Q"):
            file.create_dataset(key, (1, 10_000_500), "f4")
    blocks = open_source(tmp_path / "T0001_D00_S0000.mat").blocks(4_000_000)
    assert [(b.start, b.gap) for b in blocks] == [(0, False), (4e6, False), (8e6, False), (1e7, True)]


def test_dronerfb_slices_of_one_capture_are_a_session_in_both_folders(tmp_path):
    for name in ("train/A1_IN_S0_slice_1", "train/A2_OUT_slice_10", "train/background_slice_1", "test/0"):
        write_mat(tmp_path / f"{name}.mat", only=PAIRS)
    (tmp_path / "test_labels.txt").write_text("A1_IN_S0_slice_47.mat 0\n")
    sessions = [("A", "A1_IN_S0"), ("A", "A1_IN_S0"), ("A", "A2_OUT"), ("background", "background")]
    assert outline(tmp_path) == [(*session, 80, 2440) for session in sessions]
    assert {entry.split for entry in load_catalog([tmp_path])} == {None}
    write_mat(tmp_path / "test/1.mat", only=PAIRS)
    with pytest.raises(LumenError, match=r"which drone 1\.mat holds"):
        load_catalog([tmp_path])


@pytest.mark.parametrize(
    ("name", "cause"),
    [("Bepop/10000L_0.csv", "DroneRF .*not IQ"), ("IQdata_sample0_target4_snr-14.pt", "pickles")],
)
def test_unusable_sets_say_why(tmp_path, name, cause):
    path = write_file(tmp_path / name)
    for attempt in (
        lambda: load_catalog([tmp_path]),
        lambda: load_catalog([path]),
        lambda: open_source(path),
    ):
        with pytest.raises(LumenError, match=cause):
            attempt()
