"""Starting Qt."""

import gc
import os
import signal
import sys
from collections.abc import Callable

from PySide6.QtCore import QEventLoop, QTimer, qInstallMessageHandler
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from engine.errors import MammoviewError
from engine.files import resource_path
from viewer.ui.theme import apply_theme

_COLLECT_MS = 500


def start(needs_display: bool) -> QApplication:
    existing = QApplication.instance()
    if isinstance(existing, QApplication):
        return existing
    if not needs_display:
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
        qInstallMessageHandler(lambda *message: None)  # that platform remarks on every window
    elif (
        sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"} & os.environ.keys()
    ):
        raise MammoviewError("there is no display to open a window on; --screenshot FILE needs none")
    application = QApplication(["mammoview"])
    apply_theme(application)
    application.setWindowIcon(QIcon(str(resource_path("icon.png"))))
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.setswitchinterval(0.0001)  # a busy worker must not keep the GUI thread waiting at each call into Qt
    _collect_on_this_thread(application)
    return application


def _collect_on_this_thread(application: QApplication) -> None:
    """Python would collect cycles on whichever thread allocates, and Qt objects must die on this one."""
    gc.disable()
    gc.freeze()
    timer = QTimer(application, interval=_COLLECT_MS)
    timer.timeout.connect(_collect)
    timer.start()


def _collect() -> None:
    # A burst of objects is a library being imported. Scanning those again and again would stall the window.
    if gc.get_count()[0] > 20_000:
        gc.freeze()
    else:
        gc.collect(2 if gc.get_count()[2] > 20 else 1)


def run_until(is_done: Callable[[], bool]) -> None:
    loop, timer = QEventLoop(), QTimer(interval=5)
    timer.timeout.connect(lambda: loop.quit() if is_done() else None)
    timer.start()
    loop.exec()
    timer.stop()
