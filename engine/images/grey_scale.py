"""From stored values to levels, and from levels to brightness.

Levels are what everything after reading works on: 16-bit, before any window, dense tissue high
whatever the file's polarity. Where a file has padding, level 0 is padding and nothing else.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from engine.errors import ImageError
from engine.images.windows import Window, window_between

_OUTLIER_SHARE = 0.1  # per cent of the pixels
_OUTLIER_REACH = 0.5  # of the range of the rest


@dataclass(frozen=True)
class Encoding:
    """What a file says about its stored values."""

    bits: int
    inverted: bool = False
    slope: float = 1.0
    intercept: float = 0.0
    table: tuple[int, np.ndarray] | None = None  # a modality LUT: first stored value, entries
    padding: tuple[int, int] | None = None
    windows: tuple[Window, ...] = ()


@dataclass(frozen=True)
class GreyScale:
    top: int  # the highest possible level
    offset: float  # modality value = offset + gain × level
    gain: float
    inverted: bool
    has_padding: bool

    def modality(self, levels: np.ndarray) -> np.ndarray:
        return self.offset + self.gain * levels

    def brightness(self, levels: np.ndarray, window: Window, negative: bool = False) -> np.ndarray:
        shown = window.apply(self.modality(levels.astype(np.float64)))
        if self.inverted != negative:
            shown = 1 - shown
        if self.has_padding:
            shown = np.where(levels < 0.5, 0, shown)
        return shown.astype(np.float32)

    def table(self, window: Window, negative: bool = False) -> np.ndarray:
        return self.brightness(np.arange(self.top + 1), window, negative)

    def refined(self) -> "GreyScale":
        """For levels stretched to all 16 bits, which leaves room for the values between this scale's."""
        return replace(self, top=65535, gain=self.gain * self.top / 65535)

    def window_of_levels(self, name: str, low: float, high: float) -> Window:
        return window_between(name, self.offset + self.gain * low, self.offset + self.gain * high)


# For a picture that has been windowed already.
FULL_SCALE = GreyScale(65535, 0.0, 1.0, inverted=False, has_padding=False)
FULL_WINDOW = window_between("Full range", 0, 65535)


def to_fine_levels(values: np.ndarray) -> np.ndarray:
    """Values in [0, 1] as the levels of a refined scale."""
    return cv2.multiply(np.asarray(values, np.float32), (65535,), dtype=cv2.CV_16U)


def to_levels(stored: np.ndarray, encoding: Encoding) -> tuple[np.ndarray, GreyScale]:
    slope, intercept = encoding.slope, encoding.intercept
    if encoding.table is not None:
        first, entries = encoding.table
        levels = entries[np.clip(stored.astype(np.int64) - first, 0, len(entries) - 1)]
        top, slope, intercept = max(1, int(entries.max())), 1.0, 0.0
    elif stored.itemsize > 2:
        if not np.isfinite(stored).all():
            raise ImageError("its pixels are not all finite numbers")
        low, top = float(stored.min()), 65535
        step = (float(stored.max()) - low) / top or 1.0
        levels = np.rint((stored.astype(np.float64) - low) / step).astype(np.uint16)
        slope, intercept = slope * step, intercept + slope * low
    elif stored.dtype.kind == "i":
        bits = max(encoding.bits, max(int(stored.max()), -int(stored.min()) - 1).bit_length() + 1)
        top, half = (1 << bits) - 1, 1 << (bits - 1)
        levels = stored.astype(np.uint16) + np.uint16(half)
        intercept -= slope * half
    else:
        top = (1 << max(encoding.bits, int(stored.max()).bit_length())) - 1
        levels = stored.astype(np.uint16, copy=False)
    if encoding.inverted != (slope < 0):
        levels, intercept, slope = np.uint16(top) - levels, intercept + slope * top, -slope
    if encoding.padding is not None:
        levels = _with_padding_at_zero(levels, stored, encoding.padding)
    return levels, GreyScale(top, intercept, slope, encoding.inverted, encoding.padding is not None)


def _with_padding_at_zero(levels: np.ndarray, stored: np.ndarray, padding: tuple[int, int]) -> np.ndarray:
    if levels is stored and padding[0] == 0:  # the usual case, in one pass
        return cv2.threshold(levels, padding[1], 0, cv2.THRESH_TOZERO)[1]
    mask = cv2.inRange(stored, *map(np.float64, padding))  # type: ignore[call-overload]
    return np.maximum(levels, np.uint16(1)) * (mask == 0)


def automatic_window(levels: np.ndarray, scale: GreyScale, raw: bool) -> Window:
    """The whole range in use, so that no calcification is clipped, unless a few pixels lie far out."""
    step = max(1, int(levels.size**0.5 / 400))
    sample = levels[::step, ::step].ravel()
    if scale.has_padding and sample.any():
        sample = sample[sample > 0]
    darkest, brightest = float(sample.min()), float(levels.max())
    if raw:  # in a raw image air takes up most of the range, and tissue a sliver of it
        split, _ = cv2.threshold(sample, 0, 1, cv2.THRESH_OTSU)
        if np.count_nonzero(sample <= split) > 0.1 * sample.size and sample.max() > split:
            darkest = float(np.percentile(sample[sample > split], 3))
            sample = sample[sample >= darkest]
    low, high = np.percentile(sample, [_OUTLIER_SHARE, 100 - _OUTLIER_SHARE])
    reach = _OUTLIER_REACH * (high - low) or np.inf
    low = darkest if low - darkest <= reach else low
    high = brightest if brightest - high <= reach else high
    return scale.window_of_levels("Automatic", float(low), max(float(high), float(low) + 1))
