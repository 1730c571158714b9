import random

import numpy as np
from PySide6.QtWidgets import QWidget

from engine import magnify_roi
from viewer.model.magnifier import Compare

from driver import random_actions
from samples import write_study


def check_nothing_is_stale(driver):
    session = driver.session
    for content in (pane.content for pane in driver.panes):
        assert "unexpected" not in str(content.error)
        source = (
            content.synthesized.cc.source
            if content.synthesized
            else content.loaded and content.loaded.image.header
        )
        assert source in (None, content.header) and (
            source is None or source.patient == session.hanger.study.patient
        )
    tile, magnifier = driver.window.tiles.shown[0].content, session.magnifier
    assert "unexpected" not in str([each.error for each in session.tiles])
    if (
        tile.picture
        and magnifier.compare is Compare.TILES
        and not magnifier.checking
        and magnifier.methods[0] == "nearest"
    ):
        levels = tile.picture.levels
        assert (
            np.abs(levels / 65535 - magnify_roi(session.selection[1], driver.roi, "nearest"))[levels > 0].max(
                initial=0
            )
            < 1e-4
        )


def test_two_thousand_random_actions(start, tmp_path):
    for number in range(5):
        write_study(tmp_path / str(number), f"P{number}", number)
    rng = random.Random(0)
    for _ in range(4):  # each window is closed in the middle of its work
        driver = start(tmp_path)
        for _ in range(2):  # the plot is made on first use
            driver.window.menus["Line profile"].trigger()
        widgets = len(driver.window.findChildren(QWidget))
        for _ in random_actions(driver.window, rng, 500):
            driver.window.refresh()
            check_nothing_is_stale(driver)
        assert len(driver.window.findChildren(QWidget)) < widgets + 20
        assert len(driver.session.jobs._outcomes) < 120
        driver.window.close()
        assert not any(thread.is_alive() for thread in driver.session.jobs._threads)
