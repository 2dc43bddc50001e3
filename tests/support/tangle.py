"""A small graph with every kind of cycle, and the checks that the samplers in memory and in the database share."""

import math
from collections import Counter

import networkx as nx
import pytest
from naive import Naive
from scipy.stats import chisquare

from tspmg_neo4j.graph.codec import to_lists

GUIDES = ("sequences", "paths", "distance")

# Two diamonds, a triangle, a two-cycle and a shortcut. Each transaction is one item that names it.
TANGLE_EDGES = [tuple(edge) for edge in ["AB", "AC", "BD", "CD", "DA", "DE", "ED", "EF", "EG", "FH", "GH", "AD", "HC"]]
TANGLE = {
    v: [[f"{v}{place}"] for place in range(size)] for v, size in zip("ABCDEFGH", [1, 3, 2, 2, 1, 4, 1, 2], strict=True)
}


def drawn(sample):
    """Return each walk's sequence, as a tuple of tuples of items."""
    transactions = [tuple(items) for items in to_lists(sample.transactions).to_pylist()]
    return [tuple(transactions[number] for number in walk) for walk in sample.sequences.T.tolist()]


def uniformity(sample, length, of):
    """Return the p-value of the claim that a sample of the tangle is uniform over its `paths` or `sequences`."""
    truth = Naive(TANGLE_EDGES, TANGLE, length)
    if of == "paths":
        seen, possible = Counter(tuple(item[0] for (item,) in walk) for walk in drawn(sample)), truth.paths
    else:
        seen, possible = Counter(drawn(sample)), [tuple(map(tuple, sequence)) for _, sequence, _ in truth.sequences]
    assert set(seen) == set(possible)
    return chisquare([seen[each] for each in possible]).pvalue


def assert_converged(result, edges, transactions, length, weighting="sequences"):
    truth = Naive(edges, transactions, length, weighting)
    assert result.total == pytest.approx(float(truth.total), rel=0.04)
    assert {row["pattern"] for row in result.rows} == set(truth.supports)
    for row in result.rows:
        assert row["frequency"] == pytest.approx(float(truth.frequency(row["pattern"])), abs=0.02)
        assert row["low"] <= row["frequency"] <= row["high"]


def defined_tables(edges, transactions, length, guide):
    """Return vertex → its entries for 0 to `length` hops, by the definitions."""
    graph = nx.DiGraph()
    graph.add_nodes_from(vertex for vertex, held in transactions.items() if held)
    graph.add_edges_from((u, v) for u, v in edges if u != v and u in graph and v in graph)
    tables = {vertex: [] for vertex in graph}
    for vertex, entries in tables.items():
        walks, distances = [(vertex,)], Counter(nx.shortest_path_length(graph, vertex).values())
        for hops in range(length + 1):
            sequences = sum(math.prod(len(transactions[v]) for v in walk) for walk in walks)
            distance = max(distances[hops], min(1, len(walks)))
            entries.append({"sequences": sequences, "paths": len(walks), "distance": distance}[guide])
            walks = [(*walk, v) for walk in walks for v in graph[walk[-1]]]
    return tables
