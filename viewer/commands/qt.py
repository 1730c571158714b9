"""Loading Qt, for the commands that open a window."""

import sys
from typing import TYPE_CHECKING

from engine.errors import MammoviewError
from engine.weights.torch_loader import load_torch

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication


def start_qt(needs_display: bool) -> "QApplication":
    if sys.platform == "win32":
        load_torch()  # its libraries have failed to load after Qt's there
    try:
        from viewer.ui.application import start
    except ImportError as error:
        raise MammoviewError(
            f"Qt cannot be loaded ({error}); docs/installing.md lists its system libraries"
        ) from error
    return start(needs_display)
