"""Lays out a trend: each row's frequency in each period as a line, on a scale of its own from 0."""

from typing import Any

from tspmg_neo4j.answers import Answer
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
    Shape,
    rectangle,
    text_width,
    wrapped,
)

_WIDTH, _HEIGHT, _GAP = 320, 38, 8


def draw_series(result: Answer, rows: Any, drawing: Drawing) -> None:
    texts = [wrapped(wording.visible(row["text"]), 44) for row in rows]
    left = 2 * MARGIN + max(text_width(line) for lines in texts for line in lines)
    first, last = result.period_numbers[0], result.period_numbers[-1]
    xs = [left + _WIDTH * (number - first) / (last - first) for number in result.period_numbers]
    drawing.write(Label(MARGIN, 46, "Each line has its own scale, from 0 to its peak.", colour=MUTED, size=11))
    for x, period in ((left, result.periods[0]), (left + _WIDTH, result.periods[-1])):
        drawing.labels.append(Label(x, TOP - 12, period, centred=True, colour=MUTED))
    slopes = wording.columns(result, rows)["slope"].cells
    top: float = TOP
    for row, lines, slope in zip(rows, texts, slopes, strict=True):
        height, ranks, peak = max(_HEIGHT, LINE * len(lines)), (row["rank"],), max(row["series"])
        points = [
            (x, top + height - 3 - (height - 6) * value / peak) for x, value in zip(xs, row["series"], strict=True)
        ]
        colour = MUTED if row["within_chance"] else RISING if row["slope"] > 0 else FALLING
        frame = rectangle(left, top, left + _WIDTH, top + height)
        drawing.shapes += [
            Shape(frame, BOX, 1, OUTLINE, " ".join(lines), ranks),
            Shape(points, "none", 1, colour, ranks=ranks),
        ]
        middle = top + height / 2
        for number, line in enumerate(lines):
            drawing.write(Label(MARGIN, middle + LINE * (number - (len(lines) - 1) / 2), line, ranks=ranks))
        about, doubt = "" if result.exact else "≈ ", " · within chance" if row["within_chance"] else ""
        note = f"{about}{slope} a {result.options['by']} · peak {wording.percents([peak])[0]}{doubt}"
        drawing.write(Label(left + _WIDTH + 12, middle, note, colour=MUTED, size=11, ranks=ranks))
        top += height + _GAP
    drawing.height = top + MARGIN
