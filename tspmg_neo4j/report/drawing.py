"""A picture as shapes and labels. The page draws them as SVG, and `plot` with matplotlib.

Lengths are in pixels, with y pointing down.
"""

import textwrap
from dataclasses import dataclass, field

from rich.cells import cell_len, chop_cells

INK, MUTED, BOX, OUTLINE = "#1c2530", "#5b6775", "#f3f5f8", "#c5ccd6"
RISING, FALLING = "#3079b8", "#d9924c"
FONT, LETTER, LINE = 12, 6.8, 15  # a font size, with the usual width of a letter and the height of a line
MARGIN, TOP = 16, 84
LABEL_LETTERS, LABEL_LINES = 30, 3

Point = tuple[float, float]


@dataclass(frozen=True)
class Shape:
    """A filled polygon, or a line if `fill` is `none`. `ranks` are the rows that it belongs to."""

    points: list[Point]
    fill: str
    opacity: float = 1
    outline: str = "none"
    tip: str = ""
    ranks: tuple[int, ...] = ()


@dataclass(frozen=True)
class Label:
    """A line of text, with `y` at its middle."""

    x: float
    y: float
    text: str
    centred: bool = False
    colour: str = INK
    size: int = FONT
    ranks: tuple[int, ...] = ()


@dataclass
class Drawing:
    """What to draw, from back to front."""

    title: str
    width: float = 0
    height: float = TOP
    shapes: list[Shape] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)

    def write(self, label: Label) -> float:
        """Add a label that starts at its `x`, make room for it, and return where it ends."""
        self.labels.append(label)
        end = label.x + text_width(label.text) * label.size / FONT
        self.width = max(self.width, end + MARGIN)
        return end


def text_width(text: str) -> float:
    """Guess how wide a line is, as the reader's font is not known. Capitals and m and w are the broad letters."""
    return LETTER * (cell_len(text) + sum(letter.isupper() / 4 + (letter in "mwMW%@") / 2 for letter in text))


def wrapped(text: str, letters: int = LABEL_LETTERS) -> list[str]:
    lines = [part for line in textwrap.wrap(text[:400], letters) for part in chop_cells(line, letters)]
    if len(lines) > LABEL_LINES:
        lines[LABEL_LINES - 1 :] = [lines[LABEL_LINES - 1] + "…"]
    return lines or [""]


def rectangle(left: float, top: float, right: float, bottom: float) -> list[Point]:
    return [(left, top), (right, top), (right, bottom), (left, bottom)]
