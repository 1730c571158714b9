"""Scoring a computed CC against the acquired one, beside the trivial baselines."""

from collections.abc import Callable, Sequence

import numpy as np

from engine.anatomy.frame import fit_frame
from engine.anatomy.outline import bounding_box
from engine.anatomy.paper_frame import square
from engine.datasets.pairs import Pair
from engine.evaluation.metrics import cosine, ms_ssim, psnr, ssim
from engine.evaluation.tissue import lesion_scores, sharpness
from engine.images.silhouette import swap_to_left
from engine.synthesis.result import SyntheticCC

SCORING_SIZE = 128
Method = Callable[[Pair], np.ndarray]  # to a picture with the chest wall left and air at 0


def scoring_frame(picture: np.ndarray) -> np.ndarray:
    if not picture.any():
        return np.zeros((SCORING_SIZE, SCORING_SIZE), np.float32)
    return fit_frame(picture[bounding_box(picture > 0)], SCORING_SIZE)


class Scorer:
    """Ranks against the CCs of all the pairs that it is given.

    With `whole_size` it scores whole frames at that size, as the paper does, and not the scoring frame.
    """

    def __init__(self, pairs: Sequence[Pair], whole_size: int | None = None) -> None:
        self._whole_size = whole_size
        self._ccs = np.stack([self.frame(pair.cc.breast.pixels, pair.cc.breast.mask) for pair in pairs])
        self._patients = np.array([pair.patient for pair in pairs])
        self._pairs = pairs

    def frame(self, picture: np.ndarray, mask: np.ndarray | None = None) -> np.ndarray:
        if self._whole_size:
            return square(picture, self._whole_size)
        return (
            scoring_frame(picture) if mask is None else fit_frame(picture[bounding_box(mask)], SCORING_SIZE)
        )

    def score(self, picture: np.ndarray, pair: Pair, mask: np.ndarray | None = None) -> dict[str, float]:
        """`mask` is the result's outline, for a picture with black tissue inside it."""
        breast = pair.cc.breast
        result, truth = self.frame(picture), self.frame(breast.pixels, breast.mask)
        inside, outline = (
            self.frame(shape) > 0.5 for shape in (breast.mask, picture > 0 if mask is None else mask)
        )
        others = np.square(self._ccs[self._patients != pair.patient] - result).sum(axis=(1, 2))
        return {
            "psnr": psnr(result, truth),
            "ssim": ssim(result, truth),
            "ms_ssim": ms_ssim(result, truth),
            "cosine": cosine(result, truth),
            "psnr_in_breast": psnr(result[inside], truth[inside]),
            "ssim_in_breast": ssim(result, truth, inside),
            "own_cc_rank": float(np.mean(others > np.square(truth - result).sum()))
            if others.size
            else np.nan,
            "dice": float(2 * (outline & inside).sum() / (outline.sum() + inside.sum())),
            **sharpness(result, truth, outline, inside),
        }

    def baselines(self) -> dict[str, Method]:
        """What can be had without a model. Each looks at the other folds only."""
        mlos = np.stack([self.frame(pair.mlo.breast.pixels, pair.mlo.breast.mask) for pair in self._pairs])
        folds = np.array([pair.fold for pair in self._pairs])

        def unchanged(pair: Pair) -> np.ndarray:
            return self.frame(pair.mlo.breast.pixels, pair.mlo.breast.mask)

        def nearest(pair: Pair) -> np.ndarray:
            others = folds != pair.fold
            return self._ccs[others][np.square(mlos[others] - unchanged(pair)).sum(axis=(1, 2)).argmin()]

        methods: dict[str, Method] = {
            "black": lambda pair: np.zeros((1, 1), np.float32),
            "unchanged MLO": unchanged,
        }
        if len(set(folds)) > 1:
            methods |= {
                "nearest-neighbour CC": nearest,
                "mean CC": lambda pair: self._ccs[folds != pair.fold].mean(axis=0),
            }
        return methods

    def score_cc(self, cc: SyntheticCC, pair: Pair) -> dict[str, float]:
        link = cc.correspondence
        return self.score(facing_right(cc), pair, link.warp.tight_mask if link else None) | lesion_scores(
            cc, pair
        )


def facing_right(cc: SyntheticCC) -> np.ndarray:
    """With the chest wall left, and air at 0 whatever the window."""
    pixels = np.where(cc.levels > 0, np.maximum(cc.pixels, 1e-6), 0)
    return swap_to_left(pixels, cc.chest_wall)
