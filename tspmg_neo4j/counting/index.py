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
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, Offsets, entry_places, entry_rows, offsets_of
from tspmg_neo4j.runtime.executor import Executor
from tspmg_neo4j.runtime.kernels import NONE, ONE, ZERO, kernel

Itemset = tuple[int, ...]  # ascending item ids

_MOST_CELLS = 1 << 23  # of one itemset × item × weight table


@dataclass(eq=False)
class TransactionIndex:
    """The transactions of one position, grouped by holder."""

    offsets: Offsets  # holder → its stretch of transactions
    transactions: Sparse  # transaction → its items, ascending
    table: Transactions  # that the index was made from
    numbers: range | Array  # transaction → its number in `table`
    weights: Ids | None = None  # transaction → how many it counts for
    _last_filtered: tuple[Array, Sparse] | None = None
    _last_counted: tuple[dict[Itemset, int], Sparse | None] = ({}, None)

    @classmethod
    def of(cls, table: Transactions, offsets: Offsets, numbers: Array | None = None) -> "TransactionIndex":
        """Index the stretch of `table`, or of its transactions `numbers`, that `offsets` divides among the holders."""
        taken = table if numbers is None else table.take(numbers, compiled=True)
        first, last = int(offsets[0]), int(offsets[-1])
        ends = taken.offsets[first : last + 1]
        members = taken.members[ends[0] : ends[-1]]
        if first:
            offsets = offsets - first
            ends = ends - ends[0]
        return cls(offsets, Sparse(ends, members), table, range(first, last) if numbers is None else numbers)

    @property
    def item_count(self) -> int:
        return len(self.table.items)

    @cached_property
    def times(self) -> Offsets | None:
        return self._own(self.table.times)

    @cached_property
    def keys(self) -> Ids | None:
        return self._own(self.table.keys)

    def _own(self, column: Array | None) -> Array | None:
        """Return a column of `table` for the transactions that are indexed."""
        if column is None:
            return None
        if isinstance(self.numbers, range):
            return column[self.numbers.start : self.numbers.stop]
        return column[self.numbers]

    @cached_property
    def holders(self) -> Array:
        """For each transaction, its holder."""
        return entry_rows(np.diff(self.offsets))

    @cached_property
    def sizes(self) -> Offsets:
        """For each holder, what its transactions count for."""
        return np.diff(self.offsets if self.weights is None else offsets_of(self.weights)[self.offsets])

    @cached_property
    def single(self) -> bool:
        """Whether each holder is one transaction, which counts once."""
        return self.weights is None and bool((self.sizes == 1).all())

    @staticmethod
    def blocks(itemsets: Sequence[Itemset], cells_each: int) -> Iterator[Sequence[Itemset]]:
        """Cut itemsets into blocks whose tables of companions are not too large."""
        step = max(1, _MOST_CELLS // max(1, cells_each))
        return (itemsets[first : first + step] for first in range(0, len(itemsets), step))

    def counts(self, itemsets: Sequence[Itemset], executor: Executor) -> Sparse:
        """Return each holder's occurrences of the distinct `itemsets`."""
        earlier, counts = self._last_counted
        # A confidence asks again for some of what a lift has just counted.
        if counts and self.weights is None and all(itemset in earlier for itemset in itemsets):
            places = np.full(len(earlier), -1, np.int32)
            places[[earlier[itemset] for itemset in itemsets]] = np.arange(len(itemsets))
            return renumber(counts, places, executor)
        counts = self._by_holder(self.matches(itemsets, executor))
        self._last_counted = {itemset: place for place, itemset in enumerate(itemsets)}, counts
        return counts

    def items(self, required: Itemset, executor: Executor) -> CountMatrix:
        """Return each holder's item occurrences, in those of its transactions that contain `required`."""
        occurrences = self.transactions
        if required:
            sizes = np.diff(occurrences.offsets) * np.diff(self.matches([required], executor).offsets)
            holding = np.flatnonzero(sizes)
            members = occurrences.columns[entry_places(sizes[holding], occurrences.offsets[holding])]
            occurrences = Sparse(offsets_of(sizes), members)
        matrix = CountMatrix.of_occurrences(self._by_holder(occurrences), self.item_count, executor)
        if self.weights is not None:
            heaviest = np.zeros(len(matrix.tops), np.int32)
            np.maximum.at(heaviest, self.holders, self.weights)
            matrix.tops[:] *= heaviest
        return matrix

    def everything(self, uses: Offsets) -> CountMatrix:
        """Return the matrix of the empty itemset alone."""
        present = self.sizes > 0
        counts = Sparse(offsets_of(present), np.zeros(present.sum(), np.int32), self.sizes[present].astype(np.int32))
        return CountMatrix(counts, np.zeros(1, np.int32), self.sizes.astype(float), np.array([uses[present].sum()]))

    def _by_holder(self, occurrences: Sparse) -> Sparse:
        if self.weights is not None:
            occurrences = occurrences._replace(values=self.weights.repeat(np.diff(occurrences.offsets)))
        return occurrences if self.single else occurrences._replace(offsets=occurrences.offsets[self.offsets])

    def only(self, items: Array, executor: Executor) -> Sparse:
        """Return the transactions with only the distinct `items`, each replaced by its place among them."""
        places = np.full(self.item_count, -1, np.int32)
        places[items] = np.arange(len(items))
        if self._last_filtered and np.isin(items, self._last_filtered[0]).all():  # a search asks for ever fewer items
            earlier, held = self._last_filtered
            if np.array_equal(items, earlier):
                return held
            return renumber(held, places[earlier], executor)
        executor.clock.charge(work.ENTRY * len(self.transactions.columns))
        held = renumber(self.transactions, places, executor)
        self._last_filtered = items, held
        return held

    def matches(self, itemsets: Sequence[Itemset], executor: Executor) -> Sparse:
        """Return, for each transaction, which of the distinct `itemsets` it contains."""
        executor.clock.charge(work.ITEM * sum(map(len, itemsets)))
        if all(len(itemset) == 1 for itemset in itemsets):
            return self.only(np.array(itemsets, np.int32).ravel(), executor)
        items = sorted({item for itemset in itemsets for item in itemset})
        held = self.only(np.array(items, np.int32), executor)
        trie = _Trie.of(itemsets, items)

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
        present = self.only(items, executor)
        matches = self.matches(itemsets, executor)
        shape = (len(itemsets), len(items), len(weights))
        counting = np.zeros(0, np.int32) if self.weights is None else self.weights

        def part(piece: tuple[int, int]) -> Floats:
            sums = np.zeros(shape)
            _accompany(self.offsets, present, matches, counting, weights, *piece, sums=sums)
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
        labels = [0]
        reached = [0] * len(itemsets)  # itemset → its node at this depth
        growing = sorted(range(len(itemsets)), key=itemsets.__getitem__)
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
    last_place = np.uint64(len(out.columns) - 1)
    written = ZERO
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
                    node = trie.children[open_nodes[parent]]
                    end = trie.children[open_nodes[parent] + ONE]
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
    holders: Offsets, items: Sparse, matches: Sparse, counting: Ids, lanes: Floats, start: int, stop: int, sums: Floats
) -> None:
    for holder in range(start, stop):
        weighs = False
        for lane in range(np.uint64(len(lanes))):
            weighs |= lanes[lane, holder] != 0
        if not weighs:
            continue
        for transaction in range(holders[holder], holders[holder + ONE]):
            count = float(counting[transaction]) if len(counting) else 1.0
            for match in range(matches.offsets[transaction], matches.offsets[transaction + ONE]):
                for entry in range(items.offsets[transaction], items.offsets[transaction + ONE]):
                    for lane in range(np.uint64(len(lanes))):
                        sums[matches.columns[match], items.columns[entry], lane] += count * lanes[lane, holder]
