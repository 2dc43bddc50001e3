"""Weights on the edges, against the naive reference and on shapes with a closed form."""

import itertools
from collections import defaultdict
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import strategies
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from naive import Naive, NaivePaths, graph_of, path_graph_of, with_weights
from scipy.sparse import csr_array

import tspmg_neo4j as tspmg
from tspmg_neo4j import limits
from tspmg_neo4j.counting.counters import exact_counter
from tspmg_neo4j.graph.windows import in_time
from tspmg_neo4j.options.mining import MineOptions
from tspmg_neo4j.runtime.executor import Executor


def close(value):
    return pytest.approx(float(value), rel=1e-9, abs=0)


def case(drawn, length):
    """Draw a weighted graph of either kind, its rules, the truth, and whether its supports are whole."""
    if length == 0 or drawn.draw(st.booleans()):
        edges, transactions = drawn.draw(strategies.graphs(length))
        weights = drawn.draw(strategies.edge_weights([edges] * max(1, length), alike=True))
        rules = {"weighting": drawn.draw(strategies.weightings)}
        graph = with_weights(graph_of(edges, transactions), weights)
        truth = Naive(edges, transactions, length, edge_weights=weights, **rules)
    else:
        hops, held, kinds = drawn.draw(strategies.path_graphs(min(length, 4)))
        weights = drawn.draw(strategies.edge_weights(hops, alike=kinds is None))
        rules = drawn.draw(strategies.rules())
        graph = with_weights(path_graph_of(hops, held, kinds), weights, kinds or "UU")
        truth = NaivePaths(hops, held, edge_weights=weights, **rules)
    whole = all(isinstance(weight, int) for hop in weights for weight in hop.values())
    return graph, rules, truth, whole and rules["weighting"] == "sequences" and truth.total < 2**63


@pytest.mark.slow
@pytest.mark.usefixtures("steps")
@settings(max_examples=40)
@given(st.data(), strategies.lengths, st.sampled_from(["exact", "exact", "exact", "baseline"]), st.integers(1, 2))
def test_mine(drawn, length, method, concurrency):
    graph, rules, truth, whole = case(drawn, length)
    options = drawn.draw(strategies.options(truth.length))
    if not whole:  # supports that agree to ten digits count as equal, and widely different weights make many such
        options.pop("closed", None)
        options.pop("min_confidence", None)
        options.pop("min_lift", None)

    result = tspmg.mine(graph, truth.length, method=method, concurrency=concurrency, **rules, **options)

    expected = truth.top(**options)
    assert result.exact
    if whole:
        found = [(row["pattern"], row["support"]) for row in result.rows]
        assert (found, result.total) == ([(pattern, truth.supports[pattern]) for pattern in expected], truth.total)
        assert isinstance(result.total, int)
    assert result.total == close(truth.total)
    assert [row["support"] for row in result.rows] == [close(truth.supports[pattern]) for pattern in expected]
    for row in result.rows[:20]:
        pattern = row["pattern"]
        figures = truth.supports[pattern], truth.lift(pattern), truth.confidence(pattern)
        assert (row["support"], row["lift"], row["confidence"]) == tuple(map(close, figures))


@pytest.mark.slow
@pytest.mark.usefixtures("steps")
@settings(max_examples=25)
@given(st.data(), st.sampled_from([1, 1, 2, 2, 3, 3, 3, 4]), st.integers(0, 20))
def test_hops_and_carriers(drawn, length, rank):
    graph, rules, truth, _ = case(drawn, length)
    assume(truth.supports)
    pattern = truth.top(rank + 1)[-1]
    options = MineOptions.parse({"length": length, **rules})
    graph = in_time(graph, length, options.timed_positions())
    items, names = graph.transactions.items.to_pylist(), graph.names.to_pylist()
    itemsets = [tuple(map(items.index, itemset)) for itemset in pattern]
    cut = 1 if isinstance(truth, NaivePaths) else 0  # the product is not given the kind in a vertex's name
    expected = {tuple(vertex[cut:] for vertex in path): weight for path, weight in truth.carrying(pattern).items()}

    with Executor(1) as executor:
        counter = exact_counter(graph, length, options.weighting, executor, options.rules)
        carriers = counter.carriers(itemsets)
        counts = carriers.counts(itemsets)
        paths, weights = carriers.paths(counts, 10**6)
        by_vertex = carriers.weights(counts, len(names))
        assert carriers.count_paths(counts) == len(expected)
        distinct = list(dict.fromkeys(itemsets))
        for hop in range(length):
            support = close(truth.frequency(pattern, [hop, hop + 1]) * truth.total)
            pair = np.array([[distinct.index(itemset) for itemset in itemsets[hop : hop + 2]]])
            assert counter.hop(hop).supports(distinct, pair)[0] == support
            carried = counter.hop(hop).carried(csr_array([counts[hop + 1]], dtype=float), 1)
            assert (carried @ counts[hop])[0] == support

    found = {tuple(names[vertex] for vertex in path): weight for path, weight in zip(paths.T, weights, strict=True)}
    assert found == {path: close(weight) for path, weight in expected.items()}
    for position, sums in enumerate(by_vertex):
        through = defaultdict(int)
        for path, weight in expected.items():
            through[path[position]] += weight
        found = {names[vertex]: sums[vertex] for vertex in np.flatnonzero(sums)}
        assert found == {vertex: close(weight) for vertex, weight in through.items()}


def star_beside_a_path(leaves, held, spoke_weights):
    """The star has no path of 3 hops. The one beside it weighs 0.3 · 0.7 · 0.11."""
    spokes = [("hub", str(leaf)) for leaf in range(leaves)]
    edges = [*spokes, *(spoke[::-1] for spoke in spokes)]
    weights = dict(zip(edges, itertools.cycle(spoke_weights)))
    weights |= dict(zip(itertools.pairwise("abcd"), (0.3, 0.7, 0.11), strict=True))
    holders = ["hub"] * held + [leaf for _, leaf in spokes] + list("abcd")
    graph = tspmg.Graph.from_frames(
        pd.DataFrame(list(weights), columns=["source", "target"]), pd.DataFrame({"vertex": holders, "items": "x"})
    )
    return with_weights(graph, [weights])


@pytest.mark.slow
@pytest.mark.parametrize("weighting", ["sequences", "paths"])
def test_fractions_are_right_beside_a_mutual_hub(weighting, monkeypatch):
    """The star's walks outweigh the path by 10^19. No path may be listed, so this is the formula's answer."""
    monkeypatch.setattr(limits, "MAX_LISTED_VERTICES", 0)
    graph = star_beside_a_path(20_000, 30_001, [0.1, 1.7, 1 / 3])

    result = tspmg.mine(graph, 3, weighting=weighting, method="exact")

    assert result.total == close(0.3 * 0.7 * 0.11)
    assert [(row["support"], row["lift"]) for row in result.rows] == [(close(0.3 * 0.7 * 0.11), close(1))]


def test_weights_that_no_formula_can_cancel_are_listed_or_refused(monkeypatch):
    graph = star_beside_a_path(3, 1, [1e12 + 0.1, 3e11])
    assert tspmg.mine(graph, 3, method="exact").total == close(0.3 * 0.7 * 0.11)

    monkeypatch.setattr(limits, "MAX_LISTED_VERTICES", 0)
    with pytest.raises(tspmg.TooLargeError, match="weights of the edges differ too widely"):
        tspmg.mine(graph, 3, method="exact")


@pytest.mark.parametrize("method", ["exact", "baseline"])
@pytest.mark.parametrize(("length", "weight"), [(2, 300_000_007), (3, 400_009), (4, 7001), (3, 10**9 + 7)])
def test_whole_weights_on_a_clique_give_integers_up_to_2_to_the_63(length, weight, method):
    edges = list(itertools.permutations("abcde", 2))
    weights = [{edge: weight + number for number, edge in enumerate(edges)}] * length
    transactions = {vertex: [["x"]] for vertex in "abcde"}
    total = Naive(edges, transactions, length, edge_weights=weights).total

    result = tspmg.mine(with_weights(graph_of(edges, transactions), weights), length, method=method)

    assert total > 2**53
    assert [result.total, result.rows[0]["support"]] == [total if total < 2**63 else close(total)] * 2


@pytest.mark.parametrize(("weight", "cure"), [(1e90, "Divide"), (Fraction(1, 10**90), "Multiply")])
def test_weights_beyond_the_range_of_floats_are_refused(weight, cure):
    edges = list(itertools.pairwise("abcde"))
    graph = with_weights(graph_of(edges, {vertex: [["x"]] for vertex in "abcde"}), [dict.fromkeys(edges, weight)])

    assert tspmg.mine(graph, 1).total == close(4 * weight)
    with pytest.raises(tspmg.TspmgError, match=f"{cure} all weights"):
        tspmg.mine(graph, 4)
