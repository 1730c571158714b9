"""What is drawn over a pane's picture. Text is painted, never parsed as markup."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import (
    QBrush,
    QColor,
    QFont,
    QFontMetricsF,
    QPainter,
    QPainterPath,
    QPen,
    QPixmap,
    QPixmapCache,
)
from PySide6.QtWidgets import QStyle

from viewer.model.content import Content, Overlay
from viewer.ui import theme

ToPane = Callable[[Any, Any], tuple[Any, Any]]  # of arrays of x and of y
_MARGIN = 8
_ALIGN = Qt.AlignmentFlag


def draw_text(
    painter: QPainter, box: QRectF, align: Qt.AlignmentFlag, text: str, colour: str, plate: bool = False
) -> QRectF:
    """Laid out once, since a pan repaints the same text in every frame. Returns where it went."""
    if not text:
        return QRectF()
    ratio, font = painter.device().devicePixelRatioF(), painter.font()
    key, pixmap = repr((text, colour, plate, align, box.width(), font.key(), ratio)), QPixmap()
    if not QPixmapCache.find(key, pixmap):
        pixmap = _lettered(text, colour, plate, align, box.width(), font, ratio)
        QPixmapCache.insert(key, pixmap)
    size = pixmap.deviceIndependentSize().toSize()
    place = QStyle.alignedRect(Qt.LayoutDirection.LeftToRight, align, size, box.toRect())
    painter.drawPixmap(place.topLeft(), pixmap)
    return QRectF(place)


def _lettered(
    text: str, colour: str, plate: bool, align: Qt.AlignmentFlag, width: float, font: QFont, ratio: float
) -> QPixmap:
    """With a shadow, to be read on tissue, and never quite opaque, so that it hides none."""
    flags = int(align & _ALIGN.AlignHorizontal_Mask) | int(Qt.TextFlag.TextWordWrap.value)
    box = QFontMetricsF(font).boundingRect(QRectF(0, 0, width, 0), flags, text)
    box = QRectF(2, 0, math.ceil(box.width()), math.ceil(box.height()))
    pixmap = QPixmap(math.ceil((box.width() + 4) * ratio), math.ceil(box.height() * ratio))
    pixmap.setDevicePixelRatio(ratio)
    pixmap.fill(QColor(0, 0, 0, 150 if plate else 0))
    ink = QColor(colour)
    ink.setAlpha(215)
    with QPainter(pixmap) as painter:
        painter.setFont(font)
        for offset, pen in ((1, QColor(0, 0, 0, 170)), (0, ink)):
            painter.setPen(pen)
            painter.drawText(box.translated(offset, offset), flags, text)
    return pixmap


def draw_captions(painter: QPainter, area: QRectF, content: Content, footer: str) -> None:
    """On the side away from the chest wall."""
    box = area.adjusted(_MARGIN, _MARGIN / 2, -_MARGIN, -_MARGIN / 2)
    side = _ALIGN.AlignRight if content.picture and content.picture.chest_wall == "left" else _ALIGN.AlignLeft
    plain, bold = painter.font(), QFont(painter.font())
    bold.setBold(True)
    is_tile = content.header is None
    title = "" if is_tile and content.title in content.warning else content.title
    warning_colour = theme.COMPUTED if content.warning else theme.TEXT
    upper = QRectF(box)
    for text, font, colour in (
        (title, bold, warning_colour),
        (content.warning, plain if title else bold, theme.COMPUTED),
        ("\n".join(content.top_lines), plain, theme.TEXT),
    ):
        if text:
            painter.setFont(font)
            plate = colour == theme.COMPUTED  # a label must be legible on white tissue too
            upper.setTop(draw_text(painter, upper, side | _ALIGN.AlignTop, text, colour, plate).bottom())
    painter.setFont(plain)
    lower = "\n".join(line for line in (*content.bottom_lines, footer) if line)
    draw_text(painter, box, side | _ALIGN.AlignBottom, lower, theme.TEXT, plate=is_tile)
    draw_text(painter, box.adjusted(16, 0, -16, 0), _ALIGN.AlignCenter, content.message, theme.TEXT)


def draw_overlay(painter: QPainter, overlay: Overlay, to_pane: ToPane) -> None:
    colour = QColor({"left out": theme.COMPUTED, "line": theme.MARK}.get(overlay.kind, theme.REGION))
    painter.setPen(
        QPen(colour, 1.2, Qt.PenStyle.DashLine if overlay.kind == "region" else Qt.PenStyle.SolidLine)
    )
    path = QPainterPath()
    for shape in overlay.shapes:
        xs, ys = to_pane(*np.asarray(shape, float).T)
        if overlay.kind == "point":  # an open cross, which leaves the finding itself uncovered
            for arm in (QPointF(1, 0), QPointF(-1, 0), QPointF(0, 1), QPointF(0, -1)):
                painter.drawLine(QPointF(xs[0], ys[0]) + arm * 5, QPointF(xs[0], ys[0]) + arm * 12)
        else:
            path.addPolygon(pg.functions.arrayToQPolygonF(xs, ys))
            if overlay.kind != "line":
                path.closeSubpath()
    if overlay.kind == "left out":
        colour = QColor(200, 125, 20, 170)  # dark enough for white muscle
        painter.fillPath(path, QBrush(colour, Qt.BrushStyle.BDiagPattern))
        painter.setPen(QPen(colour, 1))
    painter.drawPath(path)
