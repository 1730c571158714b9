"""Dark and quiet, for a reading room."""

from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication, QFileDialog, QWidget

TEXT = "#b4b8be"
COMPUTED = "#e0a84a"
# Saturated mid-tones, which show on white tissue as on black air.
MARK = "#2f8fb5"
SELECTED = "#12b0ff"
REGION = "#22b04a"
CURVES = ("#9aa0a8", "#5fb4c8", "#c58fd6", "#e0a84a", "#7fd08c", "#e07a6a")

_COLOURS = {
    "Window": "#16181b",
    "Base": "#101114",
    "AlternateBase": "#16181b",
    "Button": "#24272c",
    "ToolTipBase": "#24272c",
    "Highlight": "#2b4d5a",
    "HighlightedText": "#e4e7ea",
    "PlaceholderText": "#747980",
    "Link": MARK,
    **dict.fromkeys(("WindowText", "Text", "ButtonText", "ToolTipText"), TEXT),
}


def apply_theme(application: QApplication) -> None:
    palette = QPalette(QColor(_COLOURS["Button"]), QColor(_COLOURS["Window"]))
    for role, colour in _COLOURS.items():
        palette.setColor(getattr(QPalette.ColorRole, role), QColor(colour))
    for role in ("WindowText", "Text", "ButtonText"):
        palette.setColor(QPalette.ColorGroup.Disabled, getattr(QPalette.ColorRole, role), QColor("#5a5e64"))
    application.setStyle("Fusion")
    application.setPalette(palette)
    application.focusChanged.connect(_lighten_file_dialog)


def _lighten_file_dialog(_: QWidget | None, focused: QWidget | None) -> None:
    """Qt's own file dialog has black arrows for back and up."""
    if focused and isinstance(dialog := focused.window(), QFileDialog) and not dialog.styleSheet():
        dialog.setStyleSheet("QToolButton { background: #8a9098; border-radius: 3px; padding: 3px }")


# Fusion draws an empty box dark on dark. Not for the whole application: a style sheet slows every paint.
TICK_BOXES = (
    "QCheckBox::indicator:unchecked, QListWidget::indicator:unchecked "
    "{ border: 1px solid #747980; width: 11px; height: 11px }"
)
