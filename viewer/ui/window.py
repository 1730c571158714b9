"""The main window. It shows the session, and holds no state of its own beyond its geometry."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QLabel, QMainWindow, QSplitter, QToolButton, QWidget

from engine.errors import MammoviewError
from viewer.model.session import Session
from viewer.ui import preferences
from viewer.ui.browser import Browser
from viewer.ui.dialogs import tell
from viewer.ui.image_area import ImageArea
from viewer.ui.mark_panel import MarkPanel
from viewer.ui.menus import Menus
from viewer.ui.tasks import Tasks
from viewer.ui.tile_area import TileArea
from viewer.ui.waker import Waker

_RECENT = 8
_MESSAGE_MS = 15_000


def _splitter(orientation: Qt.Orientation, widgets: dict[QWidget, int]) -> QSplitter:
    splitter = QSplitter(orientation, childrenCollapsible=False, handleWidth=3)
    for widget in widgets:
        splitter.addWidget(widget)
    splitter.setSizes(list(widgets.values()))
    return splitter


class MainWindow(QMainWindow):
    def __init__(self, folder: Path | None) -> None:
        """Marks and settings are kept in `folder`; without one, nothing is."""
        super().__init__()
        self._folder, self._is_closed = folder, False
        self.recent: list[str] = []
        self._waker = Waker(self, self.refresh)
        wake = self._waker.wake
        self.session = session = Session(folder, wake)
        self.tasks = Tasks(session.jobs, self.say, self.complain)
        self.images = ImageArea(session, self.act, wake)
        self.tiles = TileArea(session, self.act, wake)
        self.browser = Browser(session, self.act, wake)
        self.mark_panel = MarkPanel(session, self.act)
        self.sidebar = _splitter(Qt.Orientation.Vertical, {self.browser: 640, self.mark_panel: 300})
        reading = _splitter(Qt.Orientation.Vertical, {self.images: 6200, self.tiles: 3500})
        whole = _splitter(Qt.Orientation.Horizontal, {self.sidebar: 200, reading: 1400})
        whole.setStretchFactor(1, 1)
        self.splitters = {"sidebar": self.sidebar, "reading": reading, "whole": whole}
        self.setCentralWidget(whole)
        self.menus = Menus(self)

        self._skipped = QToolButton(autoRaise=True)
        self._skipped.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._skipped.clicked.connect(self.menus["Skipped files…"].trigger)
        self._reported = 0
        self.statusBar().addPermanentWidget(self._skipped)
        self.statusBar().addPermanentWidget(QLabel("Research software · not a medical device", margin=3))
        self.setWindowTitle("mammoview")
        self.setAcceptDrops(True)
        self.resize(1600, 1000)
        if folder:
            preferences.restore(self, folder)
        self.refresh()

    def open(self, paths: Sequence[str]) -> None:
        first = os.path.abspath(paths[0])
        place = first if os.path.isdir(first) or len(paths) == 1 else os.path.dirname(first)
        self.recent[:] = [place, *(path for path in self.recent if path != place)][:_RECENT]
        self.act(lambda: self.session.open(paths))

    def say(self, text: str) -> None:
        self.statusBar().showMessage(text, _MESSAGE_MS)

    def act(self, change: Callable[[], object]) -> None:
        """Change the session and show the outcome at once, so that no paint falls between the two."""
        try:
            change()
        except MammoviewError as error:
            self.complain(error)
        self.refresh()

    def complain(self, error: Exception) -> None:
        text = self.session.without_file_names(str(error))
        tell(self, "mammoview", text[:1].upper() + text[1:])

    def refresh(self) -> None:
        if self._is_closed:
            return
        self.session.refresh()
        for part in (self.images, self.tiles, self.browser, self.mark_panel, self.menus, self.tasks):
            part.refresh()
        self.session.jobs.sweep()
        self._report()

    def _report(self) -> None:
        session = self.session
        skipped = session.library.catalog.skipped
        self._skipped.setVisible(bool(skipped) or session.library.scanning)
        self._skipped.setText("Scanning…" if session.library.scanning else f"{len(skipped)} skipped")
        for item in skipped[self._reported :]:
            if item.is_damaged or not session.hanger:
                self.say(f"Skipped {'a file' if session.hide_identity else item.source.name}: {item.reason}")
        self._reported = len(skipped)
        if session.problem and self._folder:
            self.say(str(session.problem))
            session.problem = None

    @property
    def is_settled(self) -> bool:
        """Whether every result that belongs on screen is there."""
        return (
            self.session.settled
            and self.browser.is_complete
            and not (self._waker.is_due or self.tasks.is_busy)
        )

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        if paths := [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]:
            self.open(paths)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._is_closed:
            self.act(self.mark_panel.save_text)
            self._is_closed = True
            self.images.second.hide()
            if self._folder:
                preferences.store(self, self._folder)
            self.hide()
            self.session.close()
