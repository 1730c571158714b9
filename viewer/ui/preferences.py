"""What the window remembers. A value that this release does not know leaves the default in place."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QSettings, Qt

from engine.magnification.methods import NAMES
from engine.synthesis.result import MODEL_NAMES
from viewer.model.layouts import Layout
from viewer.model.sizing import Sizing

if TYPE_CHECKING:
    from viewer.ui.window import MainWindow

FORMAT_VERSION = 1
_SWITCHES = ("linked", "hide_identity", "tiles_shown")


def _open(folder: Path) -> QSettings:
    return QSettings(str(folder / "settings.ini"), QSettings.Format.IniFormat)


def _words(settings: QSettings, key: str) -> list[str]:
    value = settings.value(key) or []
    return [str(word) for word in (value if isinstance(value, list) else [value])]


def restore(window: "MainWindow", folder: Path) -> None:
    settings, session = _open(folder), window.session
    session.layout = Layout.__members__.get(str(settings.value("layout")), session.layout)
    session.sizing = Sizing.__members__.get(str(settings.value("sizing")), session.sizing)
    session.models = (
        tuple(name for name in MODEL_NAMES if name in _words(settings, "models")) or session.models
    )
    methods = tuple(name for name in NAMES if name in _words(settings, "methods"))
    session.magnifier.methods = methods or session.magnifier.methods
    for name in _SWITCHES:
        setattr(session, name, settings.value(name, getattr(session, name), bool))
    window.recent = _words(settings, "recent")
    calibrations = zip(_words(settings, "screens"), _words(settings, "screen_mm"), strict=False)
    window.images.screen_mm = {
        name: float(mm) for name, mm in calibrations if mm.replace(".", "", 1).isdecimal()
    }
    restorers = {
        "geometry": window.restoreGeometry,
        **{name: s.restoreState for name, s in window.splitters.items()},
    }
    for key, apply in restorers.items():
        if isinstance(state := settings.value(key), QByteArray):
            apply(state)
    if not settings.contains("geometry"):
        screen = window.screen().availableSize()
        window.resize(window.size().boundedTo(screen * 0.9))
        if screen.height() > screen.width():  # keep the tiles about square, and give the rest to the images
            window.splitters["reading"].setSizes([7800, 2200])
        window.setWindowState(Qt.WindowState.WindowMaximized)


def store(window: "MainWindow", folder: Path) -> None:
    settings, session = _open(folder), window.session
    values = {
        "format": FORMAT_VERSION,
        "layout": session.layout.name,
        # Stepping through at 1:1 is no way to start the next day.
        "sizing": (Sizing.FIT if session.sizing is Sizing.PIXELS else session.sizing).name,
        "models": list(session.models),
        "methods": list(session.magnifier.methods),
        **{name: getattr(session, name) for name in _SWITCHES},
        "recent": window.recent,
        "screens": list(window.images.screen_mm),
        "screen_mm": [f"{mm:.6f}" for mm in window.images.screen_mm.values()],
        "geometry": window.saveGeometry(),
        **{name: splitter.saveState() for name, splitter in window.splitters.items()},
    }
    for key, value in values.items():
        settings.setValue(key, value)
    settings.sync()
