"""Lift and leverage, which set a pattern against what independent positions would give."""

import numpy as np

from tspmg_neo4j.arrays import Array, Floats, Ids, Mask
from tspmg_neo4j.counting.counter import Counter
from tspmg_neo4j.counting.routes import rounded
from tspmg_neo4j.hashing import distinct_rows
from tspmg_neo4j.search.catalogue import ANYTHING, Catalogue

_ROUNDING = 1e-10  # two frequencies that differ by less than this share are equal


def excess(larger: Array, smaller: Floats) -> tuple[Mask, Floats]:
    """Return where `larger` is so by more than rounding, and by how much."""
    difference = larger - smaller
    return difference > _ROUNDING * larger, rounded(difference, digits=10)


class Measures:
    """Computes the measures of patterns, counting each itemset's frequencies only once."""

    def __init__(self, counter: Counter, catalogue: Catalogue) -> None:
        self.counter, self.catalogue = counter, catalogue
        self._marginals = np.zeros((counter.length + 1, 0))

    def marginals(self, patterns: Ids) -> Floats:
        """Return [pattern, position] → the frequency of its itemset there, whatever stands elsewhere."""
        unknown = np.full((self.counter.length + 1, len(self.catalogue.itemsets) - self._marginals.shape[1]), np.nan)
        self._marginals = np.c_[self._marginals, unknown]
        needed = np.zeros(len(self.catalogue.itemsets), bool)
        needed[patterns] = True
        if len(fresh := np.flatnonzero(needed & np.isnan(self._marginals[0]))):
            self._marginals[:, fresh] = self.counter.marginals([self.catalogue.itemsets[number] for number in fresh])
        return self._marginals[np.arange(patterns.shape[1]), patterns]

    def expected(self, patterns: Ids) -> Floats:
        """Return the supports that independent positions would give. Sorting makes mirror images agree exactly."""
        return np.sort(self.marginals(patterns), axis=1).prod(axis=1) * self.counter.total

    def may_lift(self, patterns: Ids, hop: int, least: float) -> Mask:
        """Tell quickly where the lift of a hop may reach `least`. The patterns may be prefixes."""
        once, copies = distinct_rows(ends := np.ascontiguousarray(patterns[:, hop : hop + 2]))
        bounds = self.counter.hops[hop].supports(self.catalogue.itemsets, ends[once])[copies]
        return self._lifts(patterns, hop, bounds * (1 + _ROUNDING), least)

    def lifts(self, patterns: Ids, supports: Array, least: float) -> Mask:
        """Tell where the lift of every hop reaches `least`."""
        length, edges = self.counter.length, self.counter.routes.edges
        if length == 1:
            return self._lifts(patterns, 0, supports, least)
        passing = np.ones(len(patterns), bool)
        for hop in range(length):
            passing[passing] = self.may_lift(patterns[passing], hop, least)
        if edges and edges.cyclic:  # then that test counted some walks that are not paths
            hopeful = patterns[passing]
            at_ends = np.eye(length, length + 1, dtype=bool) | np.eye(length, length + 1, 1, dtype=bool)
            hops = np.where(at_ends[:, None], hopeful, ANYTHING).reshape(-1, length + 1)
            counted = self.counter.supports(self.catalogue.itemsets, hops).reshape(length, -1)
            passing[passing] = np.all([self._lifts(hopeful, hop, counted[hop], least) for hop in range(length)], axis=0)
        return passing

    def _lifts(self, patterns: Ids, hop: int, hop_supports: Array, least: float) -> Mask:
        expected = self.marginals(patterns)[:, hop : hop + 2].prod(axis=1) * self.counter.total
        return hop_supports >= least * (1 - _ROUNDING) * expected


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
            rows[rows] = self.measures.lifts(patterns[rows], supports[rows], self.min_lift)
        return rows, scores

    def spares(self, prefixes: Ids) -> Mask:
        if not self.min_lift:
            return np.ones(len(prefixes), bool)
        return self.measures.may_lift(prefixes, prefixes.shape[1] - 2, self.min_lift)
