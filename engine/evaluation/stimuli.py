"""The pictures of a reader study, computed once."""

from collections.abc import Mapping
from pathlib import Path

import cv2
import numpy as np

from engine.anatomy.frame import fit_frame
from engine.anatomy.outline import bounding_box, find_breast
from engine.errors import DeclinedError
from engine.evaluation.roi_check import checkable, reduce
from engine.evaluation.synthesis import facing_right
from engine.images.frozen import Frozen
from engine.images.grey_scale import to_fine_levels
from engine.images.mammogram import Mammogram
from engine.images.roi import Roi
from engine.images.silhouette import shrink, swap_to_left
from engine.magnification.magnify import magnify, magnify_roi
from engine.synthesis.synthesize import synthesize_cc
from engine.weights.file import Weights, read_weights, weights_path


class Stimuli:
    def __init__(self, weights: Mapping[str, str], device: str | None = None) -> None:
        self._weights, self._device = {model: Path(path) for model, path in weights.items()}, device

    def weights(self, model: str) -> Weights:
        return read_weights(weights_path(model, self._weights.get(model)), model)

    @staticmethod
    def _of_values(image: Mammogram, values: np.ndarray) -> Frozen:
        return Frozen.of(to_fine_levels(values), image.scale.refined().table(image.window))

    def default_roi(self, image: Mammogram, side: int) -> Roi:
        """The middle of a crop, or the dense tissue of a whole breast, in front of the muscle."""
        y, x = image.shape[0] / 2, image.shape[1] / 2
        if max(image.shape) > 4 * side and image.chest_wall:
            breast = find_breast(image)
            depth = cv2.distanceTransform(np.pad(breast.mask, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
            density = cv2.GaussianBlur(breast.pixels, (0, 0), 6) * (depth > 0.75 * depth.max())
            row, column = np.unravel_index(swap_to_left(density, breast.chest_wall).argmax(), density.shape)
            y, x = (at * image.shape[0] / len(density) for at in (int(row), int(column)))
        return Roi(round(x - side / 2), round(y - side / 2), side, side).moved_inside(image.shape)

    def magnified(self, image: Mammogram, roi: Roi, method: str) -> Frozen:
        return self._of_values(
            image, magnify_roi(image, roi, method, weights=self._weights.get(method), device=self._device)
        )

    def restored(self, image: Mammogram, roi: Roi, method: str | None) -> Frozen:
        """Without a method, the original."""
        values = image.values(checkable(roi))
        if method:
            values = magnify(reduce(values), method, weights=self._weights.get(method), device=self._device)
        return self._of_values(image, values)

    def acquired(self, image: Mammogram) -> Frozen:
        try:
            levels = find_breast(image).alone_in(image.levels)
        except DeclinedError as error:
            raise DeclinedError(f"{image.header.source}: {error}") from None
        return Frozen.of((levels + 0.5).astype(np.uint16), image.scale.table(image.window), image.chest_wall)

    def computed(self, mlo: Mammogram, model: str, lesions: list[Roi]) -> tuple[Frozen, list[Roi]]:
        """The computed CC, and where in it the MLO's lesions went."""
        cc = synthesize_cc(mlo, model, weights=self._weights.get(model), device=self._device)
        moved = []
        link = cc.correspondence
        for box in lesions:
            if link is None:
                break
            grid = np.meshgrid(
                np.linspace(box.y, box.y + box.height, 7), np.linspace(box.x, box.x + box.width, 7)
            )
            rows, columns = (at[np.isfinite(at)].astype(int) for at in link.to_cc(*map(np.ravel, grid)))
            if rows.size:
                moved.append(
                    Roi.spanning((int(columns.min()), int(rows.min())), (int(columns.max()), int(rows.max())))
                )
        return Frozen.of(cc.levels, cc.scale.table(cc.window), cc.chest_wall), moved

    def matched(self, mlo: Mammogram, acquired: Mammogram, model: str) -> tuple[Frozen, Frozen]:
        """The acquired and the computed CC, alike in resolution, framing, masking and depth of grey."""
        cc = synthesize_cc(mlo, model, weights=self._weights.get(model), device=self._device)
        computed, real = (
            facing_right(cc),
            swap_to_left(acquired.display(), acquired.chest_wall),
        )
        crops = []
        for picture in (real, computed):
            # On a margin of air, as the outline expects; the acquired one has its own.
            picture = np.ascontiguousarray(
                picture if picture is real else np.pad(picture, ((0, 0), (0, len(picture) // 4)))
            )
            breast = find_breast(picture)
            inside = cv2.resize(breast.mask_as_hung.astype(np.float32), picture.shape[::-1])
            crops.append(
                (np.clip((picture - breast.air) / (1 - breast.air), 0, 1) * inside)[
                    bounding_box(inside > 0.5)
                ]
            )
        # Below both resolutions where that is affordable, so that neither keeps a grain of its own.
        size = min(max(crop.shape) for crop in crops)
        size = size if size <= 256 else min(1600, round(0.7 * size))
        frames = [np.rint(255 * fit_frame(shrink(crop, 2 * size), size)).astype(np.uint16) for crop in crops]
        real, computed = (swap_to_left(frame, cc.chest_wall) for frame in frames)
        curve = np.linspace(0, 1, 256)
        return Frozen.of(real, curve, cc.chest_wall), Frozen.of(computed, curve, cc.chest_wall)
