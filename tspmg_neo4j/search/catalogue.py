"""Numbers for itemsets, so that patterns are rows of integers."""

from collections.abc import Iterable

import numpy as np

from tspmg_neo4j.counting.index import Itemset
from tspmg_neo4j.runtime.arrays import Array, Ids

ANYTHING = 0  # the number of the empty itemset, which every transaction contains


class Catalogue:
    """Gives each itemset a number when it is first met."""

    def __init__(self) -> None:
        self.itemsets: list[Itemset] = [()]
        self.numbers: dict[Itemset, int] = {(): ANYTHING}
        self._sizes = np.zeros(1, np.int32)

    def add(self, itemsets: Iterable[Itemset]) -> Ids:
        numbers = []
        for itemset in itemsets:
            number = self.numbers.setdefault(itemset, len(self.itemsets))
            if number == len(self.itemsets):
                self.itemsets.append(itemset)
            numbers.append(number)
        return np.array(numbers, np.int32)

    @property
    def sizes(self) -> Ids:
        fresh = self.itemsets[len(self._sizes) :]
        if fresh:
            self._sizes = np.r_[self._sizes, np.fromiter(map(len, fresh), np.int32)]
        return self._sizes

    def distinct(self, numbers: Array) -> tuple[list[Itemset], Array]:
        """Return the itemsets among `numbers`, and the place of each number in that list."""
        used = np.zeros(len(self.itemsets), bool)
        used[numbers] = True
        places = np.cumsum(used) - 1
        return [self.itemsets[number] for number in np.flatnonzero(used)], places[numbers]

    def ranks(self, patterns: Array) -> Array:
        """Replace each itemset by a number that sorts as it does."""
        itemsets, places = self.distinct(patterns)
        return np.argsort(sorted(range(len(itemsets)), key=itemsets.__getitem__))[places]
