"""The real window: frame times, launch, stalls, paging and memory. Needs Linux for the memory."""

import itertools
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt, QTimer
from timing import demo_mlo, large_mlo, resident_megabytes, row, seconds

from engine import Roi
from engine.demo import demo_folder
from engine.images.marks import Mark
from viewer.ui.application import run_until, start
from viewer.ui.window import MainWindow

from driver import random_actions
from samples import write_dicom

LAUNCH = """
import os, sys
from viewer.cli import main
from viewer.ui import pane
draw = pane.Pane.drawForeground
pane.Pane.drawForeground = lambda self, *rest: os._exit(0) if self.content.picture else draw(self, *rest)
main(["--demo"])
"""
application = start(needs_display=False)


def opened(path):
    window = MainWindow(None)
    window.show()
    window.open([str(path)])
    run_until(lambda: window.is_settled)
    return window


def launch():
    def run(script):
        return seconds(
            lambda: subprocess.run([sys.executable, "-c", script], check=True, stderr=subprocess.DEVNULL)
        )

    row("Launch to first image, against import torch", run(LAUNCH), run("import os, torch; os._exit(0)"))


def stalls():
    window, ticks = opened(demo_folder()), []
    timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.start()
    stages = {
        "the default models load and run": ("tissuewarp",),
        "CR-GAN and torch load beside them": ("tissuewarp", "crgan"),
        "all four run": ("tissuewarp", "crgan"),
    }
    for (what, models), move in zip(
        stages.items(), ("Other breast", "Next study", "Other breast"), strict=True
    ):
        ticks[:] = [time.perf_counter()]
        window.session.first_roi, window.session.models = Roi(300, 2000, 512, 512), models
        window.menus[move].trigger()
        run_until(lambda: window.is_settled)
        assert all(tile.picture for tile in window.session.tiles)
        row(f"Longest stall while {what}", max(b - a for a, b in itertools.pairwise(ticks)))
    timer.stop()
    window.close()


def frames(folder):
    pixels = large_mlo()
    window = opened(write_dicom(folder / "large", pixels))
    for name in ("One view", "Magnified tiles"):
        window.menus[name].trigger()
    run_until(lambda: window.is_settled and window.session.jobs.idle)
    pane, theirs = window.images.shown[0], pg.GraphicsLayoutWidget()
    window.resize(window.width() + 1000 - pane.width(), window.height() + 1000 - pane.height())
    box, item = (
        theirs.addViewBox(lockAspect=True, invertY=True),
        pg.ImageItem(pixels, autoDownsample=True, levels=(0, 4095)),
    )
    box.addItem(item)
    theirs.resize(1000, 1000)
    theirs.show()
    counter = itertools.count()

    def frame_time(change, each_way=8):
        def frames():
            for step in [1] * each_way + [-1] * each_way:
                change(step)
                application.processEvents()

        return seconds(frames, 3) / (2 * each_way)

    row(
        "Window drag, a frame",
        frame_time(lambda s: pane.windowed.emit(s * 0.01, 1.001)),
        frame_time(lambda s: item.setLevels((next(counter), 4095))),
    )
    row(
        "Zoom, a frame",
        frame_time(lambda s: pane.zoom(1.2**s)),
        frame_time(lambda s: box.scaleBy((1.2**-s,) * 2)),
    )
    pane.zoom(2.5)
    box.scaleBy((1 / 2.5,) * 2)
    image = window.session.images[0]
    for what in ("Pan, a frame", "Pan with a ROI drawn, a frame"):
        row(
            what,
            frame_time(lambda s: pane.pan(QPointF(0, 9 * s)), 80),
            frame_time(lambda s: box.translateBy((0, 15 * s)), 80),
        )
        mark = Mark("roi").covering(image, Roi(1500, 2500, 256, 256))
        window.act(lambda mark=mark: window.session.editor.put(image, mark))
        box.addItem(pg.RectROI((1500, 2500), (256, 256)))
        run_until(lambda: window.is_settled)
    theirs.close()
    window.close()


def following():
    window = opened(demo_mlo().header.source)
    session = window.session
    for methods in (("detailnet",), ("srcnn",), ("nearest", "bilinear", "srcnn", "detailnet")):
        session.magnifier.methods, places = methods, itertools.count()
        mark, image = Mark("roi"), session.images[0]

        def move(mark=mark, image=image, places=places):
            step = next(places)
            window.act(
                lambda: session.editor.drag(
                    image, mark.covering(image, Roi(100 + 16 * step, 2000 + 8 * step, 256, 256))
                )
            )
            while not window.is_settled:
                application.processEvents()
                time.sleep(0.0003)
            application.processEvents()

        row(f"A 256 px ROI dragged 18 px, with {', '.join(methods)}"[:57], seconds(move, 30))
    window.close()


def write_studies(folder, count):
    """Copies of a real MLO and CC, as so many patients."""
    views = [path.read_bytes() for path in sorted((demo_folder() / "sfm-benign-0").iterdir())][:2]
    for number in range(count):
        for view, content in enumerate(views):
            (folder / f"{number:03}-{view}").write_bytes(content.replace(b"P_00173", b"P_9%04d" % number))
    return folder


def indexing(folder):
    """One real study, then small files: a scan reads headers alone."""
    write_studies(folder, 1)
    content = write_dicom(folder / "small", PatientID="P0000").read_bytes()
    for number in range(10_000):
        (folder / f"small-{number}").write_bytes(content.replace(b"P0000", b"P%04d" % (number // 4)))
    window = MainWindow(None)
    window.show()
    started = time.perf_counter()
    window.open([str(folder)])
    run_until(lambda: len(window.session.images) == 2)
    row("Both views of the first study among 10,000 files", time.perf_counter() - started)
    run_until(lambda: window.is_settled)
    row("All of them in the browser", time.perf_counter() - started)
    window.close()


def soak(folder):
    window, memory = opened(write_studies(folder, 8)), []
    for _ in random_actions(window, random.Random(0), 8000):
        run_until(lambda: True)  # a few milliseconds, in which timers run
        memory.append(resident_megabytes())
    highest = [max(memory[at : at + 1000]) for at in range(0, 8000, 1000)]
    print(f"Memory, highest of each 1,000 random actions: {highest} MB")
    window.close()


def paging(folder):
    window = opened(write_studies(folder, 200))
    times, memory = [], []
    for number in range(199):
        run_until(lambda number=number: window.is_settled and (number > 20 or window.session.jobs.idle))
        started = time.perf_counter()
        window.menus["Next study"].trigger()
        application.processEvents()
        if number <= 20 and all(pane.content.picture for pane in window.images.shown):
            times.append(time.perf_counter() - started)
        memory.append(resident_megabytes())
    row(f"Next study, prefetched, worst of {len(times)}", max(times))
    print(f"Memory, highest of each 50 studies: {[max(memory[at : at + 50]) for at in range(0, 199, 50)]} MB")
    window.close()


# Each in a process of its own, so that one's memory and imports do not count for the next.
for benchmark in (launch, stalls, frames, following, indexing, paging, soak):
    if len(sys.argv) == 1:
        subprocess.run([sys.executable, __file__, benchmark.__name__], check=True)
    elif benchmark.__name__ in sys.argv:
        with tempfile.TemporaryDirectory() as scratch:
            benchmark(*[Path(scratch)][: benchmark.__code__.co_argcount])
