"""The jobs that turn a header into something that a pane can show."""

from dataclasses import dataclass
from pathlib import Path
from threading import Event

import cv2
import numpy as np

from engine.anatomy.landmarks import Landmarks
from engine.anatomy.outline import Breast, find_breast
from engine.errors import DeclinedError
from engine.images.header import Flag, Header
from engine.images.mammogram import Mammogram
from engine.images.reader import open_image
from engine.images.silhouette import air_and_skin_levels, shrink
from engine.progress import Progress
from engine.synthesis.result import SyntheticCC
from engine.synthesis.synthesize import synthesize_cc
from viewer.model.picture import Air, Picture

THUMBNAIL_SIDE = 128


@dataclass(frozen=True, eq=False)
class Loaded:
    image: Mammogram
    picture: Picture
    breast: Breast | None

    @property
    def nbytes(self) -> int:
        shared = np.may_share_memory(self.image.stored, self.image.levels)
        return self.picture.nbytes + (0 if shared else self.image.stored.nbytes) + (1 << 20)


@dataclass(frozen=True, eq=False)
class Synthesized:
    cc: SyntheticCC
    picture: Picture

    @property
    def nbytes(self) -> int:
        return self.picture.nbytes + (1 << 20)


def load(header: Header, frame: int, progress: Progress, cancel: Event) -> Loaded:
    image = open_image(header, frame=frame)
    image.fingerprint  # noqa: B018 (hashed here, so that the GUI thread finds it ready)
    breast, air = None, None
    if not header.flags & {Flag.CROP, Flag.OTHER_MODALITY}:
        try:
            breast = find_breast(image)
            skin = air_and_skin_levels(shrink(image.levels, 128))[1]
            air = Air((~breast.mask_as_hung).astype(np.uint8), round(1.5 * skin))
        except DeclinedError:
            pass  # it is shown all the same; synthesis gives the reason
    picture = Picture(image.levels, image.scale, image.chest_wall, image.pixel_spacing_mm, air)
    return Loaded(image, picture.prepared(), breast)


def load_thumbnail(header: Header, progress: Progress, cancel: Event) -> np.ndarray:
    image = open_image(header, frame=header.frames // 2)
    return Picture(image.levels, image.scale).thumbnail(image.window, THUMBNAIL_SIDE)


def synthesize(
    image: Mammogram,
    model: str,
    weights: Path | None,
    landmarks: Landmarks | None,
    longer_side: int | None,
    progress: Progress,
    cancel: Event,
) -> Synthesized:
    cc = synthesize_cc(
        image, model, weights=weights, landmarks=landmarks, longer_side=longer_side, cancel=cancel
    )
    if cc.correspondence:
        cc.correspondence.left_out  # noqa: B018 (traced here, not on the GUI thread)
    kernel = cv2.INTER_LINEAR if cc.correspondence else cv2.INTER_CUBIC
    air = Air((shrink(cc.levels, 512) == 0).astype(np.uint8), cc.scale.top)
    return Synthesized(cc, Picture(cc.levels, cc.scale, cc.chest_wall, None, air, kernel).prepared())
