from types import SimpleNamespace

import pytest

from lumen_rf.sources.opening import open_source
from tests.sources.radios.driver import soapy  # noqa: F401


@pytest.fixture(scope="session")
def starter():
    from lumen_rf.model.model import load_model

    return load_model("starter")


@pytest.fixture(scope="session")
def loops(tmp_path_factory):
    """Simulated ci16 at 20 MS/s, for the test radio to play over and over."""
    folder = tmp_path_factory.mktemp("loops")
    for name, scene in {"drone": "random-analog-video", "noise": "noise"}.items():
        (block,) = open_source(f"sim:{scene}?seconds=0.2&snr=20&freq=2.45G").blocks(4_000_000)
        block.samples.tofile(folder / name)
    return SimpleNamespace(drone=folder / "drone", noise=folder / "noise")
