"""Sampling and tracing on edges that have weights, and items that have parents, against listing every sequence."""

import itertools
import math
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from tangle import GUIDES

import tspmg_neo4j as tspmg
from tspmg_neo4j.counting.counters import NotCountableError
from tspmg_neo4j.graph.build import build_graph
from tspmg_neo4j.graph.codec import decode
from tspmg_neo4j.graph.hierarchy import broadened
from tspmg_neo4j.planning import gathering

RANDOM = np.random.default_rng(3)
NAMES = "ABCDEFG"
HELD = {name: list(RANDOM.choice([*"xyz"], 1 + place % 3)) for place, name in enumerate(NAMES)}  # one item in each
EDGES = {pair: float(RANDOM.choice([0.25, 1, 3, 40])) for pair in itertools.permutations(NAMES, 2)}
EDGES = {pair: weight for pair, weight in EDGES.items() if RANDOM.random() < 0.6}
PARENTS = {"x": "parent", "y": "parent"}


def weighted(edges):
    sources, targets = np.array([[NAMES.index(name) for name in pair] for pair in edges]).T
    owners = np.array([place for place, name in enumerate(NAMES) for _ in HELD[name]])
    table = decode(pa.array([item for name in NAMES for item in HELD[name]]))
    return build_graph(pa.array(list(NAMES)), [(sources, targets, np.array([*edges.values()]))], [(owners, table)])


GRAPH = broadened(weighted(EDGES), list(PARENTS), list(PARENTS.values()))


def carrying(pattern, weighting="sequences"):
    """Return path → its part of the support of a pattern, which has an item or `None` at each position."""
    found = {}
    for path in itertools.permutations(NAMES, len(pattern)):
        weight = math.prod(EDGES.get(edge, 0) for edge in itertools.pairwise(path))
        for name, wanted in zip(path, pattern, strict=True):
            weight *= sum(wanted in (None, item, PARENTS.get(item)) for item in HELD[name])
            if weighting == "paths":
                weight /= len(HELD[name])
        if weight:
            found[path] = weight
    return found


def support_of(pattern, weighting="sequences"):
    return sum(carrying(pattern, weighting).values())


@pytest.fixture
def uncountable(monkeypatch):
    def refuse(*_):
        raise NotCountableError("The paths are too many to list.")

    monkeypatch.setattr(gathering, "exact_counter", refuse)


@pytest.mark.parametrize("weighting", ["sequences", "paths"])
@pytest.mark.parametrize("guide", GUIDES)
def test_a_sample_follows_the_weights(guide, weighting):
    options = {"method": "sample", "guide": guide, "weighting": weighting, "samples": 40_000, "max_items": 1}
    total = support_of([None] * 3, weighting)

    results = [tspmg.mine(GRAPH, 2, 30, random_seed=seed, **options) for seed in range(3)]

    rows = [row for result in results for row in result.rows]
    truths = [support_of([item for (item,) in row["pattern"]], weighting) / total for row in rows]
    assert len(rows) == 90
    assert np.mean([row["low"] <= truth <= row["high"] for row, truth in zip(rows, truths, strict=True)]) >= 0.9
    assert [result.total for result in results] == pytest.approx([total] * 3, rel=0.05)
    assert (results[0].effective_samples == pytest.approx(40_000)) == (guide == weighting)


@pytest.mark.parametrize("guide", ["sequences", "distance"])
def test_epsilon_holds_with_weights(guide):
    result = tspmg.mine(GRAPH, 2, method="sample", guide=guide, epsilon=0.1, max_items=1, random_seed=1)

    for row in result.rows:
        truth = support_of([item for (item,) in row["pattern"]]) / support_of([None] * 3)
        assert row["frequency"] == pytest.approx(truth, abs=0.05)
    assert len(result) > 10


@pytest.mark.parametrize("weighting", ["sequences", "paths"])
@pytest.mark.parametrize("pattern", [["parent", "z"], ["x", "parent", "z"], ["parent", "y", "z", "parent"]], ids=str)
def test_exact_tracing(pattern, weighting):
    paths = carrying(pattern, weighting)
    by_first = Counter()
    through = Counter()
    for path, weight in paths.items():
        by_first[path[0]] += weight
        through.update(dict.fromkeys(path, weight / support_of(pattern, weighting)))

    explanation = tspmg.explain(GRAPH, pattern, weighting=weighting)
    listed = tspmg.matches(GRAPH, pattern, weighting=weighting)
    column = tspmg.features(GRAPH, [pattern], weighting=weighting).iloc[:, 0].to_dict()

    assert explanation.support == pytest.approx(support_of(pattern, weighting))
    assert explanation.confidence == pytest.approx(explanation.support / support_of([*pattern[:-1], None], weighting))
    assert explanation.paths == len(paths) > 0
    assert {row["vertex"]: row["share"] for row in explanation.vertices} == pytest.approx(dict(through))
    assert {tuple(row[:-1]): row[-1] for row in listed.to_numpy().tolist()} == pytest.approx(paths)
    assert column == pytest.approx({name: by_first[name] for name in NAMES})


def test_estimated_tracing(uncountable):
    pattern = ["parent", "y", "z", "parent"]
    paths = carrying(pattern)

    explanation = tspmg.explain(GRAPH, pattern, random_seed=1)
    listed = tspmg.matches(GRAPH, pattern)

    assert not explanation.exact
    assert explanation.low <= support_of(pattern) / support_of([None] * 4) <= explanation.high
    assert explanation.support == pytest.approx(support_of(pattern), rel=0.03)
    assert explanation.paths == pytest.approx(len(paths), rel=0.1)
    assert {example["path"] for example in explanation.examples} <= set(paths)
    assert {tuple(row[:-1]): row[-1] for row in listed.to_numpy().tolist()} == pytest.approx(paths)


def test_paths_that_walks_rarely_find_are_listed_with_their_weights(uncountable):
    """Nearly every walk that carries the pattern runs back along the heavy edge."""
    edges = {("A", "B"): 2, ("B", "A"): 1e5, ("B", "G"): 3}

    (row,) = tspmg.support(weighted(edges).grouped(dict.fromkeys("xyz", "any")), [["any"] * 3], random_seed=1).rows

    assert row["hits"] < 100
    assert row["support"] == 2 * 3 * math.prod(len(HELD[name]) for name in "ABG")


def test_estimate_counts_without_the_weights():
    paths = carrying([None] * 3)

    size = tspmg.estimate(GRAPH, 2)

    assert size.paths == len(paths)
    assert size.sequences == sum(math.prod(len(HELD[name]) for name in path) for path in paths)


@pytest.mark.parametrize(("weight", "cause"), [(1e200, "too much"), (1e-200, "too little")])
def test_weights_that_no_float_can_multiply_are_refused(weight, cause):
    with pytest.raises(tspmg.TspmgError, match=cause):
        tspmg.mine(weighted(dict.fromkeys(EDGES, weight)), 2, method="sample", samples=100)
