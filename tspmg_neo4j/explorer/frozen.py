"""The report of a result whose graph is at hand: it opens with the map, and its rows unfold to their evidence."""

from dataclasses import replace

import tspmg_neo4j as tspmg
from tspmg_neo4j.answers import Pattern
from tspmg_neo4j.database.views.view import View
from tspmg_neo4j.errors import TimeLimitError, TooLargeError, TspmgError
from tspmg_neo4j.explorer.address import Span
from tspmg_neo4j.explorer.inquiry import Inquiry
from tspmg_neo4j.explorer.options import ExploreOptions
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.reading.graph import Graph
from tspmg_neo4j.report.nodes import NodeDisplay, ShownEvidence
from tspmg_neo4j.report.page import Background, told_rows
from tspmg_neo4j.result import Result

UNFOLDED_ROWS = 20


def background_of(result: Result, source: Graph | View, display: NodeDisplay | None) -> Background:
    """Ask a graph for what its page shows. What it cannot give costs the page only that part."""
    if not isinstance(source, Graph | View):
        raise TspmgError(f"Expected a Graph or a view, not {type(source).__name__}.")
    monitor = Monitor()
    try:
        graph = source.project(monitor) if isinstance(source, View) else source
        evidence = evidence_of(result, graph, display, monitor)
    except (TooLargeError, TimeLimitError) as refusal:
        return Background(note=f"The map and the evidence are left out. {refusal.anonymous}")
    try:
        at = result.options.get("at", 0) if graph.positions else 0
        inquiry = Inquiry(graph, ExploreOptions.parse({"at": at, "exclude_items": result.options.get("exclude_items")}))
        background = atlas(inquiry, Span(), monitor, result if result.question == "themes" else None)
    except TspmgError as refusal:  # as for a span of time at a position that one hop does not have
        background = Background(note=f"The map is left out. {refusal.anonymous}")
    return replace(background, evidence=evidence)


def atlas(inquiry: Inquiry, span: Span, monitor: Monitor, themes: Result | None = None) -> Background:
    """Return the themes, with how each moves where there are times."""
    if inquiry.length == 0:
        return Background()
    if themes is None:
        themes = inquiry.answer(inquiry.themes(span), monitor)
    else:
        inquiry.remember(inquiry.themes(span), themes)
    if not (themes and inquiry.calendar):
        return Background(themes)
    return Background(themes, inquiry.answer(inquiry.theme_trend(themes, span), monitor))


def evidence_of(
    result: Result, graph: Graph, display: NodeDisplay | None, monitor: Monitor
) -> dict[Pattern, ShownEvidence]:
    """Explain the first rows, under the result's own weighting and rules."""
    if display is None or result.question == "themes":
        return {}
    rows = [row for row in (*told_rows(result)[:UNFOLDED_ROWS], *result.like_with_like) if row["support"]]
    explanations = [
        tspmg.explain(graph, replace(result, rows=(row,)), top=5, examples=3, monitor=monitor) for row in rows
    ]
    return {row["pattern"]: shown for row, shown in zip(rows, display.evidence(explanations), strict=True)}
