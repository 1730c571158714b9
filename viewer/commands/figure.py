"""mammoview figure"""

import argparse
from pathlib import Path

from engine.anatomy.outline import find_breast
from engine.export.comparison import (
    acquired_panel,
    computed_enlargement,
    computed_panel,
    computed_view,
    without_burnt_in_text,
)
from engine.export.figure import encode_figure, figure_format
from engine.export.save import check_target
from engine.files import write_atomically
from engine.images.reader import open_image
from engine.images.roi import Roi
from engine.magnification.methods import NAMES
from engine.synthesis.result import MODEL_NAMES
from engine.synthesis.synthesize import synthesize_cc
from viewer.text import printable, readable_date


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="an image")
    parser.add_argument("-o", "--output", type=Path, required=True, help="a .png or .pdf file")
    parser.add_argument("--roi", metavar="X,Y,W,H", help="compare its enlargements, not the computed CCs")
    parser.add_argument("--method", action="append", choices=NAMES, help="repeat for several (default: all)")
    parser.add_argument(
        "--model", action="append", choices=MODEL_NAMES, help="repeat for several (default: all)"
    )
    parser.add_argument(
        "--identity",
        action="store_true",
        help="name the patient and the date, and keep text that is burnt in",
    )
    parser.add_argument("--laterality", metavar="L|R", help="the side, in place of what the file says")
    parser.add_argument("--view", metavar="VIEW", help="the view, in place of what the file says")
    parser.add_argument("--overwrite", action="store_true", help="replace an existing file")


def run(arguments: argparse.Namespace) -> int:
    kind = figure_format(arguments.output)
    image = open_image(arguments.file, laterality=arguments.laterality, view=arguments.view)
    header = image.header
    check_target(arguments.output, arguments.overwrite, header.source)
    if arguments.roi:
        roi = Roi.parse(arguments.roi)
        panels = [
            computed_panel(computed_enlargement(image, roi, name), image)
            for name in arguments.method or NAMES
        ]
    else:
        views = [computed_view(synthesize_cc(image, model)) for model in arguments.model or MODEL_NAMES]
        panels = [acquired_panel(image), *(computed_panel(view, image) for view in views)]
        if not arguments.identity:
            panels[0] = without_burnt_in_text(panels[0], find_breast(image))
    caption = f"{header.patient.label}  {readable_date(header.date)}" if arguments.identity else ""
    write_atomically(arguments.output, encode_figure(panels, kind, caption))
    print(printable(f"wrote {arguments.output}"))
    return 0
