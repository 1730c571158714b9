"""Running the networks as they are defined, which is how a GPU runs them."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from engine.magnification.detailnet_network import DetailNet
from engine.magnification.methods import FACTOR, Enlarger
from engine.magnification.resampling import enlarge_bicubic
from engine.magnification.srcnn_network import REACH, Srcnn
from engine.weights.file import Weights
from engine.weights.modules import device_of, for_inference

_SRCNN_CONTEXT = 4  # bicubic's 2 pixels, and the network's 1.5


def _enlarger(network: nn.Module, run: Callable[[Tensor], Tensor], reach: int, weights: Weights) -> Enlarger:
    # By default a GPU convolves in TF32, whose 10 bits are fewer than a mammogram has.
    torch.backends.cudnn.allow_tf32 = False

    def enlarge(block: np.ndarray) -> np.ndarray:
        return run(torch.tensor(block, device=device_of(network))[None, None])[0, 0].cpu().numpy()

    return Enlarger(enlarge, reach, consumes_context=True, tile=256, sha256=weights.sha256)


def srcnn(weights: Weights, device: str | None) -> Enlarger:
    network, spare = for_inference(Srcnn(), weights, device), FACTOR * _SRCNN_CONTEXT - REACH

    def run(small: Tensor) -> Tensor:
        return network(enlarge_bicubic(small))[..., spare:-spare, spare:-spare]

    return _enlarger(network, run, _SRCNN_CONTEXT, weights)


def detailnet(weights: Weights, device: str | None) -> Enlarger:
    network = for_inference(DetailNet(**weights.config), weights, device)
    return _enlarger(network, network, network.reach, weights)
