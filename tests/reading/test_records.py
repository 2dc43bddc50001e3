"""Exports with a record for each paper: in several files, without names or targets, or with edges among the records."""

import json
from collections import Counter

import networkx as nx
import pandas as pd
import pytest
from graph_contents import contents
from hypothesis import given
from hypothesis import strategies as st

from tspmg_neo4j import Graph, TspmgError, mine
from tspmg_neo4j.reading.formats import files

A, B, C = ({"id": name, "refs": refs, "tags": "x", "title": name} for name, refs in ("AB", "BC", "CA"))
COLUMNS = {"vertex_column": "id", "target_column": "refs", "items_column": "tags"}
WHOLE = [("A", "B"), ("B", "C"), ("C", "A")], {"A": [["x"]], "B": [["x"]], "C": [["x"]]}


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def page(records):
    return json.dumps({"meta": {"count": 3, "next_cursor": None}, "results": records, "group_by": []})


WRITERS = {
    "csv": lambda records: pd.DataFrame(records).to_csv(index=False),
    "turned csv": lambda records: pd.DataFrame(records).iloc[:, ::-1].assign(empty="").to_csv(sep=";", index=False),
    "parquet": lambda records: pd.DataFrame(records).to_parquet(),
    "lines": lines,
    "page": page,
}


@pytest.mark.parametrize("second", WRITERS)
def test_a_record_in_two_files_counts_once(saved, listener, second):
    graph = Graph.from_files(saved(WRITERS["csv"]([A, B]), WRITERS[second]([B, C])), **COLUMNS, monitor=listener)
    assert contents(graph) == WHOLE
    assert (graph.read.repeated_records, graph.read.repeated_edges) == (1, 0)
    assert listener.notes == ["Records that equal one in another file are set aside: 1."]


@pytest.mark.parametrize("writer", ["csv", "parquet", "lines"])
def test_records_that_differ_in_any_column_both_count(saved, monkeypatch, writer):
    monkeypatch.setattr(files, "BLOCK_CHARACTERS", 30)
    parts = [A, B | {"more": [{"a": 1}]}], [C, B | {"more": [{"a": 2}]}]
    graph = Graph.from_files(saved(*map(WRITERS[writer], parts)), **COLUMNS)
    assert contents(graph)[1]["B"] == [["x"], ["x"]]


@given(st.lists(st.lists(st.sampled_from(["1,a", "1,b", "2,a"]), max_size=5), min_size=2, max_size=6))
def test_a_row_counts_as_often_as_in_the_file_that_has_it_most(tmp_path_factory, parts):
    folder = tmp_path_factory.mktemp("parts")
    expected = Counter()
    for number, rows in enumerate(parts):
        (folder / f"part-{number}").write_text("\n".join(["vertex,items", *rows]))
        expected |= Counter(rows)
    (folder / "edges").write_text("source,target\n")
    graph = Graph.from_files(folder / "edges", folder / "part-*")
    assert Counter(f"{name},{item}" for name, held in contents(graph)[1].items() for [item] in held) == expected
    assert graph.read.repeated_records == sum(map(len, parts)) - expected.total()


@pytest.mark.parametrize(
    "empty", [page([]), '{"status": "ok", "message": {"items": [], "query": {}}}', "[]", "", "id,refs,tags\n"]
)
def test_an_empty_page_is_skipped(saved, empty):
    for pages in ([page([A, B]), page([C]), empty], [empty, page([A, B, C])]):
        assert contents(Graph.from_files(saved(*pages), **COLUMNS)) == WHOLE
    assert contents(Graph.from_files(*saved(page([]) + "\n" + page([A, B, C])), **COLUMNS)) == WHOLE


def test_a_page_that_is_no_answer_is_not_skipped(saved):
    with pytest.raises(TspmgError, match=r'no column "id" in .*file-01'):
        Graph.from_files(saved(page([A]), '{"error": "Too many requests"}'), **COLUMNS)
    with pytest.raises(TspmgError, match="holds no records"):
        Graph.from_files(saved(page([]), page([])), **COLUMNS)


def test_records_without_a_name(saved, listener):
    rows = [A, B | {"id": None}, B, dict.fromkeys(A), C, C | {"id": " "}]
    graphs = [Graph.from_files(*saved(WRITERS[writer](rows)), **COLUMNS) for writer in ("csv", "lines")]
    graphs.append(Graph.from_frames(pd.DataFrame(rows), **COLUMNS, monitor=listener))
    assert [(contents(graph), graph.read.unnamed_records) for graph in graphs] == [(WHOLE, 2)] * 3
    assert listener.notes == ["Records that have no name are set aside: 2."]


@pytest.mark.parametrize("writer", WRITERS)
def test_one_table_without_targets(saved, listener, writer):
    [path] = saved(WRITERS[writer]([A, B]))
    graph = Graph.from_files(path, vertex_column="id", items_column="tags", monitor=listener)
    assert contents(graph) == ([], {"A": [["x"]], "B": [["x"]]})
    assert "the graph has no edges" in listener.notes[0]
    with pytest.raises(TspmgError, match="references"):
        Graph.from_files(path, **COLUMNS | {"target_column": "references"})


def test_a_graph_without_edges_is_mined_at_length_0():
    graph = Graph.from_frames({"vertex": [1, 2], "items": ["a|b", "a"]})
    assert [row["support"] for row in mine(graph, length=0, k=1).rows] == [2]


def test_targets_that_come_late(saved, monkeypatch):
    monkeypatch.setattr(files, "BLOCK_CHARACTERS", 10)
    records = [{"vertex": 1, "items": "a"}, {"vertex": 2, "items": "a", "target": 1}]
    assert contents(Graph.from_files(*saved(lines(records))))[0] == [("2", "1")]


APOC_NODES = [
    {"type": "node", "id": str(number), "labels": ["Paper"], "properties": {"tags": ["x"]}} for number in (0, 1, 3)
]
APOC_RELATIONSHIPS = [
    {"type": "relationship", "id": str(number), "properties": {"tags": ["wrong"]}, "start": start, "end": APOC_NODES[0]}
    for number, start in enumerate(APOC_NODES[1:], 1)
]


@pytest.mark.parametrize("block", [10, 1 << 20])
@pytest.mark.parametrize(
    "text",
    [
        lines(APOC_NODES + APOC_RELATIONSHIPS),
        lines(APOC_RELATIONSHIPS + APOC_NODES),
        json.dumps(APOC_NODES + APOC_RELATIONSHIPS),
        json.dumps({"nodes": APOC_NODES, "rels": APOC_RELATIONSHIPS}),
    ],
    ids=["lines", "relationships first", "array", "document"],
)
def test_apoc(saved, monkeypatch, text, block):
    monkeypatch.setattr(files, "BLOCK_CHARACTERS", block)
    [path] = saved(text)
    nodes = {"vertex_column": "id", "items_column": "properties.tags"}
    graph = Graph.from_files(path, path, source_column="start.id", target_column="end.id", **nodes)
    assert contents(graph) == ([("1", "0"), ("3", "0")], {"0": [["x"]], "1": [["x"]], "3": [["x"]]})
    with pytest.raises(TspmgError, match="Give it twice"):
        Graph.from_files(path, **nodes)
    with pytest.raises(TspmgError, match=r'Give it twice|no column "end\.id"'):
        Graph.from_files(path, **nodes, target_column="end.id")


@pytest.mark.parametrize("key", ["links", "edges"])
def test_node_link_json(saved, key):
    network = nx.Graph([("a", "b")])
    nx.set_node_attributes(network, "x", "items")
    [path] = saved(json.dumps(nx.node_link_data(network, edges=key)))
    assert contents(Graph.from_files(path, path, vertex_column="id"))[0] == [("a", "b"), ("b", "a")]
    for options in ({}, {"vertex_column": "id"}):
        with pytest.raises(TspmgError, match="Give it twice"):
            Graph.from_files(path, **options)
