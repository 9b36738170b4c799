"""The field network's training: a fixed number of steps on freshly mixed skies.

Three losses pull together. The class must be named, with `background` and `stranger` as two more classes;
each link, the made-up ones too, must have its own place among the embeddings, which is what lets `enroll`
add one later; and the link's cells must be marked, which teaches the early layers to look past Wi-Fi.

Most skies soon become easy, so sessions are drawn more often the more they are mistaken for the other side:
links for background, and background for links.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lumen_rf.data.augmenting import Cast
from lumen_rf.data.bank import STRANGER
from lumen_rf.data.sky import Sky
from lumen_rf.data.windows import Lottery, Window
from lumen_rf.features.settings import FrontEnd
from lumen_rf.features.waterfall import FOLD, ROWS, network_input
from lumen_rf.model.card import Epoch
from lumen_rf.training.exporting import halved, parameter_count, to_onnx
from lumen_rf.training.field_network import EMBEDDING, FieldNetwork
from lumen_rf.training.loop import Batch, Recipe
from lumen_rf.training.optimiser import MuonAdamW

_BATCH = 32
_SHARPNESS = 14.0
"""Turns the cosine between an embedding and a link's place into a logit."""
_VALIDATION_BATCHES = 8
_CANDIDATES, _LEAST_WEIGHT = 12, 0.03
"""Each sky is one of so many, chosen by its session's doubt plus the least weight."""
_FIRST_DOUBT, _DOUBT_STEP = 0.1, 0.2
"""A doubt is a running mean of errors."""
_CLASS_KEENNESS = 1.5
"""A class's sessions share their median weight, raised to this power.

Weighed singly, a few recordings that hold no link would make their class the answer to all that is faint.
"""
_RHYTHM_LAYERS = {"pulses", "returns", "senders", "marks", "gaps", "habits"}


@dataclass(frozen=True)
class FieldSchedule:
    """How long and how hard to train."""

    epochs: int = 16
    passes: int = 5
    """Draws of each recorded segment in an epoch, within the two bounds on steps."""
    fewest_steps: int = 64
    most_steps: int = 152
    learning_rate: float = 1e-3
    background_share: float = 0.33
    stranger_share: float = 0.28
    pair_share: float = 0.2
    """Of the skies with a class in them, those that hold two links."""
    families: bool = False
    """Whether each session is a link of its own, and a class only their family."""


class _Learner(nn.Module):
    doubts: Tensor

    def __init__(self, network: FieldNetwork, links: int, sessions: int) -> None:
        super().__init__()
        self.register_buffer("doubts", torch.full((sessions + 1,), _FIRST_DOUBT))  # The last is for none.
        self.network = network
        self.places = nn.Parameter(torch.randn(links, EMBEDDING) / EMBEDDING**0.5)


class FieldRecipe(Recipe):
    """Trains the field network on windows of one segment."""

    def __init__(
        self,
        network: FieldNetwork,
        classes: Sequence[str],
        train: Sky,
        validation: Sky,
        schedule: FieldSchedule,
    ) -> None:
        self._schedule, self._train = schedule, train
        self._classes = {label: index for index, label in enumerate(classes)} | {STRANGER: len(classes) + 1}
        self._background = len(classes)
        examples: dict[str, list[Window]] = {}
        for window in (*train.links.pool, *train.strangers):
            examples.setdefault(self._link_of(window), []).append(window)
        self._links = {link: index for index, link in enumerate(examples)}
        self._sessions = {source: index for index, source in enumerate(train.sources())}
        self._class_sessions = [
            [index for (label, _), index in self._sessions.items() if label == each]
            for each in classes
            if each in examples
        ]
        self.learner = self._learner = _Learner(network, len(self._links), len(self._sessions))
        self.begin_epoch()
        if network.is_folded:
            self._place_links(list(examples.values()))
        self.optimiser = _optimiser(self._learner)
        self.epochs = schedule.epochs
        wanted = schedule.passes * len(train.links.pool) // _BATCH
        self.steps = min(max(wanted, schedule.fewest_steps), schedule.most_steps)
        self._validation = [
            self._draw(validation, np.random.default_rng(n)) for n in range(_VALIDATION_BATCHES)
        ]

    def begin_epoch(self) -> None:
        weights = _LEAST_WEIGHT + self._learner.doubts.cpu().numpy()
        for sessions in self._class_sessions:
            weights[sessions] = np.median(weights[sessions]) ** _CLASS_KEENNESS
        self._weights = weights.tolist()

    def batch(self, rng: np.random.Generator) -> Batch:
        return self._draw(self._train, rng)

    def validation_batches(self) -> Iterator[Batch]:
        return iter(self._validation)

    def loss(self, batch: Batch) -> tuple[Tensor, Tensor]:
        waterfalls, first_class, second_class, links, shares, sessions = batch
        logits, embedding, share = self._learner.network(waterfalls)
        strangers = logits[:, self._background + 1 :].logsumexp(1, keepdim=True)
        logits = torch.cat([logits[:, : self._background + 1], strangers], 1)
        naming = _either(logits, torch.stack([first_class, second_class], 1))
        if self._learner.training:
            self._learn_doubts(sessions, logits.detach(), naming.detach(), first_class)
        cosines = functional.normalize(embedding) @ functional.normalize(self._learner.places).T
        placing = (_either(_SHARPNESS * cosines, links.clamp(min=0)) * (links[:, 0] >= 0)).mean()
        marking = functional.binary_cross_entropy_with_logits(share[:, 0], shares)
        return naming.mean() + 0.5 * placing + 3 * marking, logits

    def learning_rate(self, history: list[Epoch], step: int) -> float:
        done = (len(history) * self.steps + step + 0.5) / (self.epochs * self.steps)
        return self._schedule.learning_rate * min(done / 0.04, (1 + math.cos(math.pi * done)) / 2)

    def is_best(self, history: list[Epoch]) -> bool:
        return True  # The rate anneals to 0, and no sky is seen twice.

    def export(self, front_end: FrontEnd) -> tuple[bytes, int]:
        network = self._learner.network
        network.fold_normalisation()
        return halved(to_onnx(network, front_end)), parameter_count(network)

    def _link_of(self, window: Window) -> str:
        by_session = self._schedule.families or window.label == STRANGER
        return f"\0{window.recording.entry.session}" if by_session else window.label

    def _learn_doubts(self, sessions: Tensor, logits: Tensor, naming: Tensor, classes: Tensor) -> None:
        errors = (logits.softmax(1)[:, self._background] - (classes == self._background).float()).abs()
        if self._schedule.families:  # Unlike aircraft that share a link, families can be told apart.
            errors = torch.where(classes < self._background, 1 - (-naming).exp(), errors)
        self._learner.doubts[sessions] = self._learner.doubts[sessions].lerp(errors, _DOUBT_STEP)

    def _session_of(self, cast: Cast) -> int:
        """The session that answers for a sky: its first link's, or with no link, its first neighbour's."""
        windows = [] if cast.continuous else cast.links or cast.neighbours
        return self._sessions.get(windows[0].source, -1) if windows else -1

    def _cast(self, sky: Sky, rng: np.random.Generator) -> Cast:
        lot, schedule = rng.random(), self._schedule
        if lot < schedule.background_share:
            casts = [sky.background(rng) for _ in range(_CANDIDATES)]
        elif lot > 1 - schedule.stranger_share:
            casts = [sky.stranger(rng) for _ in range(_CANDIDATES)]
        else:
            casts = [sky.linked(rng, 1 + (rng.random() < schedule.pair_share)) for _ in range(_CANDIDATES)]
        return Lottery(casts, [self._weights[self._session_of(cast)] for cast in casts]).draw(rng)

    def _draw(self, sky: Sky, rng: np.random.Generator) -> Batch:
        casts = [self._cast(sky, rng) for _ in range(_BATCH)]
        scenes = [sky.mixer.mix(rng, cast) for cast in casts]
        classes, links = torch.full((2, _BATCH), self._background), torch.full((_BATCH, 2), -1)
        for row, cast in enumerate(casts):
            if cast.continuous:
                classes[:, row] = self._classes[STRANGER]
            elif cast.links:
                pair = (cast.links[0], cast.links[-1])
                classes[:, row] = torch.tensor([self._classes[window.label] for window in pair])
                links[row] = torch.tensor([self._links.get(self._link_of(window), -1) for window in pair])
        shares = torch.from_numpy(np.stack([scene.share for scene in scenes]))
        sessions = torch.tensor([self._session_of(cast) for cast in casts])
        return _as_input([scene.coded for scene in scenes]), classes[0], classes[1], links, shares, sessions

    @torch.no_grad()
    def _place_links(self, examples: list[list[Window]]) -> None:
        """Start each link where a trained network already puts it."""
        for place, windows in zip(self._learner.places, examples, strict=True):
            some = windows[:: -(-len(windows) // 16)]
            embeddings = self._learner.network(_as_input([window.read()[0] for window in some]))[1]
            place[:] = functional.normalize(functional.normalize(embeddings).mean(0), dim=0)


def _optimiser(learner: _Learner) -> MuonAdamW:
    """The weights that are new to each run learn fastest.

    So do the layers of each channel's rhythm, whose inputs are faint once the normalisation is folded away.
    """
    groups: dict[tuple[bool, int], list[Tensor]] = {}
    for name, weights in learner.named_parameters():
        layer = name.removeprefix("network.").split(".")[0]
        is_new = layer in ("places", "classifier")
        orthogonal = not is_new and weights.ndim == 4 and len(weights) > 1
        fast = is_new or (orthogonal and layer in _RHYTHM_LAYERS and learner.network.is_folded)
        groups.setdefault((orthogonal, 3 if fast else 1), []).append(weights)
    return MuonAdamW(
        [
            {"params": members, "orthogonal": orthogonal, "speed": speed}
            for (orthogonal, speed), members in sorted(groups.items())
        ],
        weight_decay=0.03,
    )


def _as_input(waterfalls: list[np.ndarray]) -> Tensor:
    """With the channels last in memory, as the network is trained."""
    stacked = np.empty((len(waterfalls), ROWS // FOLD, waterfalls[0].shape[1], FOLD), np.float32)
    for coded, room in zip(waterfalls, stacked, strict=True):
        np.stack(list(network_input(coded)), -1, out=room)
    return torch.from_numpy(stacked).permute(0, 3, 1, 2)


def _either(logits: Tensor, pairs: Tensor) -> Tensor:
    """Cross-entropy where either of two answers is right, as it is with two links on the air."""
    right = torch.zeros_like(logits, dtype=torch.bool).scatter(1, pairs, True)
    return logits.logsumexp(1) - logits.masked_fill(~right, -math.inf).logsumexp(1)
