"""The support that a pattern would have if each unit held the mean items of its peers, weighted by their paths."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from tspmg_neo4j.chance.units import Units
from tspmg_neo4j.counting.counter import Counter
from tspmg_neo4j.runtime import work
from tspmg_neo4j.runtime.arrays import Floats, Ids, Offsets
from tspmg_neo4j.runtime.kernels import NONE, kernel
from tspmg_neo4j.search.catalogue import Catalogue

_CELLS_AT_ONCE = 1 << 18


class UsualShares:
    """For one position: the share of each group's weight that holds an itemset. Each itemset is counted once."""

    def __init__(self, counter: Counter, catalogue: Catalogue, units: Units) -> None:
        self.counter = counter
        self.catalogue = catalogue
        self.units = units
        self.group_weights = units.weighted.group_sums
        self.table = np.zeros((0, len(self.group_weights)))  # [row, group]
        self._rows = np.zeros(0, np.int32)  # catalogue number → its row, or -1

    def rows(self, numbers: Ids) -> Ids:
        """Return each itemset's row in `table`."""
        unseen = np.full(len(self.catalogue.itemsets) - len(self._rows), -1, np.int32)
        self._rows = np.r_[self._rows, unseen]
        needed = np.zeros(len(self._rows), bool)
        needed[numbers] = True
        fresh = np.flatnonzero(needed & (self._rows < 0))
        if len(fresh):
            itemsets = [self.catalogue.itemsets[number] for number in fresh]
            matches = self.units.position.index.matches(itemsets, self.counter.executor)
            self._rows[fresh] = len(self.table) + np.arange(len(fresh))
            self.table = np.r_[self.table, self._shares(matches.offsets, matches.columns, len(fresh))]
        return self._rows[numbers]

    def of_holding(self, holding: csr_array) -> Floats:
        """Return [row, group] for the rows of a matrix that has a value for each entry that holds the row."""
        by_entry = holding.T.tocsr()
        return self._shares(by_entry.indptr.astype(np.int64), by_entry.indices.astype(np.int32), holding.shape[0])

    def _shares(self, offsets: Offsets, held: Ids, count: int) -> Floats:
        sums = np.zeros((count, len(self.group_weights)))
        _add_by_group(offsets, held, self.units.entry_groups, self.units.position.entry_weights, sums=sums)
        return np.maximum(sums, 0) / self.group_weights


class ExpectedHop:
    """The weight that one hop carries between the groups of its two ends."""

    def __init__(self, counter: Counter, first: UsualShares, second: UsualShares) -> None:
        """`counter` is that of the hop alone."""
        self.counter = counter
        self.first = first
        self.second = second

    @cached_property
    def between(self) -> Floats:
        """[first group, second group] → the weight of the sequences that lead from the one to the other."""
        self.counter.clock.charge(work.CALL + 10 * work.ENTRY * self.counter.size)
        starts = self.first.units.group_counts()
        ends = self.second.units.group_counts().T.tocsr()
        blocks = np.array_split(np.arange(starts.shape[0]), min(starts.shape[0], 8))
        parts = self.counter.executor.map(lambda rows: (self.counter.carried(starts[rows], 0) @ ends).toarray(), blocks)
        return np.maximum(np.concatenate(parts), 0)


def expected_supports(hops: list[ExpectedHop], patterns: Ids) -> Floats:
    """Return the expected supports over one or more hops in a row. Weight passes on from a group as a whole."""
    positions = [hops[0].first, *(hop.second for hop in hops)]
    rows = [usual.rows(numbers) for usual, numbers in zip(positions, patterns.T, strict=True)]
    groups = max(len(usual.group_weights) for usual in positions)
    hops[0].counter.clock.charge(work.ENTRY * len(patterns) * groups * len(positions))
    firsts, first_of = np.unique(rows[0], return_inverse=True)
    arriving = positions[0].table[firsts] @ hops[0].between
    expected = np.empty(len(patterns))
    step = _CELLS_AT_ONCE // groups
    for start in range(0, len(patterns), step):
        block = slice(start, start + step)
        flow = arriving[first_of[block]]
        for hop, own in zip(hops[1:], rows[1:], strict=False):
            flow = (flow * hop.first.table[own[block]] / hop.first.group_weights) @ hop.between
        expected[block] = np.einsum("ij,ij->i", flow, positions[-1].table[rows[-1][block]])
    return expected


@kernel
def _add_by_group(offsets: Offsets, itemsets: Ids, groups: Ids, weights: Floats, sums: Floats) -> None:
    """Add each entry's weight to sums[itemset, its group], for each itemset that it holds."""
    for entry in range(len(groups)):
        if groups[entry] != NONE:
            for match in range(offsets[entry], offsets[entry + 1]):
                sums[itemsets[match], groups[entry]] += weights[entry]
