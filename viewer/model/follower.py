"""Keeping one method's enlargement up with a ROI that moves."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Event

import cv2
import numpy as np

from engine.errors import MammoviewError
from engine.images.mammogram import Mammogram
from engine.images.roi import Roi
from engine.magnification.following import Enlargement, follow
from engine.magnification.methods import NETWORKS
from engine.progress import Progress
from viewer.model.jobs import Jobs, Outcome
from viewer.model.picture import Picture

_LIVE_PIXELS = 400 * 400  # a larger ROI cancels its work when it moves, rather than finishing it


@dataclass(frozen=True)
class Tile:
    picture: Picture | None
    is_complete: bool = False
    progress: float = 0.0
    error: MammoviewError | None = None


def tile_picture(levels: np.ndarray, image: Mammogram) -> Picture:
    # Nearest past 1:1, so that the screen adds no smoothing of its own to the comparison.
    return Picture(
        levels, image.scale.refined(), spacing=image.pixel_spacing_mm, enlarging=cv2.INTER_NEAREST_EXACT
    )


def lane_of(method: str) -> str:
    return method if method in NETWORKS else "interpolation"


def _enlarge(
    image: Mammogram,
    roi: Roi,
    method: str,
    weights: Path | None,
    previous: Enlargement | None,
    progress: Progress,
    cancel: Event,
) -> tuple[Enlargement, Picture]:
    enlargement = follow(image, roi, method, weights, previous, progress, cancel)
    return enlargement, tile_picture(enlargement.levels, image).prepared()


class Follower:
    """Until a moved ROI is done, it shows the part that it shares with the last one, in its true place."""

    def __init__(self, jobs: Jobs, image: Mammogram, method: str, weights: Path | None) -> None:
        self.weights = weights
        self.image, self._jobs, self._method = image, jobs, method
        self._latest: tuple[Enlargement, Picture] | None = None
        self._running: Roi | None = None

    def _want(self, roi: Roi) -> Outcome[tuple[Enlargement, Picture]]:
        job = partial(
            _enlarge, self.image, roi, self._method, self.weights, self._latest[0] if self._latest else None
        )
        outcome = self._jobs.want(
            (self.image, self._method, self.weights, roi), lane_of(self._method), job, keep=False
        )
        self._running = roi if outcome.pending else None
        self._latest = outcome.value or self._latest
        return outcome

    def tile(self, roi: Roi) -> Tile:
        if self._running and self._running != roi and _is_live(self._running):
            self._want(self._running)
        progress = 0.0
        if not self._is_at(roi) and (self._running in (None, roi) or not _is_live(self._running)):
            outcome = self._want(roi)
            if outcome.error:
                return Tile(None, error=outcome.error)
            progress = outcome.progress
        if self._latest and self._is_at(roi):
            return Tile(self._latest[1], is_complete=True)
        if self._latest and _is_live(roi) and roi.overlap(self._latest[0].roi):
            return Tile(tile_picture(self._latest[0].seen_through(roi), self.image))
        return Tile(None, progress=progress)

    def _is_at(self, roi: Roi) -> bool:
        return self._latest is not None and self._latest[0].roi == roi


def _is_live(roi: Roi | None) -> bool:
    return roi is not None and roi.width * roi.height <= _LIVE_PIXELS
