"""Sample sizes, intervals, and the paper's bounds and measures."""

import itertools
import math
import re

import numpy as np
import pytest
from naive import Naive, graph_of
from tangle import GUIDES, TANGLE, TANGLE_EDGES

import tspmg_neo4j as tspmg
from tspmg_neo4j import limits
from tspmg_neo4j.options.mining import MineOptions
from tspmg_neo4j.runtime.clock import Clock
from tspmg_neo4j.sampling.heavy_walks import heavy_share
from tspmg_neo4j.sampling.memory import GraphSource
from tspmg_neo4j.sampling.sizes import sample_size
from tspmg_neo4j.sampling.walks import draw


def size_for(graph, length, guide="sequences", **options):
    return sample_size(GraphSource(graph, length, guide), MineOptions(length=length, random_seed=1, **options))


def coverage(results, frequency):
    return np.mean(
        [row["low"] <= frequency(row["pattern"]) <= row["high"] for result in results for row in result.rows]
    )


def test_equal_weights_need_the_stated_size():
    graph = graph_of(
        [("A", "B"), ("B", "A"), ("B", "C")], {"A": [["a", "b"], []], "B": [["a"], ["b", "c", "d"]], "C": [["c"]]}
    )
    patterns = 3 * 8 * 3 + 3 * 8 * 1 + 8 * 3 * 8  # the walks ABA, ABC and BAB
    stated = math.ceil(2 * math.log(2 * patterns / 0.01) / 0.02**2)
    assert size_for(graph, 2, epsilon=0.02, delta=0.01) == tspmg.hoeffding_samples(graph, 2, 0.02, 0.01) == stated


def test_huge_transactions_do_not_overflow_the_count_of_patterns():
    graph = graph_of([("A", "B")], {vertex: [list(map(str, range(10_000)))] for vertex in "AB"})
    assert size_for(graph, 1, epsilon=0.5) == math.ceil(8 * (20_000 * math.log(2) + math.log(40)))


def test_uneven_weights_need_more_by_the_papers_a():
    graph = tspmg.datasets.syn2(1)
    ratio = size_for(graph, 1, "paths", epsilon=0.05) / size_for(graph, 1, epsilon=0.05)
    assert 1 < ratio * tspmg.paper_a(graph, 1) < 1.1


@pytest.mark.parametrize("guide", GUIDES)
def test_a_refusal_names_the_smallest_affordable_epsilon(guide):
    graph = graph_of(TANGLE_EDGES, TANGLE)
    with pytest.raises(tspmg.TooLargeError, match="affordable") as refusal:
        size_for(graph, 2, guide, epsilon=1e-200)
    affordable = float(re.search(r"affordable is epsilon=([\d.e-]+\d)", str(refusal.value))[1])
    assert 0.97 * limits.MAX_SAMPLES < size_for(graph, 2, guide, epsilon=affordable) <= limits.MAX_SAMPLES


@pytest.mark.parametrize("weighting", ["sequences", "paths"])
@pytest.mark.parametrize("guide", GUIDES)
def test_every_frequency_is_within_half_of_epsilon(guide, weighting):
    transactions = {vertex: [[items[0][1]] for items in held] for vertex, held in TANGLE.items()}
    graph, truth = graph_of(TANGLE_EDGES, transactions), Naive(TANGLE_EDGES, transactions, 2, weighting)
    result = tspmg.mine(graph, 2, 1000, method="sample", guide=guide, weighting=weighting, epsilon=0.03, random_seed=1)
    found = {row["pattern"]: row["frequency"] for row in result.rows}
    assert max(abs(found.get(pattern, 0) - truth.frequency(pattern)) for pattern in truth.supports) < 0.015


def test_the_papers_a():
    assert tspmg.paper_a(tspmg.datasets.syn1(1), 2) == 1
    for length in range(5):
        counts = [math.prod(len(TANGLE[v]) for v in path) for path in Naive(TANGLE_EDGES, TANGLE, length).paths]
        assert tspmg.paper_a(graph_of(TANGLE_EDGES, TANGLE), length) == pytest.approx(np.mean(counts) / max(counts))
    with pytest.raises(tspmg.TspmgError, match="no path"):
        tspmg.paper_a(tspmg.datasets.paper_example(), 4)


def test_the_papers_theorems():
    assert tspmg.theorem6_probability(0.1, 600, 0.5) == pytest.approx(2 / math.e)
    assert tspmg.theorem6_probability(0.1, 1, 0.5) == 1
    assert tspmg.theorem7_samples(0.1, 0.05, 0.5, 1000) == 25_432
    assert tspmg.theorem8_samples(0.1, 0.05, 0.5, 96, 1) == 1_708_689
    assert tspmg.theorem7_samples(0.1, 0.05, 0.5, 2 ** (96 * 20)) < tspmg.theorem8_samples(0.1, 0.05, 0.5, 96, 19)
    with pytest.raises(tspmg.TspmgError, match="epsilon=0 "):
        tspmg.theorem7_samples(0, 0.05, 1, 10)


def test_the_papers_measures():
    a, b, c, d, x = (((item,),) for item in "abcdx")
    truth, estimate = {a: 0.5, b: 0.4, c: 0.3, d: 0.2}, {b: 0.6, x: 0.5, a: 0.4, c: 0.3}
    assert tspmg.mean_estimation_error(truth, estimate, 3) == pytest.approx(0.1)
    assert tspmg.average_precision(truth, estimate, 2) == pytest.approx((1 + 2 / 3) / 2)
    assert tspmg.average_precision(truth, estimate) == pytest.approx((1 + 2 / 3 + 3 / 4) / 4)
    assert [tspmg.ranking_similarity(truth, estimate, k) for k in (1, 2, None)] == [0, 0.5, 0.75]
    with pytest.raises(tspmg.TspmgError, match=r"no frequency for \(d\)"):
        tspmg.mean_estimation_error(truth, estimate)
    with pytest.raises(tspmg.TspmgError, match="k=5"):
        tspmg.ranking_similarity(truth, estimate, 5)
    exact = tspmg.mine(tspmg.datasets.paper_example(), 3, 9)
    assert (tspmg.mean_estimation_error(exact, exact), tspmg.average_precision(exact, exact)) == (0, 1)


def test_intervals_hold_for_rows_that_came_out_on_top_by_luck_alone():
    """All 2,500 patterns are equally frequent, so plain intervals around the top 20 would all miss."""
    graph = graph_of([("A", "B")], {vertex: [[str(item)] for item in range(50)] for vertex in "AB"})
    results = [tspmg.mine(graph, 1, 20, method="sample", samples=100_000, random_seed=seed) for seed in range(10)]
    assert coverage(results, lambda _: 1 / 2500) >= 0.93
    assert not any(row["certain"] for result in results for row in result.rows)


def test_intervals_hold_under_uneven_weights():
    transactions = {str(v): [[str((v * n) % 7)] for n in range(1 + 99 * (v % 10 == 0))] for v in range(60)}
    graph = graph_of(itertools.permutations(transactions, 2), transactions)
    truth = {row["pattern"]: row["frequency"] for row in tspmg.mine(graph, 1, 100).rows}
    options = {"method": "sample", "guide": "paths", "samples": 20_000}
    results = [tspmg.mine(graph, 1, 20, random_seed=seed, **options) for seed in range(20)]
    assert coverage(results, truth.get) >= 0.93
    weights = np.array([len(one) * len(other) for one, other in itertools.permutations(transactions.values(), 2)])
    effective = 20_000 * weights.mean() ** 2 / np.square(weights).mean()
    assert [result.effective_samples for result in results] == pytest.approx([effective] * 20, rel=0.25)


def with_a_few_busy_users():
    """Three edges of 100,000 join users with 1,000 transactions each, and so hold nearly all sequences."""
    rng = np.random.default_rng(1)
    sizes = np.where(np.arange(10_000) < 6, 1000, 1)
    sources, targets = rng.integers(6, len(sizes), size=(2, 100_000))
    owners = np.repeat(np.arange(len(sizes)), sizes)
    items = np.where(owners < 6, owners % 2, rng.integers(3, size=len(owners)))
    edges = {"source": np.r_[sources, 0, 2, 4], "target": np.r_[targets, 1, 3, 5]}
    return tspmg.Graph.from_frames(edges, {"vertex": owners, "items": items.astype(str)})


@pytest.mark.parametrize("guide", ["paths", "distance"])
def test_a_sample_that_met_no_heavy_walk_gives_no_row(guide):
    result = tspmg.mine(with_a_few_busy_users(), 1, method="sample", guide=guide, samples=3000, random_seed=1)

    assert result.effective_samples == pytest.approx(3000)
    assert not result.rows
    assert 'guide="sequences" gives equal weights' in result.reason


def test_the_heavy_share_follows_its_definition():
    graph = graph_of([("A", "B"), ("A", "C"), ("C", "B")], {"A": [["x"]] * 7, "B": [["x"]] * 50, "C": [["x"]]})
    source = GraphSource(graph, 1, "paths")
    sample = draw(source, 1000, seed=1)
    weights = 3.0 * np.array([350, 7, 50])

    heavy = min((1000 * np.mean(weights**power)) ** (1 / power) for power in (3, 8, 32))

    assert heavy_share(source, sample, "sequences", Clock()) == pytest.approx(heavy / sample.weights.sum())


def test_intervals_on_arxiv(data):
    folder = data / "arxiv-hepth"
    graph = tspmg.Graph.from_files(folder / "edges.csv.gz", folder / "transactions.csv.gz")
    truth = {row["pattern"]: row["frequency"] for row in tspmg.mine(graph, 2, 300).rows}
    results = [tspmg.mine(graph, 2, 100, method="sample", samples=100_000, random_seed=seed) for seed in range(20)]
    assert coverage(results, truth.get) >= 0.92
    for result in results:
        certain = {row["pattern"] for row in result.rows if row["certain"]}
        assert len(certain) >= 20
        assert certain <= set(list(truth)[:100])
    a, items = tspmg.paper_a(graph, 2), len(graph.transactions.items)
    assert tspmg.theorem8_samples(0.01, 0.05, a, items, 2) >= 100_000 * tspmg.hoeffding_samples(graph, 2, 0.01)
