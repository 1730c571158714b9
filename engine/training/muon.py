"""Muon for convolutions; torch's own takes only matrices."""

from collections.abc import Iterable

import torch
from torch import Tensor

_MOMENTUM = 0.95
_QUINTIC = (3.4445, -4.775, 2.0315)  # five rounds of it bring every singular value near 1


def _orthogonalized(matrix: Tensor) -> Tensor:
    matrix = matrix / (matrix.norm() + 1e-9)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = _QUINTIC[0] * matrix + (_QUINTIC[1] * gram + _QUINTIC[2] * gram @ gram) @ matrix
    return matrix


class Muon(torch.optim.Optimizer):
    """Steps along the momentum with all its directions made equally long. `set_rate` gives its length."""

    def __init__(self, kernels: Iterable[Tensor], rate_factor: float) -> None:
        super().__init__(kernels, {"lr": 0.0, "rate_factor": rate_factor})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for kernel in group["params"]:
                momentum = self.state[kernel].setdefault("momentum", torch.zeros_like(kernel))
                momentum.lerp_(kernel.grad, 1 - _MOMENTUM)
                ahead = kernel.grad.lerp(momentum, _MOMENTUM)
                kernel.sub_(_orthogonalized(ahead.flatten(1)).view_as(kernel), alpha=group["lr"])
