"""The ways to enlarge by four. Only the networks need torch, and only once they are asked for."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from engine.errors import InputError
from engine.files import PathLike
from engine.weights.cache import load_model

FACTOR = 4
BICUBIC = Image.Resampling.BICUBIC  # torch's with `antialias=True`; OpenCV's is another kernel
NAMES = {
    "nearest": "Nearest",
    "bilinear": "Bilinear",
    "bicubic": "Bicubic",
    "srcnn": "SRCNN",
    "detailnet": "DetailNet",
}
NETWORKS = ("srcnn", "detailnet")


@dataclass(frozen=True)
class Enlarger:
    enlarge: Callable[[np.ndarray], np.ndarray]
    reach: int  # pixels of context that the result depends on, on each side
    # If set, `enlarge` needs that context even at the image's edge, and returns only what it surrounds.
    consumes_context: bool = False
    tile: int = 512
    sha256: str | None = None  # of the weights


def _opencv(kernel: int) -> Callable[[np.ndarray], np.ndarray]:
    return lambda block: cv2.resize(block, None, fx=FACTOR, fy=FACTOR, interpolation=kernel)


def resize_bicubic(block: np.ndarray, factor: float = FACTOR) -> np.ndarray:
    size = (round(block.shape[1] * factor), round(block.shape[0] * factor))
    return np.asarray(Image.fromarray(block).resize(size, BICUBIC))


_INTERPOLATIONS = {
    "nearest": Enlarger(_opencv(cv2.INTER_NEAREST), 0),
    "bilinear": Enlarger(_opencv(cv2.INTER_LINEAR), 1),
    "bicubic": Enlarger(resize_bicubic, 2),
}


def load_enlarger(method: str, weights: PathLike | None = None, device: str | None = None) -> Enlarger:
    if method not in NAMES:
        raise InputError(f"the method must be one of {', '.join(NAMES)}, not '{method}'")
    if method in NETWORKS:
        return load_model(
            method, importlib.import_module(f"engine.magnification.{method}").build, weights, device
        )
    if weights is not None:
        raise InputError(f"{method} is an interpolation and takes no weights")
    return _INTERPOLATIONS[method]
