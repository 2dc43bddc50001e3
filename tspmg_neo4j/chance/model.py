"""Chance on one graph: items dealt out at random among peers, while the edges stay."""

from functools import cached_property, partial

import numpy as np
from scipy.sparse import csr_array

from tspmg_neo4j.chance.expected import ExpectedHop, UsualShares, expected_supports
from tspmg_neo4j.chance.hops import HopTest, UnitLevel
from tspmg_neo4j.chance.units import Position
from tspmg_neo4j.counting.counter import Counter
from tspmg_neo4j.runtime import work
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids
from tspmg_neo4j.runtime.kernels import first_use
from tspmg_neo4j.search.catalogue import Catalogue

_TRANSACTION_WORK = 50 * work.ENTRY  # of sorting one into its units and groups


@first_use
def _cache_is_cold() -> None:
    pass


class Peers:
    """The units of each position, in their groups. They serve any question on the same sequences."""

    def __init__(self, counter: Counter, timed: bool) -> None:
        """`counter` must have a path. If `timed`, it counts only the sequences in an order of time."""
        if _cache_is_cold():
            counter.clock.monitor.note("Compiling the test of chance. This happens once, and takes about 10 seconds.")
        counter.clock.charge(_TRANSACTION_WORK * sum(len(index.numbers) for index in counter.indexes))
        each = counter.executor.map
        self.positions = each(partial(Position, counter), range(counter.length + 1))
        self.levels: list[UnitLevel] = []  # at which a pair is tested. The last gives the expected supports
        if timed:  # the effect may lie in the times alone, which dealing among vertices cannot see
            self.levels.append(UnitLevel(each(Position.by_copy, self.positions), dealt=False))
        else:
            self.levels.append(UnitLevel(each(Position.by_vertex, self.positions), dealt=True))
        if timed or any(position.shared or position.vertex_peers.lack_eras for position in self.positions):
            self.levels.append(UnitLevel(each(Position.by_transaction, self.positions), dealt=True))


class Chance:
    """Gives expected supports and tests. Patterns are rows of numbers in `catalogue`."""

    def __init__(self, counter: Counter, catalogue: Catalogue, peers: Peers) -> None:
        self.counter = counter
        self.catalogue = catalogue
        self.peers = peers
        self._tests: dict[int, HopTest] = {}

    def hop(self, hop: int) -> HopTest:
        if hop not in self._tests:
            levels = [UnitLevel(level.units[hop : hop + 2], level.dealt) for level in self.peers.levels]
            self._tests[hop] = HopTest(self.counter.hop(hop), self.catalogue, levels)
        return self._tests[hop]

    def expected(self, patterns: Ids, first: int = 0) -> Floats:
        """Return the expected supports of patterns of two or more itemsets that start at the position `first`."""
        return expected_supports(self._expected_hops[first : first + patterns.shape[1] - 1], patterns)

    def lifts(self, pairs: Ids, hop: int, supports: Array | None = None) -> Floats:
        """Return the pairs' supports at a hop over the expected ones, or NaN where an end never occurs."""
        if supports is None:
            supports = self.counter.hop(hop).supports(self.catalogue.itemsets, pairs)
        with np.errstate(divide="ignore", invalid="ignore"):
            return supports / self.expected(pairs, hop)

    @cached_property
    def _expected_hops(self) -> list[ExpectedHop]:
        usual = [UsualShares(self.counter, self.catalogue, units) for units in self.peers.levels[-1].units]
        return [ExpectedHop(self.counter.hop(hop), *usual[hop : hop + 2]) for hop in range(self.counter.length)]

    def lifts_of_holdings(self, hop: int, first: csr_array, second: csr_array) -> Floats:
        """Like `lifts`, for pairs that are given as pair × entry at each end, with a value wherever it is held."""
        between = self._expected_hops[hop]
        starts, ends = self.peers.positions[hop : hop + 2]
        reached = between.counter.carried(starts.by_holder(first), 0)
        supports = reached.multiply(ends.by_holder(second)).sum(axis=1)
        expected = ((between.first.of_holding(first) @ between.between) * between.second.of_holding(second)).sum(axis=1)
        return np.maximum(supports, 0) / np.where(expected > 0, expected, np.inf)
