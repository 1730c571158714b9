"""Export jobs for what is on screen. Each takes its inputs now, so that moving on cannot change them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from threading import Event

import numpy as np

from engine.errors import InputError
from engine.export.comparison import (
    FIGURE_SIDE,
    computed_enlargement,
    computed_view,
    pixel_scale,
    without_burnt_in_text,
)
from engine.export.computed import Computed
from engine.export.figure import Panel, encode_figure
from engine.export.mark_table import saved_marks_table
from engine.magnification.methods import FACTOR
from engine.progress import Progress
from viewer.model.captions import identity_lines
from viewer.model.content import Content
from viewer.model.jobs import Job
from viewer.model.picture import Picture
from viewer.model.session import Session


def _require_settled(session: Session) -> None:
    if not session.jobs.settled:
        raise InputError("the pictures are still being computed; try again in a moment")


def view_job(session: Session) -> Job[Computed]:
    """The active pane's computed CC, or else the first."""
    _require_settled(session)
    content = next((each for each in (session.current, *session.contents) if each.synthesized), None)
    if content is None or content.synthesized is None:
        raise InputError("no computed CC is on screen")
    cc, window = content.synthesized.cc, content.window
    return lambda progress, cancel: computed_view(cc, window)


def enlargement_job(session: Session, method: str) -> Job[Computed]:
    selection = session.selection
    if selection is None or selection[2].kind != "roi":
        raise InputError("draw or select a ROI first")
    content, image, mark = selection
    return partial(
        computed_enlargement,
        image,
        mark.roi(image),
        method,
        content.window,
        session.weights.get(method),
        None,
    )


def _panel(content: Content, source_pixels: float, with_identity: bool) -> Panel:
    picture = content.picture
    assert isinstance(picture, Picture) and content.window is not None
    times = max(0, int(np.log2(max(picture.levels.shape) / FIGURE_SIDE))) if content.header else 0
    pixels = picture.scale.table(content.window, content.negative)[picture.reduced(times)]
    is_view = content.synthesized or (content.header and content.header.is_computed and not picture.spacing)
    scale = None if is_view else pixel_scale(picture.spacing, source_pixels * 2**times)
    label = "  ".join([content.warning, *([] if content.header else content.bottom_lines)])
    panel = Panel(
        pixels, content.title, label, scale, picture.spacing[0] / picture.spacing[1] if picture.spacing else 1
    )
    breast = content.loaded and content.loaded.breast
    return (
        without_burnt_in_text(panel, breast)
        if breast and not with_identity and not content.warning
        else panel
    )


def figure_job(
    session: Session, of_tiles: bool, with_identity: bool
) -> Callable[[str, Progress, Event], bytes]:
    """The job takes the format first."""
    _require_settled(session)
    shown = [
        replace(content) for content in (session.tiles if of_tiles else session.contents) if content.picture
    ]
    if not shown:
        raise InputError("draw or select a ROI first" if of_tiles else "no image is on screen")
    source_pixels = 1 / FACTOR if of_tiles and not session.magnifier.checking else 1
    header = next((content.header for content in session.contents if content.header), None)
    caption = "  ".join(identity_lines(header, hidden=False)) if with_identity and header else ""
    return lambda kind, progress, cancel: encode_figure(
        [_panel(each, source_pixels, with_identity) for each in shown], kind, caption
    )


def marks_job(session: Session) -> Job[bytes]:
    """Of every open study."""
    headers = [header for study in session.library.catalog.studies for header in study.images]
    return partial(saved_marks_table, headers, session.store.everything())
