"""How much each vertex sways the figures of one hop: the terms of a dyadic cluster-robust error.

Let x and y say whether a sequence holds the two itemsets, with the means p and q, and let f be the mean of x · y. Each
figure's influence at a vertex is Σ weight · (a·x·y + b·x + c·y + d) / total, over the sequences with it at either end.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tspmg_neo4j.counting.carriers import Holding
from tspmg_neo4j.counting.index import Itemset
from tspmg_neo4j.counting.paths import Paths
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids
from tspmg_neo4j.runtime.kernels import kernel

_CACHED_STATES = 1 << 23


class _End(NamedTuple):
    """An itemset at one end of the hop."""

    own: Floats  # state → its weight there
    carried: Floats  # state at the other end → the weight that reaches it


class _Terms(NamedTuple):
    both: float
    first: float
    second: float
    neither: float


class Influence:
    """Answers for pairs of the itemsets of `holding`. Any thread may use it."""

    def __init__(self, paths: Paths, holding: Holding, sizes: Sequence[Array], owners: Ids | None) -> None:
        self._paths, self._holding = paths, holding
        holders = np.arange(len(sizes[0]), dtype=np.int32) if owners is None else owners
        self._vertices, self._count = (
            [paths.at(position, holders) for position in (0, 1)],
            int(holders.max(initial=0)) + 1,
        )
        self._any = self._weigh(0, sizes[0]), self._weigh(1, sizes[1])
        self._total = _dot(self._any[0].own, self._any[1].carried)
        self._everything = self._by_vertex(*self._any, _Terms(1.0, 0.0, 0.0, 0.0))
        self._end = lru_cache(max(4, _CACHED_STATES // max(1, paths.states)))(self._uncached_end)

    def leverage(self, first: Itemset, second: Itemset) -> tuple[float, float, float]:
        """Return the leverage f − p·q, its standard error, and the error that it would have if its mean were 0."""
        ends, f, p, q = self._frequencies(first, second)
        sums = self._by_vertex(*ends, _Terms(1.0, -q, -p, p * q))
        uncentred = _dot(sums, sums)
        sums -= (f - p * q) * self._everything
        return f - p * q, _dot(sums, sums) ** 0.5 / self._total, uncentred**0.5 / self._total

    def log_lift_error(self, first: Itemset, second: Itemset) -> float:
        """Return the standard error of ln(f / (p·q)), for a pair that occurs."""
        ends, f, p, q = self._frequencies(first, second)
        sums = self._by_vertex(*ends, _Terms(1 / f, -1 / p, -1 / q, 1.0))
        return _dot(sums, sums) ** 0.5 / self._total

    def _frequencies(self, first: Itemset, second: Itemset) -> tuple[tuple[_End, _End], float, float, float]:
        (left, p), (right, q) = self._end(0, first), self._end(1, second)
        return (left, right), _dot(left.own, right.carried) / self._total, p, q

    def _uncached_end(self, position: int, itemset: Itemset) -> tuple[_End, float]:
        end = self._weigh(position, self._holding.counts(position, itemset))
        return end, _dot(end.own, self._any[1 - position].carried) / self._total

    def _weigh(self, position: int, counts: Array) -> _End:
        own = self._paths.factor(position, np.float64) * self._paths.at(position, counts)
        return _End(own, self._paths.carry(0, own, backward=bool(position)))

    def _by_vertex(self, left: _End, right: _End, terms: _Terms) -> Floats:
        sums, mirrored = np.zeros(self._count), _Terms(terms.both, terms.second, terms.first, terms.neither)
        _add_terms(self._vertices[0], left.own, self._any[0].own, right.carried, self._any[1].carried, terms, sums=sums)
        _add_terms(
            self._vertices[1], right.own, self._any[1].own, left.carried, self._any[0].carried, mirrored, sums=sums
        )
        return sums


def _dot(one: Floats, other: Floats) -> float:
    return float(np.einsum("i,i", one, other))  # BLAS would start threads of its own


@kernel
def _add_terms(vertices: Ids, x: Floats, any_x: Floats, y: Floats, any_y: Floats, terms: _Terms, sums: Floats) -> None:
    a, b, c, d = terms
    for state in range(len(vertices)):
        sums[vertices[state]] += x[state] * (a * y[state] + b * any_y[state]) + any_x[state] * (
            c * y[state] + d * any_y[state]
        )
