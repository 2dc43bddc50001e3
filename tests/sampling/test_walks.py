"""The sampler in memory."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from cases import CASES
from hypothesis import given, settings
from hypothesis import strategies as st
from naive import Naive, graph_of
from scipy.stats import chisquare
from tangle import GUIDES, TANGLE, TANGLE_EDGES, assert_converged, defined_tables, uniformity

import tspmg_neo4j as tspmg
from tspmg_neo4j import limits
from tspmg_neo4j.sampling import guides
from tspmg_neo4j.sampling.memory import GraphSource
from tspmg_neo4j.sampling.source import Choices
from tspmg_neo4j.sampling.steps import step
from tspmg_neo4j.sampling.walks import draw


def complete(count):
    names = [str(vertex) for vertex in range(count)]
    return graph_of(itertools.permutations(names, 2), {name: [["x"]] for name in names})


def sample_of(graph, length, samples, guide="sequences", seed=1):
    return draw(GraphSource(graph, length, guide), samples, seed)


@pytest.mark.parametrize("length", [0, 2, 3, 5])
@pytest.mark.parametrize("guide", ["sequences", "paths"])
def test_a_guide_draws_uniformly(guide, length):
    sample = sample_of(graph_of(TANGLE_EDGES, TANGLE), length, 40_000, guide)
    assert uniformity(sample, length, of=guide) > 0.001
    assert uniformity(sample, length, of={"sequences": "paths", "paths": "sequences"}[guide]) < 1e-9


@pytest.mark.parametrize("guide", GUIDES)
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_each_guide_converges(case, guide):
    graph = graph_of(case["edges"], case["transactions"])
    result = tspmg.mine(graph, case["length"], 10_000, method="sample", guide=guide, samples=30_000, random_seed=1)
    assert_converged(result, case["edges"], case["transactions"], case["length"])


@pytest.mark.parametrize("guide", GUIDES)
def test_each_guide_converges_when_every_path_counts_once(guide):
    options = {"method": "sample", "guide": guide, "weighting": "paths", "samples": 30_000, "random_seed": 1}
    assert_converged(tspmg.mine(graph_of(TANGLE_EDGES, TANGLE), 2, 1000, **options), TANGLE_EDGES, TANGLE, 2, "paths")


@settings(max_examples=40)
@given(st.lists(st.tuples(*[st.sampled_from("ABCDEFGH")] * 2), min_size=1, max_size=16), st.integers(0, 4))
def test_tables_and_emptiness_follow_the_definitions(edges, length):
    graph = graph_of(edges, TANGLE)
    for guide in GUIDES:
        source = GraphSource(graph, length, guide)
        tables = dict(zip(graph.names.to_pylist(), source.tables.T.tolist(), strict=True))
        assert tables == defined_tables(edges, TANGLE, length, guide)
        assert len(draw(source, 50, 1).weights) == (50 if Naive(edges, TANGLE, length).paths else 0)


def test_distance_layers_do_not_depend_on_the_batches(monkeypatch):
    graph = graph_of(TANGLE_EDGES, TANGLE)
    whole = GraphSource(graph, 4, "distance").tables
    monkeypatch.setattr(guides, "_REACHED_AT_ONCE", 10)
    assert np.array_equal(GraphSource(graph, 4, "distance").tables, whole)


def test_a_seed_gives_the_same_sample_in_order_and_with_equal_weights():
    graph = tspmg.datasets.demo_graph()
    first, again, other = (sample_of(graph, 2, 5000, seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first.sequences, again.sequences)
    assert not np.array_equal(first.sequences, other.sequences)
    assert first.sequences.shape == (3, 5000)
    assert (np.diff(first.sequences[0]) >= 0).all()
    assert len(set(first.weights)) == 1


def test_a_tiny_sample_reaches_every_page_alike():
    """More walks are started than are kept, and they are ordered by page."""
    source = GraphSource(graph_of([], {f"{vertex:05}": [["x"]] for vertex in range(12_288)}), 0, "sequences")
    pages = Counter(int(draw(source, 1, seed).sequences[0, 0]) // 4096 for seed in range(300))
    assert chisquare([pages[page] for page in range(3)]).pvalue > 0.001


def test_a_hub_does_not_swallow_the_rows_after_it():
    choices = Choices(np.array([0, 2, 2, 5]), np.array([1e200, 1e200, 1, 0, 3]), np.arange(5, dtype=np.int32).take)
    here = np.repeat(np.arange(3, dtype=np.int32), 10_000)
    there, chances = step(lambda *_: [choices], here, 0, np.random.default_rng(1), lambda _: None)
    assert not chances[here == 1].any()
    assert set(zip(there[here == 2], chances[here == 2], strict=True)) == {(2, 0.25), (4, 0.75)}
    assert np.mean(there[here == 2] == 4) == pytest.approx(0.75, abs=0.02)


@pytest.mark.parametrize("guide", GUIDES)
def test_the_longest_paths_do_not_overflow(guide):
    names = [str(vertex) for vertex in range(limits.MAX_LENGTH + 1)]
    graph = graph_of(itertools.pairwise(names), {name: [[name]] * 1000 for name in names})
    result = tspmg.mine(graph, limits.MAX_LENGTH, method="sample", guide=guide, samples=100, random_seed=1)
    assert result.total == pytest.approx(1000.0 ** len(names))
    assert [row["frequency"] for row in result.rows] == pytest.approx([1])


def test_a_sample_that_would_not_fit_the_memory_is_refused(monkeypatch):
    monkeypatch.setattr("tspmg_neo4j.runtime.memory.available_bytes", lambda: 10**9)
    with pytest.raises(tspmg.TooLargeError, match="1,000 MB are free"):
        sample_of(complete(4), 3, limits.MAX_SAMPLES)


def test_a_complete_graph_at_eight_hops():
    sample = sample_of(complete(30), 8, 100_000)
    assert sample.total == pytest.approx(math.perm(30, 9), rel=0.02)
    assert (np.diff(np.sort(sample.sequences, axis=0), axis=0) > 0).all()


def test_too_few_vertices_prove_that_there_is_no_path():
    sample = sample_of(complete(30), 30, 100)
    assert (sample.sequences.shape, sample.total) == ((31, 0), 0)


def test_listing_proves_that_a_star_has_no_long_path():
    spokes = [("hub", str(leaf)) for leaf in range(100)]
    graph = graph_of([*spokes, *(spoke[::-1] for spoke in spokes)], {v: [["x"]] for spoke in spokes for v in spoke})
    assert sample_of(graph, 3, 100).total == 0


def test_rare_paths_are_refused_with_a_size_that_works():
    with pytest.raises(tspmg.TspmgError, match=r"too rare to sample.*samples=\d+") as refusal:
        sample_of(complete(12), 11, 400_000)
    affordable = int(str(refusal.value).rpartition("=")[2].strip("."))
    assert sample_of(complete(12), 11, affordable).total == pytest.approx(math.factorial(12), rel=0.2)


def test_a_path_that_no_walk_finds_is_not_called_absent():
    transactions = {"A": [["x"]] * 2000, "B": [["x"]] * 2000} | {vertex: [["y"]] for vertex in "CDEF"}
    with pytest.raises(tspmg.TspmgError, match="too rare"):
        sample_of(graph_of(map(tuple, ["AB", "BA", "CD", "DE", "EF"]), transactions), 3, 10_000)
