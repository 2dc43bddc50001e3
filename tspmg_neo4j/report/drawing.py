"""A picture as marks and labels. Pages draw them as SVG, and `plot` with matplotlib.

Lengths are in pixels, with y pointing down. A colour is a name in `PALETTE`.
"""

import textwrap
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from rich.cells import cell_len, chop_cells


class Colour(NamedTuple):
    light: str
    dark: str


_THEME_COLOURS = (
    Colour("#2563c9", "#74a9ff"),
    Colour("#c2500f", "#ff9e61"),
    Colour("#0b8062", "#4fd1a5"),
    Colour("#a435a8", "#e48be8"),
    Colour("#92700a", "#e6c34a"),
    Colour("#0a7c99", "#55cbe8"),
    Colour("#c72c48", "#ff8598"),
    Colour("#6348d1", "#ab9bff"),
    Colour("#52800f", "#a3d155"),
    Colour("#8d5a3b", "#d6a888"),
    Colour("#bf2e80", "#ff8cc6"),
    Colour("#4a6785", "#9db7d4"),
)
PALETTE = {
    "paper": Colour("#ffffff", "#181d26"),
    "ink": Colour("#1b2330", "#e7ebf2"),
    "muted": Colour("#5b6678", "#9aa5b8"),
    "box": Colour("#f3f5f9", "#222936"),
    "outline": Colour("#d5dae3", "#39424f"),
    "accent": Colour("#2563c9", "#74a9ff"),
    "rising": Colour("#0b8062", "#4fd1a5"),
    "falling": Colour("#c2500f", "#ff9e61"),
    "neutral": Colour("#a9b4c2", "#66738a"),
    "weak": Colour("#7db4e8", "#3f6fae"),
    "strong": Colour("#3b3a8f", "#c4bcff"),
    **{f"theme{number}": colour for number, colour in enumerate(_THEME_COLOURS)},
}
FONT = 12
LINE = 15  # the height of a line
MARGIN = 16
TOP = 84  # below a title and a legend
LABEL_LETTERS = 30
LABEL_LINES = 3
_LETTER_WIDTHS = {"ijl .,'": 0.31, "ftr-()/": 0.41, "cksvxyz": 0.57, "w": 0.83, "mMW%@…": 1.0}  # for a size of 1

Point = tuple[float, float]


class Target(NamedTuple):
    """What a mark stands for. The explorer makes a link of it."""

    kind: Literal["item", "theme"]
    name: str


@dataclass(frozen=True, kw_only=True)
class Mark:
    ranks: tuple[int, ...] = ()  # the rows that it belongs to
    tip: str = ""
    target: Target | None = None
    opacity: float = 1


@dataclass(frozen=True)
class Polygon(Mark):
    points: list[Point]
    fill: str
    outline: str | None = None


@dataclass(frozen=True)
class Line(Mark):
    points: list[Point]
    colour: str
    width: float = 1


@dataclass(frozen=True)
class Disc(Mark):
    x: float
    y: float
    radius: float
    fill: str


@dataclass(frozen=True)
class Label(Mark):
    """A line of text, with `y` at its middle."""

    x: float
    y: float
    text: str
    anchor: Literal["start", "middle", "end"] = "start"
    colour: str = "ink"
    size: float = FONT
    bold: bool = False
    halo: bool = False  # of the paper's colour, to stay legible over lines

    @property
    def width(self) -> float:
        return text_width(self.text, self.size, self.bold)


@dataclass
class Drawing:
    """What to draw, from back to front, with the labels over all else."""

    title: str
    width: float = 0
    height: float = TOP
    marks: list[Polygon | Line | Disc] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)

    def write(self, label: Label) -> float:
        """Add a label that starts at its `x`, make room for it, and return where it ends."""
        self.labels.append(label)
        end = label.x + label.width
        self.width = max(self.width, end + MARGIN)
        return end


def theme_colour(rank: int) -> str:
    return f"theme{(rank - 1) % len(_THEME_COLOURS)}"


def text_width(text: str, size: float = FONT, bold: bool = False) -> float:
    """Guess how wide a line is in a broad font, as the reader's is not known."""
    weight = 1.14 if bold else 1
    return size * weight * sum(map(_letter_width, text))


def _letter_width(letter: str) -> float:
    for letters, width in _LETTER_WIDTHS.items():
        if letter in letters:
            return width
    return 0.76 if letter.isupper() else 0.63 * cell_len(letter)


def wrapped(text: str, letters: int = LABEL_LETTERS, most_lines: int = LABEL_LINES) -> list[str]:
    lines = [part for line in textwrap.wrap(text[:400], letters) for part in chop_cells(line, letters)]
    if len(lines) > most_lines:
        lines = lines[:most_lines]
        lines[-1] += "…"
    return lines or [""]


def rectangle(left: float, top: float, right: float, bottom: float) -> list[Point]:
    return [(left, top), (right, top), (right, bottom), (left, bottom)]
