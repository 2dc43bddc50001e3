"""A bound on what a vertex's neighbours can add, if they must all agree on one column.

The exact figure would take a sparse vector for each edge. Pooling the columns into 64, each worth the most of its
members, gives nearly the same bound from a single cache line.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from tspmg_neo4j.counting.adjacency import Adjacency, edge_weight
from tspmg_neo4j.counting.matrices import CountMatrix, Sparse, pieces
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids
from tspmg_neo4j.runtime.executor import Executor
from tspmg_neo4j.runtime.kernels import AHEAD, ONE, kernel, prefetch
from tspmg_neo4j.runtime.lines import aligned_zeros

_POOLS = 64
_STRIDE = 16  # pools that the compiled loop adds at once


class Pool(NamedTuple):
    """A matrix's pooled counts, rounded up to a byte each."""

    counts: Array  # [vertex, pool], in the vertex's unit
    units: Floats

    @classmethod
    def of(cls, matrix: CountMatrix, executor: Executor) -> "Pool":
        """Give the pools equal loads, so that the commonest columns have one to themselves."""
        members = np.empty(len(matrix.labels), np.int32)
        _deal(np.argsort(-matrix.reach), matrix.reach, _POOLS, members=members)
        pools = min(_POOLS, -(-len(members) // _STRIDE) * _STRIDE)
        counts = aligned_zeros(len(matrix.tops) * pools, np.uint8).reshape(-1, pools)
        units = np.ceil(matrix.tops / 255)
        fill = partial(_fill, matrix.counts, members, units, counts=counts)
        executor.starmap(fill, pieces(matrix.counts.offsets, executor.threads))
        return cls(counts, units)


def pooled_sweep(hops: Sequence[Adjacency], pools: Sequence[tuple[Pool, Floats]], executor: Executor) -> list[Floats]:
    """Return U_0 = 1 and each U_{q+1}(v) = max over pools p of Σ_{u next to v} count_q[u, p] · factor_q(u) · U_q(u)."""
    flows = [np.ones(len(hops[0].offsets) - 1)]
    for edges, (pool, factor) in zip(hops, pools, strict=True):
        best = np.empty(len(factor))
        sweep = partial(_best_sums, edges, pool.counts, flows[-1] * factor * pool.units, best=best)
        executor.starmap(sweep, pieces(edges.offsets, executor.threads))
        flows.append(best)
    return flows


@kernel
def _deal(order: Array, reach: Array, pools: int, members: Ids) -> None:
    loads = np.zeros(pools, reach.dtype)
    for column in order:
        members[column] = loads.argmin()
        loads[members[column]] += reach[column]


@kernel
def _fill(matrix: Sparse, members: Ids, units: Floats, start: int, stop: int, counts: Array) -> None:
    for vertex in range(start, stop):
        unit = np.uint32(units[vertex])
        for entry in range(matrix.offsets[vertex], matrix.offsets[vertex + ONE]):
            pool = members[matrix.columns[entry]]
            count = np.uint64(matrix.values[entry])
            if unit > 1:
                count = (count + unit - ONE) // unit
            counts[vertex, pool] = max(counts[vertex, pool], count)


@kernel
def _best_sums(edges: Adjacency, counts: Array, weights: Floats, start: int, stop: int, best: Floats) -> None:
    last_edge = np.uint64(len(edges.vertices) - 1)
    sums = np.zeros(counts.shape[1])
    bits = sums.view(np.uint64)  # these sort as the floats do, and their maximum vectorises
    for vertex in range(start, stop):
        for at in range(edges.offsets[vertex], edges.offsets[vertex + ONE]):
            soon = edges.vertices[min(at + AHEAD + AHEAD, last_edge)]
            prefetch(counts, soon * np.uint64(counts.shape[1]))
            prefetch(weights, soon)
            neighbour = edges.vertices[at]
            weight = weights[neighbour] * edge_weight(edges, at, sums)
            for pool in range(counts.shape[1]):
                sums[pool] += weight * counts[neighbour, pool]
        top = np.uint64(0)
        for pool in range(counts.shape[1]):
            top = max(top, bits[pool])
            bits[pool] = 0
        best[vertex] = np.uint64(top).view(np.float64)
