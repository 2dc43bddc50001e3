"""Sparse adjacency matrices, and sums over them."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, Offsets, entry_rows, offsets_of
from tspmg_neo4j.runtime.kernels import ONE, ZERO, inlined, kernel
from tspmg_neo4j.runtime.precise import as_type, plus, times

_PROBES = 512  # values that are looked at to tell whether a vector is sparse
_SPARSE = 8  # it is, if at most one in so many is not 0


class Adjacency(NamedTuple):
    """For each vertex, its neighbours in ascending order. Without weights, each edge weighs 1."""

    offsets: Offsets
    vertices: Ids
    weights: Array = np.zeros(0)  # floats, unless they are products that must be exact in another number type

    @property
    def sources(self) -> Array:
        """For each edge, the vertex that lists it."""
        return entry_rows(np.diff(self.offsets))

    def spread(self, values: Array) -> Array:
        """Return, for each vertex, the weighted sum of `values` over its neighbours."""
        sums = np.empty_like(values, shape=len(self.offsets) - 1)
        _spread(self, values, sums=sums)
        return sums

    def push_rows(self, rows: csr_array, factors: Floats) -> csr_array:
        """Return rows · this matrix, with each column times its factor. The columns of a row are not in order."""
        given = Adjacency(rows.indptr.astype(np.int64), rows.indices.astype(np.int32, copy=False), rows.data)
        followed = offsets_of(self.offsets[given.vertices + 1] - self.offsets[given.vertices])
        room = np.minimum(np.diff(followed[given.offsets]), len(factors)).sum() + 1
        sums = Adjacency(np.zeros_like(given.offsets), np.empty(room, np.int32), np.empty(room))
        _push_rows(self, given, factors, sums=sums)
        offsets = sums.offsets.astype(np.int32) if room < 2**31 else sums.offsets  # or scipy widens the columns
        return csr_array((sums.weights[: offsets[-1]], sums.vertices[: offsets[-1]], offsets), rows.shape)

    def transposed(self) -> "Adjacency":
        """Return the same edges, listed by their other end."""
        reverse = Adjacency(np.zeros_like(self.offsets), np.empty_like(self.vertices), np.empty_like(self.weights))
        _transpose(self, reverse=reverse)
        return reverse

    def matrix(self) -> csr_array:
        weights = self.weights if len(self.weights) else np.ones(len(self.vertices))
        vertices = len(self.offsets) - 1
        return csr_array((weights, self.vertices, self.offsets), (vertices, vertices))

    def unweighted(self) -> "Adjacency":
        return Adjacency(self.offsets, self.vertices)

    def weights_of(self, sources: Ids, targets: Ids) -> Floats:
        """Return the weight of the edge from each source to its target. All those edges must exist."""
        weights = np.ones(len(sources))
        if len(self.weights):
            _look_up(self, sources, targets, weights=weights)
        return weights

    def weights_in(self, other: "Adjacency") -> Floats:
        """Return for each edge its weight in `other`, or 0 if `other` lacks it."""
        weights = np.zeros(len(self.vertices))
        _weights_in(self, other, weights=weights)
        return weights

    def times(self, other: "Adjacency", dtype: type = np.float64) -> "Adjacency":
        """Return the edges that `other` has too, each with the product of its two weights."""
        theirs = self.weights_in(other)
        kept = np.flatnonzero(theirs)
        common = self
        if len(kept) < len(self.vertices):
            common = Adjacency(np.searchsorted(kept, self.offsets), self.vertices[kept])
        if not len(self.weights) and not len(other.weights):
            return common
        product = as_type(theirs[kept], dtype)
        if len(self.weights):
            product = product * as_type(self.weights[kept], dtype)
        return common._replace(weights=np.asarray(product))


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

    def unweighted(self) -> "Hop":
        return Hop(self.outward.unweighted(), self.inward.unweighted())

    def forward(self, values: Array) -> Array:
        """Return Aᵀ values: for each vertex, the sum over the edges that arrive at it."""
        probed = values[:: 1 + len(values) // _PROBES]
        if _SPARSE * np.count_nonzero(probed) > min(len(values), _PROBES):
            return self.inward.spread(values)
        sums = np.zeros_like(values)
        _push(self.outward, values, sums=sums)  # the same sums in the same order, for the price of the few nonzeros
        return sums

    def backward(self, values: Array) -> Array:
        """Return A values: for each vertex, the sum over the edges that leave it."""
        return self.reversed.forward(values)


@inlined
def edge_weight(adjacency: Adjacency, edge: int, like: Array) -> float:
    """Return the weight of an edge in the number type of `like`."""
    if len(adjacency.weights):
        return like.dtype.type(adjacency.weights[edge])
    return like.dtype.type(1)


@inlined
def first_not_below(values: Ids, low: int, high: int, wanted: int) -> int:
    """Return the first place from `low` up to `high` whose value is at least `wanted`, or else `high`."""
    while low < high:
        middle = (low + high) >> ONE
        if values[middle] < wanted:
            low = middle + ONE
        else:
            high = middle
    return low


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
def _look_up(adjacency: Adjacency, sources: Ids, targets: Ids, weights: Floats) -> None:
    for at in range(len(sources)):
        first, last = adjacency.offsets[sources[at]], adjacency.offsets[sources[at] + ONE]
        weights[at] = adjacency.weights[first_not_below(adjacency.vertices, first, last, targets[at])]


@kernel
def _weights_in(own: Adjacency, other: Adjacency, weights: Floats) -> None:
    """Merge each vertex's two lists of neighbours."""
    for vertex in range(len(own.offsets) - 1):
        edge = own.offsets[vertex]
        theirs = other.offsets[vertex]
        while edge < own.offsets[vertex + 1] and theirs < other.offsets[vertex + 1]:
            left = own.vertices[edge]
            right = other.vertices[theirs]
            weights[edge] = edge_weight(other, theirs, weights) if left == right else 0.0
            edge += np.uint64(left <= right)
            theirs += np.uint64(right <= left)


@kernel
def _push_rows(adjacency: Adjacency, rows: Adjacency, factors: Floats, sums: Adjacency) -> None:
    totals = np.zeros(len(factors))
    met = np.zeros(len(factors), np.uint8)
    written = ZERO
    for row in range(len(rows.offsets) - 1):
        for entry in range(rows.offsets[row], rows.offsets[row + 1]):
            vertex = rows.vertices[entry]
            for edge in range(adjacency.offsets[vertex], adjacency.offsets[vertex + ONE]):
                target = adjacency.vertices[edge]
                sums.vertices[written] = target  # which stays only if it is new
                written += np.uint64(met[target] == 0)
                met[target] = 1
                totals[target] += rows.weights[entry] * edge_weight(adjacency, edge, totals)
        for entry in range(sums.offsets[row], written):
            target = sums.vertices[entry]
            sums.weights[entry] = totals[target] * factors[target]
            totals[target] = 0
            met[target] = 0
        sums.offsets[row + 1] = written
