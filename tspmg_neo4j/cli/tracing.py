"""The commands that start from patterns, and lead back to the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import tspmg_neo4j as tspmg
from tspmg_neo4j.cli import patterns
from tspmg_neo4j.cli.flags import Flag, Given, command, flags_of
from tspmg_neo4j.cli.output import ANY_FORMAT, OUTPUT, TABLE_OR_JSON, show, show_frame
from tspmg_neo4j.cli.questions import GRAPH, answer, asked, graph
from tspmg_neo4j.cli.runs import NAME
from tspmg_neo4j.cli.sources import database, names_nodes
from tspmg_neo4j.database.storing.options import FeatureWriteOptions, LinkOptions
from tspmg_neo4j.errors import Option, TspmgError
from tspmg_neo4j.options.tracing import ExplainOptions, FeatureOptions, MatchOptions, SupportOptions
from tspmg_neo4j.report import wording

if TYPE_CHECKING:
    import pandas as pd

PATTERNS = [patterns.PATTERN, *patterns.KEPT]
WRITE_PROPERTY: Flag[str] = Flag(
    "write_property", "Output", "Print no features, but store them on the view's nodes.", metavar="NAME"
)
OVERWRITE: Flag[bool] = flags_of(FeatureWriteOptions, "Output", "overwrite")[0]


@command(PATTERNS, flags_of(ExplainOptions, "Question"), TABLE_OR_JSON, GRAPH)
def explain(given: Given) -> None:
    """Show the vertices and paths behind a pattern."""
    options = asked(given, ExplainOptions)
    pattern = patterns.one(given)
    explanation = tspmg.explain(graph(given), pattern, **options)
    show(given, explanation, repr(explanation))


@command(PATTERNS, flags_of(SupportOptions, "Question"), OUTPUT, GRAPH)
def support(given: Given) -> None:
    """Give the figures of patterns that you name."""
    options = asked(given, SupportOptions)
    named = patterns.several(given)
    answer(given, lambda asked_graph: tspmg.support(asked_graph, named, **options))


@command(PATTERNS, flags_of(MatchOptions, "Question"), ANY_FORMAT, GRAPH)
def matches(given: Given) -> None:
    """List the paths that carry a pattern."""
    options = asked(given, MatchOptions)
    pattern = patterns.one(given)
    show_frame(given, tspmg.matches(graph(given), pattern, **options))


@command(PATTERNS, flags_of(FeatureOptions, "Question"), ANY_FORMAT, [WRITE_PROPERTY, OVERWRITE], GRAPH)
def features(given: Given) -> None:
    """Give each vertex's part in each pattern's support.

    There is a line for each vertex and pattern whose part is not 0.
    """
    options = asked(given, FeatureOptions)
    named = patterns.several(given)
    if WRITE_PROPERTY in given:
        view = _view(given, "--write-property")
        frame = tspmg.features(view, named, **options)
        report = database(given).write_features(view, frame, given[WRITE_PROPERTY], overwrite=OVERWRITE in given)
        show(given, vars(report), f"Wrote: {wording.figures(wording.named(report))}.")
    elif OVERWRITE in given:
        raise TspmgError(Option("overwrite"), " needs ", Option("write_property"), ".")
    else:
        show_frame(given, _long_form(tspmg.features(graph(given), named, **options)))


@command([NAME], flags_of(LinkOptions, "Links"), TABLE_OR_JSON, GRAPH)
def link(given: Given) -> None:
    """Join a stored run to the nodes that carry its patterns.

    Name the view that was mined. A linked node needs DETACH DELETE, until the run is deleted.
    """
    options = asked(given, LinkOptions)
    view = _view(given, "A link")
    report = database(given).link(given[NAME], view, **options)
    text = f"Linked: CARRIED_BY {report.carried_by:,}, STANDS_FOR {report.stands_for:,}."
    if not report.exact:
        text += " The paths cannot be counted, so the shares are estimates."
    show(given, vars(report), text)


def _view(given: Given, user: str) -> Any:
    if not names_nodes(given):
        raise TspmgError(f"{user} is for nodes in Neo4j, so it needs --node-labels or --path.")
    return graph(given)


def _long_form(frame: Any) -> pd.DataFrame:
    import pandas as pd

    if not frame.size:
        return pd.DataFrame({"vertex": [], "pattern": [], "support": []})
    cells = frame.sparse.to_coo()
    return pd.DataFrame({"vertex": frame.index[cells.row], "pattern": frame.columns[cells.col], "support": cells.data})


explain.epilog = support.epilog = matches.epilog = features.epilog = patterns.HELP
