"""How large pictures are shown, and stepping through a breast at 1:1."""

import math
from enum import StrEnum

import numpy as np

from viewer.model.camera import Viewport

_STEP_OVERLAP = 0.1


class Sizing(StrEnum):
    FIT = "Fit"
    SAME = "Same size"
    PIXELS = "1:1"
    TRUE = "True size"


def scales(
    sizing: Sizing, views: list[Viewport], spacings: list[float | None], screen_mm: list[float | None]
) -> list[float | None]:
    """Device pixels for each pixel of each pane's picture; None where it can only be fitted.

    `spacings` are millimetres across a picture's pixel, and `screen_mm` across a device pixel.
    """
    if sizing is Sizing.PIXELS:
        return [1.0] * len(views)
    if sizing is Sizing.SAME:
        needed = [mm / view.fit for view, mm in zip(views, spacings, strict=True) if mm]
        screen_mm = [max(needed, default=None)] * len(views)
    elif sizing is Sizing.FIT:
        return [None] * len(views)
    return [mm / screen if mm and screen else None for mm, screen in zip(spacings, screen_mm, strict=True)]


def fit_beside(computed: Viewport, source: Viewport) -> float:
    """No taller than its source: a computed CC has no margin of air, and would dwarf it in narrow panes."""
    return min(computed.fit, source.fit * source.rows * source.aspect / computed.rows)


def tour(view: Viewport, breast: np.ndarray | None) -> list[tuple[int, int]]:
    """Top left pixels of pane-sized, overlapping fields that together hold the breast's mask, of any size."""
    mask = np.ones((1, 1), bool) if breast is None else breast
    down, across = view.rows / mask.shape[0], view.columns / mask.shape[1]
    stops = []
    for index, top in enumerate(_starts(mask.any(axis=1), down, view.height, view.rows)):
        band = mask[int(top / down) : math.ceil((top + view.height) / down)]
        lefts = _starts(band.any(axis=0), across, view.width, view.columns)
        from_the_right = (view.chest_wall == "right") != (
            index % 2 == 1
        )  # back and forth, from the chest wall
        stops += [(left, top) for left in (lefts[::-1] if from_the_right else lefts)]
    return stops


def _starts(filled: np.ndarray | np.bool_, cell: float, room: int, length: int) -> list[int]:
    cells = np.flatnonzero(filled)
    if not cells.size:
        return []
    first, last = max(0, int((cells[0] - 2) * cell)), min(length, math.ceil((cells[-1] + 3) * cell))
    first = max(0, min(first, length - room))
    travel = max(0, last - first - room)
    count = 1 + math.ceil(travel / (room * (1 - _STEP_OVERLAP)))
    return [round(start) for start in np.linspace(first, first + travel, count)]
