"""One pane: a pyqtgraph view whose picture is drawn at exactly its device pixels."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QGraphicsView

from viewer.model.camera import Camera, Placement, Viewport
from viewer.model.content import Content, Lens
from viewer.model.picture import Resampled, shade
from viewer.model.session import Tool
from viewer.ui import theme
from viewer.ui.canvas import Canvas
from viewer.ui.images import to_qimage
from viewer.ui.painting import draw_captions, draw_overlay, draw_text

pg.setConfigOptions(imageAxisOrder="row-major", mouseRateLimit=0, background="k", foreground=theme.TEXT)

_WINDOW_DRAG = 400  # px of drag that shift a window by its width
_WHEEL_ZOOM = 1.2
_BUTTON_TOOLS = {Qt.MouseButton.MiddleButton: Tool.PAN, Qt.MouseButton.RightButton: Tool.WINDOW}


class _Box(pg.ViewBox):
    """Holds the editable items, and passes on the drags that none of them takes."""

    dragged = Signal(object)
    clicked = Signal(object)

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        event.accept()
        self.dragged.emit(event)

    def mouseClickEvent(self, event: Any) -> None:
        event.accept()
        self.clicked.emit(event)


class Pane(pg.GraphicsView):
    moved = Signal()  # its camera has changed
    windowed = Signal(float, float)  # shift, stretch
    drawn = Signal(QPointF, QPointF, bool)  # from, to, finished; in the picture's pixels
    pointed = Signal(object)  # (x, y) in the picture's pixels, or None
    pressed = Signal()
    clicked = Signal(QPointF)  # with the left button, in the picture's pixels
    double_clicked = Signal()
    scrolled = Signal(int)  # frames
    resized = Signal()

    def __init__(self) -> None:
        self.content = Content()
        self.camera = Camera()
        self.tool = Tool.PAN  # of the left button
        self.may_zoom = self.may_pan = True
        self.base_scale: float | None = None  # device pixels for each pixel at zoom 1; None fits
        self.size_name = ""
        self.enlarged_by = 0  # of a tile: its pixels for each of the image's
        self.is_active = False
        self.labels: list[tuple[float, float, str]] = []  # beside marks
        self._canvas: Canvas | None = None
        self._appearance: object = None
        self._wheel = 0
        super().__init__()
        self.box = _Box(invertY=True, enableMenu=False, enableMouse=False, defaultPadding=0)
        self.box.disableAutoRange()
        self.setCentralItem(self.box)
        self.box.dragged.connect(self._drag)
        self.box.clicked.connect(self._click)
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.FullViewportUpdate)
        self.setCacheMode(QGraphicsView.CacheModeFlag.CacheNone)
        self.setAcceptDrops(False)
        self.setMinimumSize(60, 60)

    @property
    def view(self) -> Viewport | None:
        picture = self.content.picture
        if picture is None:
            return None
        ratio, (rows, columns) = self.devicePixelRatioF(), picture.levels.shape
        exact = (
            self.base_scale == 1 and not self.enlarged_by
        )  # 1:1 shows stored pixels as they are, square or not
        aspect = picture.spacing[0] / picture.spacing[1] if picture.spacing and not exact else 1.0
        size = max(1, round(self.width() * ratio)), max(1, round(self.height() * ratio))
        return Viewport(rows, columns, picture.chest_wall, *size, min(max(aspect, 0.1), 10), self.base_scale)

    @property
    def placement(self) -> Placement | None:
        view = self.view
        return self.camera.place(view) if view else None

    def to_picture(self, point: QPointF) -> QPointF:
        placed, ratio = self.placement, self.devicePixelRatioF()
        return QPointF(*placed.to_picture(point.x() * ratio, point.y() * ratio)) if placed else QPointF()

    def to_pane(self, x: float, y: float) -> QPointF:
        placed = self.placement
        return QPointF(*placed.to_device(x, y)) / self.devicePixelRatioF() if placed else QPointF()

    def redraw(self) -> None:
        """After a change of content, camera or scale."""
        if self.content.picture is None:
            self._canvas = None
        elif any(item.isVisible() for item in self.box.childGroup.childItems()):  # only items use its range
            seen = QRectF(self.to_picture(QPointF()), self.to_picture(QPointF(self.width(), self.height())))
            if seen != self.box.targetRect():
                self.box.setRange(seen, padding=0)
        crossed = self.tool in (Tool.ROI, Tool.RULER, Tool.LENS) and self.content.picture
        self.viewport().setCursor(Qt.CursorShape.CrossCursor if crossed else Qt.CursorShape.ArrowCursor)
        placed = self.placement
        appearance = (
            self.content.appearance,
            placed,
            self._footer(placed),
            tuple(self.labels),
            self.is_active,
        )
        if appearance != self._appearance:
            self._appearance = appearance
            self.viewport().update()

    def zoom(self, factor: float, at: QPointF | None = None) -> None:
        if self.may_zoom and (view := self.view):
            point = at * self.devicePixelRatioF() if at else QPointF(view.width, view.height) / 2
            self.camera.zoom_at(view, factor, point.x(), point.y())
            self.moved.emit()

    def pan(self, by: QPointF) -> None:
        if self.may_pan and (view := self.view):
            self.camera.pan(view, by.x() * self.devicePixelRatioF(), by.y() * self.devicePixelRatioF())
            self.moved.emit()

    def _drag(self, event: Any) -> None:
        tool = _BUTTON_TOOLS.get(event.button(), self.tool)
        by = QPointF(event.scenePos() - event.lastScenePos()) if not event.isFinish() else QPointF()
        if tool is Tool.WINDOW:
            self.windowed.emit(by.y() / _WINDOW_DRAG, 2 ** (2 * by.x() / _WINDOW_DRAG))
        elif tool in (Tool.PAN, Tool.LENS) or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.pan(by)
        elif self.content.picture:
            start, end = (
                self.to_picture(QPointF(at)) for at in (event.buttonDownScenePos(), event.scenePos())
            )
            self.drawn.emit(start, end, event.isFinish())

    def _click(self, event: Any) -> None:
        if event.double():
            self.double_clicked.emit()
        elif event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit(self.to_picture(QPointF(event.scenePos())))

    def mousePressEvent(self, event: Any) -> None:
        self.pressed.emit()
        super().mousePressEvent(event)

    def mouseMoveEvent(self, event: Any) -> None:
        super().mouseMoveEvent(event)
        point = self.to_picture(event.position())
        self.pointed.emit((point.x(), point.y()) if self.content.picture else None)

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self.pointed.emit(None)

    def wheelEvent(self, event: QWheelEvent) -> None:
        header = self.content.header
        if header and header.frames > 1 and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._wheel -= event.angleDelta().y()  # a touchpad sends fractions of a notch
            notches = int(self._wheel / 120)
            self._wheel -= 120 * notches
            self.scrolled.emit(notches)
        else:
            self.zoom(_WHEEL_ZOOM ** (event.angleDelta().y() / 120), event.position())

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if event is not None:
            self.redraw()
            self.resized.emit()

    def drawBackground(self, painter: QPainter, rect: QRectF) -> None:
        painter.save()
        painter.resetTransform()
        content, view, ratio = self.content, self.view, self.devicePixelRatioF()
        if content.picture and content.window and view:
            placed = self.camera.place(view)
            if not (self._canvas and self._canvas.holds(content.picture, placed)):
                self._canvas = Canvas(content.picture, placed, view)
            self._canvas.draw(painter, placed, view, content.window, content.negative, ratio)
        else:
            painter.fillRect(self.rect(), Qt.GlobalColor.black)
        painter.restore()

    def drawForeground(self, painter: QPainter, rect: QRectF) -> None:
        painter.save()
        painter.resetTransform()
        painter.setFont(self.font())
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        area, placed = QRectF(self.rect()), self.placement
        if placed:
            ratio = self.devicePixelRatioF()
            for overlay in self.content.overlays:
                draw_overlay(painter, overlay, lambda x, y: tuple(np.divide(placed.to_device(x, y), ratio)))
            for x, y, text in self.labels:
                at = self.to_pane(x, y)
                if area.contains(at):
                    width = painter.fontMetrics().horizontalAdvance(text) + 4
                    left = max(0.0, min(at.x(), area.right() - width))
                    draw_text(
                        painter,
                        QRectF(left, at.y() - 44, width, 40),
                        Qt.AlignmentFlag.AlignBottom,
                        text,
                        theme.SELECTED,
                        plate=True,
                    )
        draw_captions(painter, area, self.content, self._footer(placed))
        if self.content.lens:
            self._draw_lens(painter, self.content.lens)
        if self.is_active:
            painter.fillRect(QRectF(0, area.bottom() - 2, area.width(), 2), QColor(95, 180, 200, 110))
        painter.restore()

    def _footer(self, placed: Placement | None) -> str:
        if placed is None or not self.size_name:
            return ""
        if self.enlarged_by:
            return f"{self.size_name} {placed.scale_x * self.enlarged_by:.3g}×"
        return f"{self.size_name + '  ' if self.camera.zoom == 1 else ''}{placed.scale_x:.0%}"

    def _draw_lens(self, painter: QPainter, lens: Lens) -> None:
        centre, ratio = self.to_pane(lens.x, lens.y), self.devicePixelRatioF()
        frame = QRectF(centre - QPointF(160, 160), centre + QPointF(160, 160))
        if lens.picture and self.content.window:
            whole = Resampled(lens.picture, 1, 1, 0, 0, lens.picture.levels)
            image = to_qimage(
                shade(whole, self.content.window, self.content.negative), ratio / round(ratio + 0.01)
            )
            frame.setSize(image.deviceIndependentSize())
            frame.moveCenter(centre)
            painter.drawImage(frame.topLeft().toPoint(), image)
        painter.setPen(QColor(theme.COMPUTED))
        painter.drawRect(frame)
        draw_captions(painter, frame.intersected(QRectF(self.rect())), Content(warning=lens.label), "")
