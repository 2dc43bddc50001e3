"""Lays out the flow of itemsets: a box for each itemset at each position, and a band through them for each row."""

import math
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean
from typing import Any

from tspmg_neo4j.answers import Answer, Row
from tspmg_neo4j.report import wording
from tspmg_neo4j.report.drawing import (
    BOX,
    FALLING,
    LINE,
    MARGIN,
    MUTED,
    OUTLINE,
    RISING,
    TOP,
    Drawing,
    Label,
    Point,
    Shape,
    rectangle,
    text_width,
    wrapped,
)
from tspmg_neo4j.report.series import draw_series

DEFAULT_ROWS = 20
# A band takes the first colour whose bound its lift, or its change, is below.
LIFT_COLOURS = (
    (0.95, "#d9924c", "lift below 0.95"),
    (1.25, "#a9b4c2", "to 1.25"),
    (2, "#6fb1d6", "to 2"),
    (5, "#3079b8", "to 5"),
    (math.inf, "#3b3a8f", "5 or more"),
)
CHANGE_COLOURS = ((0, FALLING, "fell"), (math.inf, RISING, "rose"))
SPACING, THICKEST = 6, 26


def draw(result: Answer, rows: int = DEFAULT_ROWS) -> Drawing:
    """Lay out the first `rows` rows. A band is as thick as its frequency, or its change in a comparison."""
    shown: Any = result.rows[:rows]
    flow = Drawing(wording.title(result, len(shown)).removesuffix(": exact"))
    flow.write(Label(MARGIN, 22, flow.title, size=15))
    if not shown:
        return flow
    if "series" in result.columns:
        draw_series(result, shown, flow)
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
    names = [wrapped(wording.visible(name))[0] for name in wording.position_names(result)]
    frames, left = [], float(MARGIN)
    for position, column in enumerate(boxes):
        right = left + max(
            60, text_width(names[position]), 20 + max(text_width(line) for box in column for line in box.lines)
        )
        middle = (left + right) / 2
        flow.labels.append(Label(middle, TOP - 12, names[position], centred=True, colour=MUTED))
        opacity = 0.9 if 0 < position < result.length else 1  # shows which band comes out where
        for box in column:
            ranks = tuple(shown[index]["rank"] for index in box.lanes)
            frames.append(Shape(rectangle(left, box.top, right, box.bottom), BOX, opacity, OUTLINE, box.text, ranks))
            first = (box.top + box.bottom - LINE * (len(box.lines) - 1)) / 2
            flow.labels += [
                Label(middle, first + LINE * n, line, True, ranks=ranks) for n, line in enumerate(box.lines)
            ]
            for index, y in box.lanes.items():
                tracks[index] += [(left, y), (right, y)]
        flow.height = max(flow.height, column[-1].bottom + MARGIN)
        left = right + gap

    for row, track, thick, note in zip(shown, tracks, thickness, _notes(result, shown), strict=True):
        value = min(row["hop_lifts"]) if row.get("hop_lifts") else 1 if row[colour_by] is None else row[colour_by]
        colour = next(colour for bound, colour, _ in colours if value < bound)
        x, y = track[-1]
        ranks = (row["rank"],)
        band = _band([*track, (x + 12, y)], thick)
        flow.shapes.append(Shape(band, colour, 0.72, tip=wording.visible(row["text"]), ranks=ranks))
        flow.write(Label(x + 18, y, note, colour=MUTED, size=11, ranks=ranks))
    flow.shapes += frames

    x = flow.write(Label(MARGIN, 46, f"Thickness: {'change' if compared else 'frequency'}", colour=MUTED, size=11))
    for _, colour, meaning in colours if result.length or compared else ():
        flow.shapes.append(Shape(rectangle(x + 8, 41, x + 22, 51), colour, 0.72))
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
            text = wording.visible(", ".join(itemset)) or "anything"
            lines, filled = wrapped(text), sum(room[index] for index in indices)
            height = max(filled, LINE * len(lines)) + 6
            y, lanes = top + (height - filled) / 2, {}
            for index in indices:
                lanes[index] = y + room[index] / 2
                y += room[index]
            boxes[position].append(_Box(text, lines, top, top + height, lanes))
            heights[position] |= lanes
            top += height + SPACING
    return boxes


def _notes(result: Answer, rows: tuple[Row, ...]) -> list[str]:
    """Write the figures that stand at the end of each band."""
    columns, about = wording.columns(result, rows), "" if result.exact else "≈ "
    if "before" in columns:
        styles = {"rank": "#{}", "before": f" · from {about}{{}}", "frequency": f" to {about}{{}}"}
    else:
        styles = {"rank": "#{}", "frequency": f" · {about}{{}}"}
        styles |= (
            {"lift": " · lift {}", "hop_lifts": " · lift {}", "reverse_lift": ", reversed {}"} if result.length else {}
        )
    styles["within_chance"] = " · within chance"
    parts = [[cell and styles[key].format(cell) for cell in columns[key].cells] for key in styles if key in columns]
    return list(map("".join, zip(*parts, strict=True)))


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
