"""A Neo4j database, as the package's users see it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self, Unpack

import neo4j

from tspmg_neo4j.database import runs as stored_runs
from tspmg_neo4j.database.clean import CleanReport, clean
from tspmg_neo4j.database.connection import Connection
from tspmg_neo4j.database.options import LoadOptions
from tspmg_neo4j.database.view import LabelView, View
from tspmg_neo4j.database.view_options import ViewOptions
from tspmg_neo4j.keywords import LoadKeywords, ViewKeywords
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.result import Result

if TYPE_CHECKING:
    import pandas as pd

    from tspmg_neo4j.database.inspection import Inspection
    from tspmg_neo4j.database.load import LoadReport
    from tspmg_neo4j.reading.graph import Graph


def connect(
    uri: str | neo4j.Driver | None = None,
    *,
    auth: Any = None,
    username: str | None = None,
    database: str | None = None,
    env_file: str | os.PathLike[str] | None = None,
) -> Database:
    """Connect to Neo4j by a URI, or through your own driver, which is never closed or changed.

    What is not given comes from `NEO4J_URI`, `NEO4J_USERNAME`, `NEO4J_PASSWORD` and `NEO4J_DATABASE`: in `env_file`,
    such as Aura's credentials file, or else in the environment. The environment is left out of it if you give a
    driver, or both `uri` and `auth`. Without a database name, the user's home database is used.
    """
    return Database(Connection.open(uri, auth, username, database, env_file))


class Database:
    """Loads graphs into one database, views them, and keeps results there. Use it in a `with` block."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.connection.close()

    def load(self, graph: Graph, *, monitor: Monitor | None = None, **options: Unpack[LoadKeywords]) -> LoadReport:
        """Merge a graph into the database, by `LoadOptions`. Loading twice is the same as loading once."""
        from tspmg_neo4j.database.load import load

        return load(self.connection, graph, LoadOptions.parse(options), monitor or Monitor())

    def view(self, **options: Unpack[ViewKeywords]) -> View:
        """Describe a graph by `ViewOptions`. Nothing is read yet."""
        return LabelView(self.connection, ViewOptions.parse(options))

    def cypher_view(
        self, *, edges: str, transactions: str, parameters: Mapping[str, Any] | None = None, separator: str = "|"
    ) -> View:
        """Describe a graph by two read-only queries, which return `source, target` and `vertex, items`."""
        from tspmg_neo4j.database.cypher_view import CypherView

        return CypherView(self.connection, edges, transactions, dict(parameters or {}), separator)

    def inspect(self) -> Inspection:
        """List the labels, relationship types and properties that could hold items, and suggest a view."""
        from tspmg_neo4j.database.inspection import inspect

        return inspect(self.connection)

    def check_write(self, name: str) -> None:
        """Raise now what `write` would raise after the mining. Nothing is changed."""
        stored_runs.check_write(self.connection, name)

    def write(self, result: Result, name: str) -> None:
        """Store a result as the run `name`. An earlier run of that name is replaced, whole or not at all."""
        stored_runs.write(self.connection, result, name)

    def read(self, name: str) -> Result:
        """Return the result that was stored as the run `name`."""
        return stored_runs.read(self.connection, name)

    def runs(self) -> pd.DataFrame:
        """List the stored runs by name."""
        return stored_runs.listing(self.connection)

    def delete(self, name: str) -> None:
        """Remove a run with its patterns and items."""
        stored_runs.delete(self.connection, name)

    def clean(self, *, runs: bool = False, monitor: Monitor | None = None) -> CleanReport:
        """Remove the degree tables, and with `runs` also all runs, jobs and their constraints. Loaded data stays."""
        return clean(self.connection, runs, monitor or Monitor())
