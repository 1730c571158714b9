"""The viewer's state, and what follows from it for every pane."""

from collections.abc import Callable, Hashable, Sequence
from enum import StrEnum
from functools import partial
from pathlib import Path

import numpy as np

from engine.errors import InputError
from engine.export.computed import SYNTHESIS_LABEL
from engine.images.header import Header
from engine.images.mammogram import Mammogram
from engine.images.mark_store import MarkStore
from engine.images.marks import Mark
from engine.images.roi import Roi
from engine.images.study import Study
from engine.images.windows import Window
from engine.magnification.methods import NETWORKS
from engine.synthesis.eligibility import declined, reason_to_decline
from engine.synthesis.result import DEFAULT_MODEL, MODEL_NAMES
from engine.weights.file import read_weights
from viewer.model.captions import identity_lines, technique_lines
from viewer.model.content import Content
from viewer.model.jobs import NOW, SOON, SPARE, Jobs, Outcome
from viewer.model.layouts import Hanger, Layout, Slot
from viewer.model.library import Library
from viewer.model.loading import THUMBNAIL_SIDE, Loaded, load, load_thumbnail
from viewer.model.magnifier import Magnifier
from viewer.model.mark_editor import MarkEditor
from viewer.model.sizing import Sizing
from viewer.model.synthesizer import Synthesizer


class Tool(StrEnum):
    ROI = "ROI"
    RULER = "Ruler"
    LENS = "Lens"
    PAN = "Pan"
    WINDOW = "Window"


class Session:
    """Change the attributes or call the methods, then `refresh`. `wake` asks for one from any thread."""

    def __init__(self, folder: Path | None, wake: Callable[[], None]) -> None:
        self.store = MarkStore(folder)
        self.jobs = Jobs(wake)
        self.library = Library(self.store, wake)
        self.editor = MarkEditor(self.store)
        self.weights: dict[str, Path] = {}  # the user's own, by model
        self.magnifier = Magnifier(self.jobs, self.weights)
        self.synthesizer = Synthesizer(self.jobs, self.weights)
        self.hanger: Hanger | None = None
        self.layout = Layout.SYNTHESIS
        self.models: tuple[str, ...] = (DEFAULT_MODEL,)
        self.sizing = Sizing.FIT
        self.tool = Tool.ROI
        self.linked = True
        self.negative = False
        self.hide_identity = False
        self.tiles_shown = True
        self.active = 0  # the pane that keys act on
        self.pointer: tuple[int, float, float] | None = None  # pane, x, y
        self.first_roi: Roi | None = None  # to place on the first image shown
        self.problem: InputError | None = None  # with that ROI
        self.contents: list[Content] = []
        self.tiles: list[Content] = []
        self._windows: dict[Hashable, Window] = {}
        self._frames: dict[Header, int] = {}
        self._opened_file: str | None = None

    def open(self, paths: Sequence[str]) -> None:
        self._opened_file = str(Path(paths[0]).absolute()) if len(paths) == 1 else None
        self.library.open(paths)

    def close_studies(self) -> None:
        self.library.close()
        self.show_study(None)

    def close(self) -> None:
        self.library.close()
        self.jobs.close()
        self.store.close()

    def show_study(self, study: Study | None) -> None:
        if study is not (self.hanger and self.hanger.study):
            self.hanger = Hanger(study) if study else None
            self.active, self.pointer, self.editor.selected_id = 0, None, None
            self._windows, self._frames = {}, {}
            self.editor.abandon()
            self.synthesizer.forget()

    def show_image(self, study: Study, header: Header) -> None:
        self.show_study(study)
        assert self.hanger is not None
        self.hanger.bring_up(header, self.layout)
        self.active = [slot.header for slot in self._slots(self.hanger)].index(header)

    def neighbour(self, step: int) -> Study | None:
        studies = self.library.catalog.studies
        index = studies.index(self.hanger.study) + step if self.hanger else -1
        return studies[index] if 0 <= index < len(studies) else None

    def use_weights(self, path: Path) -> None:
        """Show the model that a file holds, with those weights."""
        model = read_weights(path).model
        if model in MODEL_NAMES:
            self.models, self.layout = (model,), Layout.SYNTHESIS
        elif model not in NETWORKS:
            raise InputError(f"{path}: this release has no model called {model}")
        elif model not in self.magnifier.methods:
            self.magnifier.toggle(model)
        self.weights[model] = path.absolute()

    def correct(self, header: Header, laterality: str | None, view: str | None) -> None:
        corrected = self.store.correct(header, laterality, view)
        self.show_image(self.library.put(corrected), corrected)

    @property
    def current(self) -> Content:
        return self.contents[min(self.active, len(self.contents) - 1)] if self.contents else Content()

    @property
    def images(self) -> list[Mammogram]:
        return [content.loaded.image for content in self.contents if content.loaded]

    @property
    def selection(self) -> tuple[Content, Mammogram, Mark] | None:
        """The selected mark, if its image is on screen."""
        for content in self.contents:
            if content.loaded and (mark := self.editor.selected(content.loaded.image)):
                return content, content.loaded.image, mark
        return None

    @property
    def settled(self) -> bool:
        return self.jobs.settled and not self.library.scanning

    def without_file_names(self, message: str) -> str:
        """While identity is hidden, since an image's path often names its patient."""
        if self.hide_identity:
            sources = (
                str(header.source) for study in self.library.catalog.studies for header in study.images
            )
            for source in sorted((each for each in sources if each in message), key=len, reverse=True):
                message = message.replace(source, "the image")
        return message

    def set_window(self, content: Content, window: Window) -> None:
        self._windows[content.window_key] = window

    def drag_window(self, content: Content, shift: float, stretch: float) -> None:
        """A positive shift darkens. Linked panes follow, each from its own window."""
        together = self.contents if self.linked and content in self.contents else [content]
        for each in {each.window_key: each for each in together}.values():
            if each.picture and each.window and each.window_key is not None:
                window = self._windows.get(each.window_key, each.window)
                self.set_window(
                    each,
                    window.dragged(
                        -shift if each.picture.scale.inverted != each.negative else shift, stretch
                    ),
                )

    def reset_windows(self) -> None:
        self._windows, self.negative = {}, False

    def scroll_frames(self, content: Content, step: int) -> None:
        if (header := content.header) and header.frames > 1:
            if content.window:  # an automatic window would otherwise change with each frame
                self.set_window(content, content.window)
            self._frames[header] = min(max(self._frames.get(header, 0) + step, 0), header.frames - 1)

    def refresh(self) -> None:
        """Work out `contents` and `tiles`. The caller adds its own requests, then calls `jobs.sweep()`."""
        if first := self.library.collect():
            self.show_study(first[0])
            if first[1].source.path == self._opened_file and not first[1].source.member:
                self.show_image(*first)
        previous = self.contents
        self.contents = (
            [self._content(slot, previous) for slot in self._slots(self.hanger)] if self.hanger else []
        )
        self._place_first_roi()
        self._magnify()
        self.synthesizer.annotate(self.contents, self._pointed())
        if not self.jobs.waiting:
            self._prefetch()

    def _slots(self, hanger: Hanger) -> list[Slot]:
        prior = self.library.catalog.prior(hanger.study) if self.layout is Layout.PRIOR else None
        return hanger.slots(self.layout, self.models, prior)

    def _load(self, header: Header, priority: int = NOW, ahead: int = 0) -> Outcome[Loaded]:
        frame = min(max(self._frames.get(header, 0) + ahead, 0), header.frames - 1)
        return self.jobs.want((header, frame), "decode", partial(load, header, frame), priority)

    def _content(self, slot: Slot, previous: list[Content]) -> Content:
        header = slot.header
        if header is None:
            return Content(message=slot.absent)
        content = Content(header.label, header=header, negative=self.negative, window_key=header.source)
        content.top_lines = identity_lines(header, self.hide_identity)
        if slot.model:
            content.title = f"COMPUTED {header.laterality or ''} CC · {MODEL_NAMES[slot.model]}".replace(
                "  ", " "
            )
            if reason := reason_to_decline(header):
                return content.fail(declined(header, reason), self.hide_identity)
        outcome = self._load(header)
        if outcome.error:
            return content.fail(outcome.error, self.hide_identity)
        # While a frame decodes, the last one stays up under its own number.
        loaded = outcome.value or next(
            (old.loaded for old in previous if old.header == header and old.loaded), None
        )
        if loaded is None:
            content.message = "Computing…" if slot.model else "Loading…"
            return content
        if slot.model:
            return self._computed_content(content, loaded, slot.model)
        content.loaded, content.picture = loaded, loaded.picture
        content.window = self._windows.get(content.window_key, loaded.image.window)
        content.bottom_lines = technique_lines(loaded.image, content.window)
        if slot.is_prior:
            content.title = f"PRIOR {content.title}"
        if header.is_computed:
            content.title, content.warning = (
                f"COMPUTED {content.title}",
                "COMPUTED · not acquired · not for diagnosis",
            )
        return content

    def _computed_content(self, content: Content, loaded: Loaded, model: str) -> Content:
        outcome = self.synthesizer.result(loaded, model)
        if outcome.error:
            return content.fail(outcome.error, self.hide_identity)
        if outcome.value is None:
            content.message = "Computing…"
            return content
        content.synthesized, content.picture = outcome.value, outcome.value.picture
        content.warning = SYNTHESIS_LABEL
        is_moved = outcome.value.cc.correspondence is not None
        content.bottom_lines = [
            "It only moves the MLO's own pixels," if is_moved else "Its details are made up,",
            "so it cannot confirm a finding.",
        ]
        if model in self.weights:
            content.top_lines.append("Your own weights")
        if not is_moved:  # otherwise these are the MLO's levels, under its window
            content.window_key = (content.window_key, model)
        content.window = self._windows.get(content.window_key, outcome.value.cc.window)
        return content

    def _place_first_roi(self) -> None:
        if self.first_roi is None or self.library.scanning:
            return
        content = next((content for content in self.contents if content.header and not content.error), None)
        if content and content.loaded:
            image, wanted, self.first_roi = content.loaded.image, self.first_roi, None
            try:
                roi = Roi.inside(wanted, image.shape)
            except InputError as error:
                self.problem = InputError(f"{image.header.source}: {error}")
                return
            same = (
                mark for mark in self.editor.marks(image) if mark.kind == "roi" and mark.roi(image) == roi
            )
            self.editor.put(
                image, next(same, None) or self.editor.new(image, Mark("roi").covering(image, roi))
            )

    def _pointed(self) -> tuple[Content, float, float] | None:
        """The selected ROI's centre, unless the mouse is on a computed CC; without a ROI, the mouse."""
        under = (
            self.contents[self.pointer[0]] if self.pointer and self.pointer[0] < len(self.contents) else None
        )
        selection = self.selection
        if (
            selection
            and selection[2].kind == "roi"
            and selection[1].view == "MLO"
            and not (under and under.synthesized)
        ):
            roi = selection[2].roi(selection[1])
            return selection[0], roi.x + roi.width / 2, roi.y + roi.height / 2
        return (under, *self.pointer[1:]) if under and self.pointer else None

    def _magnify(self) -> None:
        self.magnifier.forget_all_but(self.images)
        parent, roi = None, None
        if self.tiles_shown and (selection := self.selection) and selection[2].kind == "roi":
            parent, roi = selection[0], selection[2].roi(selection[1])
        self.tiles = self.magnifier.contents(parent, roi)
        if self.tool is Tool.LENS and self.pointer and self.pointer[0] < len(self.contents):
            content = self.contents[self.pointer[0]]
            if content.loaded and not content.loaded.image.header.is_computed:
                content.lens = self.magnifier.lens(content.loaded.image, *self.pointer[1:])

    def _prefetch(self) -> None:
        for content in self.contents:
            if content.header and content.header.frames > 1:
                for ahead in (1, -1, 2):
                    self._load(content.header, SOON, ahead)
        if study := self.neighbour(1):
            for slot in self._slots(Hanger(study)):
                loaded = slot.header and self._load(slot.header, SOON).value
                if loaded and slot.model and not reason_to_decline(loaded.image.header):
                    self.synthesizer.prefetch(loaded, slot.model, SOON)

    def thumbnail(self, header: Header) -> np.ndarray | None:
        """Asks for it if need be, once nothing on screen is waiting."""
        if loaded := self.jobs.peek((header, 0)):
            return loaded.picture.thumbnail(loaded.image.window, THUMBNAIL_SIDE)
        if self.jobs.waiting:
            return None
        outcome = self.jobs.want(
            ("thumbnail", header), "decode", partial(load_thumbnail, header), SPARE, keep=False
        )
        return np.zeros((1, 1), np.uint8) if outcome.error else outcome.value
