"""Chance on one graph: items dealt out at random among peers, while the edges stay."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from tspmg_neo4j.chance.expected import ExpectedHop, UsualShares, expected_supports
from tspmg_neo4j.chance.hops import HopTest, Level
from tspmg_neo4j.chance.units import Position, Units
from tspmg_neo4j.counting.counter import Counter
from tspmg_neo4j.runtime import work
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids
from tspmg_neo4j.search.catalogue import Catalogue

_TRANSACTION_WORK = 50 * work.ENTRY  # of sorting one into its units and groups


class Chance:
    """Expected supports and tests, for a counter that has a path. Patterns are rows of numbers in `catalogue`."""

    def __init__(self, counter: Counter, catalogue: Catalogue, timed: bool) -> None:
        """If `timed`, only the sequences in an order of time count."""
        self.counter = counter
        self.catalogue = catalogue
        self.timed = timed
        counter.clock.charge(_TRANSACTION_WORK * sum(len(index.numbers) for index in counter.indexes))
        self.positions = counter.executor.map(lambda at: Position(counter, at), range(counter.length + 1))

    def hop(self, hop: int) -> HopTest:
        levels = [Level(units[hop : hop + 2], dealt) for units, dealt in self._levels]
        return HopTest(self.counter.hop(hop), self.catalogue, levels)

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
    def _levels(self) -> list[tuple[list[Units], bool]]:
        """The ways in which a pair is tested. The peers of the last give the expected supports."""
        if self.timed:  # the effect may lie in the times alone, which dealing among vertices cannot see
            return [(self._units(Position.by_copy), False), (self._units(Position.by_transaction), True)]
        levels = [(self._units(Position.by_vertex), True)]
        if any(position.shared or position.vertex_peers.lack_eras for position in self.positions):
            levels.append((self._units(Position.by_transaction), True))
        return levels

    def _units(self, kind: Callable[[Position], Units]) -> list[Units]:
        return self.counter.executor.map(kind, self.positions)

    @cached_property
    def _expected_hops(self) -> list[ExpectedHop]:
        usual = [UsualShares(self.counter, self.catalogue, units) for units in self._levels[-1][0]]
        return [ExpectedHop(self.counter.hop(hop), *usual[hop : hop + 2]) for hop in range(self.counter.length)]
