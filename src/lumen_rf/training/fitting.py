"""Building, training, calibrating and saving one network."""

import hashlib
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path

import torch
from torch import nn

from lumen_rf.data.augmenting import Mixer
from lumen_rf.data.bank import BankSize, Purpose, bank, hears_wifi
from lumen_rf.data.cache import cache_root
from lumen_rf.data.entry import BACKGROUND
from lumen_rf.data.sky import Sky
from lumen_rf.data.split import Division, Stretch
from lumen_rf.data.windows import screened_windows
from lumen_rf.errors import LumenError
from lumen_rf.features.settings import FrontEnd
from lumen_rf.model.calibrating import calibrate, listen, uncalibrated
from lumen_rf.model.card import Card
from lumen_rf.model.file import STARTER, read_checked, write_model
from lumen_rf.model.model import Model, load_card
from lumen_rf.model.provenance import session_records, simulated_labels
from lumen_rf.model.runtime import OnnxRuntime
from lumen_rf.parallel import cores
from lumen_rf.training.exporting import to_onnx, weights_of
from lumen_rf.training.field_network import FieldNetwork
from lumen_rf.training.field_recipe import FieldRecipe, FieldSchedule
from lumen_rf.training.loop import Recipe, fit
from lumen_rf.training.networks import PaperNetwork
from lumen_rf.training.paper_recipe import PaperRecipe
from lumen_rf.training.plan import Plan

_STRANGERS = {
    "any": 50,
    "fsk-hobby": 100,
    "gfsk-toy": 15,
    "lora-hopper": 10,
    "ofdm-video": 6,
    "analog-video": 4,
}
_TRAIN_BANK = BankSize(neighbours=340, clutter=15, strangers=_STRANGERS, rare={"zigbee": 45, "packets": 50})
_CALIBRATION_BANK = BankSize(
    neighbours=100, clutter=0, strangers={"any": 12, "fsk-hobby": 12}, rare={"zigbee": 8, "packets": 8}
)


@dataclass(frozen=True)
class FieldCourse:
    """What the field network is taught from, besides the recordings."""

    schedule: FieldSchedule = field(default_factory=FieldSchedule)
    train_bank: BankSize = _TRAIN_BANK
    calibration_bank: BankSize = _CALIBRATION_BANK
    start: Path | None = STARTER
    """The model whose weights it begins from."""


def choose_device(name: str) -> torch.device:
    """`cpu`, `cuda` or `cuda:N`, if it is there."""
    present = [
        "cpu",
        *["cuda"] * torch.cuda.is_available(),
        *(f"cuda:{n}" for n in range(torch.cuda.device_count())),
    ]
    if name not in present:
        raise LumenError(f"PyTorch finds no device {name!r} here; it has: {', '.join(present)}")
    return torch.device(name)


def fit_model(
    division: Division, front_end: FrontEnd, plan: Plan, output: Path, course: FieldCourse | None = None
) -> None:
    """Train a network on the division's training side, calibrate it on its validation side, and save it."""
    course = course or FieldCourse()
    labels = {stretch.recording.entry.label for stretch in division.train}
    classes = sorted(labels - {BACKGROUND})
    validated = {window.label for window in screened_windows(division.validation, 1)}
    # A class that is heard too briefly to spare anything is calibrated on what it was trained on.
    validation = division.validation + [
        each for each in division.train if each.recording.entry.label not in validated
    ]
    wifi = hears_wifi(front_end, [stretch.recording.center_hz for stretch in division.train])

    def built_in(size: BankSize, purpose: Purpose, segments: int) -> list[Stretch]:
        size = size if wifi else replace(size, neighbours=0, clutter=0, rare={})
        return bank(front_end, size, purpose, segments)

    held_out = built_in(course.calibration_bank, "calibrate", front_end.depth)
    torch.manual_seed(plan.seed)
    network: nn.Module
    recipe: Recipe
    if plan.layout:
        torch.set_num_threads(cores())
        outputs = classes + [BACKGROUND] * (BACKGROUND in labels)
        network = PaperNetwork(plan.layout, front_end.depth, front_end.fft_size, len(outputs))
        sides = (screened_windows(side, front_end.depth) for side in (division.train, validation))
        recipe = PaperRecipe(network, outputs, next(sides), next(sides), plan.epochs)
    else:
        torch.set_num_threads(max(1, cores() - 1))  # One core mixes the skies.
        network, mixer = _field_network(classes, course.start), Mixer(front_end)
        recipe = FieldRecipe(
            network,
            classes,
            Sky.of(mixer, division.train, built_in(course.train_bank, "train", 2), 1),
            Sky.of(mixer, validation, held_out, 1),
            replace(course.schedule, epochs=plan.epochs or course.schedule.epochs),
        )
    checkpoint = _checkpoint_path(division, front_end, plan, course)
    history = fit(recipe, plan.seed, choose_device(plan.device), checkpoint)
    if isinstance(network, FieldNetwork):
        network.fold_normalisation()
    graph = to_onnx(network, front_end)
    card = Card(
        arch=plan.arch,
        parameters=sum(weights.numel() for weights in network.parameters()),
        front_end=front_end,
        classes=classes,
        background_logit=BACKGROUND in labels or not plan.layout,
        stranger_logit=not plan.layout,
        has_background=BACKGROUND in labels,
        calibration=uncalibrated(),
        simulated=simulated_labels([stretch.recording for stretch in division.train]),
        not_independently_tested=division.not_independently_tested,
        sessions=[] if course.schedule.families else session_records(division),
        history=history,
        seed=plan.seed,
    )
    heard = listen(Model(card, OnnxRuntime(graph)), division.train, validation, held_out)
    calibration = calibrate(classes, heard, learned_background=not plan.layout)
    write_model(graph, card.model_copy(update={"calibration": calibration}), output)
    checkpoint.unlink(missing_ok=True)


def _field_network(classes: list[str], start: Path | None) -> FieldNetwork:
    """Every link that the earlier model knows stays on as a kind of stranger, so that it is still heard."""
    if start is None:
        return FieldNetwork(len(classes) + 2)
    weights = weights_of(read_checked(start))
    for name in ("classifier.weight", "classifier.bias") if load_card(start).classes != classes else ():
        *families, background, stranger = weights[name]
        weights[name] = torch.stack([*[stranger] * len(classes), background, *families, stranger])
    network = FieldNetwork(len(weights["classifier.bias"]))
    network.fold_normalisation()
    network.load_state_dict({name: weights[name] for name in network.state_dict()})
    return network


def _checkpoint_path(division: Division, front_end: FrontEnd, plan: Plan, course: FieldCourse) -> Path:
    """Named for everything that shapes the run, so that only the very same run resumes."""
    stretches = [
        [(each.recording.folder.name, each.recording.entry, each.first, each.stop) for each in side]
        for side in (division.train, division.validation)
    ]
    key = repr((stretches, front_end, plan, course, version("lumen-rf")))
    return cache_root() / "checkpoints" / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.npz"
