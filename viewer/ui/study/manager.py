"""The organizer's view of one study, and the Study menu."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QFileDialog,
    QHBoxLayout,
    QLineEdit,
    QPlainTextEdit,
    QPushButton,
    QTextBrowser,
    QVBoxLayout,
)

from engine.errors import CancelledError, MammoviewError
from engine.evaluation.stimuli import Stimuli
from engine.files import write_atomically
from engine.progress import Progress
from engine.reading.analysis import analyze
from engine.reading.create import create_study
from engine.reading.design import Design
from engine.reading.pack import merge_pack, pack_study
from engine.reading.plan import add_reader, withdraw_case
from engine.reading.reads import export_study, status, status_text
from engine.reading.store import StudyFile
from engine.statistics.accuracy import Options
from viewer.ui.dialogs import Form, tell
from viewer.ui.export_operations import ask_path
from viewer.ui.study.reading_window import ReadingWindow
from viewer.ui.study.wizard import StudyWizard

if TYPE_CHECKING:
    from viewer.ui.window import MainWindow

_STUDIES = "Studies and packs (*.mvstudy)"
_EXPORTS = {
    "Every answer (*.csv)": "answers",
    "Ratings for MRMCaov (*.csv)": "csv",
    "Ratings for iMRMC (*.imrmc)": "imrmc",
}


def _create(design: Design, path: Path, progress: Progress, cancel: Event) -> list[str] | str:
    """What was left out, or why nothing was made."""
    try:
        return create_study(design, path, Stimuli(design.weights), progress, cancel)
    except CancelledError:
        raise
    except MammoviewError as error:
        return str(error)


def _pack(path: Path, reader: str, target: Path, progress: Progress, cancel: Event) -> Path:
    with StudyFile(path) as study:
        pack_study(study, reader, target)
    return target


def _report(path: Path, progress: Progress, cancel: Event) -> str:
    return analyze(path, Options()).html()


def _choose(window: "MainWindow", title: str, kinds: str = _STUDIES) -> Path | None:
    name = QFileDialog.getOpenFileName(window, title, "", kinds)[0]
    return Path(name) if name else None


def new_study(window: "MainWindow") -> None:
    wizard = StudyWizard(window)

    def finish(outcome: list[str] | str) -> None:
        if isinstance(outcome, str):  # back to the design, as it was typed
            wizard.open()
            tell(wizard, "The study was not made", outcome)
        else:
            StudyManager(window, wizard.path).open()
            wizard.deleteLater()

    wizard.accepted.connect(
        lambda: window.act(
            lambda: window.tasks.start(
                "Computing the study's pictures", partial(_create, wizard.design(), wizard.path), finish
            )
        )
    )
    wizard.open()


def manage_study(window: "MainWindow") -> None:
    if path := _choose(window, "Open a study"):
        StudyManager(window, path).open()


def _for_a_reader(window: "MainWindow", path: Path, then: Callable[[str], object]) -> None:
    with StudyFile(path) as study:
        readers = study.readers
    if len(readers) == 1:
        then(readers[0])
        return
    form = Form(window, "Which reader?")
    choice = form.choice("Reader", readers)
    form.accepted.connect(lambda: window.act(partial(then, choice.currentText())))
    form.open()


def read_study(window: "MainWindow", path: Path | None = None) -> None:
    def start(reader: str) -> None:
        assert path is not None
        reading = ReadingWindow(path, reader)
        reading.setParent(window, Qt.WindowType.Window)
        reading.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        reading.setWindowModality(Qt.WindowModality.ApplicationModal)
        reading.showFullScreen()

    if path := path or _choose(window, "Read a study"):
        _for_a_reader(window, path, start)


def analyze_file(window: "MainWindow", path: Path | None = None) -> None:
    if path := path or _choose(
        window, "Analyze a study or a table of ratings", "Studies and ratings (*.mvstudy *.csv *.xlsx)"
    ):
        window.tasks.start(
            "Analyzing", partial(_report, path), lambda html: ReportDialog(window, html).open()
        )


class ReportDialog(QDialog):
    def __init__(self, window: "MainWindow", html: str) -> None:
        super().__init__(window)
        self.setWindowTitle("Analysis")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(940, 720)
        self.page, save = QTextBrowser(openLinks=False), QPushButton("Save as HTML…")
        self.page.setStyleSheet("QTextBrowser { background: white; color: #1c2024 }")
        self.page.setHtml(html)
        column = QVBoxLayout(self)
        column.addWidget(self.page)
        column.addWidget(save, alignment=Qt.AlignmentFlag.AlignRight)

        def write() -> None:
            if answer := ask_path(window, "Save the report", "report", {"HTML (*.html)": ".html"}):
                write_atomically(answer[0], html.encode(errors="replace"))

        save.clicked.connect(lambda: window.act(write))


class StudyManager(QDialog):
    def __init__(self, window: "MainWindow", path: Path) -> None:
        with StudyFile(path) as study:
            is_pack = study.is_pack
        super().__init__(window)
        self._window, self._path = window, path
        self.setWindowTitle(path.name)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(820, 440)
        self.text = QPlainTextEdit(readOnly=True)
        operations: dict[str, Callable[[], object]] = {
            "Read…": partial(self._leave_for, read_study),
            "Add a reader…": self._add_reader,
            "Withdraw a case…": self._withdraw,
            "Pack for a reader…": partial(_for_a_reader, window, path, self._pack),
            "Merge a pack…": self._merge,
            "Export…": self._export,
            "Analyze": partial(self._leave_for, analyze_file),
        }
        row, self.buttons = QHBoxLayout(), {}
        for text, operation in operations.items():
            button = self.buttons[text] = QPushButton(text, autoDefault=False)
            button.setEnabled(text == "Read…" or not is_pack)
            button.clicked.connect(lambda _=False, operation=operation: window.act(operation))
            row.addWidget(button)
        column = QVBoxLayout(self)
        column.addWidget(self.text)
        column.addLayout(row)
        self._change(lambda study: None)

    def _leave_for(self, operation: Callable[["MainWindow", Path], None]) -> None:
        self.close()
        operation(self._window, self._path)

    def _change(self, change: Callable[[StudyFile], object]) -> None:
        with StudyFile(self._path) as study:
            outcome = change(study)
            self.text.setPlainText(status_text(status(study)))
        if outcome:
            tell(self, "Done", str(outcome))

    def _ask(self, form: Form, change: Callable[[StudyFile], object]) -> None:
        form.accepted.connect(lambda: self._window.act(partial(self._change, change)))
        form.open()

    def _add_reader(self) -> None:
        form, name = Form(self, "Add a reader"), QLineEdit()
        form.rows.addRow("Name", name)
        self._ask(form, lambda study: add_reader(study, name.text()))

    def _withdraw(self) -> None:
        form, reason = Form(self, "Withdraw a case"), QLineEdit()
        with StudyFile(self._path) as study:
            case = form.choice("Case", status(study)["cases"])
        form.rows.addRow("Reason", reason)
        self._ask(form, lambda study: withdraw_case(study, case.currentText(), reason.text()))

    def _pack(self, reader: str) -> None:
        window = self._window
        if answer := ask_path(window, "Save the pack", "pack", {"Packs (*.mvstudy)": ".mvstudy"}):
            window.tasks.start(
                "Packing",
                partial(_pack, self._path, reader, answer[0]),
                lambda path: window.say(f"Wrote {path}"),
            )

    def _merge(self) -> None:
        if path := _choose(self._window, "Merge a pack"):
            with StudyFile(path) as pack:
                self._change(lambda study: merge_pack(study, pack))

    def _export(self) -> None:
        if answer := ask_path(
            self._window, "Export", "answers", {kind: kind[kind.index("*") + 1 : -1] for kind in _EXPORTS}
        ):
            with StudyFile(self._path) as study:
                write_atomically(answer[0], export_study(study, _EXPORTS[answer[1]]))
