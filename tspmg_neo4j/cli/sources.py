"""Opens the database and the graph that the flags name. Both stay open until the command ends."""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import tspmg_neo4j as tspmg
from tspmg_neo4j.cli.flags import Flag, Given, arguments, flags_of, pick, spell
from tspmg_neo4j.database.describing.options import CypherOptions, PathOptions, ViewOptions
from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.reading.options import FileOptions

if TYPE_CHECKING:
    from tspmg_neo4j.database.database import Database
    from tspmg_neo4j.database.views.view import View
    from tspmg_neo4j.reading.graph import Graph

FILE = click.Path(exists=True, path_type=Path)


def _entries(text: str) -> dict[str, Any]:
    """Read NAME=VALUE, where the value is JSON or else text, or a JSON object of several."""
    name, equals, value = text.partition("=")
    if text.lstrip().startswith("{"):
        try:
            return json.loads(text)
        except ValueError as error:
            raise click.BadParameter(f"This is not a JSON object: {error}.") from None
    if not equals:
        raise click.BadParameter(f'"{text}" is not NAME=VALUE.')
    with suppress(ValueError):
        return {name: json.loads(value)}
    return {name: value}


def _mapping(name: str, section: str, help: str, metavar: str = "NAME=VALUE") -> Flag:
    return Flag(name, section, f"{help} [repeatable]", type=_entries, metavar=metavar, multiple=True)


CONNECTION = [
    Flag("uri", "Connection", "The address of Neo4j, in place of NEO4J_URI."),
    Flag("username", "Connection", "In place of NEO4J_USERNAME. The password is never a flag."),
    Flag("database", "Connection", "In place of NEO4J_DATABASE."),
    Flag("env_file", "Connection", "A file of the NEO4J_ variables, such as Aura's credentials file.", metavar="FILE"),
]
_IN_NEO4J, _OF_PATHS, _FROM_CYPHER = "A graph in Neo4j", "A graph of paths", "A graph from Cypher"
_PARAMETER = _mapping("parameter", _IN_NEO4J, "The value of a $name: JSON, or else text.")
_PARAMETER.opts.append("--parameters")
VIEW = [
    *flags_of(
        ViewOptions,
        _IN_NEO4J,
        *(n for n in ViewOptions.model_fields if n not in ("bands", "parameters")),
        required=False,
    ),
    _mapping("bands", _IN_NEO4J, "Bounds that turn a property's numbers into items, as age=[18,65].", "NAME=BOUNDS"),
    _PARAMETER,
]
PATHS = [
    *flags_of(PathOptions, _OF_PATHS, "path", required=False),
    _mapping(
        "positions",
        _OF_PATHS,
        "With --path, NAME.OPTION=VALUE says where a position's transactions are. With a file or query for each hop and"
        " each position, NAME=KIND names one. A JSON object gives all at once.",
    ),
]
CYPHER = [
    Flag("edges_query", _FROM_CYPHER, "A read-only query that returns source, target. [repeatable]", multiple=True),
    Flag(
        "transactions_query", _FROM_CYPHER, "A read-only query that returns vertex, items. [repeatable]", multiple=True
    ),
]
FILE_OPTIONS = flags_of(FileOptions, "A graph in files")
FILES = [
    Flag("graph", "A graph in files", "A file that `tspmg project` saved.", type=FILE),
    *(
        Flag(
            name, "A graph in files", f"A file with the columns {columns}. [repeatable]", metavar="PATH", multiple=True
        )
        for name, columns in (("edges", "source, target"), ("transactions", "vertex, items"))
    ),
    *FILE_OPTIONS,
]
_SHARED = [name for name in ViewOptions.model_fields if name in FileOptions.model_fields]
SOURCE = [
    *flags_of(FileOptions, "A graph in Neo4j or in files", *_SHARED),
    *(*VIEW, *PATHS, *CYPHER, *FILES, *CONNECTION),
]

# The flags that choose each kind of graph → the others that it takes.
_OF_A_VIEW = {"parameter", *ViewOptions.model_fields} - {"relationship_types", "edge_pattern"}
KINDS = {
    ("node_labels", "relationship_types"): _OF_A_VIEW,
    ("node_labels", "edge_pattern"): _OF_A_VIEW,
    ("edges_query", "transactions_query"): {"parameter", "positions", *CypherOptions.model_fields},
    ("edges", "transactions"): {"positions", *FileOptions.model_fields},
    ("graph",): set(),
    ("path", "positions"): {"parameter"},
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
    # The first kind that is named, where --node-labels and --positions each belong to several.
    first = next((kind[0] for kind in KINDS if kind[0] in given), None)
    kind = max(KINDS, key=lambda kind: (kind[0] == first, len(given.keys() & kind)))
    if not given.keys() & kind:
        raise TspmgError(
            "Name a graph: --node-labels and --relationship-types, or --path and --positions (`tspmg inspect` suggests"
            " some), --edges and --transactions, --edges-query and --transactions-query, or --graph."
        )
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
    positions, parameters = _positions(given), _merged(given, "parameter")
    if "edges" in given:
        files = list(given["edges"]), list(given["transactions"])
        return tspmg.Graph.from_files(*files, positions=positions, **pick(given, FileOptions))
    if "node_labels" in given:
        return database(given).view(**view_options(given))
    if "path" in given:
        return database(given).path_view(given["path"], positions or {}, parameters=parameters)
    queries = {"edges": given["edges_query"], "transactions": given["transactions_query"]}
    return database(given).cypher_view(
        **queries, positions=positions, parameters=parameters, **pick(given, CypherOptions)
    )


def view_options(given: Given) -> Given:
    """Return the options of `Database.view`. One --items-property is a name, and not a list of one."""
    options: Given = pick(given, ViewOptions) | {
        "bands": _merged(given, "bands"),
        "parameters": _merged(given, "parameter"),
    }
    if len(options.get("items_property", ())) == 1:
        options["items_property"] = options["items_property"][0]
    return options


def source_arguments(options: Mapping[str, Any]) -> list[str]:
    """Write the options of a view or a path view as the words of a command line."""
    positions = options.get("positions", {})
    entries = [
        f"{name}.{option}={json.dumps(value) if _entries(f'={value}') != {'': value} else value}"
        for name, own in positions.items()
        for option, value in own.items()
    ]
    return arguments({**options, "positions": entries + [f"{name}={{}}" for name in positions if not positions[name]]})


def _merged(given: Given, name: str) -> dict[str, Any] | None:
    return {key: value for entries in given.get(name, ()) for key, value in entries.items()} or None


def _positions(given: Given) -> dict[str, Any] | None:
    positions: dict[str, Any] = {}
    for key, value in (entry for entries in given.get("positions", ()) for entry in entries.items()):
        name, dot, option = key.rpartition(".")
        if "path" not in given or not dot:
            positions[key] = value
        elif not isinstance(own := positions.setdefault(name, {}), dict):
            raise TspmgError(f"With --path, give --positions as {name}.OPTION=VALUE.")
        elif (option := option.replace("-", "_")) == "items_property" and option in own:
            own[option] = [*([own[option]] if isinstance(own[option], str) else own[option]), value]
        else:
            own[option] = value
    return positions or None
