"""The field network, which encodes one segment's waterfall.

Bursts are found by convolution and pooled over frequency, so that a link is the same wherever it hops. Two
branches follow: the *shape* of the bursts, and their *rhythm*, which is the spectrum of their timing and the
gaps in it. Every layer is one that a Rockchip NPU runs.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import fuse_conv_bn_eval

from lumen_rf.features.waterfall import FOLD, ROWS

EMBEDDING = 48
_STEPS = ROWS // FOLD
_RHYTHM_CHANNELS, _PULSE_CHANNELS = 8, 6
_PHASES = 3
_MARK_CHANNELS = 8
_REACHES = (3, 3, 5)
"""Pooled by these in turn, steps of 1/32 of a segment become spans of 3, 5 and 9."""


class FieldNetwork(nn.Module):
    """Takes folded waterfalls, shaped (batch, FOLD, ROWS / FOLD, bins).

    Gives logits, an embedding, and a coarse map of the logit of the share of power that is the link's.
    """

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.edges = nn.Conv2d(FOLD, 16, (1, 6), (1, 4), (0, 1))
        self.bursts = _layer(16, 16, (1, 3), (1, 2))
        self.groups = _layer(16, 32, (3, 3), (2, 2))
        self.widths = _layer(32, 48, (2, 2), (2, 2))
        self.trains = _layer(48, 48, (5, 1), (2, 1))
        self.beats = _layer(16, _RHYTHM_CHANNELS, (3, 1), (1, 1))
        self.register_buffer("fourier", _fourier_basis())
        self.rhythm = _layer(_STEPS // 2, 32, (1, _RHYTHM_CHANNELS), (1, 1), pad=False)
        self.pulses = _layer(16, _PULSE_CHANNELS, (3, 1), (1, 1))
        self.lines = _layer(_PULSE_CHANNELS, 16, (1, 5), (1, 1))
        self.returns = _layer(_STEPS // 2, 64, (_PULSE_CHANNELS, 1), (1, 1), pad=False)
        self.senders = _layer(64 + 32, 64, (1, 1), (1, 1))
        self.marks = _layer(16, _MARK_CHANNELS, (1, 1), (1, 1))
        self.gaps = _layer(_MARK_CHANNELS * (2 + len(_REACHES)), 24, (1, 1), (1, 1))
        self.habits = _layer(64 + 2 * 24 + 16, 64, (1, 1), (1, 1))
        self.mix = _layer(32 + 2 * 48 + 32 + 16 + 3 * 64, 128, (1, 1), (1, 1))
        self.weigh = _layer(128, 96, (1, 1), (1, 1))
        self.classifier = nn.Conv2d(96, classes, 1)
        self.embedding = nn.Conv2d(96, EMBEDDING, 1)
        self.share_context = nn.Conv2d(96, 8, 1)
        self.share_local = nn.Conv2d(32, 8, 1)
        self.share = nn.Conv2d(8, 1, 1)

    def forward(self, waterfall: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        bursts = self.bursts(self.edges(waterfall).relu_()).relu_()
        groups = self.groups(bursts).relu()
        trains = self.trains(_over_frequency(self.widths(groups).relu())).relu()
        rates, lines, returns = self._rhythm(bursts)
        summary = [
            functional.adaptive_avg_pool2d(_over_frequency(groups), 1),
            functional.adaptive_avg_pool2d(trains, 1),
            _peak_over_time(trains),
            rates,
            lines,
            _over_frequency(returns),
            _over_frequency(self._senders(returns, groups)),
            _over_frequency(self._habits(returns, bursts)),
        ]
        mixed = self.weigh(self.mix(torch.cat(summary, 1)).relu()).relu()
        share = self.share((self.share_local(groups) + self.share_context(mixed)).relu())
        return self.classifier(mixed).flatten(1), self.embedding(mixed).flatten(1), share

    def _rhythm(self, bursts: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """At which rates bursts repeat, whether they repeat at all, and how they return to one channel.

        The last two look at each channel, which finds a faint toy among Bluetooth. ReLU6 makes faint and
        loud bursts count alike.
        """
        anywhere = self._spectrum(functional.relu6(self.beats(_over_frequency(bursts))).permute(0, 2, 3, 1))
        by_channel = self._spectrum(functional.relu6(self.pulses(bursts)).permute(0, 2, 1, 3))
        lines = self.lines(by_channel.permute(0, 2, 3, 1)).relu()
        return (
            self.rhythm(anywhere).relu(),
            functional.adaptive_avg_pool2d(_peak_over_time(lines), 1),
            self.returns(by_channel).relu(),
        )

    def _senders(self, returns: Tensor, groups: Tensor) -> Tensor:
        """Each channel's rhythm together with its own bursts' shape.

        Pooled apart, one sender's rhythm and another's shape pass for a third link.
        """
        return self.senders(torch.cat([functional.max_pool2d(returns, (1, 2)), _over_time(groups)], 1)).relu()

    def _habits(self, returns: Tensor, bursts: Tensor) -> Tensor:
        """Each channel's rhythm together with its silences.

        A toy never misses its turn and a mouse does. That barely shows in a spectrum, but leaves a long gap.
        """
        marks = functional.relu6(self.marks(bursts))
        spans = [functional.max_pool2d(marks, (6, 1), (4, 1), (1, 0)), functional.max_pool2d(marks, (4, 1))]
        for reach in _REACHES:
            spans.append(functional.max_pool2d(spans[-1], (reach, 1), 1, (reach // 2, 0)))
        cut = sum(reach // 2 for reach in _REACHES)  # A span that runs off the segment would seem a gap.
        gaps = self.gaps(torch.cat(spans, 1)).relu()[:, :, cut:-cut]
        summary = [returns, _peak_over_time(gaps), _over_time(gaps), _over_time(bursts)]
        return self.habits(torch.cat(summary, 1)).relu()

    def _spectrum(self, series: Tensor) -> Tensor:
        """The magnitude of the Fourier transform along the channel axis."""
        phases = functional.conv2d(series, self.get_buffer("fourier")).relu()
        first, second, third = phases.chunk(_PHASES, 1)
        return first + second + third

    @property
    def is_folded(self) -> bool:
        return not isinstance(self.mix, nn.Sequential)

    def fold_normalisation(self) -> None:
        """Merge each BatchNorm into its convolution, which is how a model file holds the weights."""
        for name, layer in self.eval().named_children():
            if isinstance(layer, nn.Sequential):
                setattr(self, name, fuse_conv_bn_eval(*layer))


def _layer(
    before: int, after: int, size: tuple[int, int], stride: tuple[int, int], pad: bool = True
) -> nn.Module:
    padding = ((size[0] - 1) // 2, (size[1] - 1) // 2) if pad else (0, 0)
    return nn.Sequential(nn.Conv2d(before, after, size, stride, padding, bias=False), nn.BatchNorm2d(after))


def _over_frequency(hidden: Tensor) -> Tensor:
    return functional.max_pool2d(hidden, (1, hidden.shape[3]))


def _over_time(hidden: Tensor) -> Tensor:
    return functional.avg_pool2d(hidden, (int(hidden.shape[2]), 1))


def _peak_over_time(hidden: Tensor) -> Tensor:
    return functional.max_pool2d(hidden, (int(hidden.shape[2]), 1))


def _fourier_basis() -> Tensor:
    """Cosines at three phases. Rectified and added, they give a magnitude to within 7 %, with no root."""
    time = torch.arange(_STEPS) / _STEPS
    cycles = torch.arange(1, _STEPS // 2 + 1)
    phases = torch.arange(_PHASES) / _PHASES
    waves = torch.cos(2 * torch.pi * (cycles[None, :, None] * time + phases[:, None, None]))
    return (waves / _STEPS**0.5).reshape(-1, _STEPS, 1, 1)
