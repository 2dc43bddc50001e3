"""Lift and leverage, which set a pattern against what independent positions would give."""

import numpy as np

from tspmg_neo4j.arrays import Array, Floats, Ids, Mask
from tspmg_neo4j.counting.counter import Counter
from tspmg_neo4j.counting.routes import rounded
from tspmg_neo4j.search.catalogue import ANYTHING, Catalogue, distinct_rows, find_rows

_ROUNDING = 1e-10  # two frequencies that differ by less than this share are equal


def excess(larger: Array, smaller: Floats) -> tuple[Mask, Floats]:
    """Return where `larger` is so by more than rounding, and by how much."""
    difference = larger - smaller
    return difference > _ROUNDING * larger, rounded(difference, digits=10)


class Measures:
    """Computes the measures of patterns, counting each itemset's and each hop's frequency only once."""

    def __init__(self, counter: Counter, catalogue: Catalogue) -> None:
        self.counter, self.catalogue = counter, catalogue
        self._marginals = np.zeros((counter.length + 1, 0))
        self._hops = np.zeros((0, counter.length + 1), np.int32)
        self._hop_supports = np.zeros(0)

    def marginals(self, patterns: Ids) -> Floats:
        """Return [pattern, position] → the frequency of its itemset there, whatever stands elsewhere."""
        unknown = np.full((patterns.shape[1], len(self.catalogue.itemsets) - self._marginals.shape[1]), np.nan)
        self._marginals = np.c_[self._marginals, unknown]
        needed = np.zeros(len(self.catalogue.itemsets), bool)
        needed[patterns] = True
        if len(fresh := np.flatnonzero(needed & np.isnan(self._marginals[0]))):
            self._marginals[:, fresh] = self.counter.marginals([self.catalogue.itemsets[number] for number in fresh])
        return self._marginals[np.arange(patterns.shape[1]), patterns]

    def expected(self, patterns: Ids) -> Floats:
        """Return the supports that independent positions would give. Sorting makes mirror images agree exactly."""
        return np.sort(self.marginals(patterns), axis=1).prod(axis=1) * self.counter.total

    def hop_lifts(self, patterns: Ids, supports: Array) -> Floats:
        """Return [pattern, hop] → the lift of the two itemsets at the hop's ends."""
        length, marginals = self.counter.length, self.marginals(patterns)
        hop_supports = supports[:, None]
        if length > 1:
            at_ends = np.eye(length, length + 1, dtype=bool) | np.eye(length, length + 1, 1, dtype=bool)
            hops = np.where(at_ends, patterns[:, None], ANYTHING).reshape(-1, length + 1)
            once, copies = distinct_rows(hops)
            places = find_rows(hops[once], self._hops)
            fresh = hops[once[places < 0]]
            places = np.where(places < 0, len(self._hops) + np.cumsum(places < 0) - 1, places)
            self._hops = np.concatenate([self._hops, fresh])
            self._hop_supports = np.r_[self._hop_supports, self.counter.supports(self.catalogue.itemsets, fresh)]
            hop_supports = self._hop_supports[places[copies]].reshape(-1, length)
        return hop_supports / (marginals[:, :-1] * marginals[:, 1:] * self.counter.total)


class Interest:
    """The `Judge` for `rank_by="leverage"` and `min_lift`."""

    def __init__(self, measures: Measures, by_leverage: bool, min_lift: float | None) -> None:
        self.measures, self.scores_by_support, self.min_lift = measures, not by_leverage, min_lift

    def __call__(self, patterns: Ids, supports: Array, floor: float) -> tuple[Mask, Array]:
        rows, scores = np.ones(len(supports), bool), self.measures.counter.routes.comparable(supports)
        if not self.scores_by_support:
            rows, scores = excess(supports, self.measures.expected(patterns))
        rows &= scores >= floor
        if self.min_lift and rows.any():
            lifts = self.measures.hop_lifts(patterns[rows], supports[rows])
            rows[rows] = (lifts >= self.min_lift * (1 - _ROUNDING)).all(axis=1)
        return rows, scores
