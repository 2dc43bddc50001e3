"""What the holders' transactions contain: items, given itemsets, and the items that accompany those."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from tspmg_neo4j.arrays import Array, Floats, Ids, Offsets, entry_places, offsets_of
from tspmg_neo4j.compiled import NONE, ONE, ZERO, kernel
from tspmg_neo4j.counting.layers import Rows, join_rows, pieces, renumber
from tspmg_neo4j.crew import Crew

Itemset = tuple[int, ...]  # ascending item ids

_MOST_CELLS = 1 << 23  # of one itemset × item × weight table


@dataclass(eq=False)
class Holdings:
    """Transactions, grouped by holder."""

    offsets: Offsets  # holder → its stretch of transactions
    transactions: Rows  # transaction → its items, ascending
    item_count: int
    _last_filtered: tuple[Array, Rows] | None = None

    def by_holder(self, rows: Rows) -> Rows:
        """Regroup occurrences by transaction as occurrences by holder."""
        return rows if len(self.offsets) == len(rows.offsets) else Rows(rows.offsets[self.offsets], rows.columns)

    def items(self, required: Itemset, crew: Crew) -> Rows:
        """Return each holder's item occurrences, in those of its transactions that contain `required`."""
        if not required:
            return self.by_holder(self.transactions)
        holding = np.flatnonzero(np.diff(self.matches([required], crew).offsets))
        starts = self.transactions.offsets[holding]
        sizes = self.transactions.offsets[holding + 1] - starts
        members = self.transactions.columns[entry_places(sizes, starts)]
        return Rows(offsets_of(sizes)[np.searchsorted(holding, self.offsets)], members)

    def only(self, items: Array, crew: Crew) -> Rows:
        """Return the transactions with only the distinct `items`, each replaced by its place among them."""
        rows, places = self.transactions, np.full(self.item_count, -1, np.int32)
        places[items] = np.arange(len(items))
        if self._last_filtered and np.isin(items, self._last_filtered[0]).all():  # a search asks for ever fewer items
            earlier, rows = self._last_filtered
            if np.array_equal(items, earlier):
                return rows
            return renumber(rows, places[earlier], crew)
        self._last_filtered = items, renumber(rows, places, crew)
        return self._last_filtered[1]

    def matches(self, itemsets: Sequence[Itemset], crew: Crew) -> Rows:
        """Return, for each transaction, which of the distinct `itemsets` it contains."""
        if all(len(itemset) == 1 for itemset in itemsets):
            return self.only(np.array(itemsets, np.int32).ravel(), crew)
        items = sorted({item for itemset in itemsets for item in itemset})
        rows, trie = self.only(np.array(items, np.int32), crew), _Trie.of(itemsets, items)

        def part(piece: tuple[int, int]) -> Rows:
            start, stop = piece
            offsets = np.zeros(stop - start + 1, np.int64)
            room = 4 * (rows.offsets[stop] - rows.offsets[start]) + stop - start + 1
            while True:
                out = Rows(offsets, np.empty(room, np.int32))
                _match(rows, trie, start, crew.halt, out=out)
                if offsets[-1] < room:
                    return out
                room = offsets[-1] + 1

        return join_rows(crew.map(part, pieces(self.transactions.offsets, crew.threads)), crew)

    def companions(self, itemsets: Sequence[Itemset], items: Array, weights: Floats, crew: Crew) -> Iterator[Floats]:
        """Yield, in blocks of itemsets, the table of Σ weight(holder) over the transactions with both.

        `weights` is [lane, holder], and a block is [lane, itemset, place in `items`].
        """
        present = self.only(items, crew)
        step = max(1, _MOST_CELLS // max(1, len(items) * len(weights)))
        for first in range(0, len(itemsets), step):
            block = itemsets[first : first + step]
            matches = self.matches(block, crew)
            work = self.by_holder(matches).offsets * len(weights)
            shape = (len(block), len(items), len(weights))

            def part(piece: tuple[int, int], matches: Rows = matches, shape: tuple[int, ...] = shape) -> Floats:
                sums = np.zeros(shape)
                _accompany(self.offsets, present, matches, weights, *piece, sums=sums)
                return sums

            total, *others = crew.map(part, pieces(work, crew.threads, int(np.prod(shape))))
            for other in others:
                total += other
            yield total.transpose(2, 0, 1)


class _Trie(NamedTuple):
    """Itemsets as paths from a root, node 0. Nodes are numbered level by level, so siblings are neighbours."""

    children: Offsets  # node → its stretch of nodes
    items: Ids  # node → the item that leads to it
    itemsets: Ids  # node → the itemset that ends at it, or -1
    firsts: Ids  # item → the root's child by it, or 0

    @classmethod
    def of(cls, itemsets: Sequence[Itemset], known: Sequence[int]) -> "_Trie":
        """The trie calls an item by its place in `known`."""
        parents: list[int] = []
        labels, reached, growing = [0], [0] * len(itemsets), sorted(range(len(itemsets)), key=itemsets.__getitem__)
        for depth in range(max(map(len, itemsets))):
            growing = [number for number in growing if len(itemsets[number]) > depth]
            steps = {number: (reached[number], itemsets[number][depth]) for number in growing}
            for (parent, item), numbers in groupby(growing, steps.__getitem__):
                parents.append(parent)
                labels.append(item)
                for number in numbers:
                    reached[number] = len(parents)
        items = np.searchsorted(known, labels).astype(np.int32)
        ends = np.full(len(labels), -1, np.int32)
        ends[reached] = np.arange(len(itemsets))
        children = 1 + np.searchsorted(parents, np.arange(len(labels) + 1))
        firsts = np.zeros(len(known), np.int32)
        firsts[items[1 : children[1]]] = np.arange(1, children[1])
        return cls(children, items, ends, firsts)


@kernel
def _match(transactions: Rows, trie: _Trie, start: int, halt: Array, out: Rows) -> None:
    """List the itemsets in each transaction. Where `out` lacks room, its offsets still say how much it needs."""
    open_nodes = np.empty(len(trie.items) + 1, np.uint32)  # those reached so far that have children
    written, last_place = ZERO, np.uint64(len(out.columns) - 1)
    for place in range(len(out.offsets) - 1):
        out.columns[min(written, last_place)] = trie.itemsets[0]
        written += np.uint64(trie.itemsets[0] != NONE)
        opened = ZERO
        for entry in range(transactions.offsets[start + place], transactions.offsets[start + place + 1]):
            item = transactions.columns[entry]
            for parent in range(opened + ONE):
                if parent == 0:
                    node = np.uint64(trie.firsts[item])
                    if node == 0:
                        continue
                else:
                    node, end = trie.children[open_nodes[parent]], trie.children[open_nodes[parent] + ONE]
                    span = end - node
                    while span > 1:
                        half = span >> ONE
                        node += half * np.uint64(trie.items[node + half] <= item)
                        span -= half
                    if trie.items[node] != item:
                        continue
                out.columns[min(written, last_place)] = trie.itemsets[node]
                written += np.uint64(trie.itemsets[node] != NONE)
                open_nodes[opened + ONE] = node
                opened += np.uint64(trie.children[node + ONE] > trie.children[node])
        out.offsets[place + 1] = written
        if halt[0]:
            return


@kernel
def _accompany(
    holders: Offsets, items: Rows, matches: Rows, lanes: Floats, start: int, stop: int, sums: Floats
) -> None:
    for holder in range(start, stop):
        for transaction in range(holders[holder], holders[holder + ONE]):
            for match in range(matches.offsets[transaction], matches.offsets[transaction + ONE]):
                for entry in range(items.offsets[transaction], items.offsets[transaction + ONE]):
                    for lane in range(np.uint64(len(lanes))):
                        sums[matches.columns[match], items.columns[entry], lane] += lanes[lane, holder]
