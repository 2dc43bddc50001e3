"""Opens the database and the graph that the flags name. Both stay open until the command ends."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

import tspmg_neo4j as tspmg
from tspmg_neo4j.cli.flags import Flag, Given, arguments, flags_of, spell
from tspmg_neo4j.database.describing.options import CypherOptions, PathOptions, ViewOptions, WeightOptions
from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.reading.options import FileOptions

if TYPE_CHECKING:
    from tspmg_neo4j.database.database import Database
    from tspmg_neo4j.database.views.view import View
    from tspmg_neo4j.reading.graph import Graph

FILE = click.Path(exists=True, path_type=Path)
Entries = Flag[tuple[dict[str, Any], ...]]
Texts = Flag[tuple[str, ...]]


def _json_or_text(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


def _entries(text: str) -> dict[str, Any]:
    """Read NAME=VALUE, where the value is JSON or else text, or a JSON object of several."""
    if text.lstrip().startswith("{"):
        try:
            return json.loads(text)
        except ValueError as error:
            raise click.BadParameter(f"This is not a JSON object: {error}.") from None
    name, equals, value = text.partition("=")
    if not equals:
        raise click.BadParameter(f'"{text}" is not NAME=VALUE.')
    return {name: _json_or_text(value)}


def _mapping(name: str, section: str, help: str, metavar: str = "NAME=VALUE") -> Entries:
    return Flag(name, section, f"{help} [repeatable]", type=_entries, metavar=metavar, multiple=True)


def _repeatable(name: str, section: str, help: str, metavar: str) -> Texts:
    return Flag(name, section, f"{help} [repeatable]", metavar=metavar, multiple=True)


CONNECTION: list[Flag[str]] = [
    Flag("uri", "Connection", "The address of Neo4j, in place of NEO4J_URI."),
    Flag("username", "Connection", "In place of NEO4J_USERNAME. The password is never a flag."),
    Flag("database", "Connection", "In place of NEO4J_DATABASE."),
    Flag("env_file", "Connection", "A file of the NEO4J_ variables, such as Aura's credentials file.", metavar="FILE"),
]

_IN_NEO4J = "A graph in Neo4j"
BANDS = _mapping("bands", _IN_NEO4J, "Bounds that turn a property's numbers into items, as age=[18,65].", "NAME=BOUNDS")
PARAMETER = _mapping("parameter", _IN_NEO4J, "The value of a $name: JSON, or else text.")
PARAMETER.opts.append("--parameters")
VIEW: list[Flag[Any]] = [
    *flags_of(ViewOptions, _IN_NEO4J, required=False, without=("bands", "parameters")),
    BANDS,
    PARAMETER,
]

_OF_PATHS = "A graph of paths"
PATH: Flag[str] = flags_of(PathOptions, _OF_PATHS, "path", required=False)[0]
POSITIONS = _mapping(
    "positions",
    _OF_PATHS,
    "With --path, NAME.OPTION=VALUE says where a position's transactions are. With a file or query for each hop and"
    " each position, NAME=KIND names one. A JSON object gives all at once.",
)

_FROM_CYPHER = "A graph from Cypher"
EDGES_QUERY = _repeatable("edges_query", _FROM_CYPHER, "A read-only query that returns source, target.", "TEXT")
TRANSACTIONS_QUERY = _repeatable(
    "transactions_query", _FROM_CYPHER, "A read-only query that returns vertex, items.", "TEXT"
)

_IN_FILES = "A graph in files"
SAVED: Flag[Path] = Flag("graph", _IN_FILES, "A file that `tspmg project` saved.", type=FILE)
EDGES = _repeatable("edges", _IN_FILES, "A file with the columns source, target.", "PATH")
TRANSACTIONS = _repeatable("transactions", _IN_FILES, "A file with the columns vertex, items.", "PATH")
FILE_OPTIONS = flags_of(FileOptions, _IN_FILES)

_SHARED = [name for name in ViewOptions.model_fields if name in FileOptions.model_fields]
SOURCE: list[Flag[Any]] = [
    *flags_of(FileOptions, "A graph in Neo4j or in files", *_SHARED),
    *VIEW,
    *(PATH, POSITIONS),
    *(EDGES_QUERY, TRANSACTIONS_QUERY),
    *(SAVED, EDGES, TRANSACTIONS),
    *FILE_OPTIONS,
    *CONNECTION,
]


class GraphKind(NamedTuple):
    """One way to name a graph."""

    needs: tuple[str, ...]
    takes: set[str]  # the flags that it may have beside those


_OF_A_VIEW = {"parameter", *ViewOptions.model_fields} - {"relationship_types", "edge_pattern"}
KINDS = [
    GraphKind(("node_labels", "relationship_types"), _OF_A_VIEW),
    GraphKind(("node_labels", "edge_pattern"), _OF_A_VIEW),
    GraphKind(("edges_query", "transactions_query"), {"parameter", "positions", *CypherOptions.model_fields}),
    GraphKind(("edges", "transactions"), {"positions", *FileOptions.model_fields}),
    GraphKind(("graph",), set()),
    GraphKind(("path", "positions"), {"parameter", *WeightOptions.model_fields}),
]


def connection_settings(given: Given) -> dict[str, Any]:
    """Return the arguments of `connect` that were given as flags."""
    return {flag.name: given[flag] for flag in CONNECTION if flag in given}


def database(given: Given) -> Database:
    """Connect, once a command."""
    context = click.get_current_context()
    if "database" not in context.meta:
        context.meta["database"] = context.with_resource(tspmg.connect(**connection_settings(given)))
    return context.meta["database"]


def names_files(given: Given) -> bool:
    return SAVED in given or EDGES in given or TRANSACTIONS in given


def names_nodes(given: Given) -> bool:
    """Whether the vertices of the graph are nodes in Neo4j, as those of files and of queries need not be."""
    return "node_labels" in given.names or PATH in given


def names_a_graph(given: Given) -> bool:
    return any(given.names.intersection(kind.needs) for kind in KINDS)


def check_source(given: Given) -> None:
    """Refuse flags that name no graph, half of one, or two."""
    if not names_a_graph(given):
        raise TspmgError(
            "Name a graph: --node-labels and --relationship-types, or --path and --positions (`tspmg inspect` suggests"
            " some), --edges and --transactions, --edges-query and --transactions-query, or --graph."
        )
    kind = _kind_meant(given.names)
    named = spell(next(name for name in kind.needs if name in given.names))
    of_any_graph = {name for other in KINDS for name in (*other.needs, *other.takes)}
    stray = (given.names & of_any_graph) - {*kind.needs, *kind.takes}
    if stray:
        raise TspmgError(f"{spell(min(stray))} does not go with {named}.")
    missing = set(kind.needs) - given.names
    if missing:
        raise TspmgError(f"{named} needs {spell(min(missing))} too.")


def _kind_meant(names: set[str]) -> GraphKind:
    """Return the first kind that is named. --node-labels and --positions each belong to several."""
    leading = next((kind.needs[0] for kind in KINDS if kind.needs[0] in names), None)
    return max(KINDS, key=lambda kind: (kind.needs[0] == leading, len(names.intersection(kind.needs))))


def source(given: Given) -> Graph | View:
    """Read the graph in files, or describe the one in the database."""
    check_source(given)
    if SAVED in given:
        return tspmg.Graph.open(given[SAVED])
    positions = _positions(given)
    parameters = _merged(given.every(PARAMETER))
    if EDGES in given:
        return tspmg.Graph.from_files(
            list(given[EDGES]), list(given[TRANSACTIONS]), positions=positions, **given.keywords(FileOptions)
        )
    if PATH in given:
        weights = given.keywords(WeightOptions)
        return database(given).path_view(given[PATH], positions or {}, parameters=parameters, **weights)
    if EDGES_QUERY in given:
        return database(given).cypher_view(
            edges=given[EDGES_QUERY],
            transactions=given[TRANSACTIONS_QUERY],
            positions=positions,
            parameters=parameters,
            **given.keywords(CypherOptions),
        )
    return database(given).view(**view_options(given))


def view_options(given: Given) -> dict[str, Any]:
    """Return the options of `Database.view`. One --items-property is a name, and not a list of one."""
    options = given.keywords(ViewOptions)
    options["bands"] = _merged(given.every(BANDS))
    options["parameters"] = _merged(given.every(PARAMETER))
    if len(options.get("items_property", ())) == 1:
        options["items_property"] = options["items_property"][0]
    return options


def source_arguments(options: Mapping[str, Any]) -> list[str]:
    """Write the options of a view or a path view as the words of a command line."""
    entries = []
    for name, own in options.get("positions", {}).items():
        entries += [f"{name}.{option}={_as_typed(value)}" for option, value in own.items()]
        if not own:
            entries.append(f"{name}={{}}")
    return arguments({**options, "positions": entries})


def _as_typed(value: Any) -> str:
    """Write a value so that it is read back as itself: text as it is, unless that would pass for JSON."""
    if isinstance(value, str) and _json_or_text(value) == value:
        return value
    return json.dumps(value)


def _merged(mappings: Iterable[dict[str, Any]]) -> dict[str, Any] | None:
    return {key: value for entries in mappings for key, value in entries.items()} or None


def _positions(given: Given) -> dict[str, Any] | None:
    positions: dict[str, Any] = {}
    for entries in given.every(POSITIONS):
        for key, value in entries.items():
            name, dot, option = key.rpartition(".")
            if PATH in given and dot:
                _set_option(positions, name, option.replace("-", "_"), value)
            else:
                positions[key] = value
    return positions or None


def _set_option(positions: dict[str, Any], name: str, option: str, value: Any) -> None:
    own = positions.setdefault(name, {})
    if not isinstance(own, dict):
        raise TspmgError(f"With --path, give --positions as {name}.OPTION=VALUE.")
    if option == "items_property" and option in own:
        earlier = [own[option]] if isinstance(own[option], str) else own[option]
        own[option] = [*earlier, value]
    else:
        own[option] = value
