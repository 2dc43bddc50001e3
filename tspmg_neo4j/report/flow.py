"""Lays out the flow of itemsets: a box for each itemset at each position, and a band through them for each row.

Lengths are in pixels, with y pointing down. The page draws the shapes as SVG, and `plot` with matplotlib.
"""

import math
import textwrap
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean
from typing import Any

from rich.cells import cell_len, chop_cells

from tspmg_neo4j.answers import Answer, Row
from tspmg_neo4j.report import wording

DEFAULT_ROWS = 20
INK, MUTED, BOX, OUTLINE = "#1c2530", "#5b6775", "#f3f5f8", "#c5ccd6"
# A band takes the first colour whose bound its lift, or its change, is below.
LIFT_COLOURS = (
    (0.95, "#d9924c", "lift below 0.95"),
    (1.25, "#a9b4c2", "to 1.25"),
    (2, "#6fb1d6", "to 2"),
    (5, "#3079b8", "to 5"),
    (math.inf, "#3b3a8f", "5 or more"),
)
CHANGE_COLOURS = ((0, "#d9924c", "fell"), (math.inf, "#3079b8", "rose"))

FONT, LETTER, LINE = 12, 6.8, 15  # a font size, with the usual width of a letter and the height of a line
MARGIN, TOP, SPACING, THICKEST = 16, 84, 6, 26
LABEL_LETTERS, LABEL_LINES = 30, 3

Point = tuple[float, float]


@dataclass(frozen=True)
class Shape:
    """A filled polygon. `ranks` are the rows that it belongs to."""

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
        end = label.x + _width(label.text) * label.size / FONT
        self.width = max(self.width, end + MARGIN)
        return end


def draw(result: Answer, rows: int = DEFAULT_ROWS) -> Drawing:
    """Lay out the first `rows` rows. A band is as thick as its frequency, or its change in a comparison."""
    shown: Any = result.rows[:rows]
    flow = Drawing(wording.title(result, len(shown)))
    flow.write(Label(MARGIN, 22, flow.title, size=15))
    if not shown:
        return flow
    compared = "difference" in result.columns
    measure, colour_by, colours = (
        ("difference", "difference", CHANGE_COLOURS) if compared else ("frequency", "lift", LIFT_COLOURS)
    )
    largest = max(abs(row[measure]) for row in shown) or 1
    thickness = [max(1.5, THICKEST * abs(row[measure]) / largest) for row in shown]
    boxes = _stack(shown, [max(LINE, thick + 2) for thick in thickness])

    # Left to right: each position's boxes, then the figures of each row.
    gap = max(90, 300 // max(1, result.length))
    tracks: list[list[Point]] = [[] for _ in shown]
    frames, left = [], float(MARGIN)
    for position, column in enumerate(boxes):
        right = left + max(60, 20 + max(_width(line) for box in column for line in box.lines))
        middle = (left + right) / 2
        flow.labels.append(Label(middle, TOP - 12, f"position {position}", centred=True, colour=MUTED))
        opacity = 0.9 if 0 < position < result.length else 1  # shows which band comes out where
        for box in column:
            ranks = tuple(shown[index]["rank"] for index in box.lanes)
            frames.append(Shape(_rectangle(left, box.top, right, box.bottom), BOX, opacity, OUTLINE, box.text, ranks))
            first = (box.top + box.bottom - LINE * (len(box.lines) - 1)) / 2
            flow.labels += [
                Label(middle, first + LINE * n, line, True, ranks=ranks) for n, line in enumerate(box.lines)
            ]
            for index, y in box.lanes.items():
                tracks[index] += [(left, y), (right, y)]
        flow.height = max(flow.height, column[-1].bottom + MARGIN)
        left = right + gap

    for row, track, thick, note in zip(shown, tracks, thickness, _notes(result, shown), strict=True):
        value = 1 if row[colour_by] is None else row[colour_by]
        colour = next(colour for bound, colour, _ in colours if value < bound)
        x, y = track[-1]
        ranks = (row["rank"],)
        band = _band([*track, (x + 12, y)], thick)
        flow.shapes.append(Shape(band, colour, 0.72, tip=wording.visible(row["text"]), ranks=ranks))
        flow.write(Label(x + 18, y, note, colour=MUTED, size=11, ranks=ranks))
    flow.shapes += frames

    x = flow.write(Label(MARGIN, 46, f"Thickness: {'change' if compared else 'frequency'}", colour=MUTED, size=11))
    for _, colour, meaning in colours if result.length or compared else ():
        flow.shapes.append(Shape(_rectangle(x + 8, 41, x + 22, 51), colour, 0.72))
        x = flow.write(Label(x + 27, 46, meaning, colour=MUTED, size=11))
    return flow


@dataclass
class _Box:
    text: str
    lines: list[str]
    top: float
    bottom: float
    lanes: dict[int, float]  # a row's index → the height at which its band passes


def _stack(rows: tuple[Row, ...], room: list[float]) -> list[list[_Box]]:
    """Stack each position's boxes, and the bands in each box, in an order that keeps crossings few."""
    positions = range(len(rows[0]["pattern"]))
    boxes: list[list[_Box]] = [[] for _ in positions]
    heights: list[dict[int, float]] = [{} for _ in positions]
    # Sweep to and fro, moving everything to the mean height of its neighbours. The first pass starts from the ranks.
    for position in [*positions, *reversed(positions)] * 3:
        beside = [heights[other] for other in (position - 1, position + 1) if other in positions and heights[other]]
        pull = [fmean([lanes[index] for lanes in beside] or [index]) for index in range(len(rows))]
        members = defaultdict(list)
        for index in sorted(range(len(rows)), key=pull.__getitem__):
            members[rows[index]["pattern"][position]].append(index)
        boxes[position], top = [], float(TOP)
        for itemset, indices in sorted(members.items(), key=lambda box: fmean(pull[index] for index in box[1])):
            text = wording.visible(", ".join(itemset))
            lines, filled = _wrap(text), sum(room[index] for index in indices)
            height = max(filled, LINE * len(lines)) + 6
            y, lanes = top + (height - filled) / 2, {}
            for index in indices:
                lanes[index] = y + room[index] / 2
                y += room[index]
            boxes[position].append(_Box(text, lines, top, top + height, lanes))
            heights[position] |= lanes
            top += height + SPACING
    return boxes


def _width(text: str) -> float:
    """Guess how wide a line is, as the reader's font is not known. Capitals and m and w are the broad letters."""
    return LETTER * (cell_len(text) + sum(letter.isupper() / 4 + (letter in "mwMW%@") / 2 for letter in text))


def _wrap(text: str) -> list[str]:
    lines = [part for line in textwrap.wrap(text[:400], LABEL_LETTERS) for part in chop_cells(line, LABEL_LETTERS)]
    if len(lines) > LABEL_LINES:
        lines[LABEL_LINES - 1 :] = [lines[LABEL_LINES - 1] + "…"]
    return lines or [""]


def _notes(result: Answer, rows: tuple[Row, ...]) -> list[str]:
    """Write the figures that stand at the end of each band."""
    columns, about = wording.columns(result, rows), "" if result.exact else "≈ "
    if "before" in columns:
        styles = {"rank": "#{}", "before": f" · from {about}{{}}", "frequency": f" to {about}{{}}"}
    else:
        styles = {"rank": "#{}", "frequency": f" · {about}{{}}"}
        styles |= {"lift": " · lift {}", "reverse_lift": ", reversed {}"} if result.length else {}
    parts = [[cell and styles[key].format(cell) for cell in columns[key].cells] for key in styles if key in columns]
    return list(map("".join, zip(*parts, strict=True)))


def _rectangle(left: float, top: float, right: float, bottom: float) -> list[Point]:
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def _band(track: list[Point], thickness: float) -> list[Point]:
    """Outline a band that eases from each point of `track` to the next, and keeps its thickness on a slope."""
    upper, lower = [], []
    for (x0, y0), (x1, y1) in pairwise(track):
        steps = 1 if y0 == y1 else 32
        for t in (step / steps for step in range(steps + 1)):
            x, y = x0 + (x1 - x0) * t, y0 + (y1 - y0) * t * t * (3 - 2 * t)
            angle = math.atan2((y1 - y0) * 6 * t * (1 - t), x1 - x0)
            across, down = -math.sin(angle) * thickness / 2, math.cos(angle) * thickness / 2
            upper.append((x - across, y - down))
            lower.append((x + across, y + down))
    return upper + lower[::-1]
