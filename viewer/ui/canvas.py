"""Drawing a pane's picture, and keeping what was drawn so that a pan computes only new ground."""

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter, QPixmap

from engine.images.roi import Roi
from engine.images.windows import Window
from viewer.model.camera import Placement, Viewport
from viewer.model.picture import Picture, Resampled, Resampler, shade
from viewer.ui.images import to_qimage


class Canvas:
    """One picture at one scale."""

    def __init__(self, picture: Picture, placed: Placement, view: Viewport) -> None:
        self._resampler = Resampler(picture, placed.scale_x, placed.scale_y)
        # Until the view moves, it is drawn in one piece, which is quicker than cells during a zoom.
        self._unmoved = self._resampler.visible(placed, view.width, view.height)
        self._parts: dict[Roi, Resampled] = {}
        self._shaded: dict[Roi, QPixmap] = {}
        self._look: object = None

    def holds(self, picture: Picture, placed: Placement) -> bool:
        return picture is self._resampler.picture and self._resampler.scales == placed[2:]

    def draw(
        self,
        painter: QPainter,
        placed: Placement,
        view: Viewport,
        window: Window,
        negative: bool,
        ratio: float,
    ) -> None:
        right, bottom = placed.to_device(view.columns, view.rows)
        if max(placed.left, placed.top) > 0 or right <= view.width + 1 or bottom <= view.height + 1:
            painter.fillRect(painter.viewport(), Qt.GlobalColor.black)
        visible = self._resampler.visible(placed, view.width, view.height)
        if visible is None:
            return
        if visible != self._unmoved:
            self._unmoved = None
        if self._look != (window, negative, ratio):
            self._look, self._shaded = (window, negative, ratio), {}
        self._parts = {
            region: self._parts.get(region) or self._resampler.resample(region)
            for region in ([visible] if self._unmoved else self._resampler.cells(visible))
        }
        self._shaded = {
            region: self._shaded.get(region)
            or QPixmap.fromImage(to_qimage(shade(part, window, negative), ratio))
            for region, part in self._parts.items()
        }
        for region, part in self._parts.items():
            corner = QPointF((placed.left + part.left) / ratio, (placed.top + part.top) / ratio)
            painter.drawPixmap(corner, self._shaded[region])
