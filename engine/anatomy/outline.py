"""Where the breast is in a picture: a smooth outline without markers, borders or holes."""

from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from engine.errors import DeclinedError
from engine.images.mammogram import Mammogram
from engine.images.silhouette import (
    Edge,
    air_and_skin_levels,
    column_heights,
    disk,
    edge_of,
    largest_part,
    shrink,
    silhouette,
    swap_to_left,
)

WORKING_SIZE = 512
_SMOOTHING = 2.0  # px at the working size
_SKIN_MARGIN = 6  # likewise; so that faint skin is not blacked out
_WALL_BORDER = 0.04  # of the width
_SMALLEST_BREAST = 0.02  # of the picture's area


@dataclass(frozen=True, eq=False)
class Breast:
    """A reduced copy of a picture, mirrored if need be so that the chest wall is on the left."""

    pixels: np.ndarray  # float32; air, and all that is not breast, is 0
    mask: np.ndarray  # bool
    chest_wall: Edge  # where it was in the source
    air: float  # the source's level of air

    @cached_property
    def box(self) -> tuple[slice, slice]:
        return bounding_box(self.mask)

    @property
    def mask_as_hung(self) -> np.ndarray:
        return swap_to_left(self.mask, self.chest_wall)

    def alone_in(self, picture: np.ndarray) -> np.ndarray:
        """The picture as hung, at any size, with the rest blacked out: text there can name the patient."""
        near = cv2.dilate(self.mask_as_hung.astype(np.float32), disk(_SKIN_MARGIN))
        return picture * cv2.resize(cv2.GaussianBlur(near, (0, 0), 1.5), picture.shape[::-1])


def bounding_box(mask: np.ndarray) -> tuple[slice, slice]:
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return slice(top, top + height), slice(left, left + width)


_found: WeakKeyDictionary[Mammogram, Breast] = WeakKeyDictionary()  # the viewer and each model ask


def find_breast(image: Mammogram | np.ndarray) -> Breast:
    """Outline the breast in a mammogram, or in a picture in [0, 1] with dense tissue white."""
    if not isinstance(image, Mammogram):
        return _outlined(image)
    if image not in _found:
        _found[image] = _outlined(image.preview(2 * WORKING_SIZE))
    return _found[image]


def _outlined(pixels: np.ndarray) -> Breast:
    small = shrink(pixels, WORKING_SIZE)
    shape = silhouette(small)
    edge = edge_of(shape)
    air, _ = air_and_skin_levels(small)
    if edge is None or shape.mean() < _SMALLEST_BREAST or not _lies_in_air(shape, small, air):
        raise DeclinedError("no whole breast, with a skin line and a chest wall, was found in the image")
    small, shape = swap_to_left(small, edge), swap_to_left(shape, edge)
    mask = _smoothed(_without_wall_border(shape, small))
    tissue = np.clip((small - air) / max(1 - air, 1e-3), 0, 1)
    return Breast(np.where(mask, tissue, 0).astype(np.float32), mask, edge, air)


def _lies_in_air(shape: np.ndarray, small: np.ndarray, air: float) -> bool:
    """Air is flat. The dark part of a crop of tissue is not."""
    outside, contrast = small[shape == 0], float(small[shape > 0].mean()) - air
    return float(np.mean(np.abs(outside - air) < 0.04 * contrast)) > 0.5


def _without_wall_border(shape: np.ndarray, small: np.ndarray) -> np.ndarray:
    """Clear film beside the chest wall scans as a white strip, brighter than any tissue all along it."""
    margin, rows = round(_WALL_BORDER * shape.shape[1]), shape.any(axis=1)
    white = (small[rows, : margin + 1] > 0.85 * small.max()).mean(axis=0)
    strip = np.flatnonzero(white > white[-1] + 0.25)
    if strip.size:
        shape = shape.copy()
        shape[:, : strip[-1] + 2] = 0
    return shape


def _smoothed(shape: np.ndarray) -> np.ndarray:
    """Fill the dark fat that opens onto the chest wall, and take the raggedness out of the skin line."""
    heights = column_heights(shape)
    wall = int(np.argmax(heights > 0.3 * heights.max()))
    part = np.ascontiguousarray(shape[:, wall:])
    touching = np.flatnonzero(part[:, : max(2, part.shape[1] // 40)].any(axis=1))
    part[touching[0] : touching[-1] + 1, 0] = 1
    part = cv2.morphologyEx(part, cv2.MORPH_CLOSE, disk(2 * _SMOOTHING))
    contours, _ = cv2.findContours(part, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(part, contours, -1, 1, cv2.FILLED)
    blurred = cv2.GaussianBlur(part.astype(np.float32), (0, 0), _SMOOTHING, borderType=cv2.BORDER_REPLICATE)
    mask = np.zeros(shape.shape, bool)
    mask[:, wall:] = largest_part((blurred > 0.5).astype(np.uint8))
    return mask
