"""From an MLO to a computed CC."""

from threading import Event

import numpy as np

from engine.anatomy.landmarks import Landmarks, find_landmarks
from engine.anatomy.outline import Breast, bounding_box, find_breast
from engine.errors import DeclinedError, InputError
from engine.files import PathLike
from engine.images.grey_scale import FULL_SCALE, FULL_WINDOW
from engine.images.mammogram import Mammogram
from engine.images.silhouette import swap_to_left
from engine.progress import Progress, report
from engine.synthesis import tissuewarp_model
from engine.synthesis.eligibility import declined, reason_to_decline
from engine.synthesis.result import DEFAULT_MODEL, MODEL_NAMES, SyntheticCC
from engine.synthesis.tissuewarp import warped
from engine.synthesis.warp import plan_warp
from engine.weights.cache import load_model
from engine.weights.torch_loader import load_torch


def synthesize_cc(
    image: Mammogram,
    model: str = DEFAULT_MODEL,
    *,
    weights: PathLike | None = None,
    device: str | None = None,
    landmarks: Landmarks | None = None,
    longer_side: int | None = None,
    progress: Progress | None = None,
    cancel: Event | None = None,
) -> SyntheticCC:
    """Raises `DeclinedError`, with the reason, for anything but a standard MLO of a whole breast.

    TissueWarp takes `landmarks` in place of those it finds, and a `longer_side` for a quick, small result.
    """
    if model not in MODEL_NAMES:
        raise InputError(f"the model must be one of {', '.join(MODEL_NAMES)}, not '{model}'")
    if not isinstance(image, Mammogram):
        raise InputError(f"synthesize_cc needs an image from open_image, not {type(image).__name__}")
    if reason := reason_to_decline(image.header):
        raise declined(image.header, reason)
    report(0.0, progress, cancel)
    try:
        breast = find_breast(image)
        if model == "crgan":
            result = _crgan(image, breast, weights, device)
        else:
            fitted, sha256 = load_model(model, tissuewarp_model.build, weights, device)
            warp = plan_warp(fitted, breast, landmarks or find_landmarks(breast))
            result = warped(image, warp, sha256, longer_side, progress, cancel)
    except DeclinedError as error:
        raise declined(image.header, error) from None
    report(1.0, progress, cancel)
    return result


def _crgan(image: Mammogram, breast: Breast, weights: PathLike | None, device: str | None) -> SyntheticCC:
    load_torch()
    from engine.synthesis import crgan

    network, sha256 = load_model("crgan", crgan.build, weights, device)
    frame = crgan.translate(network, image, breast)
    frame = frame[:, : bounding_box(frame > 0)[1].stop + 4] if network.frame == "common" else frame
    wall = image.chest_wall or breast.chest_wall
    levels = np.rint(swap_to_left(frame, wall) * FULL_SCALE.top).astype(np.uint16)
    return SyntheticCC(image.header, "crgan", sha256, wall, levels, FULL_SCALE, FULL_WINDOW)
