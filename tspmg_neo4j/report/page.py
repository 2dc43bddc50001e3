"""A result as HTML: a self-contained page, or a cell of a notebook. The explorer uses the same templates."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from tspmg_neo4j.answers import Answer, Pattern, Row
from tspmg_neo4j.report import periods, series, story, wording
from tspmg_neo4j.report.drawing import PALETTE, Drawing, theme_colour
from tspmg_neo4j.report.nodes import NodeDisplay, ShownEvidence
from tspmg_neo4j.report.picture import DEFAULT_ROWS, draw
from tspmg_neo4j.report.terms import Terms, capitalised
from tspmg_neo4j.report.theme_map import draw_map

TOLD_ROWS = 100  # the sentences of later rows are tips on the table
PAGE_ROWS = 10_000  # a browser stalls on a much longer table
MAPPED_THEMES = 24
MAPPED_ON_A_PHONE = 12


@dataclass(frozen=True)
class Background:
    """What a page shows beside the result, where it has the graph to ask."""

    themes: Answer | None = None
    theme_trend: Answer | None = None
    evidence: Mapping[Pattern, ShownEvidence] = field(default_factory=dict)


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
            flow=draw(result, terms=terms) if has_flow else None,
            title=wording.visible(title) if title else story.heading(result),
            read=wording.named(result.read) if result.read else {},
            told=TOLD_ROWS,
        )
    )


def _with_top_vertices(rows: tuple[Row, ...], display: NodeDisplay | None) -> list[Row]:
    """Return the rows with each `top_vertex` as it is shown, or without any."""
    tops = [(row.get("top_position") or 0, row.get("top_vertex") or "") for row in rows]
    shown = display.look_up(top for top in tops if top[1]) if display else {}
    texts = [shown[top].text if top in shown else None for top in tops]
    return [{**row, "top_vertex": text} for row, text in zip(rows, texts, strict=True)]


def notebook_html(result: Answer) -> str:
    """Write the first rows as a table that takes the notebook's own style."""
    rows = result.rows[:DEFAULT_ROWS] or result.like_with_like
    template = templates().get_template("notebook.html")
    return template.render(result=result, rows=rows, columns=wording.columns(result, rows))


def maps(themes: Answer) -> tuple[Drawing, Drawing]:
    """Return the map for a wide screen, and one of fewer themes for a narrow one."""
    wide, narrow = (Drawing("A map of the themes", height=0) for _ in range(2))
    rows = themes.rows[:MAPPED_THEMES]
    draw_map(themes, rows, wide, 940, min(700, 330 + 30 * len(rows)))
    rows = themes.rows[:MAPPED_ON_A_PHONE]
    draw_map(themes, rows, narrow, 350, 260 + 75 * math.ceil(len(rows) / 2))
    return wide, narrow


def theme_trends(trend: Answer | None) -> dict[str, Row]:
    """Return the rows of a trend of themes by the themes' names."""
    rows = trend.rows if trend else ()
    return {item: row for row in rows for itemset in row["pattern"] for item in itemset}


@cache
def templates() -> Environment:
    loader = PackageLoader("tspmg_neo4j.report")
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    helpers: dict[str, Any] = {"wording": wording, "story": story, "series": series, "periods": periods}
    helpers |= {"maps": maps, "theme_trends": theme_trends, "theme_colour": theme_colour, "palette": PALETTE}
    environment.globals |= helpers
    environment.filters |= {"visible": wording.visible, "percent": wording.percent, "lift": wording.lift}
    environment.filters |= {"capitalised": capitalised, "points": _points, "kind": _kind}
    return environment


def _points(points: list[tuple[float, float]]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def _kind(mark: object) -> str:
    return type(mark).__name__
