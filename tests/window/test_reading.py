import json
import os
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel, QMessageBox, QTreeWidgetItemIterator

from engine import InputError
from viewer.model.layouts import Layout
from viewer.ui.dialogs import CalibrationDialog, TableDialog

from driver import drag, grabbed
from samples import ramp, write_dicom, write_study


def test_layouts_keep_chest_walls_at_the_edge(start, tmp_path):
    write_study(tmp_path / "1 now")
    write_study(tmp_path / "2 before", StudyDate="20170101")
    driver = start(tmp_path)
    expected = {
        "2": ["R MLO", "L MLO", "R CC", "L CC"],
        "4": ["R CC", "L CC"],
        "5": ["L MLO"],
        "6": ["L MLO", "PRIOR L MLO"],
        "3": ["R MLO", "L MLO"],
    }
    for key, titles in expected.items():
        driver.keys(key)
        assert driver.titles == titles
    right, left = driver.panes
    for keys in ([], ["-"], ["+"] * 5 + ["Left"] * 2 + ["Down"]):
        driver.keys(*keys)
        assert left.placement.left == pytest.approx(
            right.width() - right.placement.left - 260 * right.placement.scale_x, abs=2
        )
        assert left.placement.left <= 0 and left.placement.top == right.placement.top
    driver.keys("K", "+")
    assert left.placement.scale_x != right.placement.scale_x


def test_same_size_true_size_and_one_to_one(start, tmp_path):
    write_study(tmp_path, views=("MLO",), sides="L")
    write_study(tmp_path, views=("MLO",), sides="R", ImagerPixelSpacing=[0.25, 0.25])
    driver = start(tmp_path)
    scales = lambda: [pane.placement.scale_x for pane in driver.panes]  # noqa: E731
    driver.keys("3", "S")
    assert scales()[1] == pytest.approx(2 * scales()[0])
    driver.keys("A")
    assert scales() == [1, 1]
    driver.keys("Shift+A")
    dialog = driver.window.findChild(CalibrationDialog)
    dialog.length.setValue(100)
    dialog.accept()
    assert scales() == pytest.approx([1.25, 2.5])


def test_stepping_shows_the_whole_breast_at_one_to_one(start, mlo):
    driver = start(mlo.header.source)
    pane, seen = driver.panes[0], np.zeros(mlo.shape, bool)
    for _ in range(60):
        driver.keys("Space")
        placed = pane.placement
        if placed.scale_x != 1:
            break
        seen[-placed.top : pane.height() - placed.top, -placed.left : pane.width() - placed.left] = True
    breast = cv2.medianBlur(np.uint8(mlo.display()[:3600, :1400] > 0.1), 21) > 0  # without dust
    assert placed.scale_x < 1 and seen[:3600, :1400][breast].all() and seen.mean() < 0.7


def test_windows_and_inversion(start, tmp_path):
    driver = start(
        write_study(
            tmp_path,
            WindowCenter=[2048, 1000],
            WindowWidth=[4096, 800],
            WindowCenterWidthExplanation=["WIDE", "NARROW"],
        )
    )
    pane = driver.panes[0]

    def at(x, y):
        point = pane.to_pane(x, y)
        return int(grabbed(pane)[int(point.y()), int(point.x())])

    tissue = at(40, 240)
    driver.keys("I")
    assert (at(40, 240), at(180, 250)) == (pytest.approx(255 - tissue, abs=1), 0)
    driver.keys("0", "Shift+W")
    assert pane.content.window.name == driver.panes[1].content.window.name == "NARROW" and at(40, 240) == 255
    driver.keys("0")
    assert at(40, 240) == tissue


def test_frames_repeats_and_extra_views_can_be_reached(start, tmp_path):
    write_dicom(tmp_path / "1")
    write_dicom(tmp_path / "2", np.stack([ramp(), ramp() // 2]))
    write_dicom(tmp_path / "3", ViewPosition="XCCL", LossyImageCompression="01")
    driver = start(tmp_path)
    driver.keys("N", "]")
    assert (
        "Frame 2 of 2" in driver.panes[0].content.bottom_lines
        and driver.session.images[0].stored.max() == 2047
    )
    driver.keys("N")
    assert driver.titles == ["L XCCL"] and "LOSSY compression" in driver.panes[0].content.bottom_lines


def test_marks_and_settings_come_back_and_sources_are_untouched(start, tmp_path):
    before = {path: path.read_bytes() for path in write_study(tmp_path / "a").iterdir()}
    driver = start(tmp_path / "a")
    drag(driver.panes[0], (10, 180), (80, 260))
    driver.keys("M")
    drag(driver.panes[0], (100, 20), (130, 60))
    assert driver.window.mark_panel.figures.text().startswith(("24.", "25."))
    QTest.keyClicks(driver.window.mark_panel.note, "<b>still typing")
    driver.keys("3")
    driver.window.close()
    assert {path: path.read_bytes() for path in (tmp_path / "a").iterdir()} == before
    again = start((tmp_path / "a").rename(tmp_path / "moved"))
    marks = [
        [(mark.name, mark.note) for mark in again.session.editor.marks(image)]
        for image in again.session.images
    ]
    assert marks == [[], [("ROI 1", ""), ("Ruler 1", "<b>still typing")]]
    assert again.session.layout is Layout.MLOS and again.window.recent == [
        str(tmp_path / "moved"),
        str(tmp_path / "a"),
    ]


def test_one_key_hides_identity_everywhere(start, tmp_path):
    driver = start(write_study(tmp_path / "Secret", "<i>Secret", BreastImplantPresent="YES"))

    def on_screen():
        driver.window.menus["DICOM tags…"].trigger()
        tags = driver.window.findChildren(TableDialog)[-1]
        rows = [
            each.value()
            for tree in (tags.table, driver.window.browser)
            for each in QTreeWidgetItemIterator(tree)
        ]
        texts = [text for row in rows for text in (row.text(0), row.text(2), row.toolTip(0))]
        tags.search.setText("implant present")
        assert sum(not row.isHidden() for row in rows if row.treeWidget() is tags.table) == 1
        tags.close()
        texts += [label.text() for label in driver.window.findChildren(QLabel)]
        return " ".join(
            [
                *texts,
                *(line for pane in driver.panes for line in (*pane.content.top_lines, pane.content.message)),
            ]
        )

    assert "<i>Secret" in on_screen() and "2020" in on_screen()
    driver.window.menus["Hide patient identity"].trigger()
    assert "Secret" not in on_screen() and "2020" not in on_screen()


def test_an_error_box_names_no_file_while_identity_is_hidden(start, tmp_path):
    driver = start(write_study(tmp_path / "Secret"))
    error = InputError(f"{driver.session.images[0].header.source}: it is too small")
    texts = []
    for _ in range(2):
        driver.window.complain(error)
        texts.append(driver.window.findChildren(QMessageBox)[-1].text())
        driver.window.menus["Hide patient identity"].trigger()
    assert "Secret" in texts[0] and texts[1] == "The image: it is too small"


def test_every_action_has_a_shortcut_of_its_own_and_a_line_of_help(start):
    menus = start().window.menus
    keys = [entry.shortcut().toString() for entry in menus.entries]
    assert "" not in keys and len(set(keys)) == len(keys) <= len(menus.help_rows())


def test_the_window_fits_a_small_screen(start, tmp_path):
    driver = start(write_study(tmp_path))
    driver.window.resize(1366, 700)
    driver.keys("G", "C")
    assert (driver.window.width(), driver.window.height()) == (1366, 700)


def test_on_a_portrait_screen_the_computed_cc_is_no_taller_than_its_source(start, tmp_path):
    driver = start(write_study(tmp_path))
    driver.window.resize(1400, 2400)
    driver.keys("1")
    mlo, cc = (pane.view.rows * pane.placement.scale_y for pane in driver.panes[:2])
    assert cc == pytest.approx(mlo) and mlo < 0.8 * driver.panes[0].height()


def on_other_screens(script, tmp_path, **environment):
    env = os.environ | environment | {"PYTHONPATH": str(Path(__file__).parents[1])}
    start = """
import sys, numpy as np
from pathlib import Path
from driver import grabbed
from samples import write_dicom, write_study
from viewer.ui.application import run_until, start
from viewer.ui.window import MainWindow
application, window, folder = start(True), MainWindow(None), Path(sys.argv[1])
window.show()
def show(path, *actions):
    window.open([str(path)])
    run_until(lambda: window.is_settled)
    for action in actions:
        window.menus[action].trigger()
        run_until(lambda: window.is_settled)
    return window.images.shown
"""
    return subprocess.run(
        [sys.executable, "-c", f"{start}{script}\nwindow.close()", tmp_path],
        env=env,
        check=True,
        capture_output=True,
        text=True,
    ).stdout.split()


@pytest.mark.parametrize("factor", ["1", "2"])
def test_no_speck_is_lost_and_one_to_one_is_exact(tmp_path, factor):
    script = """
rng, window_of = np.random.default_rng(0), {"WindowCenter": 2048, "WindowWidth": 4096}
plain = np.full((4096, 3328), 1500, np.uint16)
places = [(20 + 205 * r, 20 + 166 * c) + rng.integers(120, size=2) for r, c in np.ndindex(20, 20)]
marked = plain.copy()
for row, column in places:
    marked[row : row + 2, column : column + 2] = 3000
files = [write_dicom(folder / str(n), each, **window_of) for n, each in enumerate((plain, marked))]
shots = [grabbed(show(file, "One view")[0]) for file in files]
placed, changed = window.images.shown[0].placement, shots[0] != shots[1]
points = [map(int, placed.to_device(column + 1, row + 1)) for row, column in places]
print(sum(changed[max(0, y - 2) : y + 3, max(0, x - 2) : x + 3].any() for x, y in points))
noise = rng.integers(256, size=(3001, 3001)).astype(np.uint8)
file = write_dicom(folder / "noise", noise, ImageLaterality="R", PatientOrientation=["P", "F"])
pane = show(file, "1:1", "Pan up", "Pan left")[0]
left, top = pane.placement[:2]
expected = noise[250 - top : 450 - top, 500 - left : 1300 - left]
print(np.array_equal(grabbed(pane)[250:450, 500:1300], expected), pane.devicePixelRatio())
"""
    assert on_other_screens(script, tmp_path, QT_SCALE_FACTOR=factor) == ["400", "True", f"{factor}.0"]


@pytest.mark.parametrize("factor", ["1", "1.25", "1.5"])
def test_a_panned_picture_has_no_seams_at_any_zoom(tmp_path, factor):
    script = """
from PySide6.QtCore import QPointF
wave = lambda x, y: 128 + 50 * np.sin(x / 23) + 50 * np.cos(y / 29)
pixels = np.rint(wave(*np.meshgrid(np.arange(3001) + 0.5, np.arange(3503) + 0.5))).astype(np.uint8)
pane = show(write_dicom(folder / "a", pixels), "One view")[0]
for scale in (0.61, 0.93, 1, 1.37, 5.2):
    pane.zoom(scale / pane.placement.scale_x)
    for step in ((0, 0), (-37, 51), (90, -300)):
        pane.pan(QPointF(*step))
        shown = grabbed(pane)[150:430, :900]
        places = pane.placement.to_picture(*np.meshgrid(np.arange(900) + 0.5, np.arange(150, 430) + 0.5))
        print(np.abs(shown - wave(*places)).max())
"""
    errors = [float(error) for error in on_other_screens(script, tmp_path, QT_SCALE_FACTOR=factor)]
    assert len(errors) == 15 and max(errors) < 4.5  # half a device pixel on the steepest slope, and rounding


def test_four_views_spread_over_two_screens(tmp_path):
    screens = [
        {"name": name, "x": x, "y": 0, "width": 1600, "height": 2000} for name, x in (("a", 0), ("b", 1600))
    ]
    (tmp_path / "screens.json").write_text(json.dumps({"screens": screens}))
    script = (
        'print(*(pane.screen().name() for pane in show(write_study(folder / "in"), "Four views", '
        '"Across two screens")))'
    )
    assert on_other_screens(
        script, tmp_path, QT_QPA_PLATFORM=f"offscreen:configfile={tmp_path / 'screens.json'}"
    ) == list("aabb")
