"""The ties of a hop: those of its strongest pairs that beat chance.

Whether a pair is a tie depends on the data alone. But pairs are tested only when someone asks, since the bar of a
family is known as soon as enough of its pairs have passed.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from tspmg_neo4j.chance.discoveries import MOST_CREDIT, bar, bar_after, log_weights
from tspmg_neo4j.chance.echoes import Echoes
from tspmg_neo4j.chance.model import Chance
from tspmg_neo4j.chance.scoring import PairScorer
from tspmg_neo4j.chance.tails import surprise_of, z_of
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, Mask
from tspmg_neo4j.runtime.hashing import distinct_rows, find_rows
from tspmg_neo4j.search.constraints import Constraints
from tspmg_neo4j.search.topk import Search, least_support

CANDIDATES = 5_000
# Candidates are sought among the commonest pairs: as many as this many passes over an item of a transaction pay for.
_PAIR_BUDGET = 5 * 10**10
_FEWEST_PAIRS = 20_000
_MOST_PAIRS = 1_000_000
_FIRST_BATCH = 40


class Family(IntEnum):
    """Pairs that are judged together, so that those which are true but dull do not lower the bar for the others."""

    ALIKE = 0  # an item stands at both ends
    ECHOES = 1
    OTHERS = 2


class StrongPairs(NamedTuple):
    """The pairs of a hop with the most excess support, best first."""

    pairs: Ids
    supports: Array
    log_weights: Floats  # of each one's share of the significance


def common_pairs(item_counts: Array) -> int:
    """Return about how many of a hop's commonest pairs are searched for its candidates."""
    return int(np.clip(_PAIR_BUDGET // max(item_counts.sum(), 1), _FEWEST_PAIRS, _MOST_PAIRS))


def strongest_pairs(
    chance: Chance,
    hop: int,
    questions: Sequence[Constraints],
    item_counts: Array,
    min_lift: float | None,
    least_frequency: float,
    most: int = CANDIDATES,
) -> StrongPairs:
    """Return the `most` strongest pairs under each set of constraints. The first set admits all that the others do."""
    counter = chance.counter.hop(hop)
    rankings = []
    for constraints in questions:
        search = Search(counter, chance.catalogue, constraints)
        rarest = search.guess_floor(common_pairs(item_counts), or_fewer=False) / counter.total
        least = least_support(counter, max(least_frequency, rarest))
        ranking = search.run(most, least, PairScorer(chance, hop, min_lift), scores=(0, 0))  # few reach any guess
        ranking.settle()
        rankings.append(ranking)
    pairs = np.concatenate([ranking.patterns for ranking in rankings])
    once = distinct_rows(pairs)[0]
    supports = np.concatenate([ranking.supports for ranking in rankings])[once]
    weights = log_weights(chance.catalogue.itemsets, pairs[once], item_counts, questions[0])
    return StrongPairs(pairs[once], supports, weights)


class Ties:
    """Tells which candidates of one hop beat chance."""

    def __init__(
        self,
        chance: Chance,
        hop: int,
        candidates: StrongPairs,
        echoes: Echoes,
        significance: float,
        most_credit: int = MOST_CREDIT,
    ) -> None:
        self.candidates = candidates
        self._test = chance.hop(hop)
        self._echoes = echoes
        self._significance = significance
        self._most_credit = most_credit
        self._lowest_bar = bar_after(most_credit, significance)
        self._merits = np.full(len(candidates.pairs), np.nan)  # only bounded from above, where below the lowest bar
        self._failed = np.zeros(len(candidates.pairs), bool)
        self._bars: dict[int, float] = {}

    def passes(self, pairs: Ids) -> Mask:
        """Tell which pairs are ties. One that is no candidate is none."""
        places = find_rows(pairs, self.candidates.pairs)
        asked = np.unique(places[places >= 0])
        merits = self._merits_of(asked)
        passing = merits >= bar_after(1, self._significance)
        doubtful = np.flatnonzero(~passing & (merits >= self._lowest_bar))
        bars = [self._bar(family) for family in self._families(asked[doubtful]).tolist()]
        passing[doubtful] = merits[doubtful] >= bars
        self._failed[asked[~passing]] = True
        return np.isin(places, asked[passing])

    def all(self) -> Ids:
        """Return every tie, the strongest first."""
        return self.candidates.pairs[self.passes(self.candidates.pairs)]

    def hopeful(self) -> Ids:
        """Return the candidates, less those that are known to fail."""
        return self.candidates.pairs[~(self._failed | (self._merits < self._lowest_bar))]

    def _merits_of(self, places: Array) -> Floats:
        fresh = places[np.isnan(self._merits[places])]
        weights = self.candidates.log_weights[fresh]
        needed = z_of(np.maximum(self._lowest_bar - weights, 1e-3))
        z = self._test.z(self.candidates.pairs[fresh], needed)
        self._merits[fresh] = np.where(z > 0, surprise_of(z) + weights, -np.inf)
        return self._merits[places]

    def _families(self, places: Array) -> Array:
        pairs = self.candidates.pairs[places]
        families = np.where(self._echoes.among(pairs), Family.ECHOES, Family.OTHERS)
        families[self._echoes.alike(pairs)] = Family.ALIKE
        return families

    def _bar(self, family: int) -> float:
        """Go down the candidates until the family has earned all the credit that it can get."""
        if family not in self._bars:
            merits = np.zeros(0)
            start = 0
            while start < len(self._merits) and np.count_nonzero(merits >= self._lowest_bar) < self._most_credit:
                batch = np.arange(start, min(3 * start + _FIRST_BATCH, len(self._merits)))
                start += len(batch)
                batch = batch[~(self._merits[batch] < self._lowest_bar)]
                merits = np.r_[merits, self._merits_of(batch[self._families(batch) == family])]
            self._bars[family] = bar(merits, self._significance, self._most_credit)
        return self._bars[family]
