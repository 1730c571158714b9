"""What one pane shows."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from engine.errors import MammoviewError
from engine.images.header import Header
from engine.images.windows import Window
from viewer.model.loading import Loaded, Synthesized
from viewer.model.picture import Picture


@dataclass(frozen=True, eq=False)
class Overlay:
    """Shapes in the picture's pixels, as (x, y) rows."""

    kind: Literal["region", "point", "left out", "line"]
    shapes: list[np.ndarray]


@dataclass(frozen=True, eq=False)
class Lens:
    x: float  # its centre, in the pane's picture
    y: float
    picture: Picture | None
    label: str


@dataclass(eq=False)
class Content:
    title: str = ""
    picture: Picture | None = None
    window: Window | None = None
    window_key: Hashable = None  # panes with the same key share a window
    negative: bool = False
    warning: str = ""  # the label of computed pixels
    top_lines: list[str] = field(default_factory=list)
    bottom_lines: list[str] = field(default_factory=list)
    message: str = ""  # in place of a picture
    error: MammoviewError | None = None
    overlays: list[Overlay] = field(default_factory=list)
    lens: Lens | None = None
    header: Header | None = None  # of the image shown, or of a computed one's source
    loaded: Loaded | None = None  # only where the pane shows a file's own pixels
    synthesized: Synthesized | None = None

    @property
    def appearance(self) -> object:
        """Equal for contents that are painted alike. It covers every field, so that none can go stale."""
        shapes = [
            (each.kind, [np.asarray(shape).tobytes() for shape in each.shapes]) for each in self.overlays
        ]
        lines = {"top_lines": tuple(self.top_lines), "bottom_lines": tuple(self.bottom_lines)}
        return vars(self) | lines | {"overlays": shapes}

    def fail(self, error: MammoviewError, hide_identity: bool) -> "Content":
        """Show the cause beside the file's name, which may identify the patient."""
        cause = str(error).removeprefix(f"{self.header.source}: ") if self.header else str(error)
        named = self.header is not None and cause != str(error) and not hide_identity
        self.error = error
        self.message = (
            cause[:1].upper() + cause[1:] + (f"\n{self.header.source.name}" if named and self.header else "")
        )
        return self
