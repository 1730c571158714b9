"""Levels, and how they become exactly the device pixels of a pane."""

import math
from dataclasses import dataclass, field
from functools import lru_cache

import cv2
import numpy as np

from engine.images.grey_scale import GreyScale
from engine.images.roi import Roi
from engine.images.silhouette import Edge
from engine.images.windows import Window
from viewer.model.camera import Placement

_SMALLEST_LEVEL = 128
_CELL = 256  # device pixels


@dataclass(frozen=True, eq=False)
class Air:
    """What stays black under inversion: pixels outside the breast that are no brighter than its skin."""

    outside: np.ndarray  # 0 or 1, at any size
    brightest: int  # level


@dataclass(frozen=True, eq=False)
class Picture:
    levels: np.ndarray
    scale: GreyScale
    chest_wall: Edge | None = None
    spacing: tuple[float, float] | None = None
    air: Air | None = None
    enlarging: int = cv2.INTER_LINEAR  # the kernel past 1:1
    _halved: list[np.ndarray] = field(default_factory=list)

    @property
    def nbytes(self) -> int:
        return self.levels.nbytes * 4 // 3

    def reduced(self, times: int) -> np.ndarray:
        """Halved so many times by averaging. An odd edge is repeated, so that no pixel is dropped."""
        while len(self._halved) < times:
            last = self._halved[-1] if self._halved else self.levels
            if last.shape[0] % 2 or last.shape[1] % 2:
                last = cv2.copyMakeBorder(
                    last, 0, last.shape[0] % 2, 0, last.shape[1] % 2, cv2.BORDER_REPLICATE
                )
            self._halved.append(cv2.resize(last, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
        return self._halved[times - 1] if times else self.levels

    def prepared(self) -> "Picture":
        """With its reductions made, which is a worker's job for a large picture."""
        self.reduced(max(0, int(math.log2(max(self.levels.shape) / _SMALLEST_LEVEL))))
        return self

    def thumbnail(self, window: Window, side: int) -> np.ndarray:
        rows, columns = self.levels.shape
        scale = side / max(rows, columns)
        return shade(Resampler(self, scale, scale).resample(Roi(0, 0, columns, rows)), window, negative=False)


@dataclass(frozen=True, eq=False)
class Resampled:
    """Part of a picture, one level for each device pixel. Its place is from the picture's corner."""

    picture: Picture
    scale_x: float
    scale_y: float
    left: int
    top: int
    levels: np.ndarray


class Resampler:
    """A picture at one scale. Reduction averages areas, so every pixel counts however far out the view is."""

    def __init__(self, picture: Picture, scale_x: float, scale_y: float) -> None:
        self.picture, self.scales = picture, (scale_x, scale_y)
        times = max(0, math.floor(-math.log2(max(self.scales)) + 1e-9))
        self._source = picture.reduced(times)
        self._across, self._down = scale_x * 2**times, scale_y * 2**times

    def visible(self, placed: Placement, width: int, height: int) -> Roi | None:
        """What a pane shows, in pixels of the reduction that is drawn from."""
        x, y = math.floor(-placed.left / self._across), math.floor(-placed.top / self._down)
        seen = Roi(x, y, math.ceil(width / self._across) + 2, math.ceil(height / self._down) + 2)
        return seen.overlap(Roi(0, 0, *self._source.shape[::-1]))

    def cells(self, visible: Roi) -> list[Roi]:
        """The cells of a fixed grid that cover it."""
        width, height = math.ceil(_CELL / self._across), math.ceil(_CELL / self._down)
        return [
            Roi(x, y, width, height)
            for y in range(visible.y - visible.y % height, visible.y + visible.height, height)
            for x in range(visible.x - visible.x % width, visible.x + visible.width, width)
        ]

    def resample(self, region: Roi) -> Resampled:
        """Neighbouring regions meet without a gap or an overlap."""
        region = region.grown(0, self._source.shape)
        reducing = min(self._across, self._down) < 1
        read = region if reducing else region.grown(2, self._source.shape)
        kernel = cv2.INTER_AREA if reducing else self.picture.enlarging
        wanted, made = self._on_device(region), self._on_device(read)
        levels = cv2.resize(self._source[read.slices], (made.width, made.height), interpolation=kernel)
        return Resampled(self.picture, *self.scales, wanted.x, wanted.y, levels[wanted.within(made)])

    def _on_device(self, region: Roi) -> Roi:
        x, y = round(region.x * self._across), round(region.y * self._down)
        right = round((region.x + region.width) * self._across)
        bottom = round((region.y + region.height) * self._down)
        return Roi(x, y, max(1, right - x), max(1, bottom - y))


@lru_cache(maxsize=32)
def _table(scale: GreyScale, window: Window, curve: bytes, negative: bool) -> np.ndarray:
    return np.rint(255 * scale.table(window, negative)).astype(np.uint8)


def shade(part: Resampled, window: Window, negative: bool) -> np.ndarray:
    curve = b"" if window.table is None else window.table.tobytes()
    shown = _table(part.picture.scale, window, curve, negative).take(part.levels, mode="clip")
    if negative and (air := part.picture.air):
        rows, columns = part.picture.levels.shape
        across, down = (
            part.scale_x * columns / air.outside.shape[1],
            part.scale_y * rows / air.outside.shape[0],
        )
        to_part = np.array([[across, 0, across / 2 - part.left], [0, down, down / 2 - part.top]])
        outside = cv2.warpAffine(air.outside, to_part, shown.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
        shown *= (outside == 0) | (part.levels > air.brightest)
    return shown
