"""Lays out a trend's rows as lines: all in one picture, one as a chart with axes, or one as small as a word.

Each line has a scale of its own, from 0. Periods too small to mean anything are left out.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from tspmg_neo4j.answers import Answer, Row
from tspmg_neo4j.report import wording
from tspmg_neo4j.report.drawing import (
    LINE,
    MARGIN,
    TOP,
    Disc,
    Drawing,
    Label,
    Line,
    Point,
    Polygon,
    rectangle,
    text_width,
    wrapped,
)
from tspmg_neo4j.report.periods import drawn_periods

_WIDTH = 320
_HEIGHT = 38
_GAP = 8
_MOST_DOTS = 40


@dataclass(frozen=True)
class _Axes:
    """Turns the figures of the periods into points in a rectangle."""

    result: Answer
    left: float
    top: float
    right: float
    bottom: float
    peak: float

    def y(self, value: float) -> float:
        return self.bottom - (self.bottom - self.top) * min(1, value / (self.peak or 1))

    def points(self, values: Sequence[float]) -> list[Point]:
        places = drawn_periods(self.result)
        numbers = self.result.period_numbers
        first = numbers[places[0]]
        step = (self.right - self.left) / max(1, numbers[places[-1]] - first)
        return [(self.left + step * (numbers[place] - first), self.y(values[place])) for place in places]


def _peak(result: Answer, values: Sequence[float]) -> float:
    return max(values[place] for place in drawn_periods(result))


def _colour(row: Row) -> str:
    if row["within_chance"] is not False:
        return "muted"
    return "rising" if row["slope"] > 0 else "falling"


def draw_series(result: Answer, rows: Sequence[Row], drawing: Drawing) -> None:
    texts = [wrapped(wording.visible(row["text"]), 44) for row in rows]
    left = 2 * MARGIN + max(text_width(line) for lines in texts for line in lines)
    right = left + _WIDTH
    places = drawn_periods(result)
    drawing.write(Label(MARGIN, 46, "Each line has its own scale, from 0 to its peak.", colour="muted", size=11))
    for x, place in ((left, places[0]), (right, places[-1])):
        drawing.labels.append(Label(x, TOP - 12, result.periods[place], "middle", "muted"))
    slopes = wording.columns(result, rows)["slope"].cells
    about = "" if result.exact else "≈ "
    top: float = TOP
    for row, lines, slope in zip(rows, texts, slopes, strict=True):
        bottom = top + max(_HEIGHT, LINE * len(lines))
        middle = (top + bottom) / 2
        ranks = (row["rank"],)
        axes = _Axes(result, left, top + 3, right, bottom - 3, _peak(result, row["series"]))
        frame = rectangle(left, top, right, bottom)
        drawing.marks.append(Polygon(frame, "box", "outline", tip=" ".join(lines), ranks=ranks))
        drawing.marks.append(Line(axes.points(row["series"]), _colour(row), 2, ranks=ranks))
        for number, line in enumerate(lines):
            drawing.write(Label(MARGIN, middle + LINE * (number - (len(lines) - 1) / 2), line, ranks=ranks))
        note = f"{about}{slope} a {result.options['by']} · peak {wording.percent(axes.peak)}"
        if row["within_chance"]:
            note += " · may be chance"
        drawing.write(Label(right + 12, middle, note, colour="muted", size=11, ranks=ranks))
        top = bottom + _GAP
    drawing.height = top + MARGIN


def sparkline(result: Answer, row: Row, width: float = 96, height: float = 30) -> Drawing:
    places = drawn_periods(result)
    title = f"Its share from {result.periods[places[0]]} to {result.periods[places[-1]]}"
    axes = _Axes(result, 2, 3, width - 4, height - 3, _peak(result, row["series"]))
    points = axes.points(row["series"])
    area = [(points[0][0], axes.bottom), *points, (points[-1][0], axes.bottom)]
    colour = _colour(row)
    marks = Polygon(area, colour, opacity=0.13), Line(points, colour, 1.6), Disc(*points[-1], 2.2, colour)
    return Drawing(title, width, height, [*marks])


def history(result: Answer, row: Row, width: float, height: float = 210) -> Drawing:
    """Draw one row's frequency in each period, inside its interval."""
    chart = Drawing(f"The share of {wording.visible(row['text'])} in each {result.options['by']}", width, height)
    series = row["series"]
    highest = min(_peak(result, row["series_high"]), 1.6 * _peak(result, series))
    ticks = _ticks(highest or 0.01)
    texts = [f"{tick * 100:.6g}%" for tick in ticks]
    left = 10 + max(text_width(text, 11) for text in texts)
    axes = _Axes(result, left + 8, 10, width - 28, height - 26, ticks[-1])
    for tick, text in zip(ticks, texts, strict=True):
        y = axes.y(tick)
        chart.marks.append(Line([(left, y), (width - 4, y)], "outline", opacity=0.6))
        chart.labels.append(Label(left - 6, y, text, "end", "muted", 11))

    colour = _colour(row)
    points = axes.points(series)
    band = axes.points(row["series_high"]) + axes.points(row["series_low"])[::-1]
    chart.marks += [Polygon(band, colour, opacity=0.14), Line(points, colour, 2.2)]
    free_from = 0.0
    for place, (x, y) in zip(drawn_periods(result), points, strict=True):
        period = result.periods[place]
        if len(points) <= _MOST_DOTS:
            chart.marks.append(Disc(x, y, 3.5, colour, tip=f"{period}: {wording.percent(series[place])}"))
        label = Label(x, height - 10, period, "middle", "muted", 11)
        if free_from <= x - label.width / 2 and x + label.width / 2 <= width:
            chart.labels.append(label)
            free_from = x + label.width / 2 + 12
    return chart


def _ticks(highest: float) -> list[float]:
    """Return a few round values from 0 to `highest` or just beyond."""
    power = 10 ** math.floor(math.log10(highest / 4))
    step = next(size * power for size in (1, 2, 5, 10, 20) if 4 * size * power >= highest)
    return [step * number for number in range(math.ceil(highest / step) + 1)]
