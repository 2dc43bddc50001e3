"""Weights of edges, and broader items, in a graph's arrays."""

from dataclasses import replace
from decimal import Decimal

import networkx as nx
import numpy as np
import pyarrow as pa
import pytest

from tspmg_neo4j import TooLargeError, TspmgError, limits
from tspmg_neo4j.graph import codec
from tspmg_neo4j.graph.build import build_graph
from tspmg_neo4j.graph.hierarchy import broadened, without_ancestors
from tspmg_neo4j.graph.weights import checked_weights


def graph_of(rows, cells=("x", "y", "z"), orientation="NATURAL", positions=None):
    sources, targets, weights = np.array(rows, float).reshape(-1, 3).T
    held = np.arange(len(cells)), codec.decode(pa.array(cells))
    names = pa.array([f"v{9 - at}" for at in range(len(cells) + 1)])  # the last has no transactions
    hop = sources.astype(int), targets.astype(int), weights
    return build_graph(names, [hop], [held] * (2 if positions else 1), orientation, positions)


def weights_of(graph):
    [hop] = graph.edges
    weights = hop.weights if len(hop.weights) else np.ones(len(hop.targets))
    return dict(zip(zip(hop.sources.tolist(), hop.targets.tolist(), strict=True), weights.tolist(), strict=True))


ROWS = [(0, 1, 2), (0, 1, 0.5), (1, 0, 4), (1, 2, 0), (2, 2, 7), (2, 0, 1), (2, 3, 9)]


@pytest.mark.parametrize(
    ("orientation", "expected"),
    [
        ("NATURAL", {(0, 1): 2.5, (1, 0): 4, (2, 0): 1}),
        ("REVERSE", {(1, 0): 2.5, (0, 1): 4, (0, 2): 1}),
        ("UNDIRECTED", {(0, 1): 6.5, (1, 0): 6.5, (2, 0): 1, (0, 2): 1}),
    ],
)
def test_weights_add_up_and_zero_is_no_edge(orientation, expected):
    graph = graph_of(ROWS, orientation=orientation)
    assert weights_of(graph) == expected
    assert weights_of(graph.canonical) == {(2 - a, 2 - b): weight for (a, b), weight in expected.items()}
    assert (graph.read.self_loops, graph.read.repeated_edges) == (1, 1)


def test_weights_of_one_make_a_plain_graph_unless_both_ways_add_up():
    mutual = [(0, 1, 1), (1, 0, 1)]
    assert not graph_of(mutual).weighted
    assert weights_of(graph_of(mutual, orientation="UNDIRECTED")) == {(0, 1): 2, (1, 0): 2}
    assert weights_of(graph_of([(0, 1, 0)], orientation="UNDIRECTED")) == weights_of(graph_of([])) == {}


def test_weights_tell_graphs_apart_and_the_order_of_rows_does_not():
    tenths = [(0, 1, 0.1), (0, 1, 0.2), (0, 1, 0.3), (0, 1, 1e-17)]
    assert graph_of(tenths).equals(graph_of(tenths[::-1]))
    assert not graph_of(tenths).equals(graph_of(tenths[1:]))
    positions = {"a": "A", "b": "A"}
    assert graph_of([(0, 1, 2), (1, 0, 2)], positions=positions).symmetric
    assert not graph_of([(0, 1, 2), (1, 0, 3)], positions=positions).symmetric
    with pytest.raises(TspmgError, match="add up to more"):
        graph_of([(0, 1, 1e308)] * 2)


@pytest.mark.parametrize(
    ("values", "found"),
    [
        ([1, None], "none"),
        (["1", ""], "none"),
        ([1, -2], "-2"),
        ([1, np.nan], "nan"),
        ([1, np.inf], "inf"),
        ([" 1e3", "1,5"], "'1,5'"),
    ],
)
def test_a_bad_weight_names_its_edge(values, found):
    with pytest.raises(TspmgError, match=f"the edge from 'a1' to 'b1' has {found} in the edges") as raised:
        checked_weights(pa.array(values), lambda row: (f"a{row}", f"b{row}"), "the edges")
    assert "'" not in str(raised.value.anonymous)


def test_numbers_of_any_type_are_weights_and_truth_values_are_not():
    for values in (["2", " 0.5"], [Decimal(2), Decimal("0.5")], pa.array(["2", ".5"]).dictionary_encode()):
        assert checked_weights(pa.array(values), None, "").tolist() == [2, 0.5]
    with pytest.raises(TspmgError, match="has True"):
        checked_weights(pa.array([True]), lambda row: ("a", "b"), "")


@pytest.mark.parametrize("seed", range(8))
def test_transactions_hold_all_ancestors(seed):
    random = np.random.default_rng(seed)
    names = random.permutation(list("abcdefghijkl")).tolist()
    pairs = [(names[low], names[high]) for low, high in np.sort(random.integers(12, size=(14, 2))) if low < high]
    network = nx.DiGraph(pairs)
    network.add_nodes_from(names)
    lists = [set(random.choice(names[:8], size).tolist()) for size in (0, 1, 2, 3, 3)]
    plain = graph_of([(0, 1, 1)], ["|".join(own) for own in lists])
    plain = replace(plain, transactions=replace(plain.transactions, from_text=np.ones(plain.read.items, bool)))

    graph = broadened(plain, *zip(*pairs, (names[0], ""), strict=True))

    table, items = graph.transactions, graph.transactions.items.to_pylist()
    above = [set().union(*(nx.descendants(network, item) for item in own)) for own in lists]
    assert codec.to_lists(table).to_pylist() == [sorted(own | more) for own, more in zip(lists, above, strict=True)]
    assert items == sorted(set().union(*lists, *above))
    assert table.sizes.tolist() == graph.canonical.transactions.sizes[::-1].tolist() == [*map(len, lists)]
    assert table.items.filter(table.from_text) == plain.transactions.items
    nearest = nx.transitive_reduction(network)
    joined = codec.concatenate([table, table.take(np.array([4]))])
    assert joined.sizes.tolist() == [*map(len, lists), len(lists[4])]
    assert joined.from_text.tolist() == table.from_text.tolist()
    for number, item in enumerate(items):
        assert [items[one] for one in joined.ancestors.of(number)] == sorted(nx.descendants(network, item))
        assert [items[one] for one in table.ancestors.parents(number)] == sorted(nearest[item])
    narrowest = [sorted(own - more) for own, more in zip(lists, above, strict=True)]
    assert codec.to_lists(without_ancestors(table)).to_pylist() == narrowest
    assert not graph.equals(plain)


@pytest.mark.parametrize(
    ("children", "parents", "cycle"), [("abcd", "bcdb", "'b', 'c', 'd', 'b'"), ("xq", "qq", "'q', 'q'")]
)
def test_a_cycle_is_named(children, parents, cycle):
    with pytest.raises(TspmgError, match=f"cycle: {cycle}") as raised:
        broadened(graph_of([]), list(children), list(parents))
    assert "'" not in str(raised.value.anonymous)


def test_depth_and_size_have_limits(monkeypatch):
    ladder = ["x", *(f"level {at}" for at in range(limits.MAX_HIERARCHY_DEPTH + 1))]
    deepest = broadened(graph_of([]), ladder[:-2], ladder[1:-1])
    assert np.diff(deepest.transactions.offsets).tolist() == [limits.MAX_HIERARCHY_DEPTH + 1, 1, 1]
    with pytest.raises(TooLargeError, match=f"'x' has more than {limits.MAX_HIERARCHY_DEPTH} levels"):
        broadened(graph_of([]), ladder[:-1], ladder[1:])
    monkeypatch.setattr(limits, "MAX_ANCESTORS", 1000)
    with pytest.raises(TooLargeError, match="1,000 ancestors"):
        broadened(graph_of([]), ladder[:-2], ladder[1:-1])
