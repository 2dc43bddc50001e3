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


class _Copies(NamedTuple):
    """A position's transactions that have a key, in groups that agree in vertex and key."""

    groups: Adjacency  # vertex → its keys, or else key → its vertices. An entry is a group
    offsets: Offsets  # group → its stretch of `numbers`
    numbers: Array

    @classmethod
    def of(cls, graph: GraphData, numbers: Array, by_key: bool) -> "_Copies":
        keys = graph.transactions.keys
        owners = graph.owners
        assert keys is not None
        numbers = numbers[keys[numbers] >= 0]  # they come in order of their vertices
        numbers = numbers[sort_with_order(keys[numbers])[1]]
        if by_key:
            major = keys[numbers]
            minor = owners[numbers]
            lists = int(keys.max()) + 1
        else:
            numbers = numbers[sort_with_order(owners[numbers])[1]]
            major = owners[numbers]
            minor = keys[numbers]
            lists = len(graph.names)
        firsts = np.flatnonzero(np.diff(major, prepend=-1) | np.diff(minor, prepend=-1))
        groups = Adjacency(offsets_of(np.bincount(major[firsts], minlength=lists)), minor[firsts])
        return cls(groups, np.r_[firsts, len(numbers)], numbers)


def with_shared(graph: GraphData, most: int, executor: Executor) -> Pairing | None:
    """Return the pairing with holders for what is shared, or `None` if more than `most` pairs of them are needed."""
    whole = whole_pairing(graph)
    left, right = executor.starmap(_Copies.of, [(graph, whole.numbers[0], False), (graph, whole.numbers[1], True)])
    # A vertex, one of its keys and a neighbour that has the key too make a triangle, which weighs as their edge does.
    met = close_triangles(left.groups, right.groups, whole.edges, most, executor.halt, as_edges=True)
    if met is None:
        return None
    reached = np.zeros(len(right.groups.vertices), bool)
    reached[met.vertices] = True
    chosen = np.flatnonzero(np.diff(met.offsets)), np.flatnonzero(reached)  # the groups that become holders

    offsets = []
    numbers = []
    owners = [whole.owners]
    for position, copies in enumerate((left, right)):
        starts = copies.offsets[chosen[position]]
        sizes = [np.zeros(len(groups), np.int64) for groups in chosen]  # a holder stands at one end only
        sizes[position] = copies.offsets[chosen[position] + 1] - starts
        offsets.append(offsets_of(np.concatenate([np.diff(whole.offsets[position]), *sizes])))
        numbers.append(np.r_[whole.numbers[position], copies.numbers[entry_places(sizes[position], starts)]])
        owners.append(graph.owners[copies.numbers[starts]])

    degrees = np.r_[np.diff(whole.edges.offsets), np.diff(met.offsets)[chosen[0]], np.zeros(len(chosen[1]), np.int64)]
    holders = len(graph.names) + len(chosen[0]) - 1 + np.cumsum(reached, dtype=np.int32)  # of the groups on the right
    targets = np.r_[whole.edges.vertices, holders[met.vertices]]
    edges = Adjacency(offsets_of(degrees), targets, np.r_[whole.edges.weights, met.weights])
    return Pairing(edges, offsets, numbers, np.concatenate(owners))
