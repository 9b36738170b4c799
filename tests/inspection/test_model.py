import json

import numpy as np
import pytest
from onnx import parser

from lumen_rf.errors import LumenError
from lumen_rf.features.settings import FrontEnd
from lumen_rf.inspection import inspect
from lumen_rf.inspection.text import show
from lumen_rf.model.card import Calibration, Card, Prototypes
from lumen_rf.model.file import write_model

GRAPH = """<ir_version: 8, opset_import: ["" : 17]>
means (float[1, 3, 1, 128] features) => (float[1, 3] logits, float[1, 3] embedding) {
    logits = ReduceMean <axes = [2, 3], keepdims = 0> (features)
    embedding = Identity(logits)
}"""


@pytest.fixture
def model(tmp_path):
    trained = [Prototypes(label=label, centers=np.zeros((1, 3)), radius=1) for label in ("avata", "mini")]
    card = Card(
        arch="lumen",
        parameters=14830,
        front_end=FrontEnd("psd", 20e6, 128),
        classes=["avata", "mini"],
        background_logit=True,
        stranger_logit=False,
        has_background=True,
        calibration=Calibration(whitening=np.eye(3), trained=trained),
        simulated=["avata"],
        not_independently_tested=["mini"],
    )
    write_model(parser.parse_model(GRAPH).SerializeToString(), card, tmp_path / "a.onnx")
    return tmp_path / "a.onnx"


def test_the_command_gives_the_contracts_fields(cli, model):
    found = json.loads(cli("inspect", model, "--json").stdout)
    assert (found["arch"], found["labels"], found["parameters"]) == (
        "lumen",
        ["avata", "mini", "background"],
        14830,
    )


def test_a_model_is_known_under_any_name_and_shows_its_caveats(model, capsys):
    show(inspect(model.rename(model.with_name("site.bin"))))
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert {"Only simulated avata", "Not independently tested mini"} <= set(lines)


def test_a_damaged_model_is_refused(model):
    model.write_bytes(model.read_bytes()[:-1])
    with pytest.raises(LumenError, match="damaged"):
        inspect(model)
