"""The field network's optimiser."""

from typing import Any

import torch
from torch import Tensor


class MuonAdamW(torch.optim.AdamW):
    """AdamW, except that groups marked `orthogonal` take Muon's steps, which need far fewer examples.

    PyTorch's own Muon refuses convolution weights. See Jordan et al., "Muon: an optimizer for hidden layers
    in neural networks" (2024). Steps are scaled to AdamW's size, so one learning rate serves both.
    """

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weights in group["params"] if group.get("orthogonal") else ():
                state = self.state[weights]
                if not state:
                    state.update(step=torch.zeros(()), momentum=torch.zeros_like(weights))
                state["momentum"].lerp_(weights.grad, 0.08)
                matrix = weights.grad.lerp(state["momentum"], 0.92).flatten(1)
                size = 0.2 * max(matrix.shape) ** 0.5 * group["lr"]
                weights.mul_(1 - group["lr"] * group["weight_decay"])
                weights.sub_(_orthogonalised(matrix).view_as(weights), alpha=size)
                weights.grad = None  # AdamW then passes over it.
        return super().step(closure)


def _orthogonalised(matrix: Tensor) -> Tensor:
    """Five Newton-Schulz steps, which bring every singular value near 1."""
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
    return matrix
