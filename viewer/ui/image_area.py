"""The panes that hang a study, on one screen or two."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QCloseEvent, QScreen
from PySide6.QtWidgets import QGridLayout, QWidget

from engine.images.mammogram import Mammogram
from engine.images.marks import Mark
from viewer.model.camera import Camera
from viewer.model.content import Content
from viewer.model.session import Session, Tool
from viewer.model.sizing import Sizing, fit_beside, scales, tour
from viewer.ui.landmark_items import LandmarkItems
from viewer.ui.mark_items import MarkItems
from viewer.ui.pane import Pane

_MOST_PANES = 4
_WELCOME = (
    "Open a folder or files from the File menu, or drop them here.\n"
    "Ctrl+D opens two demo studies, and F1 lists the keys.\n\n"
    "Research software, not a medical device."
)
Act = Callable[[Callable[[], object]], None]  # runs a change to the session, shows its error, and refreshes


def pane_grid(widget: QWidget) -> QGridLayout:
    grid = QGridLayout(widget)
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setSpacing(2)
    return grid


class _SecondScreen(QWidget):
    closed = Signal()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.closed.emit()


class ImageArea(QWidget):
    def __init__(self, session: Session, act: Act, wake: Callable[[], None]) -> None:
        super().__init__()
        self._session, self._act, self._wake = session, act, wake
        self.screen_mm: dict[str, float] = {}  # across a device pixel, by the screen's name
        self.second = _SecondScreen(self, Qt.WindowType.Window)
        self.second.setWindowTitle("mammoview")
        self.second.closed.connect(wake)
        self._grids = pane_grid(self), pane_grid(self.second)
        self.panes = [Pane() for _ in range(_MOST_PANES)]
        self.marks = [MarkItems(pane) for pane in self.panes]
        self.landmarks = LandmarkItems(self.panes[0], session.synthesizer, wake)  # where the MLO hangs
        self._cameras = [Camera() for _ in self.panes]
        self._arrangement: object = None
        self._hung: object = None
        self._drawing: tuple[Mammogram, Mark] | None = None
        self._stop = -1
        for index, (pane, marks) in enumerate(zip(self.panes, self.marks, strict=True)):
            pane.setParent(self)
            pane.moved.connect(self._redraw)
            pane.resized.connect(wake)
            pane.pressed.connect(partial(self._activate, index))
            pane.pointed.connect(partial(self._point, index))
            pane.drawn.connect(partial(self._draw, pane))
            pane.windowed.connect(
                lambda *drag, pane=pane: act(lambda: session.drag_window(pane.content, *drag))
            )
            pane.scrolled.connect(
                lambda step, pane=pane: act(lambda: session.scroll_frames(pane.content, step))
            )
            pane.double_clicked.connect(lambda: act(self.toggle_alone))
            marks.edited.connect(self._edit)
            marks.chosen.connect(lambda key: act(lambda: setattr(session.editor, "selected_id", key)))

    @property
    def shown(self) -> list[Pane]:
        return self.panes[: max(1, len(self._session.contents))]

    @property
    def active(self) -> Pane:
        return self.shown[min(self._session.active, len(self.shown) - 1)]

    def refresh(self) -> None:
        session = self._session
        contents = session.contents or [
            Content(message="Looking for images…" if session.library.scanning else _WELCOME)
        ]
        hung = {content.header for content in contents}
        if hung != self._hung:
            self._hung = hung
            self.reset_view()
        self._arrange(len(contents))
        for index, (pane, marks) in enumerate(zip(self.panes, self.marks, strict=True)):
            pane.content = content = contents[index] if index < len(contents) else Content()
            pane.camera = self._cameras[0 if session.linked else index]
            pane.is_active = len(contents) > 1 and pane is self.active
            image = content.loaded.image if content.loaded and not content.warning else None
            pane.tool = session.tool if image or session.tool is Tool.WINDOW else Tool.PAN
            marks.show(image, session.editor.marks(image) if image else [], session.editor.selected_id)
        self.landmarks.refresh()
        self._scale()
        for pane in self.panes:
            pane.redraw()

    def _arrange(self, count: int) -> None:
        on_first = (count + 1) // 2 if self.second.isVisible() else count
        columns = 2 if on_first == 4 and self.height() > 0.75 * self.width() else on_first
        if self._arrangement == (count, on_first, columns):
            return
        self._arrangement = (count, on_first, columns)
        for index, pane in enumerate(self.panes):
            for grid in self._grids:
                grid.removeWidget(pane)
                grid.setColumnStretch(
                    index, int(index < (columns if grid is self._grids[0] else count - on_first))
                )
            if index < on_first:
                self._grids[0].addWidget(pane, *divmod(index, columns))
            elif index < count:
                self._grids[1].addWidget(pane, 0, index - on_first)
            pane.setVisible(index < count)
        for grid in self._grids:
            grid.activate()

    def _scale(self) -> None:
        sizing = self._session.sizing
        panes = [pane for pane in self.shown if pane.content.picture]
        views = [view for pane in panes if (view := pane.view)]
        spacings = [
            picture.spacing and picture.spacing[1] for pane in panes if (picture := pane.content.picture)
        ]
        screens = [self.screen_mm.get(pane.screen().name()) for pane in panes]
        for pane, scale in zip(panes, scales(sizing, views, spacings, screens), strict=True):
            pane.base_scale, pane.size_name = scale, sizing if scale else Sizing.FIT
        fitted = [(pane, view) for pane, view in zip(panes, views, strict=True) if not pane.base_scale]
        sources = {pane.content.header: view for pane, view in fitted if pane.content.loaded}
        for pane, view in fitted:
            if pane.content.synthesized and (source := sources.get(pane.content.header)):
                pane.base_scale = fit_beside(view, source)

    def _redraw(self) -> None:
        for pane in self.shown:
            pane.redraw()

    def reset_view(self) -> None:
        self._stop = -1
        for camera in self._cameras:
            camera.reset()

    def spread(self, screen: QScreen | None) -> None:
        """Move the second half of the panes to that screen, or back."""
        if screen is None:
            self.second.hide()
        else:
            self.second.setScreen(screen)
            self.second.setGeometry(screen.geometry())
            self.second.showFullScreen()

    def step_through(self, step: int) -> str:
        """Show the next field of the active image at 1:1; after the last, the whole image."""
        session, pane = self._session, self.active
        if session.sizing is not Sizing.PIXELS:
            self._stop = -1
        pane.base_scale, pane.camera.zoom = 1.0, 1.0
        if (view := pane.view) is None:
            return ""
        breast = pane.content.loaded and pane.content.loaded.breast
        stops = tour(view, breast.mask_as_hung if breast else None)
        self._stop += step
        if not 0 <= self._stop < len(stops):
            session.sizing = Sizing.FIT
            self.reset_view()
            return "The whole image."
        session.sizing = Sizing.PIXELS
        pane.camera.move_to(view, -stops[self._stop][0], -stops[self._stop][1])
        return f"{pane.content.title}: field {self._stop + 1} of {len(stops)} at 1:1"

    def toggle_alone(self) -> None:
        hanger, content = self._session.hanger, self._session.current
        if hanger and content.loaded:
            hanger.alone = None if hanger.alone else content.header

    def _activate(self, index: int) -> None:
        self._session.active = index
        self._wake()

    def _point(self, index: int, point: tuple[float, float] | None) -> None:
        self._session.pointer = (index, *point) if point else None
        self._wake()

    def _draw(self, pane: Pane, start: QPointF, end: QPointF, finished: bool) -> None:
        session, drawing = self._session, self._drawing
        image = pane.content.loaded and pane.content.loaded.image
        if drawing is None and image:
            drawing = image, session.editor.new(image, Mark("ruler" if pane.tool is Tool.RULER else "roi"))
        self._drawing = None if finished else drawing
        if drawing and drawing[0] is image:  # a key may have changed the study in mid-drag
            mark = drawing[1].placed(
                drawing[0], (int(start.x()), int(start.y())), (int(end.x()), int(end.y()))
            )
            roi = mark.roi(drawing[0])
            if finished and (min if mark.kind == "roi" else max)(roi.width, roi.height) < 2:
                self._act(session.editor.abandon)
            else:
                self._edit(drawing[0], mark, finished)

    def _edit(self, image: Mammogram, mark: Mark, finished: bool) -> None:
        editor = self._session.editor
        if finished:
            self._act(lambda: editor.put(image, mark))
        else:
            editor.drag(image, mark)
            self._wake()
