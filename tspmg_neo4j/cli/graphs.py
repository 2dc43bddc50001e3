"""The commands that look at a graph, or move one."""

import shlex
from pathlib import Path
from typing import Any

import click

import tspmg_neo4j as tspmg
from tspmg_neo4j.cli.flags import Argument, Given, arguments, command, flags_of
from tspmg_neo4j.cli.output import ANY_FORMAT, FORMAT, TABLE_OR_JSON, check_writable, show, show_frame, tell
from tspmg_neo4j.cli.sources import (
    CONNECTION,
    FILE,
    FILE_OPTIONS,
    SOURCE,
    VIEW,
    connection_settings,
    database,
    source,
    source_arguments,
    view_options,
)
from tspmg_neo4j.database.describing.options import TableOptions
from tspmg_neo4j.database.storing.options import LoadOptions
from tspmg_neo4j.reading.options import FileOptions
from tspmg_neo4j.report.wording import figures, named, read_summary

DEGREE_ROWS = 20

EDGES_FILE: Argument[Path] = Argument("edges", type=FILE)
TRANSACTIONS_FILE: Argument[Path] = Argument("transactions", type=FILE)
SAVED_FILE: Argument[Path] = Argument("file", type=click.Path(dir_okay=False, path_type=Path))


@command(TABLE_OR_JSON, CONNECTION)
def inspect(given: Given) -> None:
    """List what a database holds, and suggest views that work."""
    found = database(given).inspect()
    connection = arguments(connection_settings(given))

    def as_command(view: dict[str, Any]) -> list[str]:
        words = ["tspmg", "mine", *source_arguments(view["options"]), *connection]
        if view["method"] == "view":  # a path has its own length
            words += ["--length", "1"]
        return [shlex.join(words)]

    show(given, found, found.text(as_command))


@command([EDGES_FILE, TRANSACTIONS_FILE], flags_of(LoadOptions, "In Neo4j"), FILE_OPTIONS, CONNECTION)
def load(given: Given) -> None:
    """Load a graph from two files into Neo4j.

    EDGES has the columns source, target, and TRANSACTIONS has vertex, items. Loading twice is the same as loading
    once, so a load that was interrupted can be run again.
    """
    options = given.parse(LoadOptions)
    db = database(given)
    graph = tspmg.Graph.from_files(given[EDGES_FILE], given[TRANSACTIONS_FILE], **given.keywords(FileOptions))
    tell(read_summary(graph.read))
    click.echo(f"Loaded: {figures(named(db.load(graph, **options.model_dump())))}.")


@command([SAVED_FILE], SOURCE)
def project(given: Given) -> None:
    """Save a graph in FILE, to mine it often with --graph."""
    check_writable(given[SAVED_FILE])
    found = source(given)
    graph = found if isinstance(found, tspmg.Graph) else found.project()
    tell(read_summary(graph.read))
    graph.save(given[SAVED_FILE])
    click.echo(f"Saved. Mine it with --graph {shlex.quote(str(given[SAVED_FILE]))}")


@command(flags_of(TableOptions, "Table"), VIEW, ANY_FORMAT, CONNECTION)
def degrees(given: Given) -> None:
    """Compute in Neo4j the table that steers the sampler.

    It stays on the vertices, for `tspmg mine --method sample --reuse-degrees`, until `tspmg clean`. The table shows
    the vertices with the largest entries; JSON and CSV have them all.
    """
    options = given.parse(TableOptions)
    frame = database(given).view(**view_options(given)).degrees(options.length, options.guide)
    if given[FORMAT] == "table" and len(frame) > DEGREE_ROWS:
        tell(f"The {DEGREE_ROWS} largest of {len(frame):,} vertices:")
        frame = frame.head(DEGREE_ROWS)
    show_frame(given, frame)
