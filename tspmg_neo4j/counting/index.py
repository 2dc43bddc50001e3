"""What the holders' transactions contain: items, given itemsets, and the items that accompany those."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from tspmg_neo4j.counting.matrices import CountMatrix, Sparse, pieces, renumber, stack
from tspmg_neo4j.graph.transactions import Transactions
from tspmg_neo4j.runtime import work
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, Offsets, entry_places, offsets_of
from tspmg_neo4j.runtime.executor import Executor
from tspmg_neo4j.runtime.kernels import NONE, ONE, ZERO, kernel

Itemset = tuple[int, ...]  # ascending item ids

_MOST_CELLS = 1 << 23  # of one itemset × item × weight table


@dataclass(eq=False)
class TransactionIndex:
    """The transactions of one position, grouped by holder."""

    offsets: Offsets  # holder → its stretch of transactions
    transactions: Sparse  # transaction → its items, ascending
    item_count: int
    first: int  # the number of its first transaction in the table that it was made from
    _last_filtered: tuple[Array, Sparse] | None = None

    @classmethod
    def of(cls, table: Transactions, offsets: Offsets) -> "TransactionIndex":
        """Index the stretch of `table` that `offsets` divides among the holders."""
        first, ends = int(offsets[0]), table.offsets[offsets[0] : offsets[-1] + 1]
        transactions = Sparse(ends - ends[0] if first else ends, table.members[ends[0] : ends[-1]])
        return cls(offsets - first if first else offsets, transactions, len(table.items), first)

    @cached_property
    def sizes(self) -> Offsets:
        return np.diff(self.offsets)

    @cached_property
    def single(self) -> bool:
        """Whether each holder is one transaction."""
        return bool((self.sizes == 1).all())

    @staticmethod
    def blocks(itemsets: Sequence[Itemset], cells_each: int) -> Iterator[Sequence[Itemset]]:
        """Cut itemsets into blocks whose tables of companions are not too large."""
        step = max(1, _MOST_CELLS // max(1, cells_each))
        return (itemsets[first : first + step] for first in range(0, len(itemsets), step))

    def counts(self, itemsets: Sequence[Itemset], executor: Executor) -> Sparse:
        """Return each holder's occurrences of the distinct `itemsets`."""
        return self._by_holder(self.matches(itemsets, executor))

    def items(self, required: Itemset, executor: Executor) -> CountMatrix:
        """Return each holder's item occurrences, in those of its transactions that contain `required`."""
        occurrences = self._by_holder(self.transactions)
        if required:
            holding = np.flatnonzero(np.diff(self.matches([required], executor).offsets))
            starts = self.transactions.offsets[holding]
            sizes = self.transactions.offsets[holding + 1] - starts
            members = self.transactions.columns[entry_places(sizes, starts)]
            occurrences = Sparse(offsets_of(sizes)[np.searchsorted(holding, self.offsets)], members)
        return CountMatrix.of_occurrences(occurrences, self.item_count, executor)

    def _by_holder(self, occurrences: Sparse) -> Sparse:
        return occurrences if self.single else Sparse(occurrences.offsets[self.offsets], occurrences.columns)

    def only(self, items: Array, executor: Executor) -> Sparse:
        """Return the transactions with only the distinct `items`, each replaced by its place among them."""
        held, places = self.transactions, np.full(self.item_count, -1, np.int32)
        places[items] = np.arange(len(items))
        if self._last_filtered and np.isin(items, self._last_filtered[0]).all():  # a search asks for ever fewer items
            earlier, held = self._last_filtered
            if np.array_equal(items, earlier):
                return held
            return renumber(held, places[earlier], executor)
        executor.clock.charge(work.ENTRY * len(held.columns))
        self._last_filtered = items, renumber(held, places, executor)
        return self._last_filtered[1]

    def matches(self, itemsets: Sequence[Itemset], executor: Executor) -> Sparse:
        """Return, for each transaction, which of the distinct `itemsets` it contains."""
        executor.clock.charge(work.ITEM * sum(map(len, itemsets)))
        if all(len(itemset) == 1 for itemset in itemsets):
            return self.only(np.array(itemsets, np.int32).ravel(), executor)
        items = sorted({item for itemset in itemsets for item in itemset})
        held, trie = self.only(np.array(items, np.int32), executor), _Trie.of(itemsets, items)

        def part(piece: tuple[int, int]) -> Sparse:
            start, stop = piece
            offsets = np.zeros(stop - start + 1, np.int64)
            room = 4 * (held.offsets[stop] - held.offsets[start]) + stop - start + 1
            while True:
                out = Sparse(offsets, np.empty(room, np.int32))
                _match(held, trie, start, executor.halt, out=out)
                if offsets[-1] < room:
                    return out
                room = offsets[-1] + 1

        found = stack(executor.map(part, pieces(self.transactions.offsets, executor.threads)), executor)
        executor.clock.charge(10 * work.ENTRY * (len(held.columns) + len(found.columns)))
        return found

    def companions(self, itemsets: Sequence[Itemset], items: Array, weights: Floats, executor: Executor) -> Floats:
        """Return [lane, itemset, place in `items`] → Σ weights[lane, holder] over the transactions with both."""
        present, matches = self.only(items, executor), self.matches(itemsets, executor)
        shape = (len(itemsets), len(items), len(weights))

        def part(piece: tuple[int, int]) -> Floats:
            _accompany(self.offsets, present, matches, weights, *piece, sums=(sums := np.zeros(shape)))
            return sums

        pairs = len(matches.columns) * len(present.columns) / max(1, len(present.offsets) - 1) * len(weights)
        executor.clock.charge(work.CALL + work.ENTRY * pairs + work.CELL * np.prod(shape))
        costs = self._by_holder(matches).offsets * len(weights)
        total, *others = executor.map(part, pieces(costs, executor.threads, int(np.prod(shape))))
        for other in others:
            total += other
        return total.transpose(2, 0, 1)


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
def _match(transactions: Sparse, trie: _Trie, start: int, halt: Array, out: Sparse) -> None:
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
    holders: Offsets, items: Sparse, matches: Sparse, lanes: Floats, start: int, stop: int, sums: Floats
) -> None:
    for holder in range(start, stop):
        for transaction in range(holders[holder], holders[holder + ONE]):
            for match in range(matches.offsets[transaction], matches.offsets[transaction + ONE]):
                for entry in range(items.offsets[transaction], items.offsets[transaction + ONE]):
                    for lane in range(np.uint64(len(lanes))):
                        sums[matches.columns[match], items.columns[entry], lane] += lanes[lane, holder]
