"""The window's small dialogs."""

from collections.abc import Iterable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFormLayout,
    QFrame,
    QLabel,
    QLineEdit,
    QMessageBox,
    QTabWidget,
    QTextBrowser,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from engine.images.header import SIDES, VIEWS, Header
from viewer.ui.theme import TICK_BOXES

_BUTTON = QDialogButtonBox.StandardButton
_BAR_WIDTH = 500


def plain_label(text: str) -> QLabel:
    return QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=True)


def tell(parent: QWidget, title: str, text: str) -> QMessageBox:
    box = QMessageBox(QMessageBox.Icon.NoIcon, title, text, QMessageBox.StandardButton.Ok, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()
    return box


class Form(QDialog):
    """Rows above OK and Cancel."""

    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setStyleSheet(TICK_BOXES)
        self.rows = QFormLayout()
        title_width = self.fontMetrics().horizontalAdvance(title) * 5 // 4 + 120  # bold, beside its buttons
        buttons = QDialogButtonBox(_BUTTON.Ok | _BUTTON.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        column = QVBoxLayout(self)
        column.addStrut(title_width)
        column.addLayout(self.rows)
        column.addWidget(buttons)

    def choice(self, label: str, options: Iterable[str], current: str | None = None) -> QComboBox:
        box = QComboBox()
        box.addItems(list(options))
        if current:
            box.setCurrentText(current)
        self.rows.addRow(label, box)
        return box


class ViewDialog(Form):
    def __init__(self, parent: QWidget, header: Header) -> None:
        super().__init__(parent, "Side and view")
        self.rows.addRow(plain_label("The correction is remembered. The file itself is not changed."))
        self.side = self.choice(
            "Side", (*([] if header.laterality else ["Unknown"]), *SIDES), header.laterality
        )
        self.view = self.choice("View", (*([] if header.view else ["Unknown"]), *VIEWS), header.view)

    @property
    def chosen(self) -> tuple[str | None, str | None]:
        side, view = self.side.currentText(), self.view.currentText()
        return side if side in SIDES else None, view if view in VIEWS else None


class CalibrationDialog(Form):
    def __init__(self, parent: QWidget, pixel_mm: float | None) -> None:
        super().__init__(parent, "Calibrate this screen")
        bar = QFrame(frameShape=QFrame.Shape.Box, lineWidth=6)
        bar.setFixedSize(_BAR_WIDTH, 12)
        self.length = QDoubleSpinBox(suffix=" mm", decimals=1, minimum=20, maximum=1000)
        self.length.setValue(_BAR_WIDTH * (pixel_mm * self.devicePixelRatioF() if pixel_mm else 0.25))
        self.rows.addRow(plain_label("Hold a ruler against the bar, on the screen that you read on."))
        self.rows.addRow(bar)
        self.rows.addRow("The bar measures", self.length)

    @property
    def pixel_mm(self) -> float:
        return self.length.value() / (_BAR_WIDTH * self.devicePixelRatioF())


class TableDialog(QDialog):
    """Rows of plain text that can be searched."""

    def __init__(
        self, parent: QWidget, title: str, columns: Sequence[str], rows: Iterable[Sequence[str]]
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(820, 600)
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.table = QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setUniformRowHeights(True)
        self.table.setAlternatingRowColors(True)
        self.table.setHeaderLabels(list(columns))
        self._rows = [(QTreeWidgetItem(list(row)), " ".join(row).casefold()) for row in rows]
        self.table.addTopLevelItems([item for item, _ in self._rows])
        for index in range(len(columns) - 1):
            self.table.resizeColumnToContents(index)
            self.table.setColumnWidth(index, min(400, self.table.columnWidth(index) + 16))
        column = QVBoxLayout(self)
        column.addWidget(self.search)
        column.addWidget(self.table)
        self.search.textChanged.connect(self._filter)

    def _filter(self, text: str) -> None:
        words = text.casefold().split()
        for item, row in self._rows:
            item.setHidden(not all(word in row or word in row.replace(" ", "") for word in words))


class CardsDialog(QDialog):
    def __init__(self, parent: QWidget, cards: Iterable[tuple[str, str, bool]]) -> None:
        """Each card is a name, a text, and whether that is our own Markdown."""
        super().__init__(parent)
        self.setWindowTitle("Models in use")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(860, 680)
        self.tabs = QTabWidget()
        for name, text, is_markdown in cards:
            page = QTextBrowser(openLinks=False)
            page.setMarkdown(text) if is_markdown else page.setPlainText(text)
            self.tabs.addTab(page, name)
        QVBoxLayout(self).addWidget(self.tabs)
