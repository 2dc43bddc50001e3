"""The simple paths that carry a prefix and then step back on to one of their own vertices.

Taking their weight from the inflow of a vertex turns a count of walks into a count of simple paths.
"""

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


@inlined
def _having(dense: Array, columns: Ids, found: Ids) -> np.uint64:
    count = ZERO
    for place in range(len(columns)):
        found[count] = place
        count += np.uint64(dense[columns[place]] != 0)
    return count


@kernel
def second_hop_revisits(edges: Edges, carried: Prefixes, factor: Array, halt: Array, part: Part, out: Flow) -> None:
    """For each prefix with the count vectors x and y, write x ∘ (M y), where M holds the mutual edges."""
    mutual, (prefixes, first, second, _, width) = edges.mutual, carried
    own, near = np.zeros(width, factor.dtype), np.zeros(width, factor.dtype)
    written = ZERO + part.entry
    for vertex in range(part.start, part.stop):
        if halt[0]:
            raise InterruptedError
        if mutual.offsets[vertex] == mutual.offsets[vertex + ONE]:
            continue
        _add(first, factor, vertex, own)
        for link in range(mutual.offsets[vertex], mutual.offsets[vertex + ONE]):
            _add(second, factor, mutual.vertices[link], near)
        out.spans[vertex, 0] = written
        for prefix in range(np.uint64(prefixes.shape[1])):
            weight = own[prefixes[0, prefix]] * near[prefixes[1, prefix]]
            out.prefixes[written], out.weights[written] = prefix, weight
            written += np.uint64(weight != 0)
        out.spans[vertex, 1] = written
        _clear(first, vertex, own)
        near[:] = 0


@kernel
def third_hop_revisits(edges: Edges, carried: Prefixes, factor: Array, halt: Array, part: Part, out: Flow) -> None:
    """For each prefix with the count vectors x, y and z, and with M the mutual edges, write

    y ∘ (Aᵀx ∘ (M z) − M(x ∘ z)) + x ∘ t,   t(a) = Σ_{a→b→c→a} y(b) z(c)
    """
    outward, inward, mutual, closers = edges
    prefixes, first, second, third, width = carried
    count = np.uint64(prefixes.shape[1])
    own, left, right = np.zeros(width, factor.dtype), np.zeros(width, factor.dtype), np.zeros(width, factor.dtype)
    sums, excess = np.zeros(count, factor.dtype), np.zeros(count, factor.dtype)
    active = np.zeros(count + ONE, np.uint32)  # the prefixes whose itemset the vertex holds, where it stood before
    written = ZERO + part.entry
    for vertex in range(part.start, part.stop):
        if halt[0]:
            raise InterruptedError
        near = range(mutual.offsets[vertex], mutual.offsets[vertex + ONE])
        leaving = range(outward.offsets[vertex], outward.offsets[vertex + ONE])
        on_triangle = closers.offsets[leaving.start] < closers.offsets[leaving.stop]
        if near.start == near.stop and not on_triangle:
            continue

        if near.start < near.stop:
            _add(second, factor, vertex, own)
            size = _having(own, prefixes[1], active)
            for link in near:
                _add(first, factor, mutual.vertices[link], left)
                _add(third, factor, mutual.vertices[link], right)
                for at in range(size):
                    sums[at] += left[prefixes[0, active[at]]] * right[prefixes[2, active[at]]]
                _clear(first, mutual.vertices[link], left)
                _clear(third, mutual.vertices[link], right)
            for link in near:
                _add(third, factor, mutual.vertices[link], right)
            for link in range(inward.offsets[vertex], inward.offsets[vertex + ONE]):
                _add(first, factor, inward.vertices[link], left)
            for at in range(size):
                prefix = active[at]
                all_pairs = left[prefixes[0, prefix]] * right[prefixes[2, prefix]]
                excess[prefix], sums[at] = own[prefixes[1, prefix]] * (all_pairs - sums[at]), 0
            _clear(second, vertex, own)
            left[:] = 0
            right[:] = 0

        if on_triangle:
            _add(first, factor, vertex, own)
            size = _having(own, prefixes[0], active)
            for edge in leaving:
                if size and closers.offsets[edge] < closers.offsets[edge + ONE]:
                    _add(second, factor, outward.vertices[edge], left)
                    for at in range(closers.offsets[edge], closers.offsets[edge + ONE]):
                        _add(third, factor, closers.vertices[at], right)
                    for at in range(size):
                        sums[at] += left[prefixes[1, active[at]]] * right[prefixes[2, active[at]]]
                    _clear(second, outward.vertices[edge], left)
                    right[:] = 0
            for at in range(size):
                excess[active[at]] += own[prefixes[0, active[at]]] * sums[at]
                sums[at] = 0
            _clear(first, vertex, own)

        out.spans[vertex, 0] = written
        for prefix in range(count):
            out.prefixes[written], out.weights[written] = prefix, excess[prefix]
            written += np.uint64(excess[prefix] > 0)
            excess[prefix] = 0
        out.spans[vertex, 1] = written
