"""The paper's four networks.

They are one-dimensional, and written with 2-D layers of height 1, which NPUs and CPU kernels handle best.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn

from lumen_rf.model.architectures import PaperLayout

_POOLING = 4


class PaperNetwork(nn.Module):
    """Takes PSDs in dB, shaped (batch, depth, 1, bins), and gives logits and an embedding."""

    mean_db: Tensor
    deviation_db: Tensor

    def __init__(self, layout: PaperLayout, depth: int, bins: int, classes: int) -> None:
        super().__init__()
        self.register_buffer("mean_db", torch.zeros(bins))
        self.register_buffer("deviation_db", torch.ones(bins))
        self.branches = nn.ModuleList(
            _convolution(depth, layout.channels[0], size) for size in layout.kernels
        )
        widths = (layout.channels[0] * len(layout.kernels), *layout.channels[1:])
        self.stages = nn.ModuleList(_convolution(before, after, 3) for before, after in pairwise(widths))
        self.classifier = nn.Linear(widths[-1], classes)

    def forward(self, psd_db: Tensor) -> tuple[Tensor, Tensor]:
        scores = ((psd_db - self.mean_db) / self.deviation_db).contiguous(memory_format=torch.channels_last)
        hidden = torch.cat([_pool(branch(scores)) for branch in self.branches], 1)
        for stage in self.stages[:-1]:
            hidden = _pool(stage(hidden))
        embedding = self.stages[-1](hidden).relu().mean((2, 3))
        return self.classifier(embedding), embedding


def _convolution(before: int, after: int, size: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(before, after, (1, size), padding=(0, size // 2)), nn.BatchNorm2d(after))


def _pool(hidden: Tensor) -> Tensor:
    """ReLU and max pooling commute, and this order does a quarter of the work."""
    return nn.functional.max_pool2d(hidden, (1, _POOLING)).relu()
