"""The Export menu."""

from collections import Counter
from functools import partial
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING

from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QCheckBox, QFileDialog

from engine.errors import InputError
from engine.export.batch import export_all
from engine.export.comparison import computed_view
from engine.export.computed import Computed
from engine.export.figure import figure_format
from engine.export.save import check_target, save
from engine.files import write_atomically
from engine.images.header import Header
from engine.images.mammogram import Mammogram
from engine.magnification.methods import NAMES
from engine.progress import Progress, report
from engine.synthesis.synthesize import synthesize_cc
from engine.weights.file import weights_tag
from viewer.model import exports
from viewer.model.jobs import Job
from viewer.ui.dialogs import Form, TableDialog

if TYPE_CHECKING:
    from viewer.ui.window import MainWindow

_IMAGE_TYPES = {"DICOM (*.dcm)": ".dcm", "PNG, 8 bits (*.png)": ".png", "PNG, 16 bits (*.png)": ".png"}
_FIGURE_TYPES = {"PNG (*.png)": ".png", "PDF (*.pdf)": ".pdf"}


def ask_path(window: "MainWindow", title: str, name: str, types: dict[str, str]) -> tuple[Path, str] | None:
    """A file that is new, or that the user has agreed to replace, and the type chosen."""
    typed, chosen = QFileDialog.getSaveFileName(window, title, name, ";;".join(types))
    if not typed:
        return None
    was_confirmed = Path(typed).suffix.lower() in types.values()
    path = Path(typed if was_confirmed else typed + types[chosen])
    if path.exists() and not was_confirmed:
        raise InputError(f"{path} exists; to replace it, type its whole name")
    check_target(
        path,
        True,
        *(header.source for study in window.session.library.catalog.studies for header in study.images),
    )
    return path, chosen


def _save_computed(compute: Job[Computed], path: Path, bits: int, progress: Progress, cancel: Event) -> Path:
    save(compute(progress, cancel), path, bits=bits, overwrite=True)
    return path


def _save_bytes(encode: Job[bytes], path: Path, progress: Progress, cancel: Event) -> Path:
    write_atomically(path, encode(progress, cancel))
    return path


def _start(window: "MainWindow", job: Job[Path]) -> None:
    window.tasks.start("Exporting", job, lambda path: window.say(f"Wrote {path}"))


def _export_computed(window: "MainWindow", compute: Job[Computed], name: str) -> None:
    if answer := ask_path(window, "Export", name, _IMAGE_TYPES):
        _start(window, partial(_save_computed, compute, answer[0], 16 if "16" in answer[1] else 8))


def export_view(window: "MainWindow") -> None:
    _export_computed(window, exports.view_job(window.session), "computed-cc")


def export_enlargement(window: "MainWindow") -> None:
    jobs = {NAMES[method]: exports.enlargement_job(window.session, method) for method in NAMES}
    form = Form(window, "Export the magnified ROI")
    choice = form.choice("Method", jobs, NAMES[window.session.magnifier.methods[-1]])
    form.accepted.connect(
        lambda: window.act(partial(_export_computed, window, jobs[choice.currentText()], "computed-4x"))
    )
    form.open()


def export_figure(window: "MainWindow") -> None:
    form = Form(window, "Export a figure")
    part = form.choice(
        "Show", ("Images", "Magnified tiles"), "Magnified tiles" if window.session.magnifier.sources else None
    )
    identity = QCheckBox("Name the patient and the date, and keep text that is burnt in")
    form.rows.addRow(identity)

    def export() -> None:
        encode = exports.figure_job(window.session, part.currentIndex() == 1, identity.isChecked())
        if answer := ask_path(window, "Export a figure", "figure", _FIGURE_TYPES):
            _start(window, partial(_save_bytes, partial(encode, figure_format(answer[0])), answer[0]))

    form.accepted.connect(lambda: window.act(export))
    form.open()


def copy_figure(window: "MainWindow") -> None:
    def copy(png: bytes) -> None:
        QGuiApplication.clipboard().setImage(QImage.fromData(png))
        window.say("The figure is on the clipboard.")

    encode = exports.figure_job(window.session, bool(window.session.magnifier.sources), with_identity=False)
    window.tasks.start("Drawing the figure", partial(encode, "png"), copy)


def export_marks(window: "MainWindow") -> None:
    if answer := ask_path(window, "Export ROIs and rulers", "rois", {"CSV (*.csv)": ".csv"}):
        _start(window, partial(_save_bytes, exports.marks_job(window.session), answer[0]))


def _batch(
    headers: list[Header],
    model: str,
    weights: Path | None,
    folder: Path,
    suffix: str,
    bits: int,
    progress: Progress,
    cancel: Event,
) -> list[tuple[str, str]]:
    def compute(image: Mammogram) -> Computed:
        return computed_view(synthesize_cc(image, model, weights=weights))

    outcomes: list[tuple[str, str]] = []
    for outcome in export_all(
        headers, compute, folder, f"computed-cc-{model}{weights_tag(weights)}{suffix}", bits
    ):
        outcomes.append(outcome)
        report(len(outcomes) / len(headers), progress, cancel)
    return outcomes


def export_all_views(window: "MainWindow") -> None:
    session = window.session
    headers = [
        header for study in session.library.catalog.studies for header in study.images if header.view == "MLO"
    ]
    if not headers:
        raise InputError("no MLO is open")
    form = Form(window, f"Export a computed CC for each of {len(headers)} MLOs")
    kind = form.choice("Format", _IMAGE_TYPES)

    def show(outcomes: list[tuple[str, str]]) -> None:
        counts = ", ".join(
            f"{count} {status}" for status, count in Counter(status for status, _ in outcomes).items()
        )
        rows = [(status, "(hidden)" if session.hide_identity else detail) for status, detail in outcomes]
        TableDialog(window, f"Export: {counts}", ("Outcome", "File"), rows).open()

    def export() -> None:
        chosen, model = kind.currentText(), session.models[0]
        if folder := QFileDialog.getExistingDirectory(window, "Export into"):
            arguments = (
                model,
                session.weights.get(model),
                Path(folder),
                _IMAGE_TYPES[chosen],
                16 if "16" in chosen else 8,
            )
            window.tasks.start("Exporting", partial(_batch, headers, *arguments), show)

    form.accepted.connect(lambda: window.act(export))
    form.open()
