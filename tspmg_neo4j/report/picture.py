"""The picture of a result, and that picture as a matplotlib figure."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tspmg_neo4j.answers import Answer, Row
from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.report import wording
from tspmg_neo4j.report.drawing import MARGIN, PALETTE, Disc, Drawing, Label, Line, Polygon
from tspmg_neo4j.report.flow import draw_flow
from tspmg_neo4j.report.series import draw_series
from tspmg_neo4j.report.terms import Terms
from tspmg_neo4j.report.theme_map import draw_map

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DEFAULT_ROWS = 20
MAX_ROWS = 200
DPI = 96
_POINTS = 72 / DPI  # in a pixel
_ALIGNMENTS = {"start": "left", "middle": "center", "end": "right"}


def draw(result: Answer, rows: int = DEFAULT_ROWS, terms: Terms | None = None, among: Sequence[Row] = ()) -> Drawing:
    """Lay out the first `rows` rows under their title: themes as a map, a trend as lines, and others as a flow.

    With `among`, the rows are the first of that choice of the result's.
    """
    shown = (among or result.rows or result.like_with_like)[:rows]
    title = wording.title(result, len(shown)).removesuffix(": exact")
    if tuple(shown) != result.rows[: len(shown)]:
        title = title.removeprefix("The first ")
    drawing = Drawing(title)
    drawing.write(Label(MARGIN, 22, drawing.title, size=15))
    if not shown:
        return drawing
    if result.question == "themes":
        drawing.height = 40
        scale = math.sqrt(max(len(shown), 8) / DEFAULT_ROWS)
        draw_map(result, shown, drawing, 1000 * scale, 700 * scale)
    elif result.question == "trend":
        draw_series(result, shown, drawing)
    else:
        draw_flow(result, shown, terms or Terms.of_result(result), drawing)
    return drawing


def plot(result: Answer, rows: int = DEFAULT_ROWS) -> Figure:
    """Return what `draw` lays out as a figure.

    The figure is pyplot's: a notebook shows it, as does `pyplot.show()`, and its `savefig` writes PNG, SVG or PDF.
    """
    if not 1 <= rows <= MAX_ROWS:
        raise TspmgError(f"A picture shows from 1 to {MAX_ROWS} rows, not {rows}.")
    try:
        from matplotlib import pyplot
    except ImportError as missing:
        raise TspmgError('plot needs matplotlib: install this package with its extra "plot".') from missing

    drawing = draw(result, rows)
    figure = pyplot.figure(figsize=(drawing.width / DPI, drawing.height / DPI), dpi=DPI, facecolor="white")
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, drawing.width), ylim=(drawing.height, 0))
    axes.set_axis_off()
    for mark in drawing.marks:
        axes.add_patch(_patch(mark))
    for label in drawing.labels:
        _write(axes, label)
    if "inline" in pyplot.get_backend():
        pyplot.close(figure)  # a notebook would show it twice: as the cell's value, and as an open figure
    return figure


def _patch(mark: Polygon | Line | Disc) -> Any:
    from matplotlib import patches

    if isinstance(mark, Disc):
        fill = PALETTE[mark.fill].light
        return patches.Circle((mark.x, mark.y), mark.radius, facecolor=fill, alpha=mark.opacity)
    if isinstance(mark, Line):
        stroke: Any = {"edgecolor": PALETTE[mark.colour].light, "linewidth": mark.width * _POINTS}
        return patches.Polygon(mark.points, closed=False, fill=False, alpha=mark.opacity, **stroke)
    fill = PALETTE[mark.fill].light
    outline = PALETTE[mark.outline].light if mark.outline else "none"
    return patches.Polygon(mark.points, facecolor=fill, edgecolor=outline, alpha=mark.opacity, linewidth=_POINTS)


def _write(axes: Any, label: Label) -> None:
    from matplotlib import patheffects

    text = axes.text(
        label.x,
        label.y,
        label.text,
        color=PALETTE[label.colour].light,
        fontsize=label.size * _POINTS,
        fontweight="bold" if label.bold else "normal",
        horizontalalignment=_ALIGNMENTS[label.anchor],
        verticalalignment="center_baseline",
        parse_math=False,  # a `$` in an item is text
        usetex=False,
    )
    if label.halo:
        text.set_path_effects([patheffects.withStroke(linewidth=2, foreground="white", alpha=0.7)])
