"""Graphs that are made from others: grouped, shuffled, and cut to a span of time."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from graph_contents import contents

import tspmg_neo4j as tspmg
from tspmg_neo4j import Graph, TspmgError
from tspmg_neo4j.answers import Answer
from tspmg_neo4j.graph import codec
from tspmg_neo4j.graph.windows import in_time

ROWS = {"vertex": list("uuvw"), "items": ["a|b", "c", "b|1", "c"], "year": [2019, 2020, 2021, 2022]}
GRAPH = Graph.from_frames({"source": ["u", "v"], "target": ["v", "w"]}, ROWS, time_column="year")


def test_groups_replace_items_and_emptied_transactions_stay():
    grouped = GRAPH.grouped({"a": "A", " b": "A", 1.0: 7, "c": None, "absent": "B"})
    assert contents(grouped) == ([("u", "v"), ("v", "w")], {"u": [[], ["A"]], "v": [["7", "A"]], "w": [[]]})
    assert isinstance(grouped, Graph)
    assert (grouped.read.items, grouped.times.tolist()) == (2, GRAPH.times.tolist())
    assert tspmg.mine(GRAPH.between(2020, None).grouped({"c": "C"}), 0).total == 3


def test_themes_are_groups():
    themes = Answer(({"text": "a / c", "items": ("a", "c")},), 1, 1, "exact", True, question="themes")
    assert contents(GRAPH.grouped(themes))[1] == {"u": [["a / c"]] * 2, "v": [[]], "w": [["a / c"]]}
    for wrong, cause in (
        (replace(themes, rows=()), "has no themes"),
        (replace(themes, question="mine"), "not one of mine"),
        (["a"], "not a list"),
        ({"A": ["a", "b"]}, "'A' to several"),
        ({"A": "a"}, "No item of the graph is in a group"),
    ):
        with pytest.raises(TspmgError, match=cause):
            GRAPH.grouped(wrong)


def test_a_year_may_be_a_float():
    span = GRAPH.between(2020.0, 2022.0, at=0.0)
    assert tspmg.mine(span, 0).total == tspmg.mine(GRAPH.between("2020.0", 2022), 0).total == 2
    assert span.between(None, "2021-03", -1).origin.spans == (
        "from 2020 and before 2022, at position 0",
        "before 2021-03, at position -1",
    )
    with pytest.raises(TspmgError, match="is no moment"):
        GRAPH.between(2020.5, None)


def test_items_from_text_stay_so():
    rows = ROWS | {"items": ["Cats purr.", "Dogs bark.", "Cats sleep.", "Owls hoot."]}
    edges = {"source": ["u"], "target": ["v"]}
    graph = Graph.from_frames(
        edges, rows, text_column="items", text_items="words", synonyms={"cats": "feline"}, time_column="year"
    )
    assert GRAPH.transactions.from_text is None
    assert graph.grouped({"dogs": "pet"}).transactions.from_text is None
    for other in (graph, graph.canonical, graph.shuffled(1), in_time(graph.between(2020, None), 1, [])):
        assert other.transactions.from_text.tolist() == [True] * graph.read.items


def test_a_shuffle_deals_whole_lists_among_peers():
    """An item says its vertex's era, its number of transactions and whether it points to another."""
    vertices = np.arange(960)
    counts, eras, points = 1 + 7 * (vertices % 2), 2000 + 20 * (vertices // 2 % 2), vertices < 480
    owners = np.repeat(vertices, counts)
    items = [f"{counts[one]} {eras[one]} {points[one]}|own {one}" for one in owners]
    edges = {"source": vertices[:480], "target": vertices[480:]}
    graph = Graph.from_frames(edges, {"vertex": owners, "items": items, "year": eras[owners]}, time_column="year")

    (edges, before), (same_edges, after) = contents(graph), contents(graph.shuffled(3))

    assert edges == same_edges
    assert sorted(before.values()) == sorted(after.values())
    assert all(before[vertex][0][0] == after[vertex][0][0] for vertex in before)
    assert sum(before[vertex] == after[vertex] for vertex in before) < 30
    assert graph.shuffled(3).equals(graph.shuffled(3))
    assert not graph.shuffled(3).equals(graph.shuffled(4))


def test_a_shuffle_keeps_copies_alike_and_each_position_its_own_items():
    keys = np.arange(200)

    def table(kind):
        return {"vertex": np.r_[keys, keys + 1], "items": [f"{kind} {key}" for key in keys] * 2, "key": [*keys] * 2}

    edges = [{"source": keys, "target": keys + 1}]
    positions = {"a": "User", "b": "User"}
    graph = Graph.from_frames(edges, [table("a"), table("b")], positions=positions, transaction_key_column="key")

    before, after = graph.canonical.transactions, graph.shuffled(1).transactions

    assert before.keys.tolist() == after.keys.tolist()
    old, new = codec.encode(before).to_pylist(), codec.encode(after).to_pylist()
    assert Counter(old[:400]) == Counter(new[:400])
    assert len({(key, text[2:]) for key, text in zip(after.keys, new, strict=True)}) == 200
    assert sum(map(str.__eq__, old, new)) < 30
