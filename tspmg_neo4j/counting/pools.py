"""A bound on what a vertex's neighbours can add, if they must all agree on one column.

The exact figure would take a sparse row for each edge. Pooling the columns into 64, each worth the most of its members,
gives nearly the same bound from a single cache line.
"""

import heapq
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from tspmg_neo4j.arrays import Array, Floats, Ids
from tspmg_neo4j.compiled import AHEAD, ONE, kernel, prefetch
from tspmg_neo4j.counting.layers import Layer, Rows, pieces
from tspmg_neo4j.counting.links import Links
from tspmg_neo4j.crew import Crew

_POOLS = 64


class Pool(NamedTuple):
    """A layer's pooled counts, rounded up to a byte each."""

    counts: Array  # [vertex, pool], in the vertex's unit
    units: Floats

    @classmethod
    def of(cls, layer: Layer, crew: Crew) -> "Pool":
        """Give the pools equal loads, so that the commonest columns have one to themselves."""
        loads, members = [(0, pool) for pool in range(_POOLS)], np.empty(len(layer.labels), np.int32)
        order = np.argsort(-layer.reach)
        for column, reach in zip(order.tolist(), layer.reach[order].tolist(), strict=True):
            members[column] = loads[0][1]
            heapq.heapreplace(loads, (loads[0][0] + reach, loads[0][1]))
        room = np.zeros((len(layer.tops) + 1) * _POOLS, np.uint8)
        aligned = room[-room.ctypes.data % _POOLS :]
        pool = cls(aligned[: len(layer.tops) * _POOLS].reshape(-1, _POOLS), np.ceil(layer.tops / 255))
        crew.starmap(
            partial(_fill, layer.rows, members, pool.units, counts=pool.counts),
            pieces(layer.rows.offsets, crew.threads),
        )
        return pool


def pooled_sweep(links: Links, pools: Sequence[Pool], factor: Floats, crew: Crew) -> list[Floats]:
    """Return U_0 = 1 and each U_{q+1}(v) = max over pools p of Σ_{u linked to v} count_q[u, p] · factor(u) · U_q(u)."""
    flows = [np.ones(len(factor))]
    for pool in pools:
        best = np.empty(len(factor))
        sweep = partial(_best_sums, links, pool.counts, flows[-1] * factor * pool.units, best=best)
        crew.starmap(sweep, pieces(links.offsets, crew.threads))
        flows.append(best)
    return flows


@kernel
def _fill(rows: Rows, members: Ids, units: Floats, start: int, stop: int, counts: Array) -> None:
    for vertex in range(start, stop):
        unit = np.uint32(units[vertex])
        for entry in range(rows.offsets[vertex], rows.offsets[vertex + ONE]):
            pool, count = members[rows.columns[entry]], np.uint64(rows.values[entry])
            if unit > 1:
                count = (count + unit - ONE) // unit
            counts[vertex, pool] = max(counts[vertex, pool], count)


@kernel
def _best_sums(links: Links, counts: Array, weights: Floats, start: int, stop: int, best: Floats) -> None:
    sums, last_link = np.zeros(counts.shape[1]), np.uint64(len(links.vertices) - 1)
    bits = sums.view(np.uint64)  # these sort as the floats do, and their maximum vectorises
    for vertex in range(start, stop):
        for at in range(links.offsets[vertex], links.offsets[vertex + ONE]):
            soon = links.vertices[min(at + AHEAD + AHEAD, last_link)]
            prefetch(counts, soon * np.uint64(counts.shape[1]))
            prefetch(weights, soon)
            neighbour = links.vertices[at]
            weight = weights[neighbour]
            for pool in range(counts.shape[1]):
                sums[pool] += weight * counts[neighbour, pool]
        top = np.uint64(0)
        for pool in range(counts.shape[1]):
            top = max(top, bits[pool])
            bits[pool] = 0
        best[vertex] = np.uint64(top).view(np.float64)
