"""A graph with few short cycles, rewritten so that its walks are the simple paths, each once.

A state is a vertex, with those earlier vertices of the path to which the remaining hops could still lead back. No edge
leads from a state to one of those. Away from cycles there are none, and the state is the vertex itself.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from tspmg_neo4j.counting.adjacency import Adjacency, Hop
from tspmg_neo4j.counting.edges import EdgePaths
from tspmg_neo4j.runtime import work
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, Offsets, entry_places, entry_rows, offsets_of
from tspmg_neo4j.runtime.clock import Clock
from tspmg_neo4j.runtime.hashing import distinct_rows
from tspmg_neo4j.runtime.kernels import kernel

_MOST_REACH_WORDS = 30_000_000  # of 64 bits, in all tables of who reaches whom. Making them may take 16 times as many
_MOST_EDGES = 200_000_000  # over all hops, since each gets its own
_STEP_WORK = 30 * work.ENTRY  # of following an edge from a state


@dataclass(frozen=True, eq=False)
class UnfoldedPaths(EdgePaths):
    one_for_each_path: ClassVar[bool] = True


def cyclic_edges(hops: Sequence[Hop]) -> tuple[Ids, Ids]:
    """Return the sources, ascending, and the targets of the edges that lie on a cycle, whichever hops have them."""
    from scipy.sparse.csgraph import connected_components

    distinct = {id(hop): hop for hop in hops}.values()
    matrices = [hop.outward.unweighted().matrix() for hop in distinct]
    matrix = sum(matrices[1:], matrices[0])
    components = connected_components(matrix, connection="strong")[1]
    sources, targets = matrix.tocoo().coords
    inner = components[sources] == components[targets]
    return sources[inner].astype(np.int32), targets[inner].astype(np.int32)


def unfolded(
    walks: EdgePaths, cyclic: tuple[Ids, Ids], sizes: Offsets, most: int, clock: Clock
) -> tuple[UnfoldedPaths, Ids] | None:
    """Return the paths and each state's vertex, unless new states copy over `most` edges and transactions."""
    vertices = walks.states
    length = walks.length
    on_cycles = np.unique(cyclic[0])
    count = len(on_cycles)
    words = count // 64 + 1
    if length * words * max(count, len(cyclic[0]) // 16) > _MOST_REACH_WORDS or length * walks.size > _MOST_EDGES:
        return None
    clock.charge(length * words * len(cyclic[0]) * work.ENTRY / 4)
    number = np.full(vertices, count, np.int32)  # among those on cycles. The number `count` stands for none
    number[on_cycles] = np.arange(count)
    reach = np.zeros((length, count + 1, words), np.uint64)  # [hops, from] → a bit for each vertex within so many
    _reach(number[cyclic[0]], number[cyclic[1]], reach=reach)

    owners = np.arange(vertices, dtype=np.int32)
    fresh: Array = owners[:0]  # the new states at this position
    earlier = np.zeros((0, 0), np.int32)  # what they remember
    hops = []
    for hop, (edges, _) in enumerate(walks.hops):
        states = np.r_[np.arange(vertices), fresh]
        degrees = np.diff(edges.offsets)[owners[states]]
        most -= int(degrees[vertices:].sum() + sizes[owners[fresh]].sum())
        if most < 0:
            return None
        clock.charge(_STEP_WORK * degrees.sum())
        copied = entry_places(degrees, edges.offsets[owners[states]])
        sources = entry_rows(degrees)
        targets = edges.vertices[copied]
        remembered = np.r_[np.full((vertices, hop), count, np.int32), earlier]
        path = np.c_[remembered, number[owners[states]]]
        still_reached = reach[length - 1 - hop]
        returns, remembers = np.zeros((2, len(targets)), bool)
        _look_back(path, sources, number[targets], still_reached, returns=returns, remembers=remembers)

        steps = np.flatnonzero(remembers & ~returns)  # those that lead to new states
        past = _within_reach(path[sources[steps]], number[targets[steps]], still_reached)
        once, copies = distinct_rows(np.c_[past, targets[steps]])
        fresh = len(owners) + np.arange(len(once))
        earlier = past[once]
        owners = np.r_[owners, targets[steps[once]]]
        targets[steps] = fresh[copies]
        weights = edges.weights[copied[~returns]] if len(edges.weights) else edges.weights
        hops.append((states[sources[~returns]], targets[~returns], weights))
    factors = [factor[owners] for factor in walks.factors]
    return UnfoldedPaths(factors, [_hop(*edges, len(owners)) for edges in hops]), owners


def _within_reach(paths: Ids, ends: Ids, reach: Array) -> Ids:
    """Return each path's vertices in ascending order, with none in place of those that its end cannot reach."""
    bits = reach[ends[:, None], paths // 64] >> (paths % 64).astype(np.uint64) & np.uint64(1)
    return np.sort(np.where(bits, paths, len(reach) - 1), axis=1)


def _hop(sources: Array, targets: Ids, weights: Floats, states: int) -> Hop:
    unsorted = Adjacency(offsets_of(np.bincount(sources, minlength=states)), targets, weights)
    return Hop.of(unsorted.transposed()).reversed  # transposing sorts each list


@kernel
def _reach(sources: Ids, targets: Ids, reach: Array) -> None:
    for hops in range(1, len(reach)):
        for edge in range(len(sources)):
            own = reach[hops, sources[edge]]
            next_ones = reach[hops - 1, targets[edge]]
            own[targets[edge] // 64] |= np.uint64(1) << np.uint64(targets[edge] % 64)
            for word in range(len(own)):
                own[word] |= next_ones[word]


@kernel
def _look_back(path: Ids, sources: Array, targets: Ids, reach: Array, returns: Array, remembers: Array) -> None:
    """Tell for each edge whether it ends at a vertex of its state's `path`, and whether its end can `reach` one."""
    for edge in range(len(sources)):
        if targets[edge] < len(reach) - 1:
            for vertex in path[sources[edge]]:
                returns[edge] |= vertex == targets[edge]
                remembers[edge] |= reach[targets[edge], vertex // 64] >> np.uint64(vertex % 64) & np.uint64(1) != 0
