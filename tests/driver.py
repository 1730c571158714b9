"""Working the real window with the mouse and keys."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QKeySequence, QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

LEFT, RIGHT, MIDDLE, NONE = (
    getattr(Qt.MouseButton, f"{name}Button") for name in ("Left", "Right", "Middle", "No")
)


NOT_AT_RANDOM = (
    "Quit",
    "True size",
    "Across two screens",
    "Full screen",
    "Open the demo studies",
    "Close all studies",
    "Copy figure",
    "Rename the mark",
)


def grabbed(widget):
    """The blue channel, in device pixels."""
    image = widget.grab().toImage()
    return np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), image.width(), 4)[..., 0].copy()


def mouse(pane, kind, at, button=NONE, held=NONE):
    event = QMouseEvent(
        getattr(QMouseEvent.Type, kind),
        at,
        pane.viewport().mapToGlobal(at),
        button,
        held,
        Qt.KeyboardModifier.NoModifier,
    )
    QApplication.sendEvent(pane.viewport(), event)
    QApplication.processEvents()


def drag(pane, start, end, button=LEFT, during=None):
    """Between two points of the pane's picture."""
    start, end = pane.to_pane(*start), pane.to_pane(*end)
    mouse(pane, "MouseMove", start)
    mouse(pane, "MouseButtonPress", start, button, button)
    for share in np.linspace(0, 1, 6)[1:]:
        mouse(pane, "MouseMove", QPointF(start + (end - start) * float(share)), NONE, button)
        if during:
            during()
    mouse(pane, "MouseButtonRelease", end, button)


def random_actions(window, rng, count):
    """Keys, drags and mouse moves, without waiting for results. Yields after each."""
    entries = [
        entry
        for entry in window.menus.entries
        if not entry.text().endswith("…") and entry.text() not in NOT_AT_RANDOM
    ]
    often = ("Next study", "Previous study", "ROI", "Side by side", "MLO with computed CC")
    entries += [window.menus[name] for name in often] * 4
    for _ in range(count):
        pane = rng.choice([*window.images.shown, window.images.shown[0], window.tiles.shown[0]])
        rows, columns = pane.content.picture.levels.shape if pane.content.picture else (400, 260)
        points = [(columns * rng.uniform(-0.08, 1.08), rows * rng.uniform(-0.05, 1.05)) for _ in range(2)]
        chance = rng.random()
        if chance < 0.12 and pane.content.picture:
            drag(pane, *points, rng.choice([LEFT, LEFT, LEFT, RIGHT, MIDDLE]))
        elif chance < 0.25:
            mouse(pane, "MouseMove", pane.to_pane(*points[0]))
        else:
            rng.choice(entries).trigger()
        QApplication.processEvents()
        yield


class Driver:
    def __init__(self, window, qtbot):
        self.window, self.session, self._qtbot = window, window.session, qtbot

    def settle(self):
        self._qtbot.waitUntil(lambda: self.window.is_settled, timeout=90_000)

    def keys(self, *shortcuts):
        for shortcut in shortcuts:
            QTest.keySequence(self.window, QKeySequence(shortcut))
        self.settle()

    @property
    def panes(self):
        return self.window.images.shown

    @property
    def titles(self):
        return [pane.content.title or pane.content.message for pane in self.panes]

    @property
    def roi(self):
        _, image, mark = self.session.selection
        return mark.roi(image)
