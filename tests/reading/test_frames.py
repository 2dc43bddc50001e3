import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from graph_contents import contents
from hypothesis import given
from hypothesis import strategies as st

from tspmg_neo4j import CancelledError, Graph, Monitor, TooLargeError, TspmgError

EDGES = pd.DataFrame({"source": [1, 2], "target": [2, 3]})
EXPECTED = ([("1", "2"), ("2", "3")], {"1": [["a", "b"], ["c"]], "2": [[]], "3": [["7"]]})
vertex = st.sampled_from("ABCDE")


@given(
    st.lists(st.tuples(vertex, vertex), max_size=12),
    st.lists(st.tuples(vertex, st.lists(st.sampled_from("xyz"), max_size=4)), max_size=8),
    st.sampled_from(["NATURAL", "REVERSE", "UNDIRECTED"]),
)
def test_any_graph_agrees_with_sets(edges, rows, orientation):
    frames = pd.DataFrame(edges, columns=["source", "target"]), pd.DataFrame(rows, columns=["vertex", "items"])
    graph = Graph.from_frames(*frames, orientation=orientation)
    held = {name: sorted(sorted(set(items)) for owner, items in rows if owner == name) for name, _ in rows}
    proper = [(a, b) for a, b in edges if a != b]
    forward = {(a, b) for a, b in proper if a in held and b in held}
    backward = {(b, a) for a, b in forward}
    kept = {"NATURAL": forward, "REVERSE": backward, "UNDIRECTED": forward | backward}[orientation]
    assert contents(graph) == (sorted(kept), held)
    assert vars(graph.read) == {
        "vertices": len(held),
        "edges": len(kept),
        "transactions": len(rows),
        "items": len({item for _, items in rows for item in items}),
        "self_loops": len(edges) - len(proper),
        "repeated_edges": len(proper) - len(set(proper)),
        "vertices_without_transactions": len({end for edge in edges for end in edge} - set(held)),
        "transactions_without_time": 0,
        "repeated_records": 0,
        "unnamed_records": 0,
    }
    assert contents(Graph.from_frames(*graph.to_frames())) == contents(graph)


@pytest.mark.parametrize(
    "transactions",
    [
        pd.DataFrame({"vertex": [1, 1, 2, 3], "items": ["a| b", "c", None, "7"]}),
        pd.DataFrame({"Vertex ": ["1", 1, 2.0, " 3"], "ITEMS": [{"a", "b"}, "c", np.nan, (7,)]}),
        pd.DataFrame({"vertex": [1, 1, 2, None, 3], "items": [np.array(["a", "b"]), ["c"], [], None, [7.0]]}),
        pd.DataFrame({"vertex": [1, 1, 2, 3], "items": ["a|b", "c", "", "7"]}).astype("category"),
        pd.DataFrame({"vertex": [1, 1, 2, 3], "items": ["a|b", "c", "", "7"]}).set_index("vertex"),
        pd.DataFrame({"vertex": [1, 3, 1, 2, 1], "transaction": [1, 1, 2, 1, 1], "item": ["a", 7, "c", None, "b"]}),
        pa.table({"vertex": [1, 1, 2, 3], "items": pa.array(['["a", "b"]', "c", "", "7"], pa.string_view())}),
        {"vertex": [1, 1, 2, 3], "items": [frozenset("ab"), ["c"], [], 7]},
    ],
)
def test_frames_as_people_hold_them(transactions):
    assert contents(Graph.from_frames(EDGES, transactions)) == EXPECTED


def test_columns_by_option():
    edges = EDGES.set_axis(["to", "from"], axis=1)
    rows = {"user": [1, 1, 2], "tag": ["a|b", "c", "d"]}
    named = {"source_column": "from", "target_column": "to", "vertex_column": "user", "items_column": "tag"}
    assert contents(Graph.from_frames(edges, rows, **named)) == ([("2", "1")], {"1": [["a", "b"], ["c"]], "2": [["d"]]})
    grouped = Graph.from_frames(edges, rows, **named, transaction_column="user")
    assert contents(grouped)[1] == {"1": [["a|b", "c"]], "2": [["d"]]}


@pytest.mark.parametrize(
    ("transactions", "message"),
    [
        ({"vertx": [1], "items": ["a"]}, 'no column "vertex" in the transactions.*Did you mean "vertx"'),
        ({"vertex": [1, None], "items": ["a", "b"]}, "Row 2 .* has 'b' but nothing under \"vertex\""),
        ({"vertex": [1], "item": ["a"]}, 'no "transaction"'),
        ({"vertex": [1, 2], "items": ["a"]}, "differ in length"),
        ({"vertex": ["1.0", "2.0"], "items": ["a", "b"]}, "edges has '1' where the transactions has '1.0'"),
        ({"vertex": [1], "items": [[["a"], ["b"]]]}, "text or numbers"),
        ({"vertex": [1, 2], "items": [{"a": 1}, "b"]}, "neither text nor a number"),
        ({"vertex": [1], "items": ["\ud800"]}, "neither text nor a number"),
        ("transactions.csv", "as a pandas frame or an Arrow table"),
    ],
)
def test_refusals(transactions, message):
    with pytest.raises(TspmgError, match=message):
        Graph.from_frames(EDGES, transactions)


def test_numbers_that_only_look_alike_stay_apart():
    big = 2**60
    edges = {"source": ["7", "007", str(big)], "target": ["007", "7", "7"]}
    graph = Graph.from_frames(edges, {"vertex": ["7", "007", str(big + 1)], "items": ["a", "b", "c"]})
    assert contents(graph)[0] == [("007", "7"), ("7", "007")]


def test_the_limit_holds_in_the_long_form():
    with pytest.raises(TooLargeError):
        Graph.from_frames(EDGES, pd.DataFrame({"vertex": 1, "transaction": 1, "item": range(100_001)}))


def test_reading_can_be_cancelled():
    monitor = Monitor()
    monitor.cancel()
    with pytest.raises(CancelledError):
        Graph.from_frames(EDGES, {"vertex": [1], "items": ["a"]}, monitor=monitor)


def test_networkx():
    network = nx.MultiDiGraph([(1, 2), (1, 2), (2, 3), (3, 4)])
    nx.set_node_attributes(network, {1: [["a", "b"], "c"], 2: [[]], 3: "7"}, "transactions")
    graph = Graph.from_networkx(network)
    assert contents(graph) == EXPECTED
    assert (graph.read.repeated_edges, graph.read.vertices_without_transactions) == (1, 1)
    assert repr(graph) == "Graph(vertices=3, edges=2, transactions=4, items=4)"

    friends = nx.Graph([("x", "y")])
    nx.set_node_attributes(friends, {"x": {"a", "b"}, "y": ["c"]}, "likes")
    expected = ([("x", "y"), ("y", "x")], {"x": [["a", "b"]], "y": [["c"]]})
    assert contents(Graph.from_networkx(friends, items_property="likes")) == expected
    with pytest.raises(TspmgError, match="attributes are 'likes'"):
        Graph.from_networkx(friends)
    with pytest.raises(TspmgError, match="same name"):
        Graph.from_networkx(nx.Graph([(1, "1")]))
