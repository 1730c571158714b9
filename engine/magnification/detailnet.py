"""Running DetailNet. On a CPU it needs no torch; `detailnet_network` defines what it must equal."""

import cv2
import numpy as np

from engine.magnification.layers import WIDTH_STEP, Convolution3x3, gather, spread
from engine.magnification.methods import FACTOR, Enlarger
from engine.magnification.polyphase import (
    PROJECTION_REACH,
    enlargement_kernel,
    reduction_kernel,
    sharpening_taps,
)
from engine.weights.device import is_cpu
from engine.weights.file import Weights

LAST_GAIN = 0.2  # on the last layer, so that it learns more slowly
_TILE = 192


def reach_of(layers: int) -> int:
    return 3 + layers + PROJECTION_REACH


def _projected(small: np.ndarray, detail: np.ndarray | None = None) -> np.ndarray:
    """The enlargement of all but a margin of `PROJECTION_REACH`. The detail may be wider than `small`."""
    rows, columns = (side - 2 * PROJECTION_REACH for side in small.shape)
    unexplained = small[2:-2, 2:-2]
    if detail is not None:
        unexplained = unexplained - gather(detail, reduction_kernel())[:, : unexplained.shape[1]]
    taps, margin = sharpening_taps(), len(sharpening_taps()) // 2
    sharpened = cv2.sepFilter2D(unexplained, -1, taps, taps)[margin:-margin, margin:-margin]
    phases = spread(sharpened, enlargement_kernel())[:, :columns]
    if detail is not None:
        phases += detail[PROJECTION_REACH:, PROJECTION_REACH:][:rows, :columns]
    # Four phases in a row move as one element, which is several times faster.
    return np.ascontiguousarray(phases.view("V16").swapaxes(1, 2)).view(np.float32).reshape(FACTOR * rows, -1)


# What can be had without a network.
BICUBIC_PLUS_PROJECTION = Enlarger(_projected, PROJECTION_REACH, consumes_context=True)


def on_cpu(weights: Weights) -> Enlarger:
    tensors, layers = weights.tensors, weights.config["layers"]
    if len(tensors) != layers + 2:
        raise ValueError("there are more or fewer layers than the configuration says")
    first = tensors["first"] - tensors["first"].mean(axis=(2, 3), keepdims=True)
    kernels = [*(tensors[f"hidden.{index}"] for index in range(layers)), LAST_GAIN * tensors["last"]]
    convolutions, reach = [Convolution3x3(kernel) for kernel in kernels], reach_of(layers)

    def enlarge(block: np.ndarray) -> np.ndarray:
        widened = cv2.copyMakeBorder(block, 0, 0, 0, -block.shape[1] % WIDTH_STEP, cv2.BORDER_REPLICATE)
        features = spread(widened, first)
        for convolution in convolutions:
            features = convolution(features)
        margin = reach - PROJECTION_REACH
        return _projected(block[margin:-margin, margin:-margin], features)

    enlarge(np.zeros((2 * reach + 1,) * 2, np.float32))  # layers that do not fit each other fail here
    return Enlarger(enlarge, reach, consumes_context=True, tile=_TILE, sha256=weights.sha256)


def build(weights: Weights, device: str | None) -> Enlarger:
    if is_cpu(device):
        return on_cpu(weights)
    from engine.magnification.on_torch import detailnet

    return detailnet(weights, device)
