"""Opens the database and the graph that the flags name. Both stay open until the command ends."""

from __future__ import annotations

import json
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import tspmg_neo4j as tspmg
from tspmg_neo4j.cli.flags import Flag, Given, flags_of, pick, spell
from tspmg_neo4j.database.view_options import ViewOptions
from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.reading.options import FileOptions

if TYPE_CHECKING:
    from tspmg_neo4j.database.database import Database
    from tspmg_neo4j.database.view import View
    from tspmg_neo4j.reading.graph import Graph

FILE = click.Path(exists=True, path_type=Path)


def _parameter(assignment: str) -> tuple[str, Any]:
    name, equals, value = assignment.partition("=")
    if not equals:
        raise click.BadParameter(f'"{assignment}" is not NAME=VALUE.')
    with suppress(ValueError):
        return name, json.loads(value)
    return name, value


CONNECTION = [
    Flag("uri", "Connection", "The address of Neo4j, in place of NEO4J_URI."),
    Flag("username", "Connection", "In place of NEO4J_USERNAME. The password is never a flag."),
    Flag("database", "Connection", "In place of NEO4J_DATABASE."),
    Flag("env_file", "Connection", "A file of the NEO4J_ variables, such as Aura's credentials file.", metavar="FILE"),
]
VIEW = flags_of(ViewOptions, "A graph in Neo4j", required=False)
CYPHER = [
    Flag("edges_query", "A graph from Cypher", "A read-only query that returns source, target."),
    Flag("transactions_query", "A graph from Cypher", "A read-only query that returns vertex, items."),
    Flag(
        "parameter",
        "A graph from Cypher",
        "A parameter of the queries. The value is JSON, or else text. [repeatable]",
        type=_parameter,
        metavar="NAME=VALUE",
        multiple=True,
    ),
]
FILE_OPTIONS = flags_of(FileOptions, "A graph in files")
FILES = [
    Flag("graph", "A graph in files", "A file that `tspmg project` saved.", type=FILE),
    Flag("edges", "A graph in files", "A file with the columns source, target.", type=FILE),
    Flag("transactions", "A graph in files", "A file with the columns vertex, items.", type=FILE),
    *FILE_OPTIONS,
]
_SHARED = [name for name in ViewOptions.model_fields if name in FileOptions.model_fields]
SOURCE = [*flags_of(ViewOptions, "A graph in Neo4j or in files", *_SHARED), *VIEW, *CYPHER, *FILES, *CONNECTION]

# The flags that choose each kind of graph → the others that it takes.
KINDS = {
    ("node_labels", "relationship_types"): set(ViewOptions.model_fields),
    ("edges_query", "transactions_query"): {"parameter", "separator"},
    ("edges", "transactions"): set(FileOptions.model_fields),
    ("graph",): set(),
}


def database(given: Given) -> Database:
    """Connect, once a command."""
    context = click.get_current_context()
    if "database" not in context.meta:
        settings = {flag.name: given.get(flag.name) for flag in CONNECTION if flag.name}
        context.meta["database"] = context.with_resource(tspmg.connect(**settings))
    return context.meta["database"]


def check_source(given: Given) -> None:
    """Refuse flags that name no graph, half of one, or two."""
    chosen = [kind for kind in KINDS if given.keys() & kind]
    if not chosen:
        raise TspmgError(
            "Name a graph: --node-labels and --relationship-types (`tspmg inspect` suggests some),"
            " --edges and --transactions, --edges-query and --transactions-query, or --graph."
        )
    kind = chosen[0]
    named = spell(next(name for name in kind if name in given))
    others = {name for other, options in KINDS.items() for name in (*other, *options)} - {*kind, *KINDS[kind]}
    for name in sorted(given.keys() & others):
        raise TspmgError(f"{spell(name)} does not go with {named}.")
    for name in set(kind) - given.keys():
        raise TspmgError(f"{named} needs {spell(name)} too.")


def source(given: Given) -> Graph | View:
    """Read the graph in files, or describe the one in the database."""
    check_source(given)
    if "graph" in given:
        return tspmg.Graph.open(given["graph"])
    if "edges" in given:
        return tspmg.Graph.from_files(given["edges"], given["transactions"], **pick(given, FileOptions))
    if "node_labels" in given:
        return database(given).view(**pick(given, ViewOptions))
    return database(given).cypher_view(
        edges=given["edges_query"],
        transactions=given["transactions_query"],
        parameters=dict(given.get("parameter", ())),
        **pick(given, ViewOptions),
    )
