"""What items are dealt among at one position: its vertices, or its transactions. Only those on a path count."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from tspmg_neo4j.chance.bins import Base
from tspmg_neo4j.counting.counter import Counter
from tspmg_neo4j.counting.index import Itemset
from tspmg_neo4j.graph.peers import PeerGroups, peer_groups
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, Mask
from tspmg_neo4j.runtime.executor import Executor
from tspmg_neo4j.runtime.tolerances import EQUAL


class Position:
    """The transactions that stand at one position of some path.

    An entry is a place in the counter's index. A transaction may have several, some of them with a negative weight.
    """

    def __init__(self, counter: Counter, position: int) -> None:
        self.index = counter.indexes[position]
        self.table = self.index.table
        self.entry_weights: Floats = counter.standing[position][self.index.holders]
        numbers = self.index.numbers
        if isinstance(numbers, range):
            self.entries = np.flatnonzero(self.entry_weights > 0)  # one for each transaction
            self.numbers = self.entries + numbers.start  # in the table, ascending
            self.of_entries = _places(self.entries, len(numbers))  # entry → its transaction among these, or -1
        else:
            weights = np.bincount(numbers, self.entry_weights, len(self.table))
            gross = np.bincount(numbers, abs(self.entry_weights), len(self.table))
            self.numbers = np.flatnonzero(weights > EQUAL * gross)
            self.of_entries = _places(self.numbers, len(self.table))[numbers]
            some_entry = np.zeros(len(self.table), np.int64)
            some_entry[numbers] = np.arange(len(numbers))
            self.entries = some_entry[self.numbers]
        holders = self.index.holders[self.entries]
        self.vertices = _renumbered(holders if counter.owners is None else counter.owners[holders])

    def holding(self, itemsets: Sequence[Itemset], executor: Executor) -> csr_array:
        """Return itemset × entry, with a value wherever the entry holds the itemset."""
        matches = self.index.matches(itemsets, executor)
        offsets = matches.offsets.astype(np.int32 if len(matches.columns) < 2**31 else np.int64)
        shape = (len(offsets) - 1, len(itemsets))
        columns = matches.columns[: offsets[-1]]
        return csr_array((np.ones(len(columns), bool), columns, offsets), shape).T.tocsr()

    def by_holder(self, holding: csr_array) -> csr_array:
        """Turn itemset × entry, into itemset × holder → how many of its transactions hold the itemset."""
        holders = self.index.holders[holding.indices].astype(np.int32)
        shape = (holding.shape[0], len(self.index.offsets) - 1)
        counts = csr_array((np.ones(len(holders)), holders, holding.indptr.copy()), shape)
        counts.sum_duplicates()
        return counts

    @cached_property
    def keys(self) -> Ids:
        """For each transaction, a number that only its copies have too."""
        if self.table.keys is None:
            return np.arange(len(self.numbers), dtype=np.int32)
        keys = self.table.keys[self.numbers]
        own = keys.max(initial=0) + 1 + np.arange(len(keys))
        return _renumbered(np.where(keys < 0, own, keys))

    @property
    def shared(self) -> bool:
        """Whether some transaction stands here more than once."""
        return self.table.keys is not None and bool(self.keys.max() + 1 < len(self.keys))

    @cached_property
    def vertex_peers(self) -> PeerGroups:
        return self._peers(self.vertices)

    @cached_property
    def transaction_peers(self) -> Ids:
        """For each of `keys`, its group. Copies may differ in time, so all have a say, but their number has none."""
        return self._peers(self.keys, by_count=False).groups

    def _peers(self, units: Ids, by_count: bool = True) -> PeerGroups:
        times = None if self.table.times is None else self.table.times[self.numbers]
        return peer_groups(units, self.table.sizes[self.numbers], times, by_count=by_count)

    def by_vertex(self) -> "Units":
        return Units(self, self.vertices, self.vertex_peers.groups)

    def by_transaction(self) -> "Units":
        """Return units of which each is a transaction with all its copies."""
        return Units(self, self.keys, self.transaction_peers)

    def by_copy(self) -> "Units":
        """Return units of which each is one vertex's copy of a transaction."""
        order = np.argsort(self.vertices, kind="stable")
        groups = self.transaction_peers[self.keys[order]]
        return Units(self, _places(order, len(order)), groups, vertices=self.vertices[order])


class Units:
    """A position's transactions, gathered into units that have groups of peers."""

    def __init__(self, position: Position, of_transactions: Ids, groups: Ids, vertices: Ids | None = None) -> None:
        """`vertices` gives each unit's vertex, ascending, where a vertex has several."""
        self.position = position
        self.groups = groups
        self.vertices = np.arange(len(groups), dtype=np.int32) if vertices is None else vertices
        self._of_transactions = of_transactions
        self._of_entries = np.r_[of_transactions, np.int32(-1)][position.of_entries]

    @cached_property
    def entry_groups(self) -> Ids:
        """For each entry, its group, or -1 if it is on no path."""
        return np.r_[self.groups, np.int32(-1)][self._of_entries]

    @cached_property
    def weighted(self) -> Base:
        """The units with the weight of their sequences."""
        weights = np.bincount(self._of_entries + 1, self.position.entry_weights, len(self.groups) + 1)
        return Base.of(self.groups, weights[1:])

    @cached_property
    def even(self) -> Base:
        return Base.of(self.groups, np.ones(len(self.groups)))

    def group_counts(self) -> csr_array:
        """Return group × holder → the holder's entries in the group."""
        return self._counted(self.entry_groups, len(self.weighted.group_sums)).T.tocsr()

    def gathered(self, by_holder: csr_array) -> csr_array:
        """Turn row × holder → the weight of each of its transactions, into row × unit → the sum of those weights."""
        if self._own_units is None:
            return by_holder @ self._of_holders
        units, counts = self._own_units
        holders = by_holder.indices
        found = (by_holder.data * counts[holders], units[holders], by_holder.indptr.copy())
        gathered = csr_array(found, (by_holder.shape[0], len(self.groups)))
        gathered.eliminate_zeros()
        return gathered

    @cached_property
    def _own_units(self) -> tuple[Ids, Floats] | None:
        """Each holder's unit and its entries in it, if holders and units match one to one. That saves a product."""
        matrix = self._of_holders
        if matrix.nnz > len(self.groups) or np.diff(matrix.indptr).max() > 1:
            return None
        units = np.zeros(matrix.shape[0], np.int32)
        units[np.diff(matrix.indptr) > 0] = matrix.indices
        return units, matrix.sum(axis=1)

    def shares(self, holding: csr_array) -> csr_array:
        """Turn itemset × entry, into itemset × unit → the share of the unit's transactions that hold the itemset."""
        units, shares = self._entry_shares
        entries = holding.indices
        found = csr_array(
            (shares[entries], units[entries], holding.indptr.copy()), (holding.shape[0], len(self.groups))
        )
        found.eliminate_zeros()
        found.sum_duplicates()
        return found

    @cached_property
    def _entry_shares(self) -> tuple[Ids, Floats]:
        shares = np.zeros(len(self._of_entries))
        shares[self.position.entries] = 1 / np.bincount(self._of_transactions)[self._of_transactions]
        return np.maximum(self._of_entries, 0), shares

    @cached_property
    def _of_holders(self) -> csr_array:
        return self._counted(self._of_entries, len(self.groups))

    def _counted(self, columns: Ids, width: int) -> csr_array:
        """Return holder × column → how many of the holder's entries have that column."""
        offsets = self.position.index.offsets.astype(np.int32)
        matrix = csr_array((1.0 * (columns >= 0), np.maximum(columns, 0), offsets), (len(offsets) - 1, width))
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        return matrix


def _places(chosen: Array, count: int) -> Ids:
    """Return for each of `count` numbers its place among the distinct `chosen`, or -1."""
    places = np.full(count, -1, np.int32)
    places[chosen] = np.arange(len(chosen), dtype=np.int32)
    return places


def _renumbered(numbers: Array) -> Ids:
    """Close the gaps between numbers, keeping their order."""
    used: Mask = np.bincount(numbers) > 0
    return (np.cumsum(used, dtype=np.int32) - 1)[numbers]
