"""The tiles under the images: the selected ROI by each method, and the ways to compare them."""

from dataclasses import replace
from enum import StrEnum
from functools import partial
from pathlib import Path
from threading import Event

import cv2
import numpy as np

from engine.errors import InputError
from engine.evaluation.roi_check import check_roi, checkable
from engine.export.computed import enlargement_label
from engine.images.grey_scale import FULL_SCALE, FULL_WINDOW, to_fine_levels
from engine.images.mammogram import Mammogram
from engine.images.roi import Roi
from engine.magnification.methods import NAMES, NETWORKS
from engine.progress import Progress
from viewer.model.camera import Camera
from viewer.model.content import Content, Lens, Overlay
from viewer.model.follower import Follower, Tile, lane_of, tile_picture
from viewer.model.jobs import Jobs
from viewer.model.picture import Picture

MAX_ROI_PIXELS = 1500 * 1500
LENS_SIDE = 80  # pixels of the image
DEFAULT_METHODS = tuple(method for method in NAMES if method != "bicubic")
_DIFFERENCE_GAIN = 8
_CHECK_LABEL = "COMPUTED · not for diagnosis"


class Compare(StrEnum):
    TILES = "Side by side"
    FLICKER = "Flicker"
    WIPE = "Wipe"
    DIFFERENCE = "Difference"


def _check(
    image: Mammogram, roi: Roi, method: str, weights: Path | None, progress: Progress, cancel: Event
) -> tuple[Picture, str]:
    restored = check_roi(image, roi, method, weights, progress, cancel)
    return tile_picture(
        to_fine_levels(restored.values), image
    ), f"PSNR {restored.psnr:.2f} dB  SSIM {restored.ssim:.4f}"


class Magnifier:
    def __init__(self, jobs: Jobs, weights: dict[str, Path]) -> None:
        self._weights = weights
        self.fitted = False  # or at a true 4×
        self.methods = DEFAULT_METHODS
        self.compare = Compare.TILES
        self.pair = ("bilinear", NETWORKS[-1])  # for flicker, wipe and difference; the lens uses the second
        self.flicker_shows = 0
        self.wipe = 0.5
        self.checking = False
        self.profile_shown = False
        self.profile_line = np.array([[0.05, 0.5], [0.95, 0.5]])  # as shares of the ROI
        self.camera = Camera()
        self.sources: list[Content] = []  # one for each method, before they are combined
        self._jobs = jobs
        self._followers: dict[tuple[str, str], Follower] = {}

    def toggle(self, method: str) -> None:
        chosen = set(self.methods) ^ {method}
        self.methods = tuple(name for name in NAMES if name in chosen) or self.methods

    def _follow(self, use: str, image: Mammogram, method: str, roi: Roi) -> Tile:
        follower = self._followers.get((use, method))
        if follower is None or follower.image is not image or follower.weights != self._weights.get(method):
            follower = self._followers[use, method] = Follower(
                self._jobs, image, method, self._weights.get(method)
            )
        return follower.tile(roi)

    def forget_all_but(self, images: list[Mammogram]) -> None:
        self._followers = {
            key: follower for key, follower in self._followers.items() if follower.image in images
        }

    def lens(self, image: Mammogram, x: float, y: float) -> Lens:
        roi = Roi(round(x) - LENS_SIDE // 2, round(y) - LENS_SIDE // 2, LENS_SIDE, LENS_SIDE).moved_inside(
            image.shape
        )
        tile = self._follow("lens", image, self.pair[1], roi)
        label = str(tile.error) if tile.error else enlargement_label(NAMES[self.pair[1]])
        return Lens(roi.x + roi.width / 2, roi.y + roi.height / 2, tile.picture, label)

    def contents(self, parent: Content | None, roi: Roi | None) -> list[Content]:
        methods = self.methods if self.compare is Compare.TILES else self.pair
        self.sources = []
        if parent is None or parent.loaded is None or roi is None:
            return [
                Content(NAMES[method], message="Drag on an image to draw a ROI") for method in self.methods
            ]
        image = parent.loaded.image
        blank = Content(window=parent.window, window_key=parent.window_key, negative=parent.negative)
        try:
            if roi.width * roi.height > MAX_ROI_PIXELS:
                raise InputError(
                    f"the tiles show up to {MAX_ROI_PIXELS:,} pixels; `mammoview magnify` takes more"
                )
            roi = checkable(roi) if self.checking else roi
        except InputError as error:
            return [Content().fail(error, hide_identity=False)]
        make = self._restored if self.checking else self._enlarged
        self.sources = [
            make(replace(blank, title=NAMES[method] + ", restored" * self.checking), image, method, roi)
            for method in methods
        ]
        for source, method in zip(self.sources, methods, strict=True):
            source.top_lines = ["Your own weights"] if method in self._weights else []
        if self.compare is not Compare.TILES:
            contents = [self._combined(*self.sources)]
        elif self.checking:
            original = tile_picture(to_fine_levels(image.values(roi)), image)
            contents = self.sources = [replace(blank, title="Original", picture=original), *self.sources]
        else:
            contents = self.sources
        for content in contents:
            if self.profile_shown and content.picture:
                line = Overlay("line", [self.profile_line * content.picture.levels.shape[::-1]])
                content.overlays = [*content.overlays, line]
        return contents

    def _enlarged(self, content: Content, image: Mammogram, method: str, roi: Roi) -> Content:
        tile = self._follow("tile", image, method, roi)
        if tile.error:
            return content.fail(tile.error, hide_identity=False)
        content.picture, content.warning = tile.picture, enlargement_label(NAMES[method])
        content.message = (
            "" if tile.picture else f"Computing… {tile.progress:.0%}" if tile.progress else "Computing…"
        )
        return content

    def _restored(self, content: Content, image: Mammogram, method: str, roi: Roi) -> Content:
        job = partial(_check, image, roi, method, self._weights.get(method))
        outcome = self._jobs.want(("check", *job.args), lane_of(method), job, keep=False)
        if outcome.error:
            return content.fail(outcome.error, hide_identity=False)
        if outcome.value is None:
            return replace(content, message="Computing…")
        return replace(
            content, picture=outcome.value[0], bottom_lines=[outcome.value[1]], warning=_CHECK_LABEL
        )

    def _combined(self, first: Content, second: Content) -> Content:
        if self.compare is Compare.FLICKER:
            return (first, second)[self.flicker_shows]
        if first.picture is None or second.picture is None:
            return second if first.picture else first
        a, b = first.picture.levels, second.picture.levels
        warning = _CHECK_LABEL if self.checking else enlargement_label(f"{first.title} and {second.title}")
        combined = replace(second, warning=warning, bottom_lines=[])
        if self.compare is Compare.WIPE:
            at = round(self.wipe * a.shape[1])
            combined.title = f"{first.title} | {second.title}"
            combined.picture = Picture(
                np.hstack([a[:, :at], b[:, at:]]),
                second.picture.scale,
                None,
                second.picture.spacing,
                None,
                second.picture.enlarging,
            )
            combined.overlays = [Overlay("line", [np.array([[at, 0], [at, len(a)]])])]
            return combined
        # Scaled so that the picture's window, eight times narrower, spans black to white.
        assert second.window is not None
        gain = _DIFFERENCE_GAIN * abs(second.picture.scale.gain) / second.window.width * FULL_SCALE.top
        levels = cv2.addWeighted(b, gain, a, -gain, FULL_SCALE.top / 2)
        combined.title = f"{second.title} − {first.title}, × {_DIFFERENCE_GAIN}"
        combined.picture = Picture(
            levels, FULL_SCALE, None, second.picture.spacing, None, second.picture.enlarging
        )
        return replace(combined, window=FULL_WINDOW, window_key=None, negative=False)

    def profiles(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """For each tile, distance along the line in the image's pixels, and modality values."""
        curves = {}
        for content in self.sources:
            if content.picture:
                levels = content.picture.levels
                start, end = self.profile_line * levels.shape[::-1] - 0.5
                length = float(np.hypot(*(end - start)))
                points = np.linspace(start, end, max(2, round(length) + 1), dtype=np.float32)[None]
                along = cv2.remap(
                    levels, points[..., 0], points[..., 1], cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
                )[0]
                distance = np.linspace(0, length / (1 if self.checking else 4), len(along))
                curves[content.title] = (distance, content.picture.scale.modality(along))
        return curves
