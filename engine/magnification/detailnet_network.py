"""DetailNet: a small network at low resolution that may only add what the input cannot contradict."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from engine.magnification.detailnet import LAST_GAIN, reach_of
from engine.magnification.polyphase import (
    PHASES,
    PROJECTION_REACH,
    enlargement_kernel,
    reduction_kernel,
    sharpening_taps,
)


def _trim(batch: Tensor, margin: int) -> Tensor:
    return batch[..., margin:-margin, margin:-margin]


class Projection(nn.Module):
    """Corrects detail so that the result, reduced again, is the input.

    Both are `PROJECTION_REACH` larger than it.
    """

    enlarge: Tensor
    reduce: Tensor
    sharpen: Tensor

    def __init__(self) -> None:
        super().__init__()
        taps = torch.tensor(sharpening_taps())
        self.register_buffer("enlarge", torch.tensor(enlargement_kernel()), persistent=False)
        self.register_buffer("reduce", torch.tensor(reduction_kernel()), persistent=False)
        self.register_buffer("sharpen", torch.outer(taps, taps)[None, None], persistent=False)

    def forward(self, small: Tensor, detail: Tensor | None = None) -> Tensor:
        """The 16 phases. Without detail this is bicubic plus projection."""
        unexplained = _trim(small, 2)
        if detail is not None:
            unexplained = unexplained - functional.conv2d(detail, self.reduce)
        phases = functional.conv2d(functional.conv2d(unexplained, self.sharpen), self.enlarge)
        return phases if detail is None else phases + _trim(detail, PROJECTION_REACH)


class DetailNet(nn.Module):
    """It has no biases and ignores the local mean, so it treats 8, 12 and 16 bits alike."""

    def __init__(self, features: int, layers: int) -> None:
        super().__init__()
        self.first = nn.Parameter(0.2 * torch.randn(features, 1, 5, 5))
        self.hidden = nn.ParameterList(
            nn.init.dirac_(torch.empty(features, features, 3, 3))
            + 0.03 * torch.randn(features, features, 3, 3)
            for _ in range(layers)
        )
        self.last = nn.Parameter(torch.zeros(PHASES, features, 3, 3))
        self.projection = Projection()
        self.reach = reach_of(layers)

    def detail(self, small: Tensor) -> Tensor:
        features = functional.conv2d(small, self.first - self.first.mean(dim=(2, 3), keepdim=True))
        features = features.contiguous(memory_format=torch.channels_last)
        for weight in (*self.hidden, LAST_GAIN * self.last):
            features = functional.conv2d(functional.relu(features, inplace=True), weight)
        return features

    def forward(self, small: Tensor) -> Tensor:
        """The enlargement of all but a margin of `reach` pixels."""
        phases = self.projection(_trim(small, self.reach - PROJECTION_REACH), self.detail(small))
        return functional.pixel_shuffle(phases, 4)

    def with_rough_edges(self, small: Tensor) -> Tensor:
        """For training: all but a margin of `PROJECTION_REACH`, as if there were no detail past its own."""
        detail = functional.pad(self.detail(small), (self.reach - PROJECTION_REACH,) * 4)
        return functional.pixel_shuffle(self.projection(small, detail), 4)
