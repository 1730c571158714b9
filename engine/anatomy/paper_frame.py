"""The synthesis paper's frame: the whole picture as a square, like a face in profile or from the front.

An MLO has its chest wall on the right. A CC is turned so that its chest wall is at the bottom.
"""

import cv2
import numpy as np

from engine.anatomy.outline import Breast
from engine.images.mammogram import Mammogram
from engine.images.silhouette import swap_to_left

STORED_SIZE = 512


def square(picture: np.ndarray, size: int) -> np.ndarray:
    kernel = cv2.INTER_AREA if min(picture.shape) > size else cv2.INTER_LINEAR
    return cv2.resize(picture.astype(np.float32), (size, size), interpolation=kernel)


def whole_frame(image: Mammogram, breast: Breast) -> np.ndarray:
    """Chest wall left, in 8 bits, with markers and all else outside the breast at 0."""
    picture = cv2.resize(image.display(), (STORED_SIZE, STORED_SIZE), interpolation=cv2.INTER_LINEAR)
    facing_right = swap_to_left(picture, breast.chest_wall)
    return np.rint(255 * facing_right * (square(breast.mask, STORED_SIZE) > 0.5)).astype(np.uint8)


def turned(frame: np.ndarray, view: str, laterality: str | None) -> np.ndarray:
    """From chest wall left to the paper's layout, which turns the two sides' CCs in opposite directions."""
    if view == "MLO":
        return frame[:, ::-1]
    return np.rot90(frame)[:, ::-1] if laterality == "R" else np.rot90(frame)


def turned_back(cc: np.ndarray, laterality: str | None) -> np.ndarray:
    return np.rot90(cc[:, ::-1] if laterality == "R" else cc, -1)
