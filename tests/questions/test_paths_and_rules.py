"""Paths through several kinds of vertex, shared transactions and time, against the naive reference."""

from collections import Counter

import pytest
import strategies
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from naive import NaivePaths, contains, path_graph_of

import tspmg_neo4j as tspmg

lengths = st.sampled_from([1, 1, 1, 2, 2, 3, 3, 4])


def close(value):
    return pytest.approx(float(value), rel=1e-9)


def case(drawn, length, **more):
    hops, held, kinds = drawn.draw(strategies.path_graphs(length))
    rules = drawn.draw(strategies.rules())
    return path_graph_of(hops, held, kinds), rules, NaivePaths(hops, held, **rules, **more)


@pytest.mark.slow
@pytest.mark.usefixtures("steps")
@settings(max_examples=100)
@given(
    st.data(),
    lengths,
    st.sampled_from(["exact", "exact", "exact", "baseline"]),
    st.sampled_from(["frequency", "leverage"]),
)
def test_mine(drawn, length, method, rank_by):
    (graph, rules, truth), options = case(drawn, length), drawn.draw(strategies.options(length))

    result = tspmg.mine(graph, length, method=method, rank_by=rank_by, **rules, **options)

    assert [row["pattern"] for row in result.rows] == truth.top(rank_by=rank_by, **options)
    assert (result.exact, result.total, result.positions) == (True, close(truth.total), graph.positions)
    for row in result.rows:
        pattern = row["pattern"]
        expected = truth.supports[pattern], truth.lift(pattern), truth.confidence(pattern)
        assert (row["support"], row["lift"], row["confidence"]) == tuple(map(close, expected))


@pytest.mark.slow
@settings(max_examples=25)
@given(st.data(), lengths, st.sampled_from(["sequences", "paths", "distance"]))
def test_samples_converge(drawn, length, guide):
    graph, rules, truth = case(drawn, length)
    assume(len(truth.sequences) > 3)

    result = tspmg.mine(graph, length, 5, method="sample", samples=30_000, guide=guide, random_seed=1, **rules)

    assert result.total == pytest.approx(float(truth.total), rel=0.1)
    assert result.rows[0]["frequency"] == pytest.approx(float(truth.frequency(truth.top(1)[0])), abs=0.03)
    for row in result.rows:
        assert row["frequency"] == pytest.approx(float(truth.frequency(row["pattern"])), abs=0.03)


@pytest.mark.slow
@settings(max_examples=80)
@given(st.data(), lengths, st.integers(1, 8), st.integers(1, 4))
def test_matches_features_and_explain(drawn, length, rank, limit):
    graph, rules, truth = case(drawn, length)
    result = tspmg.mine(graph, length, 8, **rules)
    assume(result.rows)
    rank, at = min(rank, len(result)), drawn.draw(st.integers(0, length))
    pattern = result.rows[rank - 1]["pattern"]
    expected = {tuple(vertex[1:] for vertex in path): weight for path, weight in truth.carrying(pattern).items()}

    found, some = tspmg.matches(graph, result, rank=rank), tspmg.matches(graph, result, limit, rank=rank)
    features, explained = tspmg.features(graph, result, at), tspmg.explain(graph, result, rank=rank)

    assert list(found) == [*(graph.positions or (f"position_{q}" for q in range(length + 1))), "weight"]
    assert {tuple(path): weight for *path, weight in found.values} == {p: close(w) for p, w in expected.items()}
    assert len(found) == len(expected) == explained.paths
    assert len({tuple(path) for *path, _ in some.values}) == len(some) == min(limit, len(found))
    assert all(weight == close(expected[tuple(path)]) for *path, weight in some.values)
    assert features.sum().tolist() == [close(row["support"]) for row in result.rows]
    by_vertex = Counter()
    for path, weight in expected.items():
        by_vertex[path[at]] += weight
    assert {v: w for v, w in features.iloc[:, rank - 1].items() if w} == {v: close(w) for v, w in by_vertex.items()}
    counting = {(tuple(vertex[1:] for vertex in path), sequence) for path, sequence, _ in truth.sequences}
    assert explained.examples
    for example in explained.examples:
        assert contains(example["transactions"], pattern)
        assert (example["path"], tuple(map(frozenset, example["transactions"]))) in counting


@pytest.mark.slow
@settings(max_examples=40)
@given(st.data(), lengths)
def test_the_plain_figures_of_findings(drawn, length):
    hops, held, kinds = drawn.draw(strategies.path_graphs(length))
    rules = {"weighting": drawn.draw(strategies.weightings), "distinct_transactions": drawn.draw(st.booleans())}
    truth = NaivePaths(hops, held, **rules)

    result = tspmg.discover(path_graph_of(hops, held, kinds), length, 3, significance=None, min_lift=None, **rules)

    for row in (*result.rows, *result.like_with_like):
        pattern = row["pattern"]
        assert (row["support"], row["lift"]) == (close(truth.supports[pattern]), close(truth.lift(pattern)))
        assert row["paths"] == len(truth.carrying(pattern))


@pytest.mark.slow
@pytest.mark.usefixtures("steps")
@settings(max_examples=50)
@given(st.data(), st.sampled_from([1, 1, 2, 3]), st.sampled_from(["both", "rising", "falling"]))
def test_trend(drawn, length, direction):
    at, options = drawn.draw(st.integers(0, length)), drawn.draw(strategies.options(length)) | {"k": 5}
    graph, rules, truth = case(drawn, length, timed=[at])
    assume(len(truth.sequences) < 150 and len(truth.supports) < 300)

    result = tspmg.trend(graph, length, at=at, direction=direction, **rules, **options)

    size = {"both": abs, "rising": lambda slope: slope, "falling": lambda slope: -slope}[direction]
    eligible = truth.eligible(**{name: value for name, value in options.items() if name != "k"})
    slopes = {pattern: truth.slope(pattern, at) for pattern in eligible}
    best = sorted((size(slope) for slope in slopes.values() if size(slope) > 0), reverse=True)[:5]
    assert [size(row["slope"]) for row in result.rows] == list(map(close, best))
    for row in result.rows:
        assert row["slope"] == close(slopes[row["pattern"]])
        held, totals = Counter(), Counter()
        for (*_, weight), years, holds in zip(truth.sequences, truth.years, truth.holds(row["pattern"]), strict=True):
            held[str(years[at])] += weight * holds
            totals[str(years[at])] += weight
        assert result.series()[row["text"]].to_dict() == {year: close(held[year] / totals[year]) for year in totals}
