"""The second way in which a pattern can be outgrown: by one that has a descendant in place of an item."""

import numpy as np

from tspmg_neo4j.counting.counter import Counter
from tspmg_neo4j.runtime import work
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, Mask, batches
from tspmg_neo4j.runtime.tolerances import SLACK
from tspmg_neo4j.search.catalogue import Catalogue
from tspmg_neo4j.search.constraints import Constraints

_BATCH_PATTERNS = 1 << 19  # narrower ones that are made at once


class Descendants:
    """Counts the narrower patterns afresh, as they may belong to another template than the one being searched."""

    def __init__(self, counter: Counter, catalogue: Catalogue, constraints: Constraints) -> None:
        self._counter = counter
        self._catalogue = catalogue
        self._constraints = constraints
        self._item_bounds: dict[int, Floats] = {}

    def outgrow(self, patterns: Ids, needed: Array) -> Mask:
        """Tell which patterns have a narrower one that meets the constraints and has the support `needed`."""
        outgrown = np.zeros(len(patterns), bool)
        for position in range(patterns.shape[1]):
            open_ones = np.flatnonzero(~outgrown)
            if len(open_ones):
                outgrown[open_ones] = self._outgrow_at(position, patterns[open_ones], needed[open_ones])
        return outgrown

    def _outgrow_at(self, position: int, patterns: Ids, needed: Array) -> Mask:
        counter = self._counter
        catalogue = self._catalogue
        constraints = self._constraints
        bounds = self._bounds(position)
        items = np.flatnonzero(constraints.permitted[position] & (bounds >= needed.min()))
        itemsets, rows = catalogue.distinct(patterns[:, position])
        below = constraints.hierarchy.descendants_among(itemsets, items).tocsr()
        outgrown = np.zeros(len(patterns), bool)
        for batch in batches(np.diff(below.indptr)[rows], _BATCH_PATTERNS):
            parents, places = below[rows[batch]].nonzero()
            parents = parents + batch.start
            hopeful = bounds[items[places]] >= needed[parents]
            parents = parents[hopeful]
            places = places[hopeful]
            narrower = patterns[parents]
            narrower[:, position] = self._replaced(narrower[:, position], items[places])
            reaching = counter.supports(catalogue.itemsets, narrower) >= needed[parents]
            for parent, numbers in zip(parents[reaching].tolist(), narrower[reaching].tolist(), strict=True):
                if not outgrown[parent]:
                    outgrown[parent] = constraints.met_by(tuple(catalogue.itemsets[number] for number in numbers))
        return outgrown

    def _replaced(self, numbers: Ids, items: Array) -> Ids:
        """Return the number of each itemset with an item in place of that item's ancestors."""
        pairs, pair_of = np.unique(np.c_[numbers, items], axis=0, return_inverse=True)
        narrowest = self._constraints.hierarchy.narrowest
        itemsets = self._catalogue.itemsets
        self._counter.clock.charge(work.ITEM * (self._catalogue.sizes[pairs[:, 0]].sum() + len(pairs)))
        replaced = [narrowest((*itemsets[number], item)) for number, item in pairs.tolist()]
        return self._catalogue.add(replaced)[pair_of.ravel()]

    def _bounds(self, position: int) -> Floats:
        """Return for each item the most support that a pattern with it at the position can have."""
        if position not in self._item_bounds:
            supports = self._counter.item_frequencies(position) * self._counter.total
            self._item_bounds[position] = supports * (1 + SLACK)
        return self._item_bounds[position]
