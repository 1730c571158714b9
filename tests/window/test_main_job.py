import threading

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QGuiApplication
from PySide6.QtWidgets import QFileDialog

from engine import magnify_roi, open_image
from engine.demo import demo_folder
from engine.magnification.methods import NAMES
from engine.weights.file import weights_path
from viewer.model import exports, follower, session, synthesizer
from viewer.ui.dialogs import CardsDialog, Form, ViewDialog

from driver import MIDDLE, RIGHT, drag, grabbed, mouse
from samples import small_breasts, with_text, write_dicom, write_study


def assert_tiles_are_current(driver):
    image, methods = driver.session.selection[1], driver.session.magnifier.methods
    for pane, method in zip(driver.window.tiles.shown, methods, strict=True):
        assert (
            np.abs(pane.content.picture.levels / 65535 - magnify_roi(image, driver.roi, method)).max() < 1e-4
        )
        assert "COMPUTED" in pane.content.warning and NAMES[method] in pane.content.warning


def test_from_a_demo_study_to_the_tiles(start):
    driver = start(demo_folder())
    assert driver.titles == ["L MLO", "COMPUTED L CC · TissueWarp", "L CC"]
    assert driver.panes[1].content.warning == "COMPUTED FROM MLO · not acquired · not for diagnosis"
    drag(driver.panes[0], (400, 2400), (800, 2700))
    driver.settle()
    assert driver.roi == pytest.approx((400, 2400, 400, 300), abs=10)
    assert [pane.content.title for pane in driver.window.tiles.shown] == [
        "Nearest",
        "Bilinear",
        "SRCNN",
        "DetailNet",
    ]
    assert_tiles_are_current(driver)
    shown = [grabbed(pane)[80:200, 20:300] for pane in driver.window.tiles.shown]
    assert all(each.mean() > 60 for each in shown) and len({each.tobytes() for each in shown}) == 4
    driver.keys("Ctrl+2", "B")
    assert driver.titles == ["R MLO", "COMPUTED R CC · TissueWarp", "COMPUTED R CC · CR-GAN", "R CC"]
    assert not any(pane.content.picture for pane in driver.window.tiles.shown)


def test_a_roi_moves_resizes_and_undoes(start, tmp_path):
    driver = start(write_study(tmp_path))
    pane = driver.panes[2]
    drag(pane, (20, 150), (70, 210))
    first = driver.roi
    drag(pane, (45, 180), (65, 170))
    moved = driver.roi
    assert moved == pytest.approx((first.x + 20, first.y - 10, *first[2:]), abs=1)
    drag(pane, (moved.x + moved.width, moved.y + moved.height), (moved.x + 80, moved.y + 90))
    assert driver.roi == pytest.approx((*moved[:2], 80, 90), abs=1)
    driver.keys("Alt+3")
    assert_tiles_are_current(driver)
    driver.keys("Ctrl+Z", "Ctrl+Z")
    assert driver.roi == first
    driver.keys("Del", "Ctrl+Z")
    assert_tiles_are_current(driver)
    drag(driver.panes[1], (20, 150), (70, 210))
    assert len(driver.session.store.everything()) == 1


def test_tiles_share_one_zoom_pan_and_window(start, tmp_path):
    driver = start(write_study(tmp_path))
    drag(driver.panes[0], (10, 180), (120, 300))
    driver.settle()
    tiles = driver.window.tiles.shown
    before = grabbed(tiles[0]).mean()
    tiles[1].zoom(2)
    drag(tiles[2], (220, 240), (200, 220))
    drag(tiles[3], (220, 240), (220, 270), RIGHT)
    assert all(
        pane.placement == pytest.approx(tiles[0].placement, abs=1)
        and pane.content.window == driver.panes[0].content.window
        for pane in tiles
    )
    assert tiles[0].placement.scale_x == 2 and grabbed(tiles[0]).mean() < before - 10


def test_work_is_on_workers_and_a_late_result_never_shows(start, tmp_path, monkeypatch, qtbot):
    gate, threads = threading.Event(), set()

    def slowed(job, only_of):
        def run(subject, *rest):
            threads.add(threading.current_thread())
            if getattr(subject, "header", subject).patient.id == only_of:
                gate.wait(20)
            return job(subject, *rest[:-1], threading.Event())  # it ignores being cancelled

        return run

    monkeypatch.setattr(session, "load", slowed(session.load, None))
    monkeypatch.setattr(synthesizer, "synthesize", slowed(synthesizer.synthesize, "A"))
    monkeypatch.setattr(follower, "_enlarge", slowed(follower._enlarge, "A"))
    driver = start()
    driver.window.open(
        [str(write_study(tmp_path / patient, patient, breast)) for patient, breast in (("A", 0), ("B", 2))]
    )
    qtbot.waitUntil(lambda: len(driver.session.images) == 2 and not driver.session.library.scanning)
    drag(driver.panes[0], (20, 150), (70, 210))
    driver.window.menus["Next study"].trigger()
    assert not any(pane.content.picture for pane in (driver.panes[1], *driver.window.tiles.shown))
    gate.set()
    driver.settle()
    assert driver.panes[1].content.synthesized.cc.source.patient.id == "B"
    assert not any(pane.content.picture for pane in driver.window.tiles.shown)
    assert threads and threading.main_thread() not in threads


def test_during_a_drag_a_tile_holds_only_the_pixels_of_the_present_roi(start, tmp_path):
    driver = start(write_study(tmp_path))
    drag(driver.panes[0], (10, 180), (80, 260))
    driver.settle()
    checked = []

    def check():
        driver.window.refresh()
        levels = driver.window.tiles.shown[2].content.picture.levels
        truth = magnify_roi(driver.session.selection[1], driver.roi, "srcnn")
        checked.append(np.abs(levels / 65535 - truth)[levels > 0].max())

    drag(driver.panes[0], (45, 220), (65, 250), during=check)
    assert len(checked) == 5 and max(checked) < 1e-4


def test_comparisons_the_check_and_the_lens(start, tmp_path):
    driver = start(write_study(tmp_path))
    drag(driver.panes[0], (10, 180), (80, 260))
    driver.settle()
    tiles = driver.window.tiles
    bilinear, detailnet = (tiles.shown[index].content.picture.levels.astype(int) for index in (1, 3))
    driver.keys("F7")
    mouse(tiles.shown[0], "MouseMove", tiles.shown[0].to_pane(100, 160))
    driver.settle()
    wiped = tiles.shown[0].content.picture.levels
    assert np.array_equal(wiped[:, :99], bilinear[:, :99]) and np.array_equal(
        wiped[:, 101:], detailnet[:, 101:]
    )
    driver.keys("F8")
    assert (
        np.corrcoef(tiles.shown[0].content.picture.levels.ravel(), (detailnet - bilinear).ravel())[0, 1]
        > 0.99
    )
    driver.keys("F6")
    first = tiles.shown[0].content.title
    driver._qtbot.waitUntil(lambda: tiles.shown[0].content.title != first)
    driver.keys("F5", "G", "C")
    assert [item.name().split(",")[0] for item in tiles.plot.listDataItems()] == [
        "Original",
        "Nearest",
        "Bilinear",
        "SRCNN",
        "DetailNet",
    ]
    scores = [float(pane.content.bottom_lines[0].split()[1]) for pane in tiles.shown[1:]]
    assert scores[0] < scores[1] < scores[2]
    driver.keys("L")
    mouse(driver.panes[0], "MouseMove", driver.panes[0].to_pane(60, 250))
    driver.settle()
    expected = magnify_roi(driver.session.images[0], (20, 210, 80, 80), "detailnet")
    assert np.abs(driver.panes[0].content.lens.picture.levels / 65535 - expected).max() < 1e-4


def test_pointing_links_the_views_and_landmarks_move_the_result(start, tmp_path):
    driver = start(write_study(tmp_path))
    mlo, computed, acquired = driver.panes
    kinds = lambda: [[overlay.kind for overlay in pane.content.overlays] for pane in driver.panes]  # noqa: E731
    mouse(mlo, "MouseMove", mlo.to_pane(50, 240))
    driver.settle()
    assert kinds() == [["left out"], ["region", "point"], ["region"]]
    mouse(computed, "MouseMove", computed.to_pane(*computed.content.overlays[1].shapes[0][0]))
    driver.settle()
    assert (
        mlo.content.overlays[1].shapes[0][0] == pytest.approx((50, 240), abs=1.5)
        and not acquired.content.overlays
    )
    driver.keys("D")
    nipple, top, _ = computed.content.synthesized.cc.correspondence.in_pixels()
    found = computed.content.picture.levels
    drag(mlo, nipple, nipple - (0, 50))
    driver.settle()
    assert computed.content.synthesized.cc.correspondence.in_pixels()[0] == pytest.approx(
        nipple - (0, 50), abs=2
    )
    drag(mlo, top + np.array([0, 2]), top + np.array([8, 12]))
    driver.settle()
    assert computed.content.synthesized.cc.correspondence.warp.landmarks.pectoral_is_placed
    driver.keys("Shift+D")
    assert np.array_equal(computed.content.picture.levels, found)


def test_bad_input_is_explained_and_the_rest_opens(start, tmp_path):
    write_study(tmp_path, views=("CC",))
    (tmp_path / "cut.dcm").write_bytes((tmp_path / "LCC.dcm").read_bytes()[:9000])
    driver = start(tmp_path)
    assert driver.titles == ["This study has no left MLO.", "L CC"]
    assert "cut.dcm: the file is truncated" in driver.window.statusBar().currentMessage()


def test_an_unknown_view_can_be_set_and_is_remembered(start, tmp_path):
    path = write_study(tmp_path, sides="L", views=("MLO",)) / "LMLO.dcm"
    path = write_dicom(tmp_path / "scan", open_image(path).stored, ViewPosition=None)
    driver = start(path)
    assert "view is unknown" in driver.panes[1].content.message
    driver.keys("F4")
    dialog = driver.window.findChild(ViewDialog)
    dialog.view.setCurrentText("MLO")
    dialog.accept()
    driver.settle()
    assert driver.panes[1].content.picture and start(path).panes[1].content.picture


def test_own_weights_and_their_card_and_damage(start, tmp_path, monkeypatch):
    driver = start(write_study(tmp_path / "in"))
    own = tmp_path / "own.safetensors"
    own.write_bytes(weights_path("srcnn").read_bytes())
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(own), ""))
    driver.keys("Ctrl+L", "Ctrl+M")
    cards = driver.window.findChild(CardsDialog)
    assert (
        "CDD-CESM" in cards.tabs.widget(0).toPlainText()
        and "not the shipped weights" in cards.tabs.widget(1).toPlainText()
    )
    cards.close()
    own.write_bytes(b"damaged")
    drag(driver.panes[0], (10, 180), (80, 260))
    driver.settle()
    tile = driver.window.tiles.shown[2].content
    assert tile.picture is None and "damaged" in tile.message


def test_drop_pan_and_export(start, tmp_path, monkeypatch):
    driver, dropped = start(), QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(str(write_study(tmp_path / "in")))])
    driver.window.dropEvent(
        QDropEvent(
            QPointF(),
            Qt.DropAction.CopyAction,
            dropped,
            Qt.MouseButton.LeftButton,
            Qt.KeyboardModifier.NoModifier,
        )
    )
    driver.settle()
    drag(driver.panes[0], (10, 180), (80, 260))
    driver.keys("+", "+")
    left = driver.panes[0].placement.left
    drag(driver.panes[0], (120, 150), (110, 150), MIDDLE)
    assert driver.panes[0].placement.left < left
    for action, name, kind in (
        ("Computed CC…", "cc", "DICOM (*.dcm)"),
        ("Magnified ROI…", "tile", "PNG, 16 bits (*.png)"),
        ("Figure…", "figure", "PDF (*.pdf)"),
        ("ROIs and rulers as CSV…", "rois", "CSV (*.csv)"),
    ):
        monkeypatch.setattr(
            QFileDialog, "getSaveFileName", lambda *_, name=name, kind=kind: (str(tmp_path / name), kind)
        )
        driver.window.menus[action].trigger()
        for form in driver.window.findChildren(Form):
            if form.isVisible():
                form.accept()
        driver.settle()
    assert sorted(path.name for path in tmp_path.glob("*.*")) == [
        "cc.dcm",
        "figure.pdf",
        "rois.csv",
        "tile.png",
    ]
    assert open_image(tmp_path / "tile.png").stored.dtype == np.uint16
    driver.window.menus["Copy figure"].trigger()
    driver.settle()
    assert QGuiApplication.clipboard().image().width() > 2000
    QGuiApplication.clipboard().clear()


def test_a_figure_of_the_window_drops_burnt_in_text(start, tmp_path, monkeypatch):
    driver = start(write_dicom(tmp_path / "a", with_text(small_breasts()[0, "MLO"], "JANE")))
    monkeypatch.setattr(exports, "encode_figure", lambda panels, *_: panels[0].pixels[180:205, 175:230].max())
    hidden, shown = (
        exports.figure_job(driver.session, False, identity)("png", None, None) for identity in (False, True)
    )
    assert hidden == 0 and shown > 0.9
