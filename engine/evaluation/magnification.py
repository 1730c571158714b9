"""Scoring an enlargement method on one crop."""

import zlib
from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from engine.datasets.rois import Crop
from engine.datasets.specks import noise_level
from engine.evaluation.calcifications import bright_outliers, invented_specks, observer_channels, peak_errors
from engine.evaluation.metrics import psnr
from engine.evaluation.roi_check import BORDER, compare, reduce
from engine.images.roi import Roi
from engine.magnification.magnify import enlarge_region
from engine.magnification.methods import FACTOR, Enlarger

_NATIVE_SIDE = 192  # of the crop's centre that is enlarged as it is


def _binned(original: np.ndarray) -> np.ndarray:
    return cv2.resize(original, None, fx=1 / FACTOR, fy=1 / FACTOR, interpolation=cv2.INTER_AREA)


def _blurred_with_noise(original: np.ndarray) -> np.ndarray:
    small = _binned(cv2.GaussianBlur(original, (0, 0), 1.5))
    noise = np.random.default_rng(0).standard_normal(small.shape, np.float32)
    return np.clip(small + noise_level(original) / 2 * noise, 0, 1)


REDUCTIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "bicubic": reduce,
    "4 × 4 binning": _binned,
    "blur with noise": _blurred_with_noise,
}


def enlarge_whole(enlarger: Enlarger, pixels: np.ndarray) -> np.ndarray:
    return enlarge_region(pixels, 1, Roi(0, 0, *pixels.shape[::-1]), enlarger)


def score_crop(
    crop: Crop, enlarger: Enlarger, reduction: str = "bicubic"
) -> tuple[dict[str, float], np.ndarray]:
    """The scores, and the observer's channel responses. Every method meets the same specks."""
    original, enlarge = crop.pixels, partial(enlarge_whole, enlarger)
    small = REDUCTIONS[reduction](original)
    restored = enlarge(small)

    def restore(pixels: np.ndarray) -> np.ndarray:
        return restored if pixels is original else enlarge(REDUCTIONS[reduction](pixels))

    def per_cm2(count: int, shape: tuple[int, ...], margin: float) -> float:
        return count / ((shape[0] - 2 * margin) * (shape[1] - 2 * margin) * (crop.pixel_mm / 10) ** 2)

    rng = np.random.default_rng(zlib.crc32(crop.entry.row["path"].encode()))
    result, errors = compare(restored, original), peak_errors(original, restore, crop.pixel_mm, rng)
    scores = {
        "psnr": result.psnr,
        "ssim": result.ssim,
        "consistency": psnr(reduce(restored), small),
        "invented_specks": per_cm2(invented_specks(restored, original), original.shape, BORDER),
        "peak_error": float(np.mean(errors)) if errors else np.nan,
    }
    if reduction == "bicubic":  # no reduction is involved, so once is enough
        rows, columns = original.shape
        centre = Roi((columns - _NATIVE_SIDE) // 2, (rows - _NATIVE_SIDE) // 2, _NATIVE_SIDE, _NATIVE_SIDE)
        centre = centre.moved_inside(original.shape)
        outliers = bright_outliers(enlarge_region(original, 1, centre, enlarger))
        scores["native_outliers"] = per_cm2(outliers, centre[2:], BORDER / FACTOR)
    return scores, observer_channels(original, restore, crop.pixel_mm, rng)
