"""One graph in each form that a view can read, made in the database from the plain layout."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j.database.database import Database
from tspmg_neo4j.database.session import schema
from tspmg_neo4j.database.views.view import View
from tspmg_neo4j.graph import codec
from tspmg_neo4j.graph.build import build_graph
from tspmg_neo4j.reading.graph import Graph


class Form(NamedTuple):
    single: bool  # it holds one transaction a vertex, so it is given, and compared on, each vertex's items together
    store: str  # Cypher that stores the strings `own` of the vertex `n`
    options: dict[str, str] | None  # `None` for the user's own queries


_EACH = "UNWIND own AS one WITH n, [item IN split(one, '|') WHERE item <> ''] AS items"
_TAGS = "UNWIND items AS item MERGE (tag:Tag {name: item})"
_PLAIN = "SET n.transactions = own"
_NAME = {"items_property": "name"}

FORMS = {
    "plain": Form(False, _PLAIN, {}),
    "plain, single": Form(True, _PLAIN, {}),
    "JSON arrays": Form(False, """SET n.transactions = [one IN own | '["' + replace(one, '|', '", "') + '"]']""", {}),
    "flat list": Form(True, f"{_EACH} SET n.name = items", _NAME),
    "one string": Form(True, "SET n.name = own[0]", _NAME),
    "numbers": Form(True, f"{_EACH} SET n.name = [item IN items | $numbers[item]]", _NAME),
    "transaction nodes": Form(
        False, f"{_EACH} CREATE (n)-[:POSTED]->(:Post {{name: items}})", _NAME | {"transactions_via": "POSTED"}
    ),
    "relationships": Form(
        False, f"{_EACH} CREATE (n)-[:SAID {{name: items}}]->(n)", _NAME | {"transactions_on": "SAID"}
    ),
    "item nodes": Form(True, f"{_EACH} {_TAGS} CREATE (n)-[:TAGGED]->(tag)", _NAME | {"items_via": "TAGGED"}),
    "transaction and item nodes": Form(
        False,
        f"{_EACH} CREATE (n)-[:POSTED]->(post:Post) WITH * {_TAGS} CREATE (post)-[:TAGGED]->(tag)",
        _NAME | {"transactions_via": "POSTED", "items_via": "TAGGED"},
    ),
    "own Cypher": Form(False, _PLAIN, None),
}


def stored_view(db: Database, graph: Graph, name: str) -> View:
    """Return the view of `graph` in a form, which is stored under a label of its own unless it is there already."""
    form, label = FORMS[name], f"{name} {len(graph.names)}"
    if not db.connection.read("MATCH (done:Stored {label: $label}) RETURN done", label=label):
        db.load(_merged(graph) if form.single else graph, label=label, relationship_type="CITES")
        schema.make_unique(db.connection, "Tag", "name")
        items = graph.transactions.items.to_pylist()
        db.connection.auto_commit(
            f"MATCH (n:`{label}`) CALL (n) {{ WITH n, n.transactions AS own REMOVE n.transactions WITH n, own"
            f" {form.store} }} IN TRANSACTIONS OF 500 ROWS",
            numbers={item: number for number, item in enumerate(items)},
        )
        db.connection.write("CREATE (:Stored {label: $label})", label=label)
    if form.options is not None:
        return db.view(node_labels=label, relationship_types="CITES", **form.options)
    return own_cypher(db, label)


def own_cypher(db: Database, label: str) -> View:
    return db.cypher_view(
        edges=f"MATCH (a:`{label}`)-[:CITES]->(b) RETURN a.id AS source, b.id AS target",
        transactions=f"MATCH (n:`{label}`) UNWIND n.transactions AS items RETURN n.id AS vertex, items",
    )


def _merged(graph: Graph) -> Graph:
    """The same graph with each vertex's items as its one transaction."""
    transactions, vertices = graph.transactions, np.arange(len(graph.names))
    members = pc.take(transactions.items, transactions.members)
    lists = pa.LargeListArray.from_arrays(transactions.offsets[graph.transaction_offsets[0]], members)
    sources = np.repeat(vertices, np.diff(graph.edges[0].offsets))
    return Graph.of(
        build_graph(graph.names, [(sources, graph.edges[0].targets)], [(vertices, codec.from_lists(lists))])
    )
