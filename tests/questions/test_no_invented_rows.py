"""Where counting hands over to a sample or to floats, no row may be false."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
from generated import independent
from naive import Naive, graph_of

import tspmg_neo4j as tspmg
from tspmg_neo4j import limits

DEMO = tspmg.datasets.demo_graph()


def reordered(graph):
    return tspmg.Graph.from_frames(*(frame[::-1] for frame in graph.to_frames()))


@pytest.mark.parametrize("rank_by", ["frequency", "leverage"])
@pytest.mark.parametrize(("items", "skew", "length"), [(300, 0, 4), (8, 0, 4), (40, 1, 4), (40, 1, 8), (6, 1, 8)])
def test_sampled_rows_hold_the_truth(items, skew, length, rank_by):
    graph = independent(1500, 8, items, 2, 2, acyclic=True, skew=skew)
    options = {"method": "sample", "samples": 60_000, "max_items": 1, "rank_by": rank_by, "random_seed": 1}

    result = tspmg.mine(graph, length, 50, **options)

    truth = tspmg.support(graph, result)
    assert truth.exact
    pairs = list(zip(result.rows, (row["frequency"] for row in truth.rows), strict=True))
    assert sum(not row["low"] <= true <= row["high"] for row, true in pairs) <= 0.07 * len(pairs)
    assert all(row["low"] / 3 <= true <= 3 * row["high"] and row["hits"] > 20 for row, true in pairs)
    assert ("luck of this sample" in result.reason) == (len(result) < 50)
    assert len(result) == {300: 0, 6: 50}.get(items, len(result)) or rank_by == "leverage"
    assert rank_by == "frequency" or all(row["lift"] > 1 for row in truth.rows)


def test_discover_finds_nothing_in_single_walks(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNFOLDED", 0)
    result = tspmg.discover(independent(3000, 10, 500, 3, 3, skew=0.5), 4, samples=50_000, random_seed=1)

    assert (result.rows, result.exact) == ((), False)


def test_the_top_100_of_deezer_at_five_hops_is_whole(data):
    graph = tspmg.Graph.from_files(*(data / "deezer-hungary" / f"{name}.csv.gz" for name in ("edges", "transactions")))

    assert len(tspmg.mine(graph, 5, random_seed=1)) == 100


@pytest.mark.slow
@pytest.mark.parametrize("weighting", ["sequences", "paths"])
def test_named_patterns_are_estimated_however_rare(monkeypatch, weighting):
    held = {v: [["common"]] * (1 + 500 * (v % 3)) + [["rare"]] * (v < 6) for v in range(9)}
    graph = graph_of(itertools.permutations(range(9), 2), held)
    patterns = [["rare"] * 5, ["common", "rare", [], "rare", "common"], ["unheard of"] * 5]
    truth, explained = (
        tspmg.support(graph, patterns, weighting=weighting),
        tspmg.explain(graph, patterns[1], weighting=weighting),
    )
    monkeypatch.setattr(limits, "MAX_LISTED_VERTICES", 10)
    monkeypatch.setattr(limits, "MAX_UNFOLDED", 0)

    result = tspmg.support(graph, patterns, weighting=weighting, random_seed=1)
    estimated = tspmg.explain(graph, patterns[1], weighting=weighting, random_seed=1)

    assert (truth.exact, explained.exact, result.exact, estimated.exact) == (True, True, False, False)
    assert truth.rows[0]["frequency"] < 1e-9
    for row, true in zip(result.rows, truth.rows, strict=True):
        assert 0.85 * true["frequency"] <= row["low"] <= true["frequency"] <= row["high"] <= 1.15 * true["frequency"]
        assert row["lift"] == (true["lift"] and pytest.approx(true["lift"], rel=0.25))
    assert estimated.low <= explained.frequency <= estimated.high
    assert estimated.paths == pytest.approx(explained.paths, rel=0.1)
    shares = [{row["vertex"]: row["share"] for row in each.vertices[:5]} for each in (estimated, explained)]
    assert max(shares[0].values()) == pytest.approx(max(shares[1].values()), abs=0.05)
    assert all("rare" in example["transactions"][1] for example in estimated.examples)
    assert "estimates" in repr(estimated)


@pytest.mark.slow
def test_a_pattern_whose_walks_all_revisit_is_listed(monkeypatch):
    spokes = [("hub", leaf) for leaf in map(str, range(3000))]
    edges = [
        *spokes,
        *(spoke[::-1] for spoke in spokes),
        *itertools.pairwise("abcde"),
        *itertools.permutations("ABCDEFG", 2),
    ]
    held = {vertex: [["y" if vertex.isupper() else "x"]] for edge in edges for vertex in edge}
    held |= {vertex: [["y"]] * 30 for vertex in "ABCDEFG"}
    monkeypatch.setattr(limits, "MAX_LISTED_VERTICES", 10)
    monkeypatch.setattr(limits, "MAX_UNFOLDED", 0)

    assert tspmg.support(graph_of(edges, held), [["x"] * 5], random_seed=1).rows[0]["support"] == 1


@pytest.mark.parametrize("method", ["auto", "sample"])
def test_the_order_of_rows_changes_nothing(method):
    options = {"method": method, "samples": 20_000, "random_seed": 1}

    assert tspmg.mine(reordered(DEMO), 2, **options) == tspmg.mine(DEMO, 2, **options)
    assert tspmg.compare(DEMO, reordered(DEMO), 2, **options).reason == "The two graphs are equal."


def test_a_sampled_change_has_an_interval_without_0():
    edges, transactions = DEMO.to_frames()
    less_one_edge = tspmg.Graph.from_frames(edges[1:], transactions)
    renamed = transactions.assign(items=transactions["items"].str.replace("clustering", "privacy"))
    changed = tspmg.Graph.from_frames(edges, renamed)
    options = {"method": "sample", "samples": 50_000, "random_seed": 1}

    noise, real = tspmg.compare(DEMO, less_one_edge, 2, **options), tspmg.compare(DEMO, changed, 2, 30, **options)

    assert (noise.rows, len(real)) == ((), 30)
    assert "No change can be told" in noise.reason
    for row, old, new in zip(real.rows, *(tspmg.support(graph, real).rows for graph in (DEMO, changed)), strict=True):
        assert row["difference_low"] <= new["frequency"] - old["frequency"] <= row["difference_high"]
        assert row["difference_low"] * row["difference_high"] > 0


@pytest.mark.parametrize("samples", [2000, 20_000])
def test_luck_does_not_pass_min_lift(samples):
    graph = graph_of(["AB"], {vertex: [[item] for item in "abcd"] for vertex in "AB"})

    for seed in range(5):
        assert not tspmg.mine(graph, 1, min_lift=1.01, method="sample", samples=samples, random_seed=seed).rows


def test_a_row_that_hidden_closed_patterns_displace_is_not_certain():
    """The sample misses the rare transactions by which (a), (b) and (c) are closed."""
    held = {"A": [["a", "b", "c"]] * 60_000 + [["d"]] * 30_000 + [["e"]] * 10_000 + [["a"], ["b"], ["c"]]}
    graph, truth = graph_of([], held), Naive([], held, 0).top(2, closed=True)

    result = tspmg.mine(graph, 0, 2, closed=True, method="sample", samples=1000, random_seed=1)

    assert [row["pattern"] in truth for row in result.rows] == [row["certain"] for row in result.rows] == [False] * 2


def test_rows_that_clearly_pass_the_filters_are_certain():
    options = {"k": 20, "min_lift": 1.5, "closed": True}
    result = tspmg.mine(DEMO, 1, method="sample", samples=200_000, random_seed=1, **options)

    certain = {row["pattern"] for row in result.rows if row["certain"]}
    assert set() < certain <= {row["pattern"] for row in tspmg.mine(DEMO, 1, **options).rows}


def hub_graph(leaves, held):
    """a → b → h, with mutual edges between h and each leaf."""
    spokes = np.arange(leaves).astype(str)
    edges = {"source": np.r_[["a", "b"], spokes, ["h"] * leaves], "target": np.r_[["b", "h"], ["h"] * leaves, spokes]}
    rows = [(vertex, items) for vertex, own in held.items() for items in own if vertex != "leaf"]
    on_leaves = pd.DataFrame({"vertex": spokes.repeat(len(held["leaf"])), "items": held["leaf"] * leaves})
    return tspmg.Graph.from_frames(
        pd.DataFrame(edges), pd.concat([pd.DataFrame(rows, columns=on_leaves.columns), on_leaves])
    )


def test_a_rare_path_keeps_its_digits_beside_a_mutual_hub():
    graph = hub_graph(10_000, {"h": ["x|z"], "leaf": ["y"], "a": ["x"] + [""] * 9999, "b": ["y"] + [""] * 9999})

    [row] = tspmg.support(graph, [["x", "y", "z"]], weighting="paths").rows
    mined = {found["text"]: found["support"] for found in tspmg.mine(graph, 2, weighting="paths").rows}

    assert row["support"] == mined["(x) → (y) → (z)"] == pytest.approx(1e-8, rel=1e-9)
    assert tspmg.explain(graph, ["x", "y", "z"], weighting="paths").vertices[0]["share"] == pytest.approx(1)


@pytest.mark.slow
def test_common_rows_keep_their_digits_and_their_order_beside_a_million_leaves():
    thirds = ["x", "y", "z"]
    graph = hub_graph(1_000_000, {"h": thirds, "leaf": thirds, "a": thirds * 7, "b": thirds * 11})

    result = tspmg.mine(graph, 3, 81, weighting="paths", method="exact")

    assert [row["pattern"] for row in result.rows] == list(itertools.product([("x",), ("y",), ("z",)], repeat=4))
    assert all(math.isclose(row["support"], 1e6 / 81, rel_tol=1e-9) for row in result.rows)
    assert all(math.isclose(row["lift"], 1, rel_tol=1e-9) for row in result.rows)


@pytest.mark.parametrize("method", ["exact", "sample"])
def test_an_empty_result_keeps_its_columns(method):
    pathless = graph_of([], {"v": [["deep learning"]]})
    for question in (
        lambda graph, **options: tspmg.mine(graph, 1, rank_by="leverage", **options),
        lambda graph, **options: tspmg.discover(graph, 1, **options),
        lambda graph, **options: tspmg.compare(tspmg.datasets.demo_graph(2), graph, 1, **options),
    ):
        empty, full = (question(graph, method=method, samples=20_000) for graph in (pathless, DEMO))
        assert (len(empty), "no path" in empty.reason) == (0, True)
        assert empty.columns == full.columns == tuple(empty.to_pandas().columns)
        assert empty.to_csv().splitlines() == full.to_csv().splitlines()[:1]


def test_support_gives_a_row_even_without_a_path():
    result = tspmg.support(graph_of([], {"v": [["a"]]}), [["a", "a"], ["a", "b"]])

    assert [(row["support"], row["frequency"], row["lift"]) for row in result.rows] == [(0, 0, None)] * 2
