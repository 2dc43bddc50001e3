"""A result as HTML: a self-contained page, or a cell of a notebook. The explorer uses the same templates."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from jinja2 import BaseLoader, Environment, PackageLoader, StrictUndefined

from tspmg_neo4j.answers import Answer, Pattern, Row
from tspmg_neo4j.report import periods, series, story, wording
from tspmg_neo4j.report.drawing import PALETTE, Drawing, theme_colour
from tspmg_neo4j.report.nodes import NodeDisplay, ShownEvidence
from tspmg_neo4j.report.picture import DEFAULT_ROWS, draw
from tspmg_neo4j.report.terms import Terms, capitalised
from tspmg_neo4j.report.theme_map import draw_map
from tspmg_neo4j.report.variety import varied_places

TOLD_ROWS = 100  # the sentences of later rows are tips on the table
PAGE_ROWS = 10_000  # a browser stalls on a much longer table
MAPPED_THEMES = {"wide": 24, "narrow": 12}


@dataclass(frozen=True)
class Background:
    """What a page shows beside the result, where it has the graph to ask."""

    themes: Answer | None = None
    theme_trend: Answer | None = None
    evidence: Mapping[Pattern, ShownEvidence] = field(default_factory=dict)
    note: str = ""  # why any of that is missing


def page(
    result: Answer,
    title: str | None = None,
    terms: Terms | None = None,
    display: NodeDisplay | None = None,
    background: Background | None = None,
) -> str:
    """Write one page that loads nothing: what was analysed, the picture, each row in words, and a sortable table.

    It names no vertex without a `display`.
    """
    terms = terms or Terms.of_result(result)
    background = background or Background()
    if result.question == "themes":
        background = replace(background, themes=result)
    rows = _with_top_vertices(result.rows[:PAGE_ROWS] or result.like_with_like, display)
    told = told_rows(result)
    has_flow = bool(rows) and result.question not in ("themes", "trend")
    return (
        templates()
        .get_template("page.html")
        .render(
            result=result,
            rows=rows,
            columns=wording.columns(result, rows),
            terms=terms,
            background=background,
            flow=draw(result, terms=terms, among=told) if has_flow else None,
            title=wording.visible(title) if title else story.heading(result),
            read=wording.named(result.read) if result.read else {},
            told=told,
        )
    )


def told_rows(result: Answer) -> tuple[Row, ...]:
    """Return the rows that a page puts into words. Of changes, those are the ones that do not repeat each other."""
    options = result.options
    rows = result.rows[:PAGE_ROWS]
    if result.question in ("compare", "trend") and not (options.get("named") or options.get("varied")):
        required = [item for name in ("include_items", "starts_with", "ends_with") for item in options.get(name, ())]
        places = varied_places([row["pattern"] for row in rows[: 10 * TOLD_ROWS]], required)
        rows = tuple(rows[place] for place in places)
    return rows[:TOLD_ROWS]


def _with_top_vertices(rows: tuple[Row, ...], display: NodeDisplay | None) -> list[Row]:
    """Return the rows with each `top_vertex` as it is shown, or without any."""
    tops = {}
    for index, row in enumerate(rows):
        name = row.get("top_vertex")
        position = row.get("top_position", 0)  # None for a node inside a hop, which has only its key to show
        if display and name and not (position is None and display.vertex_property):
            tops[index] = (position or 0, name)
    shown = display.look_up(tops.values()) if display else {}
    texts = {index: shown[top].text for index, top in tops.items()}
    return [{**row, "top_vertex": texts.get(index)} for index, row in enumerate(rows)]


def notebook_html(result: Answer) -> str:
    """Write the first rows as a table that takes the notebook's own style."""
    rows = result.rows[:DEFAULT_ROWS] or result.like_with_like
    template = templates().get_template("notebook.html")
    return template.render(result=result, rows=rows, columns=wording.columns(result, rows))


def maps(themes: Answer) -> tuple[Drawing, Drawing]:
    """Return the map for a wide screen, and one of fewer themes for a narrow one."""
    wide = Drawing("A map of the themes", height=0)
    narrow = Drawing(wide.title, height=0)
    rows = themes.rows[: MAPPED_THEMES["wide"]]
    draw_map(themes, rows, wide, 940, min(700, 380 + 30 * len(rows)))
    rows = themes.rows[: MAPPED_THEMES["narrow"]]
    draw_map(themes, rows, narrow, 350, 260 + 75 * math.ceil(len(rows) / 2))
    return wide, narrow


def theme_trends(trend: Answer | None) -> dict[str, Row]:
    """Return the rows of a trend of themes by the themes' names."""
    rows = trend.rows if trend else ()
    return {item: row for row in rows for itemset in row["pattern"] for item in itemset}


@cache
def templates() -> Environment:
    return environment(PackageLoader("tspmg_neo4j.report"))


def environment(loader: BaseLoader) -> Environment:
    """Return the templates of `loader`, with the wording and the drawings at hand. All text is escaped."""
    made = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    helpers: dict[str, Any] = {"wording": wording, "story": story, "series": series, "periods": periods}
    helpers |= {"maps": maps, "theme_trends": theme_trends, "theme_colour": theme_colour, "palette": PALETTE}
    made.globals |= helpers | {"mapped_themes": MAPPED_THEMES}
    made.filters |= {"visible": wording.visible, "percent": wording.percent, "lift": wording.lift}
    made.filters |= {"capitalised": capitalised, "points": _points, "kind": _kind}
    return made


def _points(points: list[tuple[float, float]]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def _kind(mark: object) -> str:
    return type(mark).__name__
