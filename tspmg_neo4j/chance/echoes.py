"""Patterns that say nothing, because two of their items are one thing."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import combinations

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from tspmg_neo4j.chance.units import Position
from tspmg_neo4j.counting.index import TransactionIndex
from tspmg_neo4j.graph.transactions import Transactions
from tspmg_neo4j.runtime.arrays import Array, Ids, Mask, Offsets
from tspmg_neo4j.runtime.kernels import kernel
from tspmg_neo4j.search.catalogue import Catalogue

_TIMES_USUAL = 3  # an item that is merely common is not half of every rarer one


class Echoes:
    """Judges items by their words, and by the transactions that stand on a path."""

    def __init__(self, positions: Sequence[Position], catalogue: Catalogue) -> None:

        self._positions = positions
        self._catalogue = catalogue
        self._table: Transactions = positions[0].table
        self._known: dict[tuple[int, int], bool] = {}

    @cached_property
    def item_counts(self) -> Array:
        """For each item, the transactions on a path that hold it. Copies count once."""
        return np.diff(self._holding.indptr)

    def alike(self, pairs: Ids) -> Mask:
        """Tell for each pair whether an item stands at both ends, perhaps as its own ancestor at one of them."""
        itemsets, places = self._catalogue.distinct(pairs)
        own = [{*itemset} for itemset in itemsets]
        ancestors = self._table.ancestors
        broader = own
        if ancestors is not None:
            broader = [items.union(*(ancestors.of(item).tolist() for item in items)) for items in own]
        return np.array([bool(own[a] & broader[b] or own[b] & broader[a]) for a, b in places.tolist()], bool)

    def among(self, patterns: Ids) -> Mask:
        """Tell for each pattern whether an item at one position echoes the words of one at another, or is its half."""
        pairs = [self._pairs(pattern) for pattern in patterns.tolist()]
        fresh = sorted({pair for own in pairs for pair in own} - self._known.keys())
        if fresh:
            numbers = np.array(fresh, np.int32)
            self._known.update(zip(fresh, (self._halves(numbers) | self._same_words(numbers)).tolist(), strict=True))
        return np.array([any(self._known[pair] for pair in own) for own in pairs], bool)

    def _pairs(self, pattern: list[int]) -> list[tuple[int, int]]:
        itemsets = [self._catalogue.itemsets[number] for number in pattern]
        return [(a, b) for one, other in combinations(itemsets, 2) for a in one for b in other if a != b]

    def _halves(self, pairs: Ids) -> Mask:
        """Over half of the rarer item's transactions hold the other, and that is far more than its usual share."""
        holding = self._holding
        together = np.zeros(len(pairs))
        _count_together(holding.indptr.astype(np.int64), holding.indices, holding.shape[1], pairs, together=together)
        rarer, commoner = np.sort(self.item_counts[pairs].astype(float), axis=1).T
        return (2 * together > rarer) & (together * holding.shape[1] >= _TIMES_USUAL * rarer * commoner)

    def _same_words(self, pairs: Ids) -> Mask:
        same = np.zeros(len(pairs), bool)
        if self._table.from_text is not None:
            worded = self._table.from_text[pairs].all(axis=1)
            firsts, seconds = (self._table.items.take(pa.array(items)).to_pylist() for items in pairs[worded].T)
            same[worded] = list(map(_stands_within, firsts, seconds))
        return same

    @cached_property
    def _holding(self) -> csr_array:
        """Item × transaction, for one copy of each transaction on a path."""
        table = self._table
        on_paths = np.zeros(len(table), bool)
        for position in self._positions:
            on_paths[position.numbers] = True
        numbers = np.flatnonzero(on_paths)
        if table.keys is not None:
            counted = table.keys[numbers] < 0
            counted[np.unique(table.keys[numbers], return_index=True)[1]] = True
            numbers = numbers[counted]
        held = TransactionIndex.of(table, np.array([0, len(numbers)]), numbers).transactions
        offsets = held.offsets.astype(np.int32 if len(held.columns) < 2**31 else np.int64)
        matrix = csr_array((np.ones(len(held.columns), bool), held.columns, offsets), (len(numbers), len(table.items)))
        return matrix.T.tocsr()


def _stands_within(one: str, other: str) -> bool:
    """Tell whether one's words, or their plurals, stand side by side within the other's."""
    part, whole = sorted((re.split(r"[\s_/-]+", text.casefold()) for text in (one, other)), key=len)
    return any(all(map(_same_word, part, whole[start:])) for start in range(len(whole) - len(part) + 1))


def _same_word(one: str, other: str) -> bool:
    if one == other:
        return True
    singular, plural = sorted((one, other), key=len)
    if len(singular) <= 2 or not singular.isalpha():
        return False
    if plural == singular + "es":
        return singular.endswith(("s", "x", "z", "ch", "sh", "o"))
    return plural == singular + "s" or (singular.endswith("y") and plural == singular[:-1] + "ies")


@kernel
def _count_together(offsets: Offsets, holders: Ids, transactions: int, pairs: Ids, together: Array) -> None:
    """Count the transactions that hold both items of each pair. It is fastest if pairs come by their first item."""
    marks = np.zeros(transactions, np.int64)  # the latest first item that it holds, plus 1
    for pair in range(len(pairs)):
        first = pairs[pair, 0]
        second = pairs[pair, 1]
        if pair == 0 or first != pairs[pair - 1, 0]:
            for entry in range(offsets[first], offsets[first + 1]):
                marks[holders[entry]] = first + 1
        count = 0
        for entry in range(offsets[second], offsets[second + 1]):
            count += marks[holders[entry]] == first + 1
        together[pair] = count
