"""The command that serves the explorer."""

from typing import Any

import tspmg_neo4j as tspmg
from tspmg_neo4j.cli.flags import Given, command, flags_of, switch
from tspmg_neo4j.cli.output import tell
from tspmg_neo4j.cli.questions import GRAPH, GROUPED, SINCE, UNTIL, graph
from tspmg_neo4j.cli.sources import EDGES, POSITIONS, SAVED, TRANSACTIONS, database, names_a_graph
from tspmg_neo4j.errors import Option, TspmgError
from tspmg_neo4j.explorer.options import ExploreOptions
from tspmg_neo4j.reading.options import FileOptions

DEMO = switch("demo", "The page", "Explore a generated library of papers. It needs no data and no Java.")
_DEMO_OPTIONS = {"title": "A made-up library", "noun": "papers", "verb": "cite", "show_keys": True}


@command([DEMO], flags_of(ExploreOptions, "The page", without=["at"]), GRAPH)
def explore(given: Given) -> None:
    """Click through a graph's patterns in a browser.

    With only a connection, the page offers the views that `tspmg inspect` suggests. It listens on 127.0.0.1, never
    writes to the database, and serves until Ctrl-C.
    """
    from tspmg_neo4j.explorer.launch import Explorer

    defaults = _DEMO_OPTIONS if DEMO in given else {}
    options = ExploreOptions.parse(defaults | given.keywords(ExploreOptions))
    with Explorer(_subject(given), options, _python(given)) as explorer:
        explorer.announce()
        tell("Press Ctrl-C to stop.")
        explorer.wait()


def _subject(given: Given) -> Any:
    if names_a_graph(given):
        if DEMO in given:
            raise TspmgError(Option("demo"), " has a graph of its own, so name no other.")
        return graph(given)
    stray = given.names - {"demo", "uri", "username", "database", "env_file", *ExploreOptions.model_fields}
    if stray:
        raise TspmgError(Option(min(stray)), " is for a graph that the flags name, and they name none.")
    return tspmg.datasets.demo_library() if DEMO in given else database(given)


def _python(given: Given) -> str:
    """Write the Python that makes the graph, unless it is a view, which says so itself, or has no short form."""
    from tspmg_neo4j.explorer.calls import python_call

    if any(flag in given for flag in (SINCE, UNTIL, GROUPED, POSITIONS)):
        return ""
    if DEMO in given:
        return "graph = tspmg.datasets.demo_library()"
    if SAVED in given:
        return f"graph = tspmg.Graph.open({str(given[SAVED])!r})"
    if EDGES in given:
        files = {"edges": given[EDGES], "transactions": given[TRANSACTIONS]}
        return f"graph = {python_call('tspmg.Graph.from_files', files | given.keywords(FileOptions))}"
    return ""
