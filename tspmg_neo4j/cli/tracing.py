"""The commands that start from patterns, and lead back to the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

import tspmg_neo4j as tspmg
from tspmg_neo4j.cli import patterns
from tspmg_neo4j.cli.flags import Flag, Given, command, flags_of
from tspmg_neo4j.cli.output import ANY_FORMAT, OUTPUT, TABLE_OR_JSON, deliver, show, show_frame
from tspmg_neo4j.cli.questions import GRAPH, asked, graph
from tspmg_neo4j.cli.sources import FILE, database
from tspmg_neo4j.database.storing.options import FeatureWriteOptions, LinkOptions
from tspmg_neo4j.errors import Option, TspmgError
from tspmg_neo4j.options.tracing import ExplainOptions, FeatureOptions, MatchOptions, SupportOptions
from tspmg_neo4j.report import wording
from tspmg_neo4j.rows.notation import parse_pattern

if TYPE_CHECKING:
    import pandas as pd

PATTERNS = [
    click.Argument(["pattern"], type=parse_pattern, nargs=-1),
    Flag("from_file", "Question", "The patterns of a result that was saved with --format json.", type=FILE),
    Flag("from_run", "Question", "The patterns of this stored run.", metavar="NAME"),
]


def _given(given: Given) -> list[Any]:
    """Return the typed patterns as one list, and the results that are named."""
    found: list[Any] = [list(given["pattern"])] if "pattern" in given else []
    found += [patterns.read_result(given["from_file"])] if "from_file" in given else []
    found += [database(given).read(given["from_run"])] if "from_run" in given else []
    if not found:
        raise TspmgError('Name a pattern such as "(a, b) -> (c)", or give --from-file or --from-run.')
    return found


def _several(given: Given) -> Any:
    """A result that is given alone stays one, so that its weighting and rules can be used."""
    parts = _given(given)
    every = [part if isinstance(part, list) else [row["pattern"] for row in part.rows] for part in parts]
    return parts[0] if len(parts) == 1 else [pattern for some in every for pattern in some]


def _one(given: Given) -> Any:
    found = _several(given)
    if isinstance(found, list) and len(found) > 1:
        raise TspmgError("Name one pattern, or one result and its --rank.")
    return found[0] if isinstance(found, list) else found


@command(PATTERNS, flags_of(ExplainOptions, "Question"), TABLE_OR_JSON, GRAPH)
def explain(given: Given) -> None:
    """Show the vertices and paths behind a pattern."""
    options, pattern = asked(given, ExplainOptions), _one(given)
    explanation = tspmg.explain(graph(given), pattern, **options)
    show(given, explanation, repr(explanation))


@command(PATTERNS, flags_of(SupportOptions, "Question"), OUTPUT, GRAPH)
def support(given: Given) -> None:
    """Give the figures of patterns that you name."""
    options, named = asked(given, SupportOptions), _several(given)
    deliver(given, lambda: tspmg.support(graph(given), named, **options))


@command(PATTERNS, flags_of(MatchOptions, "Question"), ANY_FORMAT, GRAPH)
def matches(given: Given) -> None:
    """List the paths that carry a pattern."""
    options, pattern = asked(given, MatchOptions), _one(given)
    show_frame(given, tspmg.matches(graph(given), pattern, **options))


@command(
    PATTERNS,
    flags_of(FeatureOptions, "Question"),
    ANY_FORMAT,
    [Flag("write_property", "Output", "Print no features, but store them on the view's nodes.", metavar="NAME")],
    flags_of(FeatureWriteOptions, "Output", "overwrite"),
    GRAPH,
)
def features(given: Given) -> None:
    """Give each vertex's part in each pattern's support.

    There is a line for each vertex and pattern whose part is not 0.
    """
    options, named = asked(given, FeatureOptions), _several(given)
    if "write_property" in given:
        view = _view(given, "--write-property")
        frame = tspmg.features(view, named, **options)
        report = database(given).write_features(view, frame, given["write_property"], overwrite="overwrite" in given)
        show(given, vars(report), f"Wrote: {wording.figures(wording.named(report))}.")
    elif "overwrite" in given:
        raise TspmgError(Option("overwrite"), " needs ", Option("write_property"), ".")
    else:
        show_frame(given, _long_form(tspmg.features(graph(given), named, **options)))


@command([click.Argument(["name"])], flags_of(LinkOptions, "Links"), TABLE_OR_JSON, GRAPH)
def link(given: Given) -> None:
    """Join a stored run to the nodes that carry its patterns.

    Name the view that was mined. A linked node needs DETACH DELETE, until the run is deleted or `tspmg clean` is run.
    """
    options = asked(given, LinkOptions)
    view = _view(given, "A link")
    report = database(given).link(given["name"], view, **options)
    estimated = " The paths cannot be counted, so the shares are estimates." * (not report.exact)
    show(given, vars(report), f"Linked: CARRIED_BY {report.carried_by:,}, STANDS_FOR {report.stands_for:,}.{estimated}")


def _view(given: Given, user: str) -> Any:
    if not given.keys() & {"node_labels", "path"}:
        raise TspmgError(f"{user} is for nodes in Neo4j, so it needs --node-labels or --path.")
    return graph(given)


def _long_form(frame: Any) -> pd.DataFrame:
    import pandas as pd

    cells = frame.sparse.to_coo() if frame.size else None
    columns = (frame.index[cells.row], frame.columns[cells.col], cells.data) if cells is not None else ([], [], [])
    return pd.DataFrame(dict(zip(("vertex", "pattern", "support"), columns, strict=True)))


explain.epilog = support.epilog = matches.epilog = features.epilog = patterns.HELP
