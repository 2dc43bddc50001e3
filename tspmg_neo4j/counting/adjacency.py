"""Sparse adjacency matrices, and sums over them."""

from typing import NamedTuple

import numpy as np

from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, Mask, Offsets, entry_rows
from tspmg_neo4j.runtime.kernels import ONE, inlined, kernel
from tspmg_neo4j.runtime.precise import plus, times


class Adjacency(NamedTuple):
    """For each vertex, its neighbours in ascending order. Without weights, each edge weighs 1."""

    offsets: Offsets
    vertices: Ids
    weights: Floats = np.zeros(0)

    @property
    def sources(self) -> Array:
        """For each edge, the vertex that lists it."""
        return entry_rows(np.diff(self.offsets))

    def spread(self, values: Array) -> Array:
        """Return, for each vertex, the weighted sum of `values` over its neighbours."""
        sums = np.empty_like(values, shape=len(self.offsets) - 1)
        _spread(self, values, sums=sums)
        return sums

    def transposed(self) -> "Adjacency":
        """Return the same edges, listed by their other end."""
        reverse = Adjacency(np.zeros_like(self.offsets), np.empty_like(self.vertices), np.empty_like(self.weights))
        _transpose(self, reverse=reverse)
        return reverse

    def among(self, other: "Adjacency") -> Mask:
        """Tell for each edge whether `other` has it too."""
        found = np.zeros(len(self.vertices), bool)
        _among(self, other, found=found)
        return found

    def intersection(self, other: "Adjacency") -> "Adjacency":
        """Return the edges that `other` has too."""
        kept = np.flatnonzero(self.among(other))
        if len(kept) == len(self.vertices):
            return self
        return Adjacency(np.searchsorted(kept, self.offsets), self.vertices[kept])


NO_EDGES = Adjacency(np.zeros(0, np.int64), np.zeros(0, np.int32))


class Hop(NamedTuple):
    """The edges between two positions, listed from either end."""

    outward: Adjacency
    inward: Adjacency

    @classmethod
    def of(cls, outward: Adjacency) -> "Hop":
        return cls(outward, outward.transposed())

    @property
    def reversed(self) -> "Hop":
        return Hop(self.inward, self.outward)

    def forward(self, values: Array) -> Array:
        """Return Aᵀ values: for each vertex, the sum over the edges that arrive at it."""
        if 8 * np.count_nonzero(values[:: 1 + len(values) // 512]) > min(len(values), 512):
            return self.inward.spread(values)
        sums = np.zeros_like(values)
        _push(self.outward, values, sums=sums)  # the same sums in the same order, for the price of the few nonzeros
        return sums

    def backward(self, values: Array) -> Array:
        """Return A values: for each vertex, the sum over the edges that leave it."""
        return self.reversed.forward(values)


@inlined
def edge_weight(adjacency: Adjacency, edge: int, like: Array) -> float:
    return like.dtype.type(adjacency.weights[edge] if len(adjacency.weights) else 1)


@kernel
def _spread(adjacency: Adjacency, values: Array, sums: Array) -> None:
    for vertex in range(len(sums)):
        total = sums.dtype.type(0)
        for edge in range(adjacency.offsets[vertex], adjacency.offsets[vertex + 1]):
            total = plus(total, times(values[adjacency.vertices[edge]], edge_weight(adjacency, edge, sums)))
        sums[vertex] = total


@kernel
def _push(adjacency: Adjacency, values: Array, sums: Array) -> None:
    for vertex in range(len(values)):
        if values[vertex] != 0:
            for edge in range(adjacency.offsets[vertex], adjacency.offsets[vertex + 1]):
                target = adjacency.vertices[edge]
                sums[target] = plus(sums[target], times(values[vertex], edge_weight(adjacency, edge, sums)))


@kernel
def scatter(places: Ids, values: Floats, sums: Floats) -> None:
    """Add each value to the sum at its place."""
    for at in range(len(places)):
        sums[places[at]] += values[at]


@kernel
def _transpose(adjacency: Adjacency, reverse: Adjacency) -> None:
    for target in adjacency.vertices:
        reverse.offsets[target] += ONE
    for vertex in range(1, len(reverse.offsets)):
        reverse.offsets[vertex] += reverse.offsets[vertex - 1]
    for vertex in range(len(adjacency.offsets) - 2, -1, -1):  # each offset counts down from its list's end to its start
        for edge in range(adjacency.offsets[vertex], adjacency.offsets[vertex + 1]):
            target = adjacency.vertices[edge]
            reverse.offsets[target] -= ONE
            reverse.vertices[reverse.offsets[target]] = vertex
            if len(adjacency.weights):
                reverse.weights[reverse.offsets[target]] = adjacency.weights[edge]


@kernel
def _among(left: Adjacency, right: Adjacency, found: Mask) -> None:
    for vertex in range(len(left.offsets) - 1):
        a, b = left.offsets[vertex], right.offsets[vertex]
        while a < left.offsets[vertex + 1] and b < right.offsets[vertex + 1]:
            x, y = left.vertices[a], right.vertices[b]
            found[a] = x == y
            a += np.uint64(x <= y)
            b += np.uint64(y <= x)
