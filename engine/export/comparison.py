"""Computing what is exported. The viewer and the commands both come through here."""

from dataclasses import replace
from threading import Event

from engine.anatomy.outline import Breast
from engine.errors import DeclinedError
from engine.export.computed import Computed
from engine.export.figure import Panel
from engine.files import PathLike
from engine.images.mammogram import Mammogram
from engine.images.roi import Roi
from engine.images.silhouette import shrink
from engine.images.windows import Window
from engine.magnification.magnify import magnify_roi
from engine.magnification.methods import FACTOR, NAMES, load_enlarger
from engine.progress import Progress
from engine.synthesis.result import MODEL_NAMES, SyntheticCC

FIGURE_SIDE = 2048  # px of a whole image; twice what a panel shows


def computed_view(cc: SyntheticCC, window: Window | None = None) -> Computed:
    pixels = cc.pixels if window is None else cc.scale.table(window)[cc.levels]
    return Computed(pixels, cc.source, MODEL_NAMES[cc.model], cc.sha256)


def computed_enlargement(
    image: Mammogram,
    roi: Roi,
    method: str,
    window: Window | None = None,
    weights: PathLike | None = None,
    device: str | None = None,
    progress: Progress | None = None,
    cancel: Event | None = None,
) -> Computed:
    if image.header.is_computed:
        raise DeclinedError(f"{image.header.source}: it is itself a computed image")
    values = magnify_roi(image, roi, method, weights=weights, device=device, progress=progress, cancel=cancel)
    spacing = image.pixel_spacing_mm
    finer = (spacing[0] / FACTOR, spacing[1] / FACTOR) if spacing else None
    sha256 = load_enlarger(method, weights, device).sha256
    return Computed(image.windowed(values, window), image.header, NAMES[method], sha256, roi, finer)


def pixel_scale(spacing: tuple[float, float] | None, source_pixels: float) -> tuple[float, str]:
    return (spacing[1] * source_pixels, "mm") if spacing else (source_pixels, "px")


def computed_panel(computed: Computed, image: Mammogram) -> Panel:
    if computed.roi is None:
        return Panel(computed.pixels, f"Computed CC, {computed.method_name}", computed.label)
    spacing = image.pixel_spacing_mm
    aspect = spacing[0] / spacing[1] if spacing else 1.0
    return Panel(
        computed.pixels, computed.method_name, computed.label, pixel_scale(spacing, 1 / FACTOR), aspect
    )


def acquired_panel(image: Mammogram) -> Panel:
    spacing = image.pixel_spacing_mm
    aspect = spacing[0] / spacing[1] if spacing else 1.0
    pixels = shrink(image.display(), FIGURE_SIDE)
    return Panel(
        pixels, image.header.label, "", pixel_scale(spacing, image.shape[1] / pixels.shape[1]), aspect
    )


def without_burnt_in_text(panel: Panel, breast: Breast) -> Panel:
    label = "  ".join(filter(None, (panel.label, "Blacked out beyond the breast")))
    return replace(panel, pixels=breast.alone_in(panel.pixels), label=label)
