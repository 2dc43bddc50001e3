"""The flow of itemsets as a matplotlib figure."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tspmg_neo4j.answers import Answer
from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.report.flow import DEFAULT_ROWS, draw

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DPI = 96
MAX_ROWS = 200


def plot(result: Answer, rows: int = DEFAULT_ROWS) -> Figure:
    """Draw the first `rows` patterns as bands from position to position, or a trend's as lines.

    The figure is pyplot's: a notebook shows it, as does `pyplot.show()`, and its `savefig` writes PNG, SVG or PDF.
    """
    if not 1 <= rows <= MAX_ROWS:
        raise TspmgError(f"A picture shows from 1 to {MAX_ROWS} rows, not {rows}.")
    try:
        from matplotlib import pyplot
    except ImportError as missing:
        raise TspmgError('plot needs matplotlib: install this package with its extra "plot".') from missing

    flow = draw(result, rows)
    figure = pyplot.figure(figsize=(flow.width / DPI, flow.height / DPI), dpi=DPI, facecolor="white")
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, flow.width), ylim=(flow.height, 0))
    axes.set_axis_off()
    for shape in flow.shapes:
        xs, ys = zip(*shape.points, strict=True)
        if shape.fill == "none":
            axes.plot(xs, ys, color=shape.outline, linewidth=1.5)
            continue
        axes.fill(xs, ys, facecolor=shape.fill, edgecolor=shape.outline, alpha=shape.opacity, linewidth=0.75)
    for label in flow.labels:
        axes.text(
            label.x,
            label.y,
            label.text,
            color=label.colour,
            fontsize=label.size * 72 / DPI,
            horizontalalignment="center" if label.centred else "left",
            verticalalignment="center_baseline",
            parse_math=False,  # a `$` in an item is text
            usetex=False,
        )
    if "inline" in pyplot.get_backend():
        pyplot.close(figure)  # a notebook would show it twice: as the cell's value, and as an open figure
    return figure
