"""A small graph that the database tests store in many forms, and a snapshot of a database."""

import pyarrow as pa

import tspmg_neo4j as tspmg

EDGES = [("a", "b"), ("b", "c"), ("c", "a"), ("a", "c"), ("c", "d"), ("d", "e"), ("b", "silent"), ("e", "d")]
SEVERAL = {
    "a": [["1", "2"], ["2"], ["2"]],
    "b": [["1"], []],
    "c": [["2", "3"], ["1", "2", "3"]],
    "d": [["3"]],
    "e": [["1", "3"], ["2"]],
    "silent": [],
}
SINGLE = {vertex: own[:1] for vertex, own in SEVERAL.items()}
PAPERS = {"node_labels": "Paper", "relationship_types": "CITES"}


def in_memory(transactions, edges=EDGES):
    rows = [(vertex, items) for vertex, own in transactions.items() for items in own]
    return tspmg.Graph.from_frames(
        pa.table({"source": [source for source, _ in edges], "target": [target for _, target in edges]}),
        pa.table({"vertex": [vertex for vertex, _ in rows], "items": [items for _, items in rows]}),
    )


def everything(cypher):
    return [
        cypher("MATCH (n) RETURN elementId(n) AS id, labels(n), properties(n) ORDER BY id"),
        cypher("MATCH (a)-[r]->(b) RETURN elementId(r) AS id, elementId(a), elementId(b), properties(r) ORDER BY id"),
        cypher("SHOW CONSTRAINTS YIELD name RETURN name ORDER BY name"),
        cypher("SHOW INDEXES YIELD name RETURN name ORDER BY name"),
    ]
