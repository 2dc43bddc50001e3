"""Lays out the flow of itemsets: a box for each itemset at each position, and a band through them for each row."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

from tspmg_neo4j.answers import Answer, Row
from tspmg_neo4j.report import wording
from tspmg_neo4j.report.drawing import (
    LINE,
    MARGIN,
    TOP,
    Drawing,
    Label,
    Point,
    Polygon,
    rectangle,
    text_width,
    wrapped,
)
from tspmg_neo4j.report.terms import Terms

# A band takes the first colour whose bound its lift, or its change, is below.
LIFT_COLOURS = (
    (0.95, "falling", "lift below 0.95"),
    (1.25, "neutral", "to 1.25"),
    (2, "weak", "to 2"),
    (5, "accent", "to 5"),
    (math.inf, "strong", "5 or more"),
)
CHANGE_COLOURS = ((0, "falling", "fell"), (math.inf, "rising", "rose"))
_SPACING = 6
_THICKEST = 26
_BAND_OPACITY = 0.66


@dataclass
class _Box:
    text: str
    lines: list[str]
    top: float
    bottom: float
    lanes: dict[int, float]  # a row's index → the height at which its band passes


def draw_flow(result: Answer, rows: Sequence[Row], terms: Terms, flow: Drawing) -> None:
    """Lay out rows. A band is as thick as its frequency, or its change in a comparison."""
    compared = result.question == "compare"
    sizes = [abs(row["difference"]) if compared else row["frequency"] for row in rows]
    largest = max(sizes) or 1
    thicknesses = [max(1.5, _THICKEST * size / largest) for size in sizes]
    columns = _stack(rows, [max(LINE, thickness + 2) for thickness in thicknesses])
    frames, tracks = _place_boxes(columns, rows, terms, flow)

    colours = CHANGE_COLOURS if compared else LIFT_COLOURS
    for row, track, thickness, note in zip(rows, tracks, thicknesses, _notes(result, rows), strict=True):
        value = row["difference"] if compared else _weakest_lift(row)
        colour = next(colour for bound, colour, _ in colours if value < bound)
        x, y = track[-1]
        ranks = (row["rank"],)
        band = _band([*track, (x + 12, y)], thickness)
        flow.marks.append(Polygon(band, colour, opacity=_BAND_OPACITY, tip=wording.visible(row["text"]), ranks=ranks))
        flow.write(Label(x + 18, y, note, colour="muted", size=11, ranks=ranks))
    flow.marks += frames

    x = flow.write(Label(MARGIN, 46, f"Thickness: {'change' if compared else 'frequency'}", colour="muted", size=11))
    if result.length or compared:
        for _, colour, meaning in colours:
            flow.marks.append(Polygon(rectangle(x + 8, 41, x + 22, 51), colour, opacity=_BAND_OPACITY))
            x = flow.write(Label(x + 27, 46, meaning, colour="muted", size=11))


def _weakest_lift(row: Row) -> float:
    if row.get("hop_lifts"):
        return min(row["hop_lifts"])
    return 1 if row["lift"] is None else row["lift"]


def _place_boxes(
    columns: list[list[_Box]], rows: Sequence[Row], terms: Terms, flow: Drawing
) -> tuple[list[Polygon], list[list[Point]]]:
    """Set each position's boxes from left to right. Return their frames, and the points that each band passes."""
    length = len(columns) - 1
    gap = max(90, 300 // max(1, length))
    frames = []
    tracks: list[list[Point]] = [[] for _ in rows]
    left = float(MARGIN)
    for position, column in enumerate(columns):
        [heading] = wrapped(terms.lead_in(position), 40, most_lines=1)
        widest = max(text_width(line) for box in column for line in box.lines)
        right = left + max(60, text_width(heading), widest + 20)
        middle = (left + right) / 2
        flow.labels.append(Label(middle, TOP - 12, heading, "middle", "muted"))
        opacity = 0.9 if 0 < position < length else 1  # shows which band comes out where
        for box in column:
            ranks = tuple(rows[index]["rank"] for index in box.lanes)
            corners = rectangle(left, box.top, right, box.bottom)
            frames.append(Polygon(corners, "box", "outline", opacity=opacity, tip=box.text, ranks=ranks))
            first = (box.top + box.bottom - LINE * (len(box.lines) - 1)) / 2
            for number, line in enumerate(box.lines):
                flow.labels.append(Label(middle, first + LINE * number, line, "middle", ranks=ranks))
            for index, y in box.lanes.items():
                tracks[index] += [(left, y), (right, y)]
        flow.height = max(flow.height, column[-1].bottom + MARGIN)
        left = right + gap
    return frames, tracks


def _stack(rows: Sequence[Row], room: list[float]) -> list[list[_Box]]:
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
        boxes[position] = []
        top = float(TOP)
        for itemset, indices in sorted(members.items(), key=lambda box: fmean(pull[index] for index in box[1])):
            box = _box(itemset, {index: room[index] for index in indices}, top)
            boxes[position].append(box)
            heights[position] |= box.lanes
            top = box.bottom + _SPACING
    return boxes


def _box(itemset: tuple[str, ...], room: dict[int, float], top: float) -> _Box:
    text = wording.visible(", ".join(itemset)) or "anything"
    lines = wrapped(text)
    filled = sum(room.values())
    height = max(filled, LINE * len(lines)) + 6
    lanes = {}
    y = top + (height - filled) / 2
    for index, own in room.items():
        lanes[index] = y + own / 2
        y += own
    return _Box(text, lines, top, top + height, lanes)


def _notes(result: Answer, rows: Sequence[Row]) -> list[str]:
    """Write the figures that stand at the end of each band."""
    columns = wording.columns(result, rows)
    about = "" if result.exact else "≈ "
    if result.question == "compare":
        styles = {"rank": "#{}", "before": f" · from {about}{{}}", "frequency": f" to {about}{{}}"}
    else:
        styles = {"rank": "#{}", "frequency": f" · {about}{{}}"}
        if result.length:
            styles |= {"lift": " · lift {}", "hop_lifts": " · lift {}", "reverse_lift": ", reversed {}"}
    notes = []
    for index, row in enumerate(rows):
        cells = {key: columns[key].cells[index] for key in styles if key in columns}
        note = "".join(styles[key].format(cell) for key, cell in cells.items() if cell)
        if row.get("within_chance"):
            note += " · may be chance"
        notes.append(note)
    return notes


def _band(track: list[Point], thickness: float) -> list[Point]:
    """Outline a band that eases from each point of `track` to the next, and keeps its thickness on a slope."""
    upper = []
    lower = []
    for (x0, y0), (x1, y1) in pairwise(track):
        steps = 1 if y0 == y1 else 32
        for step in range(steps + 1):
            along = step / steps
            x = x0 + (x1 - x0) * along
            y = y0 + (y1 - y0) * along * along * (3 - 2 * along)
            angle = math.atan2((y1 - y0) * 6 * along * (1 - along), x1 - x0)
            across = -math.sin(angle) * thickness / 2
            down = math.cos(angle) * thickness / 2
            upper.append((x - across, y - down))
            lower.append((x + across, y + down))
    return upper + lower[::-1]
