"""Enlarging an array or a ROI by four, tile by tile, so that working memory does not grow with it."""

import math
from collections.abc import Sequence
from threading import Event

import numpy as np

from engine.errors import InputError
from engine.files import PathLike
from engine.images.mammogram import Mammogram
from engine.images.roi import Roi
from engine.magnification.cores import CORES, run_on_cores
from engine.magnification.methods import FACTOR, Enlarger, load_enlarger
from engine.progress import Progress, report

MAX_PIXELS = 25_000_000  # the result is then 1.6 GB
_RANGE_SLACK = 1e-4
_MOST_SPLITS = 16  # of one full tile among cores


def magnify(
    pixels: np.ndarray,
    method: str = "srcnn",
    *,
    weights: PathLike | None = None,
    device: str | None = None,
    progress: Progress | None = None,
    cancel: Event | None = None,
) -> np.ndarray:
    """A 2D array in [0, 1] at four times the size each way, as float32 in [0, 1]."""
    array = np.asarray(pixels)
    if array.ndim != 2 or array.dtype.kind not in "fiub":
        raise InputError(
            f"magnify needs a 2D array of numbers, not one of shape {array.shape} and type {array.dtype}"
        )
    if array.size == 0:
        raise InputError("magnify was given an empty array")
    whole = Roi(0, 0, array.shape[1], array.shape[0])
    _check_size(whole)
    low, high = float(array.min()), float(array.max())
    if not np.isfinite([low, high]).all():
        raise InputError("magnify was given values that are not finite")
    if low < -_RANGE_SLACK or high > 1 + _RANGE_SLACK:
        raise InputError(f"magnify needs values in [0, 1], not from {low:g} to {high:g}")
    return enlarge_region(array, 1, whole, load_enlarger(method, weights, device), progress, cancel)


def magnify_roi(
    image: Mammogram,
    roi: Sequence[int],
    method: str = "srcnn",
    *,
    weights: PathLike | None = None,
    device: str | None = None,
    progress: Progress | None = None,
    cancel: Event | None = None,
) -> np.ndarray:
    """The ROI (x, y, width, height) of the image as hung, with context from the pixels around it.

    The result is float32 in [0, 1] before windowing, dense tissue high; `image.windowed` shows it.
    """
    try:
        box = Roi.inside(roi, image.shape)
        _check_size(box)
    except InputError as error:
        raise InputError(f"{image.header.source}: {error}") from None
    enlarger = load_enlarger(method, weights, device)
    return enlarge_region(image.levels, image.scale.top, box, enlarger, progress, cancel)


def _check_size(roi: Roi) -> None:
    if roi.width * roi.height > MAX_PIXELS:
        raise InputError(
            f"{roi.width} × {roi.height} pixels is past the limit of {MAX_PIXELS:,} for magnification"
        )


def _tiles(roi: Roi, side: int) -> list[Roi]:
    """Of about `side` squared pixels, and enough to keep the cores busy, unless they would be tiny."""
    area = roi.width * roi.height
    count = min(CORES * math.ceil(area / side**2 / CORES), math.ceil(_MOST_SPLITS * area / side**2))
    down = min(count, max(1, round(math.sqrt(count * roi.height / roi.width))))
    rows, columns = _cuts(roi.y, roi.height, down), _cuts(roi.x, roi.width, math.ceil(count / down))
    return [Roi(x, y, width, height) for y, height in rows for x, width in columns]


def _cuts(start: int, length: int, parts: int) -> list[tuple[int, int]]:
    """Equal parts, since a sliver at the end would cost as much context as a whole tile."""
    step = math.ceil(length / parts)
    return [(at, min(step, start + length - at)) for at in range(start, start + length, step)]


def enlarge_region(
    source: np.ndarray,
    top: float,
    roi: Roi,
    enlarger: Enlarger,
    progress: Progress | None = None,
    cancel: Event | None = None,
) -> np.ndarray:
    """The region of `source / top`."""
    result = np.empty((FACTOR * roi.height, FACTOR * roi.width), np.float32)

    def fill(tile: Roi) -> None:
        np.clip(_enlarge_tile(source, top, tile, enlarger), 0, 1, out=result[tile.within(roi, FACTOR)])

    run_on_cores(fill, _tiles(roi, enlarger.tile), lambda done: report(done, progress, cancel))
    return result


def _enlarge_tile(source: np.ndarray, top: float, tile: Roi, enlarger: Enlarger) -> np.ndarray:
    reach = enlarger.reach
    around = tile.grown(reach, source.shape)
    block = np.divide(source[around.slices], top, dtype=np.float32, order="C")
    if not enlarger.consumes_context:
        return enlarger.enlarge(block)[tile.within(around, FACTOR)]
    rows, columns = tile.within(around)
    lacking = [
        (reach - cut.start, reach - (side - cut.stop))
        for cut, side in zip((rows, columns), block.shape, strict=True)
    ]
    return enlarger.enlarge(np.pad(block, lacking, mode="edge") if np.any(lacking) else block)
