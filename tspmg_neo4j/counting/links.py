"""Edges, the short cycles that they close, and sums over them."""

from typing import NamedTuple

import numpy as np

from tspmg_neo4j.arrays import Array, Floats, Ids, Offsets
from tspmg_neo4j.compiled import ONE, ZERO, kernel


class Links(NamedTuple):
    """For each row, a list of vertices."""

    offsets: Offsets
    vertices: Ids

    def spread(self, values: Array) -> Array:
        """Return, for each row, the sum of `values` over its vertices."""
        sums = np.empty(len(self.offsets) - 1, values.dtype)
        _spread(self, values, sums=sums)
        return sums

    def transposed(self) -> "Links":
        """Return the same edges, listed by their other end, in ascending order."""
        reverse = Links(np.zeros_like(self.offsets), np.empty_like(self.vertices))
        _transpose(self, reverse=reverse)
        return reverse


NO_LINKS = Links(np.zeros(0, np.int64), np.zeros(0, np.int32))


class Edges(NamedTuple):
    """A graph's edges, and those of its cycles on which a walk of up to 3 hops can revisit a vertex."""

    outward: Links
    inward: Links
    mutual: Links = NO_LINKS
    closers: Links = NO_LINKS  # edge a → b, in the order of `outward` → each c with b → c → a

    @property
    def cyclic(self) -> bool:
        return bool(len(self.mutual.vertices) or len(self.closers.vertices))

    @property
    def undirected(self) -> bool:
        """Whether every edge is known to be mutual."""
        return 0 < len(self.mutual.vertices) == len(self.outward.vertices)

    def around_triangles(self, second: Array, third: Array) -> Array:
        """Return t(a) = Σ second(b) · third(c) over the triangles a → b → c → a."""
        by_edge = self.closers.spread(third) * second[self.outward.vertices]
        return Links(self.outward.offsets, np.arange(len(by_edge), dtype=np.int32)).spread(by_edge)


def mutual_links(outward: Links, inward: Links) -> Links:
    """Return the edges whose reverse exists too."""
    mutual = Links(np.zeros_like(outward.offsets), np.empty_like(outward.vertices))
    _intersect(outward, inward, common=mutual)
    return Links(mutual.offsets, mutual.vertices[: mutual.offsets[-1]])


def triangle_closers(outward: Links, inward: Links, most: int, halt: Array) -> Links | None:
    """Return `Edges.closers`, or `None` if there are more than `most` directed triangles. Counts before it stores."""
    offsets = np.zeros(len(outward.vertices) + 1, np.int64)
    count = _close_triangles(outward, inward, most, halt, closers=Links(offsets, NO_LINKS.vertices))
    if count > most:
        return None
    closers = Links(offsets, np.empty(count, np.int32))
    if count:
        _close_triangles(outward, inward, most, halt, closers=closers)
    return closers


@kernel
def _spread(links: Links, values: Array, sums: Array) -> None:
    for row in range(len(sums)):
        total = sums.dtype.type(0)
        for at in range(links.offsets[row], links.offsets[row + 1]):
            total += values[links.vertices[at]]
        sums[row] = total


@kernel
def scatter(places: Ids, values: Floats, sums: Floats) -> None:
    """Add each value to the sum at its place."""
    for at in range(len(places)):
        sums[places[at]] += values[at]


@kernel
def _transpose(links: Links, reverse: Links) -> None:
    for vertex in links.vertices:
        reverse.offsets[vertex] += ONE
    for row in range(1, len(reverse.offsets)):
        reverse.offsets[row] += reverse.offsets[row - 1]
    for row in range(len(links.offsets) - 2, -1, -1):  # each offset counts down from its row's end to its start
        for at in range(links.offsets[row], links.offsets[row + 1]):
            vertex = links.vertices[at]
            reverse.offsets[vertex] -= ONE
            reverse.vertices[reverse.offsets[vertex]] = row


@kernel
def _intersect(left: Links, right: Links, common: Links) -> None:
    written = ZERO
    for row in range(len(left.offsets) - 1):
        a, b = left.offsets[row], right.offsets[row]
        while a < left.offsets[row + 1] and b < right.offsets[row + 1]:
            x, y = left.vertices[a], right.vertices[b]
            common.vertices[written] = x
            written += np.uint64(x == y)
            a += np.uint64(x <= y)
            b += np.uint64(y <= x)
        common.offsets[row + 1] = written


@kernel
def _close_triangles(outward: Links, inward: Links, most: int, halt: Array, closers: Links) -> int:
    """Count the triangles, stopping past `most`, and store them if `closers` has room."""
    points_back = np.zeros(len(inward.offsets), np.bool_)
    store = len(closers.vertices) > 0
    count = ZERO
    for a in range(len(outward.offsets) - 1):
        first, last = inward.offsets[a], inward.offsets[a + 1]
        for at in range(first, last):
            points_back[inward.vertices[at]] = True
        for edge in range(outward.offsets[a], outward.offsets[a + 1]):
            b = outward.vertices[edge]
            low, end = outward.offsets[b], outward.offsets[b + 1]
            if end - low < 16 * (last - first):
                for at in range(low, end):
                    if points_back[outward.vertices[at]]:
                        if store:
                            closers.vertices[count] = outward.vertices[at]
                        count += ONE
            else:  # b is a hub: look a's few in-neighbours up in its list
                for at in range(first, last):
                    high = end
                    while low < high:
                        middle = (low + high) >> ONE
                        if outward.vertices[middle] < inward.vertices[at]:
                            low = middle + ONE
                        else:
                            high = middle
                    if low < end and outward.vertices[low] == inward.vertices[at]:
                        if store:
                            closers.vertices[count] = inward.vertices[at]
                        count += ONE
            closers.offsets[edge + ONE] = count
        for at in range(first, last):
            points_back[inward.vertices[at]] = False
        if count > most or halt[0]:
            return most + ONE
    return count
