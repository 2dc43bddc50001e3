"""A Neo4j database, as the package's users see it."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self, Unpack

import neo4j

from tspmg_neo4j.database.describing.from_options import label_definition, path_definition
from tspmg_neo4j.database.describing.options import CypherQueries, PathOptions, ViewOptions
from tspmg_neo4j.database.session.connection import Connection
from tspmg_neo4j.database.storing import features as stored_features
from tspmg_neo4j.database.storing import links
from tspmg_neo4j.database.storing import runs as stored_runs
from tspmg_neo4j.database.storing.clean import CleanReport, clean
from tspmg_neo4j.database.storing.options import FeatureWriteOptions, LoadOptions
from tspmg_neo4j.database.views.view import DeclaredView, View
from tspmg_neo4j.keywords import CypherKeywords, LoadKeywords, PositionKeywords, ViewKeywords
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.result import Result

if TYPE_CHECKING:
    import pandas as pd

    from tspmg_neo4j.database.inspecting.inspection import Inspection
    from tspmg_neo4j.database.storing.load import LoadReport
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
        from tspmg_neo4j.database.storing.load import load

        return load(self.connection, graph, LoadOptions.parse(options), monitor or Monitor())

    def parents(self, label: str) -> dict[str, list[str]]:
        """Return the parents of the items that were loaded with this label, as a view's option `broader` takes them."""
        from tspmg_neo4j.database.storing.load import stored_parents

        return stored_parents(self.connection, label)

    def view(self, **options: Unpack[ViewKeywords]) -> View:
        """Describe a graph in which every hop has the same edges. Nothing is read yet.

        Args:
            options: Those of `ViewOptions`: the labels, the edges, and where the transactions are.

        >>> db.view(node_labels="User", relationship_types="FOLLOWS", transactions_via="POSTED", items_property="tags")
        View(User nodes joined by FOLLOWS; each has a transaction for each node via POSTED, with items from tags)
        """
        view = DeclaredView(label_definition(self.connection, ViewOptions.parse(options)))
        return _made_by(view, "view", options)

    def path_view(
        self,
        path: str,
        positions: Mapping[str, PositionKeywords],
        *,
        parameters: Mapping[str, Any] | None = None,
        weight_property: str | Sequence[str] | None = None,
        count_edges: bool = False,
    ) -> View:
        """Describe paths through several kinds of node. Nothing is read yet, and the path gives the length.

        Args:
            path: As in Cypher, with labels, types, and a `WHERE` of comparisons inside the brackets.
            positions: For some variables of the path, its two ends among them, their `PositionOptions`.
            parameters: The value of each `$name`.
            weight_property: Weigh edges by a property of their relationships: `count` for every hop, `r.count` for the
                hop that has `r`, or a list for several hops.
            count_edges: Weigh each edge by the number of its matches.

        >>> db.path_view(
        ...     "(buyer:Customer)-[:PLACED]->()-[:CONTAINS]->(product:Product WHERE product.price > $least)",
        ...     {"buyer": {"items_property": ["plan", "country"]}, "product": {"items_property": "tags"}},
        ...     parameters={"least": 100},
        ... ).positions
        ('buyer', 'product')
        """
        given = {
            "path": path,
            "positions": positions,
            "parameters": parameters,
            "weight_property": weight_property,
            "count_edges": count_edges or None,
        }
        view = DeclaredView(path_definition(self.connection, PathOptions.parse(given)))
        return _made_by(view, "path_view", given)

    def cypher_view(
        self,
        *,
        edges: str | Sequence[str],
        transactions: str | Sequence[str],
        positions: Mapping[str, str] | None = None,
        parameters: Mapping[str, Any] | None = None,
        **options: Unpack[CypherKeywords],
    ) -> View:
        """Describe a graph by your own read-only queries. Nothing is read yet.

        Args:
            edges: A query that returns `source, target`. With `positions`, a list with one for each hop.
            transactions: One that returns `vertex, items`, and perhaps `transactionKey` and `time`. With `positions`,
                a list with one for each.
            positions: The name of each position of a path, and the kind of its vertices.
            parameters: The value of each `$name`.
            options: Those of `CypherOptions`, such as `separator`.

        >>> db.cypher_view(
        ...     edges="RETURN 1 AS source, 2 AS target",
        ...     transactions="UNWIND [1, 2] AS vertex RETURN vertex, 'a' AS items",
        ... ).project()
        Graph(vertices=2, edges=1, transactions=2, items=1)
        """
        from tspmg_neo4j.database.views.cypher_view import CypherView

        queries = {"edges": edges, "transactions": transactions}
        given = {**queries, "positions": positions, "parameters": parameters, **options}
        return _made_by(CypherView(self.connection, CypherQueries.parse(given)), "cypher_view", given)

    def inspect(self) -> Inspection:
        """List the labels, relationships and properties that could hold items, and suggest up to three views.

        >>> _ = db.load(tspmg.datasets.paper_example(), label="Paper", relationship_type="CITES")
        >>> db.inspect().views[0]["python"]
        'db.view(node_labels="Paper", relationship_types="CITES")'
        """
        from tspmg_neo4j.database.inspecting.inspection import inspect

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

    def link(self, name: str, view: View, top: int = 25, *, monitor: Monitor | None = None) -> links.LinkReport:
        """Join a stored run to your own nodes, in place of its earlier links. A linked node needs `DETACH DELETE`.

        This makes `(:TspmgPattern)-[:CARRIED_BY {position, share}]->(node)`, and where items are nodes,
        `(:TspmgItem)-[:STANDS_FOR]->(node)`.

        Args:
            name: The run, whose weighting and rules give the shares.
            view: The one that was mined.
            top: The most vertices for each position of each row: those with the largest shares of its support.

        >>> _ = db.load(tspmg.datasets.paper_example(), label="Paper", relationship_type="CITES")
        >>> papers = db.view(node_labels="Paper", relationship_types="CITES")
        >>> db.write(tspmg.mine(papers, length=1, k=3), "topics")
        >>> db.link("topics", papers, top=1)
        LinkReport(carried_by=6, stands_for=0, exact=True)
        """
        return links.link(self.connection, name, self.read(name), view, top, monitor)

    def write_features(
        self,
        view: View,
        features: pd.DataFrame,
        property: str,
        *,
        overwrite: bool = False,
        monitor: Monitor | None = None,
    ) -> stored_features.FeatureReport:
        """Store each row of a frame of features on its node, as one list of floats.

        Args:
            view: The one that the features came from.
            features: As `tspmg.features` returns them. The index has the vertices' keys, and the position's name.
            property: Where the lists go. Those that an earlier call left there, on nodes of these labels, are removed.
            overwrite: Replace values that this call did not write. Without it, any such value is an error.

        >>> _ = db.load(tspmg.datasets.paper_example(), label="Paper", relationship_type="CITES")
        >>> papers = db.view(node_labels="Paper", relationship_types="CITES")
        >>> db.write_features(papers, tspmg.features(papers, [["i1", "i2"], ["i1", "i3"]]), "patterns")
        FeatureReport(nodes=4, columns=2, missing=0)
        """
        options = FeatureWriteOptions.parse({"property": property, "overwrite": overwrite})
        return stored_features.write_features(view, features, options, monitor or Monitor())

    def runs(self) -> pd.DataFrame:
        """List the stored runs by name."""
        return stored_runs.listing(self.connection)

    def delete(self, name: str) -> None:
        """Remove a run with its patterns, items and links."""
        stored_runs.delete(self.connection, name)

    def clean(self, *, runs: bool = False, features: bool = False, monitor: Monitor | None = None) -> CleanReport:
        """Remove degree tables, and what crashed writes have left.

        Args:
            runs: Also remove all runs with their links, all jobs, and their constraints.
            features: Also remove the features that `write_features` has stored.
        """
        return clean(self.connection, runs, features, monitor or Monitor())


def _made_by(view: View, method: str, arguments: Mapping[str, Any]) -> View:
    view.made_by = method, {name: value for name, value in arguments.items() if value is not None}
    return view
