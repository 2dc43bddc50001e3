"""The paths that are counted over, as a graph's edges or as a list, and the arithmetic that keeps counts exact."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum

import numpy as np

from tspmg_neo4j.arrays import Array, Floats, Ids
from tspmg_neo4j.counting.links import Edges

_EDGES_PER_ROW = 4  # that cost as much to follow as a row does to score


class Arithmetic(Enum):
    SMALL = "whole numbers whose sums, before any subtraction, stay below 2^53: floats are exact"
    WIDE = "whole numbers with a total below 2^63: integers that wrap on the way are exact in the end"
    HUGE = "whole numbers with a larger total: floats, set right by the wrapped integers"
    FRACTIONS = "floats"


def rounded(values: Floats, digits: int = 11) -> Floats:
    """Keep the leading digits, so that sums which differ only by rounding tie.

    The nudge moves a value that lies on a boundary, as 2^-16 does, to one side of it.
    """
    with np.errstate(divide="ignore"):
        exponent = np.where(np.isfinite(values) & (values != 0), digits - 1 - np.floor(np.log10(np.abs(values))), 0)
    up, down = 10.0 ** np.maximum(exponent, 0), 10.0 ** np.maximum(-exponent, 0)
    return np.rint(values * (1 + 2 * 10.0 ** -(digits + 3)) * up / down) * down / up


@dataclass(frozen=True, eq=False)
class Routes:
    """Rows through which weight flows, one position at a time.

    With `edges`, a row is a vertex and weight flows along the edges. With `holders`, a row is one listed path.
    """

    length: int
    factors: Sequence[Floats]  # position → row → its weight there
    arithmetic: Arithmetic
    edges: Edges | None = None
    holders: Ids | None = None  # [position, row] → holder
    _whole_factors: dict[int, Array] = field(default_factory=dict, init=False)

    @property
    def rows(self) -> int:
        return len(self.factors[0])

    @property
    def whole(self) -> bool:
        """Whether supports are exact integers."""
        return self.arithmetic in (Arithmetic.SMALL, Arithmetic.WIDE)

    @property
    def slack(self) -> float:
        """A bound in floats, times this, still holds for supports that are compared to the last digit."""
        return 1 + 1e-9 if self.arithmetic is Arithmetic.WIDE else 1.0

    def lenient(self, floor: float) -> float:
        """Return the least float that may turn out to reach `floor`."""
        return floor if self.arithmetic is Arithmetic.SMALL else floor * (1 - 1e-9)

    @property
    def noise(self) -> float:
        """The share of a sum that rounding may leave when all of it is subtracted."""
        return 1e-11 if self.arithmetic is Arithmetic.FRACTIONS else 0.0

    def cuts(self, parts: int) -> list[int]:
        """Return the ends of ranges of rows that take about equal work to flow into."""
        if self.edges is None:
            return [self.rows * part // parts for part in range(parts + 1)]
        inflow = self.edges.inward.offsets

        def work(row: int) -> int:
            return inflow[row] + _EDGES_PER_ROW * row

        return [bisect_left(range(self.rows), work(self.rows) * part / parts, key=work) for part in range(parts + 1)]

    def factor(self, position: int, dtype: type) -> Array:
        if dtype is np.float64:
            return self.factors[position]
        if position not in self._whole_factors:
            self._whole_factors[position] = self.factors[position].astype(dtype)
        return self._whole_factors[position]

    def exactly(self, count: Callable[[type], Array]) -> Array:
        """Run a count that may subtract, in the number types that make it right."""
        if self.arithmetic is Arithmetic.WIDE:
            return count(np.int64)
        rough = count(np.float64)
        if self.arithmetic is Arithmetic.HUGE and self.edges and self.edges.cyclic:
            wrapped = count(np.int64)
            return wrapped + 2.0**64 * np.rint((rough - wrapped) / 2.0**64)
        return rough

    def tidy(self, supports: Array) -> Array:
        """Return whole supports as integers."""
        return supports.astype(np.int64) if self.whole else supports

    def comparable(self, supports: Array) -> Array:
        """Return supports, or bounds on them, as they are compared and reported."""
        return supports if self.whole else rounded(supports)

    def at(self, position: int, by_holder: Array) -> Array:
        """Return the value of the holder that stands at `position` in each row."""
        return by_holder if self.holders is None else by_holder[self.holders[position]]

    def sweep(self, counts: Sequence[Array], *, backward: bool = False) -> list[Array]:
        """Return for each position the weight of the walks that arrive at a row, or else go on from it.

        `counts` holds a value for each position and row.
        """
        flows = [np.ones_like(counts[0])]
        for count in counts[:0:-1] if backward else counts[:-1]:
            flow = flows[-1] * count
            flows.append((self.edges.outward if backward else self.edges.inward).spread(flow) if self.edges else flow)
        return flows[::-1] if backward else flows

    def through(self, counts: Sequence[Array]) -> list[Array]:
        """Return for each position the weight of the simple paths on which a row stands there, less its own count.

        `counts` holds a whole number for each position and holder.
        """

        def weigh(dtype: type) -> Array:
            x: list[Array] = [self.at(q, count).astype(dtype) * self.factor(q, dtype) for q, count in enumerate(counts)]
            walks = paths = np.stack(self.sweep(x)) * np.stack(self.sweep(x, backward=True))
            if self.edges and self.edges.cyclic:
                paths = walks - np.stack(_returning(self.edges, x))
                if self.noise:
                    paths[paths <= self.noise * walks] = 0
            return paths * np.stack([self.factor(q, dtype) for q in range(len(x))])

        return list(self.exactly(weigh))

    def count_paths(self, allowed: Sequence[Array]) -> int:
        """Return the number of simple paths whose holder at each position is `allowed` there."""
        unweighted = replace(self, factors=[np.ones(self.rows)] * len(allowed), arithmetic=Arithmetic.HUGE)
        return int((unweighted.through(allowed)[0] * self.at(0, allowed[0])).sum())


def _returning(edges: Edges, x: Sequence[Array]) -> list[Array]:
    """Return `through` for the walks that revisit a vertex, by inclusion and exclusion.

    Positions 0 and 2 can meet, 1 and 3, both at once, or 0 and 3.
    """
    mutual = edges.mutual.spread
    if len(x) == 3:
        middle = mutual(x[1])
        return [x[2] * middle, mutual(x[0] * x[2]), x[0] * middle]

    def last_two(x: Sequence[Array], arrive: Callable[[Array], Array], leave: Callable[[Array], Array]) -> list[Array]:
        first_hop, bounced = arrive(x[0]), x[0] * mutual(x[1])
        return [
            bounced * leave(x[3]) + mutual(x[1] * x[3] * first_hop) - x[0] * mutual(x[1] * x[3]),
            arrive(x[2] * bounced) + x[1] * (first_hop * mutual(x[2]) - mutual(x[0] * x[2])),
        ]

    inward, outward, around = edges.inward.spread, edges.outward.spread, edges.around_triangles
    over_mutual = last_two(x[::-1], outward, inward)[::-1] + last_two(x, inward, outward)
    ends, middle = x[0] * x[3], around(x[1], x[2])
    round_triangles = [x[3] * middle, around(x[2], ends), around(ends, x[1]), x[0] * middle]
    return [a + b for a, b in zip(over_mutual, round_triangles, strict=True)]
