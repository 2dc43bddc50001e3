"""Weights of edges and parents of items, from frames, files and NetworkX."""

import json
from collections import Counter

import networkx as nx
import pandas as pd
import pytest
from graph_contents import contents
from hypothesis import given
from hypothesis import strategies as st

from tspmg_neo4j import Graph, TspmgError, mine

HELD = {"vertex": [1, 2, 3], "items": ["a", "b", "b"]}
NUMBERED = "vertex,items\n1,a\n2,b\n3,b\n"
PAJEK = "*Vertices 3\n1 1\n2 2\n3 3\n"
vertex = st.integers(1, 3)


def weights(graph):
    names = graph.names.to_pylist()
    [hop] = graph.edges
    values = hop.weights if len(hop.weights) else [1] * len(hop.targets)
    return {names[a] + names[b]: weight for a, b, weight in zip(hop.sources, hop.targets, values, strict=True)}


@given(
    st.lists(st.tuples(vertex, vertex, st.sampled_from([0, 0.5, 1, 40]), st.sampled_from(["Directed", "Undirected"]))),
    st.sampled_from([None, "REVERSE", "UNDIRECTED"]),
    st.booleans(),
)
def test_weights_add_up(rows, orientation, counts):
    expected = Counter()
    for source, target, weight, kind in rows:
        both_ways = kind == "Undirected" or orientation == "UNDIRECTED"
        if source != target and (both_ways or orientation != "REVERSE"):
            expected[f"{source}{target}"] += 1 if counts else weight
        if source != target and (both_ways or orientation == "REVERSE"):
            expected[f"{target}{source}"] += 1 if counts else weight
    edges = pd.DataFrame(rows, columns=["source", "target", "n", "Type"])
    options = {"count_edges": True} if counts else {"weight_column": "n"}
    graph = Graph.from_frames(edges, HELD, orientation=orientation, **options)
    assert weights(graph) == +expected
    assert graph.origin.weighted == (set((+expected).values()) - {1} != set())
    assert weights(Graph.from_frames(*graph.to_frames())) == +expected


def test_a_weight_reaches_the_support():
    graph = Graph.from_frames({"source": [1, 1], "target": [2, 3], "n": [40, 2]}, HELD, weight_column="n")
    assert mine(graph, length=1, k=1).rows[0]["support"] == 42


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("Source;Target;Weight\n1;2; 2.5\n1;2;1e1\n", {}, {"12": 12.5}),
        ("source,target,weight\n1,2|3,2\n2,,\n", {}, {"12": 2, "13": 2}),
        ("% sym posweighted\n1 2 3\n", {"edges_header": "source,target,weight"}, {"12": 3, "21": 3}),
        ('{"source": 1, "target": [2, 3], "weight": [2, 0.5]}', {}, {"12": 2, "13": 0.5}),
        (pd.DataFrame({"source": [1], "target": [2], "weight": [3]}).to_parquet(), {}, {"12": 3}),
        (PAJEK + "*Arcs\n1 2 3\n1 2\n*Edges\n2 3 2\n", {}, {"12": 4, "23": 2, "32": 2}),
        ("%%MatrixMarket matrix coordinate real symmetric\n3 3 1\n2 1 .5\n", {}, {"12": 0.5, "21": 0.5}),
        (
            "%%MatrixMarket matrix coordinate real symmetric\n3 3 1\n2 1 .5\n",
            {"orientation": "UNDIRECTED"},
            {"12": 0.5, "21": 0.5},
        ),
    ],
    ids=["text", "several targets", "KONECT", "a list", "Parquet", "Pajek", "matrix", "matrix both ways"],
)
def test_weights_in_files(saved, text, options, expected):
    assert weights(Graph.from_files(*saved(text, NUMBERED), weight_column="weight", **options)) == expected


@pytest.mark.parametrize("orientation", [None, "UNDIRECTED"])
@pytest.mark.parametrize("write", [nx.generate_graphml, nx.generate_gexf, nx.generate_gml])
def test_weights_in_networks(saved, write, orientation):
    network = nx.MultiGraph([("1", "2", {"weight": 2.0}), ("2", "1", {"weight": 0.5}), ("2", "3", {"weight": 3.0})])
    nx.set_node_attributes(network, "a", "items")
    path, numbered = saved("\n".join(write(network)), NUMBERED)
    options = {"weight_column": "weight", "orientation": orientation}
    graphs = [Graph.from_files(path, **options), Graph.from_files(path, numbered, **options)]
    graphs.append(Graph.from_networkx(network, items_property="items", **options))
    assert list(map(weights, graphs)) == [{"12": 2.5, "21": 2.5, "23": 3, "32": 3}] * 3
    assert weights(Graph.from_networkx(network, items_property="items", count_edges=True))["21"] == 2
    with pytest.raises(TspmgError, match='Did you mean "weight"'):
        Graph.from_networkx(network, items_property="items", weight_column="wieght")


def test_weights_in_one_table(saved):
    records = [
        {"vertex": 1, "items": "a", "refs": [{"id": 2, "n": 4}, {"id": 9, "n": 1}]},
        {"vertex": 2, "items": "a", "refs": []},
    ]
    paths = saved(json.dumps(records), json.dumps(records[:1]))
    assert weights(Graph.from_files(paths, target_column="refs.id", weight_column="refs.n")) == {"12": 4}
    replies = {"vertex": [1, 2, 2], "items": ["a"] * 3, "target": [None, 1, 1], "likes": [None, 2, 3]}
    assert weights(Graph.from_frames(replies, weight_column="likes")) == {"21": 5}
    assert weights(Graph.from_frames(replies, count_edges=True)) == {"21": 2}


@pytest.mark.parametrize("wrong", [None, -1, "many", "1,5", float("nan"), float("inf")])
def test_a_bad_weight_names_its_edge(saved, wrong):
    edges = pd.DataFrame({"source": [1, 2], "target": ["2|3", "3"], "weight": [1, wrong]})
    with pytest.raises(TspmgError, match="the edge from '2' to '3'"):
        Graph.from_frames(edges, HELD, weight_column="weight")
    with pytest.raises(TspmgError, match="the edge from '2' to '3'"):
        Graph.from_files(*saved(edges.to_csv(), NUMBERED), weight_column="weight")


def test_weights_that_cannot_be_meant(saved):
    with pytest.raises(TspmgError, match="weight_column or count_edges, not both"):
        Graph.from_frames({"source": [1], "target": [2], "n": [1]}, HELD, weight_column="n", count_edges=True)
    with pytest.raises(TspmgError, match="edges_header"):
        Graph.from_files(*saved("1 2 0.5\n", NUMBERED), weight_column="weight")
    with pytest.raises(TspmgError, match="as many weights as targets"):
        Graph.from_frames({"source": [1], "target": [[2, 3]], "n": [[1]]}, HELD, weight_column="n")


def test_an_unasked_weight_is_mentioned_once(saved, listener):
    *edges, held = saved("source,target,Weight\n1,2,5\n", "source,target,weight\n2,3,5\n", NUMBERED)
    network = nx.DiGraph([(1, 2, {"weight": 5})])
    nx.set_node_attributes(network, "a", "transactions")
    for read in (
        lambda **options: Graph.from_files(edges, held, **options),
        lambda **options: Graph.from_frames(HELD | {"target": [2, 3, 1], "weight": [5, 5, 5]}, **options),
        lambda **options: Graph.from_networkx(network, **options),
    ):
        assert not read(monitor=listener).weighted
        assert 'set weight_column="weight"' in listener.notes.pop()
        read(monitor=listener, weight_column="weight")
        read(monitor=listener, count_edges=True)
        assert listener.notes == []


PLACES = {"vertex": [1, 2], "items": ["Tokyo", "Paris|tea"]}
EDGE = {"source": [1], "target": [2]}
BROADENED = {"1": [["asia", "capital", "japan", "tokyo"]], "2": [["capital", "paris", "tea"]]}


@pytest.mark.parametrize(
    "broader",
    [
        {"Tokyo": ["Japan", "capital"], "japan": "Asia", "paris": {"capital"}, "asia": None, "rome": "italy"},
        pd.Series(["japan", "capital", "asia", "capital", None], ["tokyo", "tokyo", "japan", "paris", "asia"]),
        "tokyo,japan\ntokyo,capital\njapan,asia\nparis,capital\nasia,\n",
        "Item\tParent\ntokyo\tjapan|capital\njapan\tasia\nparis\tcapital\n",
        "parent;child\njapan;tokyo\ncapital;tokyo\nasia;japan\ncapital;paris\n",
        pd.DataFrame(
            {"parent": ["japan", "capital", "asia", "capital"], "item": ["tokyo", "tokyo", "japan", "paris"]}
        ).to_parquet(),
    ],
    ids=["mapping", "series", "bare", "header", "turned", "Parquet"],
)
def test_broader(saved, broader):
    if isinstance(broader, str | bytes):
        broader = str(*saved(broader))
    graph = Graph.from_frames(EDGE, PLACES, broader=broader, fold_case=True)
    assert contents(graph)[1] == BROADENED
    edges, transactions = graph.to_frames()
    assert transactions["items"].tolist() == ["tokyo", "paris|tea"]
    assert Graph.from_frames(edges, transactions).equals(graph)
    assert contents(Graph.from_frames(edges, transactions, broader=None))[1]["1"] == [["tokyo"]]


def test_parents_are_spelt_as_items_are():
    options = {"broader": {"Tokyo": "Nippon", "Nippon": "Japan", 7: 8.0}, "synonyms": {"Nippon": "Japan"}}
    graph = Graph.from_frames(EDGE, {"vertex": [1, 2], "items": ["Tokyo", 7]}, **options)
    assert contents(graph)[1] == {"1": [["Japan", "Tokyo"]], "2": [["7", "8"]]}


def test_parents_that_cannot_be_meant(saved):
    for broader, message in (
        ({"Tokyo": "Japan", "Japan": "Tokyo"}, "'Japan'.*'Tokyo'"),
        ({"Tokyo": "Tokyo"}, "'Tokyo'"),
        (*saved("a,b,c\n"), "broader needs two columns"),
        ("missing.csv", "There is no file"),
    ):
        with pytest.raises(TspmgError, match=message):
            Graph.from_frames(EDGE, PLACES, broader=broader)


def test_parents_of_no_item_are_mentioned(listener):
    Graph.from_frames(EDGE, PLACES, broader={"tokyo": "japan"}, monitor=listener)
    assert listener.notes[0].startswith("No item has a parent: broader has 'tokyo'")
