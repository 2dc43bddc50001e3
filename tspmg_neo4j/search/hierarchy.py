"""Which items stand above which. Two items are related if they are the same, or if one is the other's ancestor."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from tspmg_neo4j.counting.index import Itemset
from tspmg_neo4j.graph.transactions import Ancestors
from tspmg_neo4j.runtime.arrays import Array, Mask, offsets_of


class Hierarchy:
    """Answers in item ids. Without `ancestors` it is flat, and an item is related only to itself."""

    def __init__(self, ancestors: Ancestors | None = None) -> None:
        self._ancestors = ancestors
        self.flat = ancestors is None

    def related(self, ones: Array, others: Array) -> Mask:
        """Tell for each pair of items whether they are related."""
        if self.flat or not len(ones):
            return ones == others
        return (ones == others) | self._above[ones, others] | self._above[others, ones]

    def relatives(self, items: Sequence[int]) -> Array:
        """Return the items that are related to any of these, perhaps more than once."""
        own = np.array(items, np.int64)
        if self.flat:
            return own
        return np.concatenate([own, self._above[own].indices, self._below[own].indices])

    def relatives_among(self, itemsets: Sequence[Itemset], items: Array) -> csr_array:
        """Return [itemset, place in `items`] → whether that item is related to one of the itemset's."""
        width = self._width(itemsets, items)
        relatives = _marks([(item,) for item in items.tolist()], width)
        if not self.flat:
            relatives = relatives + self._above[items] + self._below[items]
        return _marks(itemsets, width) @ relatives.T

    def descendants_among(self, itemsets: Sequence[Itemset], items: Array) -> csr_array:
        """Return [itemset, place in `items`] → whether that item is below one of the itemset's."""
        return _marks(itemsets, self._above.shape[0]) @ self._above[items].T

    def narrowest(self, items: Iterable[int]) -> Itemset:
        """Return the distinct items that are not above another of them."""
        kept = set(items)
        if self._ancestors is not None:
            kept.difference_update(*[self._ancestors.of(item).tolist() for item in kept])
        return tuple(sorted(kept))

    def unrelated(self, items: Sequence[int]) -> bool:
        """Tell whether no two of the items are related."""
        return len(self.narrowest(items)) == len(items)

    def _width(self, itemsets: Sequence[Itemset], items: Array) -> int:
        if not self.flat:
            return self._above.shape[0]
        return 1 + max(chain(items.tolist(), *itemsets), default=0)

    @cached_property
    def _above(self) -> csr_array:
        """[item, other] → whether the other is its ancestor."""
        assert self._ancestors is not None
        offsets, members = self._ancestors
        items = len(offsets) - 1
        return csr_array((np.ones(len(members), bool), members, offsets), (items, items))

    @cached_property
    def _below(self) -> csr_array:
        return self._above.T.tocsr()


FLAT = Hierarchy()


def _marks(itemsets: Sequence[Itemset], width: int) -> csr_array:
    """Return [itemset, item] → whether it holds the item."""
    members = np.fromiter(chain.from_iterable(itemsets), np.int32)
    offsets = offsets_of(np.fromiter(map(len, itemsets), np.int64))
    return csr_array((np.ones(len(members), bool), members, offsets), (len(itemsets), width))
