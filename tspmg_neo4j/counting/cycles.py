"""The short cycles on which a walk of 2 or 3 hops can revisit a vertex, and the weight of the walks that do.

Call the vertices of a walk a, b, c and d. No edge is a loop, so it can only be that c = a, that d = b, both at once, or
that d = a. In the formulas, x[q] holds what each vertex weighs at position q.

Each entry of a list stands for several edges, and weighs their product. A walk's weight is later subtracted from a sum
that holds it, so those products are taken in the number type of that sum.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tspmg_neo4j.counting.adjacency import NO_EDGES, Adjacency, Hop, edge_weight, first_not_below
from tspmg_neo4j.runtime.arrays import Array, each_once
from tspmg_neo4j.runtime.kernels import ONE, ZERO, inlined, kernel
from tspmg_neo4j.runtime.precise import as_type, times

_NO_HOP = Hop(NO_EDGES, NO_EDGES)
_HUB = 16  # a list that is so many times longer than another is searched, not read


class Cycles(NamedTuple):
    """Where every hop has the same edges, the first three are all the mutual edges."""

    first: Hop  # a to each b with a → b → a over hops 0 and 1
    second: Hop = _NO_HOP  # b to each c with b → c → b over hops 1 and 2
    both: Hop = _NO_HOP  # a to each b with a → b → a → b
    closers: Sequence[Adjacency] = ()  # hop → each of its edges u → v → each w with v → w → u over the other two hops

    @classmethod
    def of(cls, hops: Sequence[Hop], most_triangles: int, halt: Array, dtype: type = np.float64) -> "Cycles | None":
        """Find them among 2 or 3 hops, unless there are more than `most_triangles` directed triangles."""
        alike = all(hop is hops[0] for hop in hops)
        there_and_back = hops[0].outward.times(hops[1].inward, dtype)
        first = Hop(there_and_back, there_and_back) if alike else Hop.of(there_and_back)
        if len(hops) == 2:
            return cls(first)
        second = first if alike else Hop.of(hops[1].outward.times(hops[2].inward, dtype))
        if alike and not len(there_and_back.weights):
            both = first
        else:
            both = Hop.of(there_and_back.times(hops[2].outward, dtype))
        closers = []
        for hop in range(1 if alike else 3):
            onward = hops[(hop + 1) % 3].outward
            back = hops[(hop + 2) % 3].inward
            found = close_triangles(hops[hop].outward, onward, back, most_triangles, halt, dtype)
            if found is None:
                return None
            closers.append(found)
        return cls(first, second, both, closers * 3 if alike else closers)

    def unweighted(self) -> "Cycles":
        closers = each_once(Adjacency.unweighted, self.closers)
        return Cycles(self.first.unweighted(), self.second.unweighted(), self.both.unweighted(), closers)

    @property
    def entries(self) -> int:
        """The mutual edges and triangles, which is 0 if no walk can revisit a vertex."""
        lists = [self.first.outward, self.second.outward, *self.closers[:1]]
        return sum(len(adjacency.vertices) for adjacency in lists)

    def revisiting(self, hops: Sequence[Hop], x: Sequence[Array]) -> list[Array]:
        """Return R_q(v) = Σ Π_{r≠q} x[r], over the walks that have v at position q and revisit some vertex.

        At 3 hops that is the sum over c = a, plus that over d = b, less that over both, plus that over d = a.
        """
        if len(hops) == 2:
            there_and_back = self.first.backward(x[1])
            return [x[2] * there_and_back, self.first.forward(x[0] * x[2]), x[0] * there_and_back]

        def around(hop: int, next_one: Array, last_one: Array) -> Array:
            edges = hops[hop].outward
            by_edge = self.closers[hop].spread(last_one) * next_one[edges.vertices]
            return edges._replace(vertices=np.arange(len(by_edge), dtype=np.int32)).spread(by_edge)

        mirrored = Cycles(self.second, self.first, self.both.reversed)
        at_b, at_a = mirrored._over_mutual_edges([hop.reversed for hop in hops[::-1]], x[::-1])
        at_c, at_d = self._over_mutual_edges(hops, x)
        ends = x[0] * x[3]
        middle = around(0, x[1], x[2])
        return [at_a + x[3] * middle, at_b + around(1, x[2], ends), at_c + around(2, ends, x[1]), at_d + x[0] * middle]

    def _over_mutual_edges(self, hops: Sequence[Hop], x: Sequence[Array]) -> tuple[Array, Array]:
        """Return R_2 and R_3 for the walks of 3 hops with c = a or d = b."""
        arriving = hops[0].forward(x[0])
        back_at_a = x[0] * self.first.backward(x[1])
        at_c = back_at_a * hops[2].backward(x[3]) + self.second.forward(x[1] * x[3] * arriving)
        at_d = hops[2].forward(x[2] * back_at_a) + x[1] * arriving * self.second.backward(x[2])
        return at_c - x[0] * self.both.backward(x[1] * x[3]), at_d - x[1] * self.both.forward(x[0] * x[2])

    def around_edges(self, hops: Sequence[Hop], x: Sequence[Array], hop: int) -> Array:
        """Return, for each edge u → v of a hop, what the rest of the simple paths through it weighs.

        That is Σ Π x[r] over the other positions r, times the weights of the other hops' edges.
        """
        edges = hops[hop].outward
        u, v = edges.sources, edges.vertices
        before = hops[0].forward(x[0])
        after = hops[-1].backward(x[-1])

        def turn(other: int) -> Array:
            """Return the weight of v → u in another hop."""
            return as_type(edges.weights_in(hops[other].inward), x[0].dtype.type)

        if len(hops) == 2 and hop == 0:
            return after[v] - turn(1) * x[2][u]
        if len(hops) == 2:
            return before[u] - turn(0) * x[0][v]
        closing = self.closers[hop].spread
        if hop == 1:
            return (before[u] - turn(0) * x[0][v]) * (after[v] - turn(2) * x[3][u]) - closing(x[0] * x[3])
        again = as_type(edges.weights_in(hops[2 - hop].outward), x[0].dtype.type)  # u → v in the hop at the other end
        if hop == 0:
            onward = hops[1].backward(x[2] * after) - x[3] * self.second.backward(x[2])
            return onward[v] - turn(1) * x[2][u] * (after[u] - again * x[3][v]) - x[3][u] * closing(x[2])
        so_far = hops[1].forward(x[1] * before) - x[0] * self.first.backward(x[1])
        return so_far[u] - turn(1) * x[1][v] * (before[v] - again * x[0][u]) - x[0][v] * closing(x[1])


def close_triangles(
    edges: Adjacency,
    onward: Adjacency,
    back: Adjacency,
    most: int,
    halt: Array,
    dtype: type = np.float64,
    *,
    as_edges: bool = False,
) -> Adjacency | None:
    """For each edge u → v, list each w that both `onward` has for v and `back` has for u. Count before storing.

    An entry weighs the product of those two. Return `None` if there are more than `most`. With `as_edges`, w is given
    by its place in `onward`.
    """
    weighted = len(onward.weights) > 0 or len(back.weights) > 0
    offsets = np.zeros(len(edges.vertices) + 1, np.int64)
    closers = Adjacency(offsets, np.empty(0, np.int32), np.empty(0, dtype if weighted else np.float64))
    count = _close_triangles(edges, onward, back, most, halt, closers=closers)
    if count > most:
        return None
    if count:
        closers = Adjacency(offsets, np.empty(count, np.int32), np.empty(count, dtype) if weighted else closers.weights)
        _close_triangles(edges, onward, back, most, halt, closers=closers)
    return closers if as_edges else closers._replace(vertices=onward.vertices[closers.vertices])


@inlined
def _store(onward: Adjacency, onward_edge: int, back: Adjacency, back_edge: int, place: int, out: Adjacency) -> None:
    if len(out.vertices):
        out.vertices[place] = onward_edge
    if len(out.weights):
        weight = edge_weight(onward, onward_edge, out.weights)
        out.weights[place] = times(weight, edge_weight(back, back_edge, out.weights))


@kernel
def _close_triangles(
    edges: Adjacency, onward: Adjacency, back: Adjacency, most: int, halt: Array, closers: Adjacency
) -> int:
    """Count the triangles, stopping past `most`, and store them if `closers` has room."""
    points_back = np.zeros(len(back.offsets), np.bool_)
    back_edges = np.empty(len(back.offsets), np.uint64)  # vertex → the edge by which it points back
    count = ZERO
    for u in range(len(edges.offsets) - 1):
        first, last = back.offsets[u], back.offsets[u + 1]
        for at in range(first, last):
            points_back[back.vertices[at]] = True
            if len(closers.weights):
                back_edges[back.vertices[at]] = at
        for edge in range(edges.offsets[u], edges.offsets[u + 1]):
            v = edges.vertices[edge]
            low = onward.offsets[v]
            end = onward.offsets[v + 1]
            if end - low < _HUB * (last - first):
                for at in range(low, end):
                    if points_back[onward.vertices[at]]:
                        back_edge = back_edges[onward.vertices[at]] if len(closers.weights) else ZERO
                        _store(onward, at, back, back_edge, count, closers)
                        count += ONE
            else:  # v is a hub: look u's few in-neighbours up in its list
                for at in range(first, last):
                    low = first_not_below(onward.vertices, low, end, back.vertices[at])
                    if low < end and onward.vertices[low] == back.vertices[at]:
                        _store(onward, low, back, at, count, closers)
                        count += ONE
            closers.offsets[edge + ONE] = count
        for at in range(first, last):
            points_back[back.vertices[at]] = False
        if count > most or halt[0]:
            return most + ONE
    return count
