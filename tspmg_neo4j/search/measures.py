"""Lift and leverage, which set a pattern against what independent positions would give."""

import numpy as np

from tspmg_neo4j.counting.counter import Counter
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, Mask
from tspmg_neo4j.runtime.tolerances import DIGITS, EQUAL, rounded
from tspmg_neo4j.search.catalogue import ANYTHING, Catalogue


def excess(larger: Array, smaller: Floats) -> tuple[Mask, Floats]:
    """Return where `larger` is so by more than rounding, and by how much."""
    difference = larger - smaller
    return difference > EQUAL * larger, rounded(difference, DIGITS - 1)


class Measures:
    """Computes the measures of patterns, counting each itemset's frequencies only once."""

    def __init__(self, counter: Counter, catalogue: Catalogue) -> None:
        self.counter = counter
        self.catalogue = catalogue
        self._marginals = np.zeros((counter.length + 1, 0))

    def marginals(self, patterns: Ids) -> Floats:
        """Return [pattern, position] → the frequency of its itemset there, whatever stands elsewhere."""
        unknown = np.full((self.counter.length + 1, len(self.catalogue.itemsets) - self._marginals.shape[1]), np.nan)
        self._marginals = np.c_[self._marginals, unknown]
        needed = np.zeros(len(self.catalogue.itemsets), bool)
        needed[patterns] = True
        fresh = np.flatnonzero(needed & np.isnan(self._marginals[0]))
        if len(fresh):
            self._marginals[:, fresh] = self.counter.marginals([self.catalogue.itemsets[number] for number in fresh])
        return self._marginals[np.arange(patterns.shape[1]), patterns]

    def expected(self, patterns: Ids) -> Floats:
        """Return the supports that independent positions would give. Sorting makes mirror images agree exactly."""
        return np.sort(self.marginals(patterns), axis=1).prod(axis=1) * self.counter.total

    def hop_supports(self, patterns: Ids, hop: int) -> Array:
        """Return the supports of the itemsets at the two ends of a hop, whatever stands elsewhere."""
        return self.counter.hop(hop).supports(self.catalogue.itemsets, patterns[:, hop : hop + 2])

    def hop_lifts(self, patterns: Ids, hop: int, supports: Array | None = None) -> Floats:
        """Return the lift of one hop, or NaN if an end never occurs. Without `supports`, patterns may be prefixes."""
        if supports is None or self.counter.length > 1:
            supports = self.hop_supports(patterns, hop)
        with np.errstate(divide="ignore", invalid="ignore"):
            return supports / (self.marginals(patterns)[:, hop : hop + 2].prod(axis=1) * self.counter.total)

    def confidences(self, patterns: Ids, supports: Array) -> Floats:
        """Return the supports over those of the same patterns with an empty last itemset, or NaN where those are 0."""
        if self.counter.length > 1:
            open_ended = patterns.copy()
            open_ended[:, -1] = ANYTHING
            antecedents = self.counter.supports(self.catalogue.itemsets, open_ended)
        else:
            antecedents = self.marginals(patterns)[:, :-1].prod(axis=1) * self.counter.total
        with np.errstate(divide="ignore", invalid="ignore"):
            return rounded(supports / antecedents)


class Interest:
    """The `Scorer` for `rank_by="leverage"`, `min_lift` and `min_confidence`."""

    def __init__(
        self, measures: Measures, by_leverage: bool, min_lift: float | None, min_confidence: float | None
    ) -> None:
        self.measures = measures
        self.scores_by_support = not by_leverage
        self.min_lift = min_lift
        self._least_lift = (min_lift or 0) * (1 - EQUAL)
        self._least_confidence = (min_confidence or 0) * (1 - EQUAL)

    def __call__(self, patterns: Ids, supports: Array, floor: float) -> tuple[Mask, Array]:
        if self.scores_by_support:
            scores = self.measures.counter.arithmetic.comparable(supports)
            rows = scores >= floor
        else:
            rows, scores = excess(supports, self.measures.expected(patterns))
            rows &= scores >= floor
        if self.min_lift:
            for hop in range(patterns.shape[1] - 1):
                rows[rows] = self.measures.hop_lifts(patterns[rows], hop, supports[rows]) >= self._least_lift
        if self._least_confidence:
            rows[rows] = self.measures.confidences(patterns[rows], supports[rows]) >= self._least_confidence
        return rows, scores

    def spares(self, prefixes: Ids) -> Mask:
        if not self.min_lift:
            return np.ones(len(prefixes), bool)
        return self.measures.hop_lifts(prefixes, prefixes.shape[1] - 2) >= self._least_lift
