"""Enlargement and reduction by four as convolutions at low resolution, with a channel for each phase."""

from functools import cache

import numpy as np
from PIL import Image

from engine.magnification.methods import BICUBIC, FACTOR

PHASES = FACTOR**2
_SHARPENING_REACH = 4
PROJECTION_REACH = 2 + _SHARPENING_REACH + 2
_LINE = 32  # low-resolution pixels; long enough that its middle does not feel its ends
_MIDDLE = _LINE // 2


@cache
def _matrices() -> tuple[np.ndarray, np.ndarray]:
    """Bicubic enlargement and reduction along one axis, as Pillow does them."""

    def matrix(length: int, factor: float) -> np.ndarray:
        impulses = Image.fromarray(np.eye(length, dtype=np.float32))
        return np.array(impulses.resize((length, round(length * factor)), BICUBIC), np.float64)

    return matrix(_LINE, FACTOR), matrix(FACTOR * _LINE, 1 / FACTOR)


def enlargement_taps(first: int, count: int, start: int, taps: int) -> np.ndarray:
    """Weights of `taps` pixels from offset `start`, for `count` enlarged pixels from offset `first`."""
    row, column = FACTOR * _MIDDLE + first, _MIDDLE + start
    return _matrices()[0][row : row + count, column : column + taps]


def _both_axes(taps: np.ndarray) -> np.ndarray:
    return np.einsum("ai,bj->abij", taps, taps).reshape(PHASES, 5, 5).astype(np.float32)


@cache
def enlargement_kernel() -> np.ndarray:
    """16 × 1 × 5 × 5, in the channel order of `pixel_shuffle`."""
    return _both_axes(enlargement_taps(0, FACTOR, -2, 5))[:, None]


@cache
def reduction_kernel() -> np.ndarray:
    """1 × 16 × 5 × 5."""
    taps = _matrices()[1][_MIDDLE, FACTOR * (_MIDDLE - 2) : FACTOR * (_MIDDLE + 3)]
    return _both_axes(taps.reshape(5, FACTOR).T)[None]


@cache
def sharpening_taps() -> np.ndarray:
    """The filter that undoes the blur of enlarging and reducing again, along one axis."""
    enlarge, reduce = _matrices()
    near = slice(_MIDDLE - _SHARPENING_REACH, _MIDDLE + _SHARPENING_REACH + 1)
    taps = np.linalg.inv(reduce @ enlarge)[_MIDDLE, near]
    return (taps / taps.sum()).astype(np.float32)
