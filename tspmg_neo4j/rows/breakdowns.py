"""How the support of a pattern is spread over the transactions at one position.

A transaction is known by its place in the counter's index, as in `Counter.times`. One that vertices share has several
places, of which some weigh less than 0: there the sequences that hold it twice are taken back.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tspmg_neo4j.answers import Pattern
from tspmg_neo4j.counting.counter import Counter
from tspmg_neo4j.counting.index import Itemset
from tspmg_neo4j.rows.builder import RowBuilder
from tspmg_neo4j.runtime.arrays import Array, Floats


class Breakdown(NamedTuple):
    """The weight of some sequences, by the transaction that they have at one position."""

    places: Array
    weights: Floats

    @classmethod
    def of_all(cls, counter: Counter, position: int) -> "Breakdown":
        """Return that of all sequences, with every place."""
        holders = counter.holders(position)
        return cls(np.arange(len(holders)), counter.standing[position][holders])

    def summed(self, groups: Array) -> tuple[Array, Floats]:
        """Return the groups that it reaches, and the weight in each. `groups` has a number for every place."""
        reached, group_of = np.unique(groups[self.places], return_inverse=True)
        return reached, np.bincount(group_of, self.weights, len(reached)).astype(np.float64)


class Breakdowns:
    """Traces some named patterns. Any thread may use it."""

    def __init__(self, counter: Counter, itemsets: Mapping[Pattern, list[Itemset]]) -> None:
        """`itemsets` gives each pattern's item ids, as `RowBuilder.itemsets` does."""
        self._counter = counter
        self._itemsets = itemsets
        every = (itemset for pattern in itemsets.values() for itemset in pattern)
        self._carriers = counter.carriers(itemset for itemset in every if itemset and -1 not in itemset)

    @classmethod
    def of(cls, builder: RowBuilder, patterns: Sequence[Pattern]) -> "Breakdowns":
        return cls(builder.counter, dict(zip(patterns, builder.itemsets(patterns), strict=True)))

    def at(self, pattern: Pattern, position: int) -> Breakdown:
        itemsets = self._itemsets[pattern]
        if any(-1 in itemset for itemset in itemsets):
            return Breakdown(np.zeros(0, np.int64), np.zeros(0))
        holders = self._counter.holders(position)
        own = itemsets[position]
        places = self._carriers.holding.places(position, own) if own else np.arange(len(holders))
        weights = self.by_holder(pattern, position)[holders[places]]
        return Breakdown(places[weights != 0], weights[weights != 0])

    def by_holder(self, pattern: Pattern, position: int) -> Floats:
        """Return the support that one matching transaction of each holder brings. The graph must have all items."""
        itemsets = self._itemsets[pattern]
        if not any(itemsets[:position] + itemsets[position + 1 :]):
            return self._counter.standing[position]
        counts = list(self._counter.sizes)
        for at, itemset in enumerate(itemsets):
            if itemset:
                counts[at] = self._carriers.holding.counts(at, itemset)
        return self._carriers.standing(counts, position)
