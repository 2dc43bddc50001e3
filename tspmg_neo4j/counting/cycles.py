"""The short cycles on which a walk of 2 or 3 hops can revisit a vertex, and the weight of the walks that do.

Call the vertices of a walk a, b, c and d. No edge is a loop, so it can only be that c = a, that d = b, both at once, or
that d = a. In the formulas, x[q] holds what each vertex weighs at position q.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tspmg_neo4j.counting.adjacency import NO_EDGES, Adjacency, Hop
from tspmg_neo4j.runtime.arrays import Array
from tspmg_neo4j.runtime.kernels import ONE, ZERO, kernel

_NO_HOP = Hop(NO_EDGES, NO_EDGES)


class Cycles(NamedTuple):
    """Where every hop has the same edges, the first three are all the mutual edges."""

    first: Hop  # a to each b with a → b → a over hops 0 and 1
    second: Hop = _NO_HOP  # b to each c with b → c → b over hops 1 and 2
    both: Hop = _NO_HOP  # a to each b with a → b → a → b
    closers: Sequence[Adjacency] = ()  # hop → each of its edges u → v → each w with v → w → u over the other two hops

    @classmethod
    def of(cls, hops: Sequence[Hop], most_triangles: int, halt: Array) -> "Cycles | None":
        """Find them among 2 or 3 hops, unless there are more than `most_triangles` directed triangles."""
        alike = all(hop is hops[0] for hop in hops)

        def common(one: Hop, other: Hop) -> Hop:
            edges = one.outward.intersection(other.outward)
            return Hop(edges, edges) if alike else Hop.of(edges)

        first = common(hops[0], hops[1].reversed)
        if len(hops) == 2:
            return cls(first)
        second = first if alike else common(hops[1], hops[2].reversed)
        closers = []
        for hop in range(1 if alike else 3):
            found = close_triangles(
                hops[hop].outward, hops[hop - 2].outward, hops[hop - 1].inward, most_triangles, halt
            )
            if found is None:
                return None
            closers.append(found)
        return cls(first, second, first if alike else common(first, second.reversed), (closers * 3)[:3])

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
            return Adjacency(edges.offsets, np.arange(len(by_edge), dtype=np.int32)).spread(by_edge)

        mirrored = Cycles(self.second, self.first, self.both.reversed)
        at_b, at_a = mirrored._over_mutual_edges([hop.reversed for hop in hops[::-1]], x[::-1])
        at_c, at_d = self._over_mutual_edges(hops, x)
        ends, middle = x[0] * x[3], around(0, x[1], x[2])
        return [at_a + x[3] * middle, at_b + around(1, x[2], ends), at_c + around(2, ends, x[1]), at_d + x[0] * middle]

    def _over_mutual_edges(self, hops: Sequence[Hop], x: Sequence[Array]) -> tuple[Array, Array]:
        """Return R_2 and R_3 for the walks of 3 hops with c = a or d = b."""
        arriving, back_at_a = hops[0].forward(x[0]), x[0] * self.first.backward(x[1])
        at_c = back_at_a * hops[2].backward(x[3]) + self.second.forward(x[1] * x[3] * arriving)
        at_d = hops[2].forward(x[2] * back_at_a) + x[1] * arriving * self.second.backward(x[2])
        return at_c - x[0] * self.both.backward(x[1] * x[3]), at_d - x[1] * self.both.forward(x[0] * x[2])

    def around_edges(self, hops: Sequence[Hop], x: Sequence[Array], hop: int) -> Array:
        """Return, for each edge u → v of a hop, Σ Π x[r] over the other positions r of the simple paths through it."""
        edges = hops[hop].outward
        u, v = edges.sources, edges.vertices
        turns = [edges.among(other.inward) if abs(q - hop) == 1 else False for q, other in enumerate(hops)]  # v → u
        before, after = hops[0].forward(x[0]), hops[-1].backward(x[-1])
        if len(hops) == 2:
            return before[u] - turns[0] * x[0][v] if hop else after[v] - turns[1] * x[2][u]
        closing = self.closers[hop].spread
        if hop == 1:
            return (before[u] - turns[0] * x[0][v]) * (after[v] - turns[2] * x[3][u]) - closing(x[0] * x[3])
        again = edges.among(hops[2 - hop].outward)
        if hop == 0:
            onward = hops[1].backward(x[2] * after) - x[3] * self.second.backward(x[2])
            return onward[v] - turns[1] * x[2][u] * (after[u] - again * x[3][v]) - x[3][u] * closing(x[2])
        so_far = hops[1].forward(x[1] * before) - x[0] * self.first.backward(x[1])
        return so_far[u] - turns[1] * x[1][v] * (before[v] - again * x[0][u]) - x[0][v] * closing(x[1])


def close_triangles(
    edges: Adjacency, onward: Adjacency, back: Adjacency, most: int, halt: Array, *, as_edges: bool = False
) -> Adjacency | None:
    """For each edge u → v, list each w that both `onward` has for v and `back` has for u. Count before storing.

    Return `None` if there are more than `most`. With `as_edges`, w is given by its place in `onward`.
    """
    closers = NO_EDGES._replace(offsets=np.zeros(len(edges.vertices) + 1, np.int64))
    count = _close_triangles(edges, onward, back, most, halt, closers=closers)
    if count > most:
        return None
    if count:
        closers = closers._replace(vertices=np.empty(count, np.int32))
        _close_triangles(edges, onward, back, most, halt, closers=closers)
    return closers if as_edges else closers._replace(vertices=onward.vertices[closers.vertices])


@kernel
def _close_triangles(
    edges: Adjacency, onward: Adjacency, back: Adjacency, most: int, halt: Array, closers: Adjacency
) -> int:
    """Count the triangles, stopping past `most`, and store them if `closers` has room."""
    points_back = np.zeros(len(back.offsets), np.bool_)
    store = len(closers.vertices) > 0
    count = ZERO
    for u in range(len(edges.offsets) - 1):
        first, last = back.offsets[u], back.offsets[u + 1]
        for at in range(first, last):
            points_back[back.vertices[at]] = True
        for edge in range(edges.offsets[u], edges.offsets[u + 1]):
            v = edges.vertices[edge]
            low, end = onward.offsets[v], onward.offsets[v + 1]
            if end - low < 16 * (last - first):
                for at in range(low, end):
                    if points_back[onward.vertices[at]]:
                        if store:
                            closers.vertices[count] = at
                        count += ONE
            else:  # v is a hub: look u's few in-neighbours up in its list
                for at in range(first, last):
                    high = end
                    while low < high:
                        middle = (low + high) >> ONE
                        if onward.vertices[middle] < back.vertices[at]:
                            low = middle + ONE
                        else:
                            high = middle
                    if low < end and onward.vertices[low] == back.vertices[at]:
                        if store:
                            closers.vertices[count] = low
                        count += ONE
            closers.offsets[edge + ONE] = count
        for at in range(first, last):
            points_back[back.vertices[at]] = False
        if count > most or halt[0]:
            return most + ONE
    return count
