"""A coarse split of a picture into breast and air, which is enough to find the chest wall."""

from typing import Literal

import cv2
import numpy as np

Edge = Literal["left", "right"]

_FACING_SIZE = 192
_BORDER_SHARE = 0.05  # film borders lie within this share of the picture's edge
_THINNEST_BREAST = 0.03  # radius, as a share of the longer side; markers and borders are thinner


def sample(pixels: np.ndarray, longer_side: int) -> np.ndarray:
    """Every nth pixel, so that at least `longer_side` are left."""
    step = max(1, min(max(pixels.shape) // longer_side, min(pixels.shape)))
    return pixels[step // 2 :: step, step // 2 :: step]


def shrink(pixels: np.ndarray, longer_side: int) -> np.ndarray:
    """Average a picture down to at most `longer_side`, from a sample of about 2 × 2 pixels for each."""
    scale = min(1.0, longer_side / max(pixels.shape))
    rows, columns = (max(1, round(side * scale)) for side in pixels.shape)
    sampled = np.ascontiguousarray(sample(pixels, 2 * longer_side), np.float32)
    return cv2.resize(sampled, (columns, rows), interpolation=cv2.INTER_AREA)


def air_and_skin_levels(small: np.ndarray) -> tuple[float, float]:
    """The grey level of air, and the level above which a pixel is tissue."""
    low, high = np.percentile(small, [0.5, 99])
    if high <= low:
        return float(low), float(small.max())
    # Air is the commonest dark level. It need not be the darkest: film has fog and punched holes.
    counts, edges = np.histogram(small, bins=48, range=(low, low + 0.375 * (high - low)))
    peak = int(counts.argmax())
    if counts[:2].sum() > 0.04 * small.size:
        peak = 0
    near = small[np.abs(small - edges[peak : peak + 2].mean()) <= 0.04 * (high - low)]
    air = float(np.median(near)) if near.size else float(low)
    noise = 1.48 * float(np.median(np.abs(near - air))) if near.size else 0.0
    return air, air + max(0.022 * float(high - air), 4 * noise)


def disk(radius: float) -> np.ndarray:
    side = 2 * max(1, round(radius)) + 1
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))


def largest_part(mask: np.ndarray) -> np.ndarray:
    count, labels, stats, _ = cv2.connectedComponentsWithStats(mask, connectivity=4)
    if count < 2:
        return np.zeros_like(mask)
    return (labels == 1 + stats[1:, cv2.CC_STAT_AREA].argmax()).astype(np.uint8)


def silhouette(small: np.ndarray) -> np.ndarray:
    """The largest thick bright shape as 0 and 1: the breast, without markers and film borders."""
    _, skin = air_and_skin_levels(small)
    bright = (small > skin).astype(np.uint8)
    _clear_border_rows(bright)
    contours, _ = cv2.findContours(bright, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    solid = cv2.drawContours(np.zeros_like(bright), contours, -1, 1, cv2.FILLED)
    radius = _THINNEST_BREAST * max(small.shape)
    core = cv2.morphologyEx(
        solid, cv2.MORPH_OPEN, disk(radius), borderType=cv2.BORDER_CONSTANT, borderValue=0
    )
    # The opening also shaved off the nipple and the corners: take back what lies close by.
    return largest_part(cv2.bitwise_and(solid, cv2.dilate(largest_part(core), disk(radius))))


def _clear_border_rows(bright: np.ndarray) -> None:
    """Drop strips along the top and bottom that run much further across than the rows just inside."""
    margin = int(_BORDER_SHARE * len(bright))
    for rows in (bright, bright[::-1]):
        spans = rows[: margin + 1].mean(axis=1)
        strip = np.flatnonzero(spans > spans[-1] + 0.2)
        if strip.size:
            rows[: strip[-1] + 1] = 0


def swap_to_left(pixels: np.ndarray, chest_wall: Edge | None) -> np.ndarray:
    """From a picture with that chest wall to one with it on the left, or back again."""
    return pixels if chest_wall == "left" else pixels[:, ::-1]


def chest_wall_edge(pixels: np.ndarray) -> Edge | None:
    """The side on which the breast is cut off straight, or None if the picture shows no whole breast."""
    return edge_of(silhouette(shrink(pixels, _FACING_SIZE)))


def column_heights(shape: np.ndarray) -> np.ndarray:
    """From the first to the last pixel of each column, since fat at the chest wall can be black."""
    heights = len(shape) - shape.argmax(axis=0) - shape[::-1].argmax(axis=0)
    return np.where(shape.any(axis=0), heights, 0)


def edge_of(shape: np.ndarray) -> Edge | None:
    heights = column_heights(shape)
    heights = heights[heights > 0]
    if heights.size < 8 or shape.mean() > 0.93:
        return None
    end = heights.size // 5
    left, right = heights[:end].mean(), heights[-end:].mean()
    if min(left, right) > 0.85 * max(left, right):
        return None
    return "left" if left > right else "right"
