"""Simulated calcifications. Training and scoring use different families of shapes."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

SIZES_MM = (0.15, 0.5)
CONTRASTS = (3.0, 20.0)  # times the noise
RADIUS = 10  # px that hold any speck
_SUBPIXELS = 4
# From coordinates in units of the speck's radius to its height.
Shape = Callable[[np.ndarray, np.ndarray, np.random.Generator], np.ndarray]


def soft_ellipse(x: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For training: from a dome to a flat top, half as high at three quarters to all of the radius."""
    squash, half_radius = rng.uniform(0.8, 1.25), rng.uniform(0.74, 1)
    distance = ((x * squash) ** 2 + (y / squash) ** 2) / half_radius**2
    return np.exp2(-(distance ** rng.uniform(1.5, 4)))


def lumpy_grain(x: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For scoring: the shadow of a sphere with an irregular rim."""
    angle = np.arctan2(y, x)
    rim = 1 + sum(
        rng.uniform(0, 0.15) * np.cos(lobes * angle + rng.uniform(0, 2 * np.pi)) for lobes in (2, 3, 5)
    )
    return np.sqrt(np.clip(1 - (x * x + y * y) / rim**2, 0, 1))


def noise_level(pixels: np.ndarray) -> float:
    """The robust spread of the finest detail, which is at least that of rounding to 8 bits."""
    fine = pixels - cv2.GaussianBlur(pixels, (0, 0), 2)
    return max(1.4826 * float(np.median(np.abs(fine))), 0.29 / 255)


def draw_speck(shape: Shape, diameter: float, rng: np.random.Generator) -> np.ndarray:
    """A square of 2 × `RADIUS` + 1 pixels with a peak of 1."""
    side, diameter = 2 * RADIUS + 1, max(diameter, 0.75)  # a smaller one could fall between the subpixels
    axis = ((np.arange(side * _SUBPIXELS, dtype=np.float32) + 0.5) / _SUBPIXELS - side / 2) / (diameter / 2)
    x, y = np.meshgrid(*(axis - np.float32(rng.uniform(-1, 1) / diameter) for _ in range(2)))
    turn = rng.uniform(0, np.pi)
    cos, sin = float(np.cos(turn)), float(np.sin(turn))
    fine = shape(x * cos + y * sin, y * cos - x * sin, rng).astype(np.float32)
    speck = cv2.resize(fine, (side, side), interpolation=cv2.INTER_AREA)
    return speck / speck.max()


@dataclass(frozen=True)
class Speck:
    row: int
    column: int
    peak: float

    def around(self, radius: int) -> tuple[slice, slice]:
        return slice(self.row - radius, self.row + radius + 1), slice(
            self.column - radius, self.column + radius + 1
        )


def add_specks(
    pixels: np.ndarray, places: list[tuple[int, int]], pixel_mm: float, shape: Shape, rng: np.random.Generator
) -> tuple[np.ndarray, list[Speck]]:
    """A copy with a speck at each place that is not too bright to hold one."""
    result, specks, noise = pixels.copy(), [], noise_level(pixels)
    for row, column in places:
        speck = Speck(row, column, noise * rng.uniform(*CONTRASTS))
        added = speck.peak * draw_speck(shape, min(rng.uniform(*SIZES_MM) / pixel_mm, RADIUS), rng)
        if (result[speck.around(RADIUS)] + added).max() < 1:
            result[speck.around(RADIUS)] += added
            specks.append(speck)
    return result, specks


def grid_places(shape: tuple[int, ...], step: int, rng: np.random.Generator) -> list[tuple[int, int]]:
    """One place in each cell of a grid, at any phase of the reduction."""
    rows, columns = (range(RADIUS + 8, side - RADIUS - 16, step) for side in shape)
    return [(row + int(rng.integers(8)), column + int(rng.integers(8))) for row in rows for column in columns]
