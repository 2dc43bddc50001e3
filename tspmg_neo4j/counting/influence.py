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

_CACHED_STATES = 1 << 24


class _End(NamedTuple):
    """An itemset at one end of the hop."""

    own: Floats  # state → its weight there
    carried: Floats  # state at the other end → the weight that reaches it


class _Sums(NamedTuple):
    """For each vertex, the weight of its sequences that hold both itemsets, the first, the second, and of all."""

    both: Floats
    first: Floats
    second: Floats
    every: Floats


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
        self._every, self._total = self._by_vertex(*self._any)
        self._end = lru_cache(max(4, _CACHED_STATES // max(1, paths.states)))(self._uncached_end)

    def leverage(self, first: Itemset, second: Itemset) -> tuple[float, float, float]:
        """Return the leverage f − p·q, its standard error, and the error that it would have if its mean were 0."""
        sums, f, p, q = self._sums(first, second)
        centred, uncentred = _norms(sums, 1.0, -q, -p, p * q, p * q - f)
        return f - p * q, centred / self._total, uncentred / self._total

    def log_lift_error(self, first: Itemset, second: Itemset) -> float:
        """Return the standard error of ln(f / (p·q)), for a pair that occurs."""
        sums, f, p, q = self._sums(first, second)
        return _norms(sums, 1 / f, -1 / p, -1 / q, 1.0, 0.0)[0] / self._total

    def _sums(self, first: Itemset, second: Itemset) -> tuple[_Sums, float, float, float]:
        (left, with_first, p), (right, with_second, q) = self._end(0, first), self._end(1, second)
        both, f = self._by_vertex(left, right)
        return _Sums(both, with_first, with_second, self._every), f / self._total, p / self._total, q / self._total

    def _uncached_end(self, position: int, itemset: Itemset) -> tuple[_End, Floats, float]:
        end = self._weigh(position, self._holding.counts(position, itemset))
        return end, *(self._by_vertex(self._any[0], end) if position else self._by_vertex(end, self._any[1]))

    def _weigh(self, position: int, counts: Array) -> _End:
        own = self._paths.factor(position, np.float64) * self._paths.at(position, counts)
        return _End(own, self._paths.carry(0, own, backward=bool(position)))

    def _by_vertex(self, left: _End, right: _End) -> tuple[Floats, float]:
        """Return the weight of the sequences that have both, for each vertex at either end, and in all."""
        sums = np.zeros(self._count)
        return sums, _add_products(self._vertices[0], left, self._vertices[1], right, sums=sums)


@kernel
def _add_products(sources: Ids, left: _End, targets: Ids, right: _End, sums: Floats) -> float:
    total = 0.0
    for state in range(len(sources)):
        if left.own[state] != 0:
            total += left.own[state] * right.carried[state]
            sums[sources[state]] += left.own[state] * right.carried[state]
        if right.own[state] != 0:
            sums[targets[state]] += right.own[state] * left.carried[state]
    return total


@kernel
def _norms(sums: _Sums, a: float, b: float, c: float, d: float, shift: float) -> tuple[float, float]:
    """Return the norms of a·both + b·first + c·second + d·every, with `shift` added to d and without."""
    shifted = plain = 0.0
    for vertex in range(len(sums.every)):
        value = a * sums.both[vertex] + b * sums.first[vertex] + c * sums.second[vertex] + d * sums.every[vertex]
        shifted, plain = shifted + (value + shift * sums.every[vertex]) ** 2, plain + value**2
    return shifted**0.5, plain**0.5
