"""Building, training, calibrating and saving one network."""

import hashlib
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path

import torch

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
from lumen_rf.training.exporting import weights_of
from lumen_rf.training.field_network import FieldNetwork
from lumen_rf.training.field_recipe import FieldRecipe, FieldSchedule
from lumen_rf.training.loop import Recipe, fit
from lumen_rf.training.networks import PaperNetwork
from lumen_rf.training.paper_recipe import PaperRecipe
from lumen_rf.training.plan import Plan

_TRAIN_BANK = BankSize(
    busy=560,
    lone={
        "bluetooth": 600,
        "ble": 260,
        "mouse": 700,
        "moving-mouse": 400,
        "packets": 250,
        "cluster": 450,
        "microwave": 160,
        "wifi": 200,
        "zigbee": 50,
    },
    clutter=10,
    strangers={
        "any": 130,
        "fsk-hobby": 200,
        "answered-hobby": 80,
        "sparse-hobby": 300,
        "slow-hobby": 120,
        "gfsk-toy": 240,
        "brief-toy": 100,
        "lora-hopper": 50,
        "ofdm-video": 12,
        "analog-video": 8,
    },
)
"""With a third of this, training forgets much of what the starter knew of neighbours and strangers."""
_CALIBRATION_BANK = BankSize(
    busy=200,
    lone={"wifi": 400, "bluetooth": 30, "mouse": 40, "packets": 8, "zigbee": 8},
    clutter=0,
    strangers={"any": 12, "fsk-hobby": 12},
)


@dataclass(frozen=True)
class FieldCourse:
    """What the field network is taught from, besides the recordings."""

    schedule: FieldSchedule = field(default_factory=FieldSchedule)
    train_bank: BankSize = _TRAIN_BANK
    calibration_bank: BankSize = _CALIBRATION_BANK
    start: Path | None = STARTER
    """The model whose weights it begins from."""


def check_device(name: str) -> None:
    """`cpu`, `cuda` or `cuda:N` must be there."""
    present = [
        "cpu",
        *["cuda"] * torch.cuda.is_available(),
        *(f"cuda:{n}" for n in range(torch.cuda.device_count())),
    ]
    if name not in present:
        raise LumenError(f"PyTorch finds no device {name!r} here; it has: {', '.join(present)}")


@dataclass(frozen=True)
class _Lesson:
    """The recordings that a run learns from and is checked on."""

    front_end: FrontEnd
    classes: list[str]
    has_background: bool
    train: list[Stretch]
    validation: list[Stretch]

    @classmethod
    def of(cls, division: Division, front_end: FrontEnd) -> "_Lesson":
        labels = {stretch.recording.entry.label for stretch in division.train}
        validated = {window.label for window in screened_windows(division.validation, 1)}
        # A class that is heard too briefly to spare anything is calibrated on what it was trained on.
        spare = [each for each in division.train if each.recording.entry.label not in validated]
        classes = sorted(labels - {BACKGROUND})
        return cls(front_end, classes, BACKGROUND in labels, division.train, division.validation + spare)

    def built_in(self, size: BankSize, purpose: Purpose, segments: int) -> list[Stretch]:
        """Simulated strangers, and neighbours if the recordings' band has any."""
        if not hears_wifi(self.front_end, [stretch.recording.center_hz for stretch in self.train]):
            size = replace(size, busy=0, lone={}, clutter=0)
        return bank(self.front_end, size, purpose, segments)


def fit_model(
    division: Division, front_end: FrontEnd, plan: Plan, output: Path, course: FieldCourse | None = None
) -> None:
    """Train a network on the division's training side, calibrate it on its validation side, and save it."""
    course, lesson, is_field = course or FieldCourse(), _Lesson.of(division, front_end), not plan.layout
    held_out = lesson.built_in(course.calibration_bank, "calibrate", front_end.depth)
    torch.manual_seed(plan.seed)
    recipe = _field_recipe(lesson, held_out, plan, course) if is_field else _paper_recipe(lesson, plan)
    checkpoint = _checkpoint_path(division, front_end, plan, course)
    history = fit(recipe, plan.seed, torch.device(plan.device), checkpoint)
    graph, parameters = recipe.export(front_end)
    card = Card(
        arch=plan.arch,
        parameters=parameters,
        front_end=front_end,
        classes=lesson.classes,
        background_logit=lesson.has_background or is_field,
        stranger_logit=is_field,
        has_background=lesson.has_background,
        calibration=uncalibrated(),
        simulated=simulated_labels([stretch.recording for stretch in division.train]),
        not_independently_tested=division.not_independently_tested,
        sessions=[] if course.schedule.families else session_records(division),
        history=history,
        seed=plan.seed,
    )
    heard = listen(Model(card, OnnxRuntime(graph)), lesson.train, lesson.validation, held_out)
    calibration = calibrate(lesson.classes, heard, taught_neighbours=is_field)
    write_model(graph, card.model_copy(update={"calibration": calibration}), output)
    checkpoint.unlink(missing_ok=True)


def _paper_recipe(lesson: _Lesson, plan: Plan) -> Recipe:
    assert plan.layout
    torch.set_num_threads(cores())
    depth, outputs = lesson.front_end.depth, lesson.classes + [BACKGROUND] * lesson.has_background
    network = PaperNetwork(plan.layout, depth, lesson.front_end.fft_size, len(outputs))
    train, validation = (screened_windows(side, depth) for side in (lesson.train, lesson.validation))
    return PaperRecipe(network, outputs, train, validation, plan.epochs)


def _field_recipe(lesson: _Lesson, held_out: list[Stretch], plan: Plan, course: FieldCourse) -> Recipe:
    torch.set_num_threads(max(1, cores() - 1))  # One core mixes the skies.
    mixer, epochs = Mixer(lesson.front_end), plan.epochs or course.schedule.epochs
    size = course.train_bank.scaled(min(epochs / course.schedule.epochs, 1))  # A short run meets fewer.
    return FieldRecipe(
        _field_network(lesson.classes, course.start),
        lesson.classes,
        Sky.of(mixer, lesson.train, lesson.built_in(size, "train", 2), 1),
        Sky.of(mixer, lesson.validation, held_out, 1),
        replace(course.schedule, epochs=epochs),
    )


def _field_network(classes: list[str], start: Path | None) -> FieldNetwork:
    """Every link that the earlier model knows stays on as a kind of stranger, so that it is still heard."""
    if start is None:
        return FieldNetwork(len(classes) + 2)
    weights = weights_of(read_checked(start))
    if load_card(start).classes != classes:
        for name in ("classifier.weight", "classifier.bias"):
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
