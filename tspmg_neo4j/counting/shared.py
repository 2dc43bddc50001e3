"""One hop, less the sequences that have the same transaction at both ends.

Those are counted again with a negative weight. A vertex's copies of a shared transaction become a further holder, which
has edges only to the copies at its neighbours. So the counter needs no other change.
"""

from typing import NamedTuple

import numpy as np

from tspmg_neo4j.counting.adjacency import Adjacency
from tspmg_neo4j.counting.cycles import close_triangles
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.runtime.arrays import Array, Ids, Offsets, entry_places, offsets_of, sort_with_order
from tspmg_neo4j.runtime.executor import Executor


class Pairing(NamedTuple):
    """The two ends of one hop, between holders of which the first are the graph's vertices."""

    edges: Adjacency
    offsets: list[Offsets]  # position → holder → its stretch of `numbers`
    numbers: list[Array]  # position → transactions of the graph
    owners: Ids  # holder → its vertex


def whole_pairing(graph: GraphData) -> Pairing:
    held = graph.held(1)
    numbers = [np.arange(offsets[0], offsets[-1]) for offsets in held]
    vertices = np.arange(len(graph.names), dtype=np.int32)
    return Pairing(Adjacency(*graph.edges[0]), [offsets - offsets[0] for offsets in held], numbers, vertices)


def with_shared(graph: GraphData, most: int, executor: Executor) -> Pairing | None:
    """Return the pairing with holders for what is shared, or `None` if more than `most` pairs of them are needed."""
    keys, owners, whole = graph.transactions.keys, graph.owners, whole_pairing(graph)
    assert keys is not None
    count, vertices = int(keys.max()) + 1, len(graph.names)

    def groups(numbers: Array, by_key_first: bool) -> tuple[Adjacency, Offsets, Array]:
        """Sort the transactions that have a key. Return vertex → keys, or key → vertices, and each group's stretch."""
        numbers = numbers[keys[numbers] >= 0]
        numbers = numbers[sort_with_order(keys[numbers])[1]]
        if not by_key_first:
            numbers = numbers[sort_with_order(owners[numbers])[1]]
        major, minor = (keys[numbers], owners[numbers])[:: 1 if by_key_first else -1]
        firsts = np.flatnonzero(np.diff(major, prepend=-1) | np.diff(minor, prepend=-1))
        lists = offsets_of(np.bincount(major[firsts], minlength=count if by_key_first else vertices))
        return Adjacency(lists, minor[firsts]), np.r_[firsts, len(numbers)], numbers

    (keys_of, *left), (holding, *right) = executor.starmap(groups, zip(whole.numbers, (False, True), strict=True))
    met = close_triangles(keys_of, holding, whole.edges, most, executor.halt, as_edges=True)
    if met is None:
        return None
    used = np.zeros(len(holding.vertices), bool)
    used[met.vertices] = True
    chosen = np.flatnonzero(np.diff(met.offsets)), np.flatnonzero(used)
    offsets, numbers, further = [], [], []
    for position, (stretches, ordered) in enumerate((left, right)):
        starts, sizes = stretches[chosen[position]], [np.zeros(len(some), np.int64) for some in chosen]
        sizes[position] = stretches[chosen[position] + 1] - starts
        offsets.append(offsets_of(np.concatenate([np.diff(whole.offsets[position]), *sizes])))
        numbers.append(np.r_[whole.numbers[position], ordered[entry_places(sizes[position], starts)]])
        further.append(owners[ordered[starts]])
    degrees = np.r_[np.diff(whole.edges.offsets), np.diff(met.offsets)[chosen[0]], np.zeros(len(chosen[1]), np.int64)]
    targets = (vertices + len(chosen[0]) - 1 + np.cumsum(used, dtype=np.int32))[met.vertices]
    edges = Adjacency(offsets_of(degrees), np.r_[whole.edges.vertices, targets])
    return Pairing(edges, offsets, numbers, np.concatenate([whole.owners, *further]))
