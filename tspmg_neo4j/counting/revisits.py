"""The walks of 2 or 3 hops that return to a vertex, which turn a count of walks into a count of simple paths."""

from typing import NamedTuple

import numpy as np

from tspmg_neo4j.arrays import Array, Ids
from tspmg_neo4j.compiled import ONE, ZERO, inlined, kernel
from tspmg_neo4j.counting.flows import Flow, Part
from tspmg_neo4j.counting.layers import Rows
from tspmg_neo4j.counting.links import Edges


class Prefixes(NamedTuple):
    columns: Ids  # [position, prefix]
    first: Rows  # the counts at each of the first three positions
    second: Rows
    third: Rows
    width: int  # the most columns in any of them


@inlined
def _add(rows: Rows, factor: Array, vertex: int, dense: Array) -> None:
    for entry in range(rows.offsets[vertex], rows.offsets[vertex + ONE]):
        dense[rows.columns[entry]] += factor[vertex] * rows.values[entry]


@inlined
def _clear(rows: Rows, vertex: int, dense: Array) -> None:
    for entry in range(rows.offsets[vertex], rows.offsets[vertex + ONE]):
        dense[rows.columns[entry]] = 0


@kernel
def revisits(edges: Edges, carried: Prefixes, factor: Array, halt: Array, part: Part, out: Flow) -> None:
    """Write the weight of the simple paths that carry each prefix and then step back on to one of their vertices.

    For a prefix with the count vectors x, y and perhaps z, and with M the mutual edges, that is

    after 2 itemsets:  x ∘ (M y)
    after 3 itemsets:  y ∘ (Aᵀx ∘ (M z) − M(x ∘ z)) + x ∘ t,   t(a) = Σ_{a→b→c→a} y(b) z(c)
    """
    outward, inward, mutual, closers = edges
    prefixes, first, second, third, width = carried
    depth, count = prefixes.shape[0], np.uint64(prefixes.shape[1])
    own, left, right = np.zeros(width, factor.dtype), np.zeros(width, factor.dtype), np.zeros(width, factor.dtype)
    sums, excess = np.zeros(count, factor.dtype), np.zeros(count, factor.dtype)
    active = np.zeros(count + ONE, np.uint32)
    last = third if depth == 3 else second
    written = part.entry
    for vertex in range(part.start, part.stop):
        if halt[0]:
            raise InterruptedError
        near, far = mutual.offsets[vertex], mutual.offsets[vertex + ONE]
        edge_range = range(outward.offsets[vertex], outward.offsets[vertex + ONE])
        on_triangle = depth == 3 and closers.offsets[edge_range.start] < closers.offsets[edge_range.stop]
        for closing in range(2):  # back over a mutual edge, then round a triangle
            if not (on_triangle if closing else near < far):
                continue
            position = 0 if closing else depth - 2  # where the vertex stood before
            rows = first if position == 0 else second
            _add(rows, factor, vertex, own)
            size = ZERO
            for prefix in range(count):
                active[size] = prefix
                size += np.uint64(own[prefixes[position, prefix]] != 0)
            if size and closing:
                for edge in edge_range:
                    b, start, stop = outward.vertices[edge], closers.offsets[edge], closers.offsets[edge + ONE]
                    if start < stop:
                        _add(second, factor, b, left)
                        for at in range(start, stop):
                            _add(third, factor, closers.vertices[at], right)
                        for at in range(size):
                            sums[at] += left[prefixes[1, active[at]]] * right[prefixes[2, active[at]]]
                        _clear(second, b, left)
                        right[:] = 0
            elif size:
                if depth == 3:
                    for link in range(near, far):
                        _add(first, factor, mutual.vertices[link], left)
                        _add(third, factor, mutual.vertices[link], right)
                        for at in range(size):
                            sums[at] -= left[prefixes[0, active[at]]] * right[prefixes[2, active[at]]]
                        _clear(first, mutual.vertices[link], left)
                        _clear(third, mutual.vertices[link], right)
                    for link in range(inward.offsets[vertex], inward.offsets[vertex + ONE]):
                        _add(first, factor, inward.vertices[link], left)
                for link in range(near, far):
                    _add(last, factor, mutual.vertices[link], right)
                for at in range(size):
                    back = right[prefixes[depth - 1, active[at]]]
                    sums[at] += back * left[prefixes[0, active[at]]] if depth == 3 else back
                left[:] = 0
                right[:] = 0
            for at in range(size):
                excess[active[at]] += own[prefixes[position, active[at]]] * sums[at]
                sums[at] = 0
            _clear(rows, vertex, own)
        if near < far or on_triangle:
            out.spans[vertex, 0] = written
            for prefix in range(count):
                out.prefixes[written], out.weights[written] = prefix, excess[prefix]
                written += np.uint64(excess[prefix] > 0)
                excess[prefix] = 0
            out.spans[vertex, 1] = written
