"""The weight through the nodes inside a hop, against a list of all matches."""

import itertools
from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from tspmg_neo4j.graph import codec, passages
from tspmg_neo4j.graph.build import build_graph
from tspmg_neo4j.graph.chains import Chain, Links
from tspmg_neo4j.graph.columns import TEXT

VERTICES, NODES = 5, 8


def random_chain(random, steps, weighted):
    """Each step follows one of two types of relationship, either way. One step may have weights."""
    ends = random.integers(NODES, size=(2, 2, 12), dtype=np.int32)
    types = random.integers(2, size=steps)
    links = [Links(*ends[kind], np.arange(12, dtype=np.int32) + 12 * np.int32(kind)) for kind in types]
    links = [own.turned() if random.random() < 0.5 else own for own in links]
    if weighted:
        step = random.integers(steps)
        links[step] = links[step]._replace(weights=random.random(12) + 0.1)
    return Chain(
        tuple(links), tuple((a, b) for a, b in itertools.combinations(range(steps), 2) if types[a] == types[b])
    )


def all_matches(chain):
    """Return the nodes and the weight of each match between two vertices."""
    found = [((node,), (), 1.0) for node in range(VERTICES)]
    for links in chain.steps:
        rows = list(zip(links.sources, links.targets, links.relationships, links.weights_or_ones(), strict=True))
        found = [
            ((*nodes, target), (*used, number), weight * own)
            for nodes, used, weight in found
            for source, target, number, own in rows
            if source == nodes[-1] and number not in used
        ]
    return [(nodes, weight) for nodes, _, weight in found if nodes[0] != nodes[-1] < VERTICES]


@pytest.mark.parametrize("seed", range(36))
def test_each_edge_is_split_among_its_matches(seed, monkeypatch):
    monkeypatch.setattr(passages, "_BATCH_MATCHES", 10)
    random = np.random.default_rng(seed)
    both_ways = seed % 2 == 1
    chain = random_chain(random, 2 + seed % 3, weighted=seed % 4 > 1)
    matches = all_matches(chain)
    if both_ways:
        matches += [(nodes[::-1], weight) for nodes, weight in matches]
    totals = Counter()
    for nodes, weight in matches:
        totals[nodes[0], nodes[-1]] += weight
    sources, targets = np.array(list(totals), int).reshape(-1, 2).T
    held = np.arange(VERTICES), codec.decode(pa.array(["a"] * VERTICES))
    graph = build_graph(pa.array(list("edcba")), [(sources, targets, np.array([*totals.values()]))], [held])
    graph = replace(graph, passages=passages.Passages(VERTICES, pa.array(list("xyz"), TEXT), (chain,), both_ways))
    leaving, arriving = random.integers(3, size=(2, VERTICES)).astype(float)

    expected = np.zeros(NODES)
    for nodes, weight in matches:
        np.add.at(expected, list(nodes[1:-1]), leaving[nodes[0]] * arriving[nodes[-1]] * weight)
    [edges] = graph.edges
    per_edge = leaving[edges.sources] * arriving[edges.targets] * [totals[pair] for pair in sorted(totals)]
    expected = np.minimum(expected, per_edge.sum())

    assert graph.weight_through(0, (leaving, arriving)) == pytest.approx(expected)
    assert graph.weight_through(1, per_edge) == pytest.approx(expected)
    by_name = graph.canonical.weight_through(0, (leaving[::-1], arriving[::-1]))
    assert by_name == pytest.approx([*expected[VERTICES - 1 :: -1], *expected[VERTICES:]])
    *_, whole = chain.follow(NODES, merge=True, weigh=True)
    counted = (whole.origins < VERTICES) & (whole.ends < VERTICES) & (whole.origins != whole.ends)
    assert whole.weights[counted].sum() * (1 + both_ways) == pytest.approx(totals.total())
