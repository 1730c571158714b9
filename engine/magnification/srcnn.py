"""Running SRCNN. On a CPU it is three matrix products that stay in cache, and needs no torch.

- Bicubic is linear, so it merges into the first layer: each of the 16 phases sees 6 × 6 input pixels,
  where the plain layer sees 9 × 9 enlarged ones.
- relu(x + b) is max(x, -b) + b, so each bias moves on into the next layer and costs no pass of its own.
- The last layer's 25 taps become 25 outputs of a product, which are then shifted and added.
"""

from contextlib import suppress

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from engine.magnification.layers import add_shifted
from engine.magnification.methods import FACTOR, Enlarger
from engine.magnification.polyphase import PHASES, enlargement_taps
from engine.weights.device import is_cpu
from engine.weights.file import Weights

_CONTEXT = 3
_TAPS = 6
_CHUNK = 540  # input pixels whose features are held at once
_LAYERS = {"extract": (64, 9, 9), "map": (32, 64), "reconstruct": (32, 25)}


class _FoldedSrcnn:
    def __init__(self, tensors: dict[str, np.ndarray]) -> None:
        (w1, b1), (w2, b2), (w3, b3) = (
            (tensors[f"{name}.weight"].reshape(shape).astype(np.float64), tensors[f"{name}.bias"])
            for name, shape in _LAYERS.items()
        )
        # phase × tap × kernel position
        windows = sliding_window_view(enlargement_taps(-2, 12, -2, _TAPS), 9, axis=0)
        first = np.einsum("ouv,pau,qbv->pabqo", w1, windows, windows, optimize=True)
        self._spare: list[tuple[np.ndarray, np.ndarray]] = []
        b2 = b2 + w2 @ b1
        self.bias = np.float32(b3.item() + (b2 @ w3).sum())
        # Floors are repeated, since numpy is several times slower against a short row.
        self.first, self.second, self.third, self.floor1, self.floor2 = (
            np.ascontiguousarray(each, np.float32)
            for each in (first.reshape(FACTOR, _TAPS**2, -1), w2.T, w3.T, np.tile(-b1, 16), np.tile(-b2, 16))
        )

    def _scratch(self, pixels: int) -> tuple[np.ndarray, np.ndarray]:
        """Used again by later tiles, since fresh memory costs a tenth of a small ROI's time."""
        with suppress(IndexError):
            if len((spare := self._spare.pop())[0]) >= pixels:
                return spare
        first, second = (np.empty((max(pixels, _CHUNK), PHASES * n), np.float32) for n in (64, 32))
        return first, second

    def __call__(self, block: np.ndarray) -> np.ndarray:
        seen = sliding_window_view(block, (_TAPS, _TAPS))
        rows, columns = seen.shape[:2]
        width, step = FACTOR * columns, min(rows, max(1, _CHUNK // columns))
        by_kernel_row = np.empty((5, rows, FACTOR, width), np.float32)
        first, second = self._scratch(step * columns)
        taps = first.reshape(-1)  # the first layer's features are spent by then
        for top in range(0, rows, step):
            part = seen[top : top + step].reshape(-1, _TAPS**2)
            one, two, count = first[: len(part)], second[: len(part)], PHASES * len(part)
            np.matmul(part, self.first, out=one.reshape(FACTOR, len(part), -1))
            np.maximum(one, self.floor1, out=one)
            np.matmul(one.reshape(count, 64), self.second, out=two.reshape(count, 32))
            np.maximum(two, self.floor2, out=two)
            np.matmul(self.third, two.reshape(count, 32).T, out=taps[: 25 * count].reshape(25, count))
            across = add_shifted(taps, (5, 5, count), (count + 1, 5 * count, 1))
            by_kernel_row[:, top : top + step] = across.reshape(5, FACTOR, -1, width).swapaxes(1, 2)
        self._spare.append((first, second))
        height = FACTOR * rows
        result = add_shifted(by_kernel_row, (5, height - 4, width), ((height + 1) * width, width, 1))
        return np.add(result, self.bias, out=result)[:, :-4]


def build(weights: Weights, device: str | None) -> Enlarger:
    if is_cpu(device):
        enlarge = _FoldedSrcnn(weights.tensors)
        return Enlarger(enlarge, _CONTEXT, consumes_context=True, tile=128, sha256=weights.sha256)
    from engine.magnification.on_torch import srcnn

    return srcnn(weights, device)
