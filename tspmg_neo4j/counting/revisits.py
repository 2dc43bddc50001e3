"""The simple paths that carry a prefix and then step back on to one of their own vertices.

Taking their weight from the inflow of a vertex turns a count of walks into a count of simple paths. For a prefix whose
itemsets have the count vectors x, y and z, each kernel writes that weight, negated, as a flow of corrections. Each
term of their sums is also multiplied by the weights of its edges.
"""

from typing import NamedTuple

import numpy as np

from tspmg_neo4j.counting.adjacency import Adjacency, edge_weight
from tspmg_neo4j.counting.flows import Flow, Part
from tspmg_neo4j.counting.matrices import Sparse
from tspmg_neo4j.runtime.arrays import Array, Ids, Offsets
from tspmg_neo4j.runtime.kernels import ONE, ZERO, inlined, kernel
from tspmg_neo4j.runtime.precise import plus, times


class Counted(NamedTuple):
    """One position of some prefixes."""

    counts: Sparse
    factor: Array  # vertex → its weight
    columns: Ids  # prefix → its column of `counts`
    width: int  # the columns of `counts`


class Returns(NamedTuple):
    """The ways in which a walk a → b → c can step on to b or a. See `Cycles`."""

    inward: Adjacency  # b → each a
    mutual: Adjacency  # b → each c that leads back to it
    both: Adjacency  # b → each vertex that can be both a and c
    outward: Adjacency  # a → each b
    closers: Adjacency  # edge a → b → each c that leads back to a


@inlined
def _add(position: Counted, vertex: int, factor: float, dense: Array) -> None:
    counts = position.counts
    for entry in range(counts.offsets[vertex], counts.offsets[vertex + ONE]):
        column = counts.columns[entry]
        dense[column] = plus(dense[column], times(factor, counts.values[entry]))


@inlined
def _add_neighbour(position: Counted, adjacency: Adjacency, edge: int, dense: Array) -> None:
    """Add the counts at the far end of an edge, times its weight."""
    vertex = adjacency.vertices[edge]
    _add(position, vertex, times(position.factor[vertex], edge_weight(adjacency, edge, dense)), dense)


@inlined
def _add_neighbours(position: Counted, adjacency: Adjacency, vertex: int, dense: Array) -> None:
    for edge in range(adjacency.offsets[vertex], adjacency.offsets[vertex + ONE]):
        _add_neighbour(position, adjacency, edge, dense)


@inlined
def _clear(position: Counted, vertex: int, dense: Array) -> None:
    for entry in range(position.counts.offsets[vertex], position.counts.offsets[vertex + ONE]):
        dense[position.counts.columns[entry]] = 0


@inlined
def _having(position: Counted, vertex: int, dense: Array, found: Ids) -> int:
    """Put the vertex's counts into `dense`, and list the prefixes whose itemset it holds. Return how many there are."""
    _add(position, vertex, position.factor[vertex], dense)
    count = ZERO
    for prefix in range(len(position.columns)):
        found[count] = prefix
        count += np.uint64(dense[position.columns[prefix]] != 0)
    return count


@kernel
def second_hop_revisits(
    mutual: Adjacency, x: Counted, y: Counted, starts: Offsets, halt: Array, part: Part, out: Flow
) -> None:
    """The weight at a is x(a) · Σ_{a→b→a} y(b). The prefixes are sorted: `starts` gives the first with each x."""
    near = np.zeros(y.width, x.factor.dtype)
    written = ZERO + part.entry
    for vertex in range(part.start, part.stop):
        first, last = x.counts.offsets[vertex], x.counts.offsets[vertex + ONE]
        prefixes = ZERO
        for entry in range(first, last):
            prefixes += starts[x.counts.columns[entry] + ONE] - starts[x.counts.columns[entry]]
        if halt[0] or prefixes == 0 or mutual.offsets[vertex] == mutual.offsets[vertex + ONE]:
            continue
        _add_neighbours(y, mutual, vertex, near)
        out.spans[vertex, 0] = written
        for entry in range(first, last):
            column = x.counts.columns[entry]
            own = -times(x.factor[vertex], x.counts.values[entry])
            for prefix in range(starts[column], starts[column + ONE]):
                weight = times(own, near[y.columns[prefix]])
                out.prefixes[written] = prefix
                out.weights[written] = weight
                written += np.uint64(weight != 0)
        out.spans[vertex, 1] = written
        near[:] = 0


@kernel
def third_hop_revisits(ways: Returns, x: Counted, y: Counted, z: Counted, halt: Array, part: Part, out: Flow) -> None:
    """The weight at v is y(v) · Σ_{a→v→c→v, a≠c} x(a) z(c)  +  x(v) · Σ_{v→b→c→v} y(b) z(c)."""
    inward, mutual, both, outward, closers = ways
    count = np.uint64(len(x.columns))
    dtype = x.factor.dtype
    xs = np.zeros(x.width, dtype)
    ys = np.zeros(y.width, dtype)
    zs = np.zeros(z.width, dtype)
    active = np.zeros(count + ONE, np.uint32)  # the prefixes whose itemset the vertex holds
    sums = np.zeros(count, dtype)  # by place in `active`
    weights = np.zeros(count, dtype)  # by prefix
    written = ZERO + part.entry
    for vertex in range(part.start, part.stop):
        first_edge, last_edge = outward.offsets[vertex], outward.offsets[vertex + ONE]
        has_mutual = mutual.offsets[vertex] < mutual.offsets[vertex + ONE]
        on_triangle = closers.offsets[first_edge] < closers.offsets[last_edge]
        if halt[0] or not (has_mutual or on_triangle):
            continue

        if has_mutual:  # all pairs of a and c, less those with a = c
            size = _having(y, vertex, ys, active)
            for edge in range(both.offsets[vertex], both.offsets[vertex + ONE]):
                _add_neighbour(x, both, edge, xs)
                _add(z, both.vertices[edge], z.factor[both.vertices[edge]], zs)
                for at in range(size):
                    sums[at] = plus(sums[at], times(xs[x.columns[active[at]]], zs[z.columns[active[at]]]))
                _clear(x, both.vertices[edge], xs)
                _clear(z, both.vertices[edge], zs)
            _add_neighbours(x, inward, vertex, xs)
            _add_neighbours(z, mutual, vertex, zs)
            for at in range(size):
                prefix = active[at]
                pairs = plus(times(xs[x.columns[prefix]], zs[z.columns[prefix]]), -sums[at])
                weights[prefix] = times(ys[y.columns[prefix]], pairs)
                sums[at] = 0
            _clear(y, vertex, ys)
            xs[:] = 0
            zs[:] = 0

        if on_triangle:
            size = _having(x, vertex, xs, active)
            for edge in range(first_edge, last_edge):
                if size and closers.offsets[edge] < closers.offsets[edge + ONE]:
                    _add_neighbour(y, outward, edge, ys)
                    _add_neighbours(z, closers, edge, zs)
                    for at in range(size):
                        sums[at] = plus(sums[at], times(ys[y.columns[active[at]]], zs[z.columns[active[at]]]))
                    _clear(y, outward.vertices[edge], ys)
                    zs[:] = 0
            for at in range(size):
                prefix = active[at]
                weights[prefix] = plus(weights[prefix], times(xs[x.columns[prefix]], sums[at]))
                sums[at] = 0
            _clear(x, vertex, xs)

        out.spans[vertex, 0] = written
        for prefix in range(count):
            out.prefixes[written] = prefix
            out.weights[written] = -weights[prefix]
            written += np.uint64(weights[prefix] != 0)
            weights[prefix] = 0
        out.spans[vertex, 1] = written
