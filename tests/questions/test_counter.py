"""What a counter promises to the code that uses it."""

import numpy as np
import pytest
import strategies
from generated import independent
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from naive import NaivePaths, path_graph_of
from scipy.sparse import csr_array

from tspmg_neo4j.counting import counter as counting
from tspmg_neo4j.counting.counters import exact_counter
from tspmg_neo4j.graph.windows import in_time
from tspmg_neo4j.options.mining import MineOptions
from tspmg_neo4j.runtime.executor import Executor


@settings(max_examples=40)
@given(st.data(), st.sampled_from([1, 1, 1, 2, 3, 4]))
def test_counts_that_are_carried_across_a_hop_give_the_supports_of_its_pairs(drawn, length):
    hops, held, kinds = drawn.draw(strategies.path_graphs(length))
    rules = drawn.draw(strategies.rules())
    hop = drawn.draw(st.integers(0, length - 1))
    truth = NaivePaths(hops, held, **rules)
    assume(truth.total)
    options = MineOptions.parse({"length": length, **rules})
    graph = in_time(path_graph_of(hops, held, kinds), length, options.timed_positions())
    names = graph.transactions.items.to_pylist()
    itemsets = [(item,) for item in range(len(names))]

    with Executor(1) as executor:
        counter = exact_counter(graph, length, options.weighting, executor, options.rules).hop(hop)
        holding = counter.carriers(itemsets).holding
        first, second = (csr_array([holding.counts(end, one) for one in itemsets], dtype=float) for end in (0, 1))
        forward = (counter.carried(first, 0) @ second.T).toarray()
        backward = (first @ counter.carried(second, 1).T).toarray()

    def support(one, other):
        pattern = ((),) * hop + ((one,), (other,)) + ((),) * (length - hop - 1)
        return float(truth.frequency(pattern, [hop, hop + 1]) * truth.total)

    expected = np.array([[support(one, other) for other in names] for one in names])
    assert forward == pytest.approx(expected, rel=1e-9, abs=1e-9)
    assert backward == pytest.approx(expected, rel=1e-9, abs=1e-9)


@pytest.mark.parametrize(("length", "items"), [(1, 8), (2, 8), (2, 80), (3, 8)])
def test_fractions_have_the_same_bits_at_any_number_of_threads(length, items, monkeypatch):
    monkeypatch.setattr(counting, "_SHARED_STATES", 8)
    graph = independent(400, 6, items, 3, 4, skew=0.5)
    itemsets = [(item,) for item in range(items)]
    patterns = np.random.default_rng(1).integers(items, size=(700, length + 1))

    def supports(threads):
        with Executor(threads) as executor:
            return exact_counter(graph, length, "paths", executor).supports(itemsets, patterns).tolist()

    assert supports(1) == supports(2) == supports(5)
