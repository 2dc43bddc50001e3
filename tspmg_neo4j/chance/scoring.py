"""Scores patterns against what their peers would give."""

import numpy as np

from tspmg_neo4j.chance.model import Chance
from tspmg_neo4j.runtime.arrays import Array, Ids, Mask
from tspmg_neo4j.runtime.hashing import find_rows
from tspmg_neo4j.runtime.tolerances import EQUAL
from tspmg_neo4j.search.measures import excess
from tspmg_neo4j.search.ranking import Scorer


class PairScorer:
    """The `Scorer` of one hop's pairs, by their support beyond the expected one."""

    scores_by_support = False

    def __init__(self, chance: Chance, hop: int, min_lift: float | None) -> None:
        self.chance = chance
        self.hop = hop
        self.least_lift = (min_lift or 0) * (1 - EQUAL)

    def __call__(self, patterns: Ids, supports: Array, floor: float) -> tuple[Mask, Array]:
        expected = self.chance.expected(patterns, self.hop)
        rows, scores = excess(supports, expected)
        return rows & (scores >= floor) & (supports >= self.least_lift * expected), scores

    def spares(self, prefixes: Ids) -> Mask:
        return np.ones(len(prefixes), bool)


class ChainScorer:
    """The `Scorer` of whole patterns, each of whose hops must be one of the given pairs, or else reach `min_lift`."""

    def __init__(
        self, chance: Chance, by_leverage: bool, min_lift: float | None, pairs: list[Ids] | None, also: Scorer | None
    ) -> None:
        """A pattern that `also` refuses is no row."""
        self.chance = chance
        self.scores_by_support = not by_leverage
        self.min_lift = min_lift
        self.pairs = pairs
        self.also = also

    def __call__(self, patterns: Ids, supports: Array, floor: float) -> tuple[Mask, Array]:
        if self.scores_by_support:
            scores = self.chance.counter.arithmetic.comparable(supports)
            rows = np.ones(len(patterns), bool)
        else:
            rows, scores = excess(supports, self.chance.expected(patterns))
        rows &= scores >= floor
        for hop in range(patterns.shape[1] - 1):
            rows[rows] = self._allows(hop, patterns[rows, hop : hop + 2])
        if self.also and rows.any():
            rows[rows] = self.also(patterns[rows], supports[rows], 0)[0]
        return rows, scores

    def spares(self, prefixes: Ids) -> Mask:
        spared = np.ones(len(prefixes), bool)
        for hop in range(prefixes.shape[1] - 1):
            spared[spared] = self._allows(hop, prefixes[spared, hop : hop + 2])
        return spared

    def _allows(self, hop: int, pairs: Ids) -> Mask:
        if self.pairs is not None:
            return find_rows(pairs, self.pairs[hop]) >= 0
        if self.min_lift and len(pairs):
            return self.chance.lifts(pairs, hop) >= self.min_lift * (1 - EQUAL)
        return np.ones(len(pairs), bool)
