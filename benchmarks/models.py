"""Magnification against bicubic plus a plain nn.Sequential, and synthesis, from memory.

With the argument `whole` it also magnifies a whole image.
"""

import resource
import sys
import tempfile
from copy import copy
from functools import partial
from pathlib import Path

import torch
from timing import demo_mlo, large_mlo, resident_megabytes, row, seconds
from torch import nn

from engine import magnify, open_image, synthesize_cc
from engine.magnification.methods import NAMES, NETWORKS
from engine.magnification.resampling import enlarge_bicubic

from samples import write_dicom

plain = nn.Sequential(
    nn.Conv2d(1, 64, 9, padding=4), nn.ReLU(), nn.Conv2d(64, 32, 1), nn.ReLU(), nn.Conv2d(32, 1, 5, padding=2)
)
plain.requires_grad_(False)
mlo = demo_mlo()

with tempfile.TemporaryDirectory() as scratch:
    large = open_image(write_dicom(Path(scratch, "a"), large_mlo()))
# A copy each time, since the outline of an image is found only once.
row("TissueWarp, 14 MP, first picture", seconds(lambda: synthesize_cc(copy(large), longer_side=900)))
row("TissueWarp, 14 MP, full resolution", seconds(lambda: synthesize_cc(copy(large))))
row("CR-GAN, 14 MP", seconds(lambda: synthesize_cc(copy(large), "crgan")))

whole = large.display()
for method in NETWORKS if "whole" in sys.argv else ():
    magnify(whole[:99, :99], method)
    before = resident_megabytes()
    row(f"{NAMES[method]}, a whole 14 MP image", seconds(partial(magnify, whole, method), 1, warm=False))
    extra = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024 - before - (16 * whole.nbytes >> 20)
    print(f"    peak memory beyond the result: {extra} MB")

for height, width in ((128, 128), (256, 256), (512, 512), (17, 301), (1000, 1000)):
    pixels = mlo.values((100, 2000, width, height))
    # In pieces of 256 px: torch takes over a minute on 512 px at once, which would flatter us.
    pieces = [
        piece for band in torch.from_numpy(pixels)[None, None].split(256, 2) for piece in band.split(256, 3)
    ]
    baseline = seconds(
        lambda pieces=pieces: [plain(enlarge_bicubic(each)) for each in pieces],
        5 if height < 500 else 1,
        height < 500,
    )
    for method, name in NAMES.items():
        row(
            f"{name}, {height} × {width}",
            seconds(partial(magnify, pixels, method), 5),
            baseline if method in NETWORKS else None,
        )
