"""Convolutions as numpy matrix products, on float32 features of rows × columns × channels.

Rows are treated as one long line, so a result keeps its input's width. Like a convolution without padding it
loses rows at the bottom; the columns that it would lose on the right stay, and mean nothing.
"""

import math
from collections.abc import Sequence

import numpy as np

_POINTS = (0, 1, -1, 2, -2, 0.5, -0.5)  # of Winograd's transform, with one more at infinity
_READ = len(_POINTS) + 1  # rows that a step of it reads
_MADE = _READ - 2
_CHUNK = 4096  # pixels that are transformed at once
WIDTH_STEP = 3  # `Convolution3x3` needs a width that is a multiple of it


def strided(array: np.ndarray, shape: Sequence[int], steps: Sequence[int]) -> np.ndarray:
    """A view of a contiguous array, with its steps in elements. Unlike `as_strided` it checks its bounds."""
    return np.ndarray(shape, array.dtype, array, strides=[step * array.itemsize for step in steps])


def add_shifted(array: np.ndarray, shape: Sequence[int], steps: Sequence[int]) -> np.ndarray:
    """The sum along the first axis of a `strided` view."""
    return np.add.reduce(strided(array, shape, steps))


def spread(plane: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    """From one channel to many. The kernel is channels × 1 × side × side."""
    side, width = kernel.shape[-1], plane.shape[1]
    line = np.append(plane, np.zeros(side, np.float32))
    seen = strided(line, (side, side, (len(plane) - side + 1) * width), (width, 1, 1))
    return (seen.reshape(side**2, -1).T @ kernel.reshape(-1, side**2).T).reshape(-1, width, len(kernel))


def gather(features: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    """From many channels to one. The kernel is 1 × channels × side × side."""
    (rows, width, channels), side = features.shape, kernel.shape[-1]
    count = rows * width
    taps = np.zeros(side**2 * count + side, np.float32)
    np.matmul(
        kernel.reshape(channels, -1).T, features.reshape(count, -1).T, out=taps[:-side].reshape(-1, count)
    )
    across = add_shifted(taps, (side, side, count), (count + 1, side * count, 1))
    return add_shifted(across, (side, rows - side + 1, width), (count + width, width, 1))


def _powers(count: int) -> np.ndarray:
    return np.vstack([np.vander(_POINTS, count, increasing=True), np.eye(count)[-1]])


class Convolution3x3:
    """ReLU, then the convolution. Winograd's method down the columns makes 6 rows with 8 products, not 18."""

    _INTO = np.linalg.inv(_powers(_READ)).T.astype(np.float32)
    _BACK = _powers(_MADE).T.astype(np.float32)

    def __init__(self, kernel: np.ndarray) -> None:
        self._outputs, self._inputs = kernel.shape[:2]
        transformed = np.einsum("py,oiyx->pxio", _powers(3), kernel)
        self._kernel = transformed.reshape(_READ, 1, 3 * self._inputs, -1).astype(np.float32, order="C")

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """The result may take the place of the features."""
        (rows, width, _), inputs, outputs = features.shape, self._inputs, self._outputs
        result = features if inputs == outputs else np.empty((rows, width, outputs), np.float32)
        steps = max(1, min(_CHUNK // (_MADE * width), math.ceil((rows - 2) / _MADE)))
        line, pixels = width * inputs, steps * width
        active, zero = np.zeros((steps * _MADE + 2, line), np.float32), np.zeros(line, np.float32)
        before = np.zeros((_READ, (pixels + 2) * inputs), np.float32)
        after = np.empty((_READ, pixels // 3, 3, outputs), np.float32)
        made = np.empty((steps, _MADE, width * outputs), np.float32)
        for top in range(0, rows - 2, steps * _MADE):
            part = features[top : top + len(active)].reshape(-1, line)
            np.maximum(part, zero, out=active[: len(part)])
            np.matmul(
                self._INTO,
                strided(active, (steps, _READ, line), (_MADE * line, line, 1)),
                out=strided(before, (steps, _READ, line), (line, before.shape[1], 1)),
            )
            # A pixel and its two neighbours lie in one run. Every third run makes a matrix without overlap.
            runs = strided(
                before, (_READ, 3, pixels // 3, 3 * inputs), (before.shape[1], inputs, 3 * inputs, 1)
            )
            np.matmul(runs, self._kernel, out=after.swapaxes(1, 2))
            is_whole = len(part) == len(active)
            out = result[top : top + steps * _MADE].reshape(made.shape) if is_whole else made
            np.matmul(self._BACK, after.reshape(_READ, steps, -1).swapaxes(0, 1), out=out)
            if not is_whole:
                result[top:-2] = made.reshape(-1, width, outputs)[: len(part) - 2]
        return result[:-2]
