"""Every question and option, alone and combined, against the naive reference."""

from collections import Counter
from fractions import Fraction

import naive
import numpy as np
import pytest
import strategies
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from naive import Naive, graph_of

import tspmg_neo4j as tspmg
from tspmg_neo4j.rows.builder import RowBuilder
from tspmg_neo4j.sampling.memory import GraphSource
from tspmg_neo4j.sampling.walks import draw


def close(value):
    return pytest.approx(float(value), rel=1e-9)


@pytest.mark.slow
@pytest.mark.usefixtures("steps")
@settings(max_examples=130)
@given(
    st.data(),
    strategies.lengths,
    strategies.weightings,
    st.sampled_from(["exact", "exact", "baseline"]),
    st.integers(1, 3),
)
def test_mine(drawn, length, weighting, method, concurrency):
    graph, options = drawn.draw(strategies.graphs(length)), drawn.draw(strategies.options(length))
    if length and drawn.draw(st.integers(0, 3)) == 3:
        options["rank_by"] = "leverage"
    truth = Naive(*graph, length, weighting)

    result = tspmg.mine(
        graph_of(*graph), length, method=method, weighting=weighting, concurrency=concurrency, **options
    )

    assert [row["pattern"] for row in result.rows] == truth.top(**options)
    assert result.exact
    assert result.total == (truth.total if weighting == "sequences" else close(truth.total))
    for row in result.rows:
        support = truth.supports[row["pattern"]]
        assert row["support"] == (support if weighting == "sequences" else close(support))
        assert row["low"] == row["frequency"] == row["high"] == close(truth.frequency(row["pattern"]))
        assert row["lift"] == close(truth.lift(row["pattern"]))
        assert row["confidence"] == close(truth.confidence(row["pattern"]))
        if "rank_by" in options:
            assert row["leverage"] == close(truth.leverage(row["pattern"]))


@pytest.mark.slow
@settings(max_examples=80)
@given(st.data(), strategies.lengths, st.sampled_from(["sequences", "paths", "distance"]), st.integers(0, 99))
def test_a_sample_is_mined_exactly(drawn, length, guide, seed):
    edges, transactions = drawn.draw(strategies.graphs(length))
    graph, options = graph_of(edges, transactions), drawn.draw(strategies.options(length))
    assume(Naive(edges, transactions, length).total)
    sample = draw(GraphSource(graph, length, guide), 12, seed)
    every = sample.transactions
    held = [
        every.items.take(every.members[a:b]).to_pylist() for a, b in zip(every.offsets, every.offsets[1:], strict=False)
    ]
    weights = Counter()
    for sequence, weight in zip(sample.sequences.T, sample.weights, strict=True):
        weights[tuple(frozenset(held[t]) for t in sequence)] += Fraction(weight).limit_denominator(10_000)
    truth = Naive.of_sequences(weights, length)

    with pytest.MonkeyPatch.context() as patch:  # so few walks would support no row
        patch.setattr(RowBuilder, "least_frequency", 0)
        patch.setattr(RowBuilder, "supported", lambda _, patterns, *__: np.ones(len(patterns), bool))
        result = tspmg.mine(graph, length, method="sample", samples=12, guide=guide, random_seed=seed, **options)

    assert not result.exact
    assert [row["frequency"] for row in result.rows] == [close(truth.frequency(p)) for p in truth.top(**options)]
    assert [row["frequency"] for row in result.rows] == [close(truth.frequency(row["pattern"])) for row in result.rows]
    if guide == "sequences":
        assert [row["pattern"] for row in result.rows] == truth.top(**options)


@pytest.mark.slow
@settings(max_examples=80)
@given(st.data(), strategies.lengths, strategies.weightings, st.sampled_from([0, 0.05, 0.125, 0.25, 0.5]))
def test_count_patterns(drawn, length, weighting, above):
    graph, constraints = drawn.draw(strategies.graphs(length)), drawn.draw(strategies.constraints())
    truth = Naive(*graph, length, weighting)

    count = tspmg.count_patterns(graph_of(*graph), length, above=above, weighting=weighting, **constraints)

    assert count == sum(truth.frequency(pattern) > Fraction(str(above)) for pattern in truth.eligible(**constraints))


def patterns(length):
    return st.tuples(*[st.sampled_from(naive.subsets(strategies.ITEMS)[:7])] * (length + 1))


@pytest.mark.slow
@settings(max_examples=60)
@given(st.data(), strategies.lengths, strategies.weightings)
def test_support(drawn, length, weighting):
    graph, named = drawn.draw(strategies.graphs(length)), drawn.draw(st.lists(patterns(length), min_size=1))
    truth = Naive(*graph, length, weighting)
    assume(truth.total)
    named = [*named, *truth.top(3), (("unheard of",),) * (length + 1)]

    result = tspmg.support(graph_of(*graph), named, weighting=weighting)

    assert [(row["pattern"], row["support"]) for row in result.rows] == [(p, close(truth.supports[p])) for p in named]
    assert [row["lift"] for row in result.rows] == [close(truth.lift(p)) if truth.expected(p) else None for p in named]


@pytest.mark.slow
@settings(max_examples=80)
@given(st.data(), strategies.lengths, strategies.weightings)
def test_compare(drawn, length, weighting):
    graphs = [drawn.draw(strategies.graphs(length)) for _ in range(2)]
    options = drawn.draw(strategies.options(length))
    before, after = (Naive(*graph, length, weighting) for graph in graphs)
    assume(before.total and after.total)

    result = tspmg.compare(*(graph_of(*graph) for graph in graphs), length, weighting=weighting, **options)

    expected = naive.changes(before, after, **options)
    assert [(row["pattern"], row["difference"]) for row in result.rows] == [(p, close(rise)) for p, rise in expected]
    assert [row["before"] for row in result.rows] == [close(before.frequency(p)) for p, _ in expected]


@pytest.mark.slow
@settings(max_examples=80)
@given(st.data(), strategies.lengths, strategies.weightings, st.integers(0, 30))
def test_explain(drawn, length, weighting, rank):
    graph = drawn.draw(strategies.graphs(length))
    truth = Naive(*graph, length, weighting)
    pattern = (truth.top()[rank:] or [drawn.draw(patterns(length))])[0]
    carrying = [(path, weight) for path, sequence, weight in truth.sequences if naive.contains(sequence, pattern)]
    shares = Counter()
    for path, weight in carrying:
        for vertex in path:
            shares[vertex] += Fraction(weight) / truth.supports[pattern]

    found = tspmg.explain(graph_of(*graph), pattern, weighting=weighting, top=100, examples=4)

    assert found.support == close(truth.supports[pattern])
    assert found.paths == len({path for path, _ in carrying})
    assert {row["vertex"]: row["share"] for row in found.vertices} == {v: close(share) for v, share in shares.items()}
    assert [row["share"] for row in found.vertices] == [close(share) for share in sorted(shares.values())[::-1]]
    assert len({row["path"] for row in found.examples}) == min(4, found.paths)
    for row in found.examples:
        assert naive.contains(row["transactions"], pattern)
        assert (row["path"], tuple(map(frozenset, row["transactions"]))) in [entry[:2] for entry in truth.sequences]
