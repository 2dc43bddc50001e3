"""How the support of a pattern is spread over the transactions at one position.

A transaction is known by its place in the counter's index, as in `Counter.times`. One that vertices share has several
places, of which some weigh less than 0: there the sequences that hold it twice are taken back.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tspmg_neo4j.answers import Pattern
from tspmg_neo4j.counting.counter import Counter
from tspmg_neo4j.rows.builder import RowBuilder
from tspmg_neo4j.runtime.arrays import Array, Floats


class Footprint(NamedTuple):
    """The weight of some sequences, by the transaction that they have at one position."""

    places: Array
    weights: Floats

    @classmethod
    def of_all(cls, counter: Counter, position: int) -> "Footprint":
        """Return that of all sequences, with every place."""
        holders = counter.holders(position)
        return cls(np.arange(len(holders)), counter.standing[position][holders])

    def summed(self, groups: Array) -> tuple[Array, Floats]:
        """Return the groups that it reaches, and the weight in each. `groups` has a number for every place."""
        reached, group_of = np.unique(groups[self.places], return_inverse=True)
        return reached, np.bincount(group_of, self.weights, len(reached)).astype(np.float64)


class Footprints:
    """Traces some named patterns. Any thread may use it."""

    def __init__(self, builder: RowBuilder, patterns: Sequence[Pattern]) -> None:
        self._counter = builder.counter
        self._itemsets = dict(zip(patterns, builder.itemsets(patterns), strict=True))
        every = (itemset for itemsets in self._itemsets.values() for itemset in itemsets)
        self._carriers = self._counter.carriers(itemset for itemset in every if itemset and -1 not in itemset)

    def at(self, pattern: Pattern, position: int) -> Footprint:
        counter = self._counter
        holding = self._carriers.holding
        itemsets = self._itemsets[pattern]
        if any(-1 in itemset for itemset in itemsets):
            return Footprint(np.zeros(0, np.int64), np.zeros(0))
        if any(itemsets[:position] + itemsets[position + 1 :]):
            counts = [holding.counts(at, itemset) if itemset else counter.sizes[at] for at, itemset in enumerate(itemsets)]
            by_holder = self._carriers.standing(counts, position)
        else:
            by_holder = counter.standing[position]
        holders = counter.holders(position)
        places = holding.places(position, itemsets[position]) if itemsets[position] else np.arange(len(holders))
        weights = by_holder[holders[places]]
        return Footprint(places[weights != 0], weights[weights != 0])
