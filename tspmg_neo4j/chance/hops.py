"""Whether the itemsets at the two ends of a hop go together more often than dealing among peers would have it.

Hold one end's items still. Each unit at the other end then has a fixed score: the weight that reaches it from the
holders of the first itemset, less what is usual for its weight among its peers. The pair's excess support is
Σ score · value, where a unit's value is the share of its transactions that hold the second itemset. That sum must be
unlikely whichever end is held still.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from tspmg_neo4j.chance.bins import Base, Bins, Rows, binned
from tspmg_neo4j.chance.tails import deviates
from tspmg_neo4j.chance.units import Position, Units
from tspmg_neo4j.counting.counter import Counter
from tspmg_neo4j.runtime import work
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, Offsets, offsets_of
from tspmg_neo4j.runtime.kernels import kernel
from tspmg_neo4j.runtime.tolerances import DIGITS, SLACK, rounded
from tspmg_neo4j.search.catalogue import Catalogue

_BLOCK_ENTRIES = 1 << 21  # about the most scores that one thread holds
_SCORE_WORK = 5 * work.ENTRY  # of a score that is foreseen


class Level(NamedTuple):
    """One kind of unit, and what a pair must show there."""

    units: Sequence[Units]  # by position
    dealt: bool  # that dealing the units' items would seldom give its excess. Or else that no few vertices carry it


class _Parts(NamedTuple):
    """For each pair, sums over the vertices at one end, of the weight seen at each and the weight usual for it."""

    seen: Floats
    usual: Floats
    seen_squared: Floats
    product: Floats
    usual_squared: Floats

    @property
    def excess(self) -> Floats:
        return np.where(self.seen - self.usual > SLACK * self.seen, self.seen - self.usual, 0)

    def variance(self, lift: Floats | float) -> Floats:
        """Return Σ (seen − lift · usual)², which takes each vertex as one observation."""
        return np.maximum(self.seen_squared - 2 * lift * self.product + lift**2 * self.usual_squared, 0)


class _Block(NamedTuple):
    """Some pairs, with one end held still."""

    places: Array  # among all that were asked about
    pairs: Ids  # a row of `scores`, and one of `values`
    scores: Bins
    values: Bins
    parts: _Parts


class HopTest:
    """Tests pairs, which are rows of two numbers in the catalogue. The first level has the vertices."""

    def __init__(self, counter: Counter, catalogue: Catalogue, levels: Sequence[Level]) -> None:
        """`counter` is that of the hop alone."""
        self.counter = counter
        self.catalogue = catalogue
        self.levels = levels

    def z(self, pairs: Ids, needed: Floats | None = None) -> Floats:
        """Return the normal deviate of each pair's weakest test, or 0 if it has no excess.

        For a pair that falls short of what is `needed`, any figure below that may be returned.
        """
        needed = np.zeros(len(pairs)) if needed is None else needed
        z = np.full(len(pairs), np.inf)
        for level in self.levels:
            for end in (1, 0):
                hopeful = np.flatnonzero((z >= needed) & (z > 0))
                judge = partial(_dealt, level.units[end].even, needed[hopeful]) if level.dealt else _carried_by_many
                z[hopeful] = np.minimum(z[hopeful], self._by_block(level, end, pairs[hopeful], judge))
        return rounded(z, DIGITS - 7)

    def relative_errors(self, pairs: Ids) -> Floats:
        """Return the standard error of the logarithm of each pair's lift, or 0 for a pair that does not occur."""
        return np.sqrt(sum(self._by_block(self.levels[0], end, pairs, _relative_variance) for end in (0, 1)))

    def _by_block(self, level: Level, end: int, pairs: Ids, figure: Callable[[_Block], Floats]) -> Floats:
        """Return a figure for each pair, with the items at `end` free and those at the other end held still."""
        if not len(pairs):
            return np.zeros(0)
        units = level.units[end]
        still = level.units[1 - end].position
        held, held_of = np.unique(pairs[:, 1 - end], return_inverse=True)
        free, free_of = np.unique(pairs[:, end], return_inverse=True)
        order = np.argsort(held_of, kind="stable")
        starts = offsets_of(np.bincount(held_of))  # held itemset → its stretch of `order`
        numbered = np.c_[held_of, free_of].astype(np.int32)

        counts = still.by_holder(self._holding(still, held))
        values = Rows.of(units.shares(self._holding(units.position, free)))
        value_bins = binned(values, units.even)
        base = units.weighted

        def run(rows: tuple[int, int]) -> Floats:
            first, last = rows
            places = order[starts[first] : starts[last]]
            own = numbered[places] - np.array([first, 0], np.int32)
            scores = Rows.of(units.gathered(self.counter.carried(counts[first:last], 1 - end)))
            score_bins = binned(scores, base)
            parts = _Parts(*np.zeros((len(_Parts._fields), len(own))))
            _add_parts(scores, score_bins.ratios, values, base, units.vertices, own, parts=parts)
            return figure(_Block(places, own, score_bins, value_bins, parts))

        found = np.empty(len(pairs))
        found[order] = np.concatenate(self.counter.executor.map(run, self._cut(counts, len(units.groups))))
        return found

    def _holding(self, position: Position, numbers: Array) -> csr_array:
        itemsets = [self.catalogue.itemsets[number] for number in numbers.tolist()]
        return position.holding(itemsets, self.counter.executor)

    def _cut(self, counts: csr_array, units: int) -> list[tuple[int, int]]:
        """Cut rows into blocks, by about how many units each will reach."""
        reach = np.minimum(np.diff(counts.indptr) * (self.counter.size / counts.shape[1]), units) + 1
        self.counter.clock.charge(work.CALL + _SCORE_WORK * reach.sum())
        threads = self.counter.executor.threads
        blocks = threads * int(np.ceil(reach.sum() / _BLOCK_ENTRIES / threads))
        cuts: Offsets = np.searchsorted(np.cumsum(reach), reach.sum() * np.arange(1, blocks) / blocks)
        return list(pairwise(np.unique(np.r_[0, cuts, len(reach)]).tolist()))


def _dealt(base: Base, needed: Floats, block: _Block) -> Floats:
    sums = block.parts.excess
    return deviates(block.scores, block.values, base.group_counts, block.pairs, sums, needed[block.places])


def _carried_by_many(block: _Block) -> Floats:
    """Return the excess over the norm of its parts by vertex. If n vertices carry it, that is at most √n."""
    return block.parts.excess / np.sqrt(np.maximum(block.parts.variance(1.0), 1e-300))


def _relative_variance(block: _Block) -> Floats:
    parts = block.parts
    occurs = parts.seen > SLACK * parts.usual
    seen = np.where(occurs, parts.seen, 1)
    return occurs * parts.variance(seen / np.maximum(parts.usual, SLACK * seen)) / seen**2


@kernel
def _add_parts(
    scores: Rows, ratios: Floats, values: Rows, base: Base, vertices: Ids, pairs: Ids, parts: _Parts
) -> None:
    """A vertex has seen Σ score · value and usually has Σ ratio · base · value, over its units. Pairs come by row."""
    reached = np.zeros(len(vertices))
    for pair in range(len(pairs)):
        row = pairs[pair, 0]
        if pair == 0 or row != pairs[pair - 1, 0]:
            for entry in range(scores.offsets[row], scores.offsets[row + 1]):
                reached[scores.units[entry]] = scores.values[entry]
        first = np.int64(values.offsets[pairs[pair, 1]])
        last = np.int64(values.offsets[pairs[pair, 1] + 1])
        seen = usual = 0.0
        for entry in range(first, last):
            unit = values.units[entry]
            seen += values.values[entry] * reached[unit]
            usual += values.values[entry] * ratios[row, base.groups[unit]] * base.values[unit]
            if entry + 1 == last or vertices[values.units[entry + 1]] != vertices[unit]:
                parts.seen[pair] += seen
                parts.usual[pair] += usual
                parts.seen_squared[pair] += seen * seen
                parts.product[pair] += seen * usual
                parts.usual_squared[pair] += usual * usual
                seen = usual = 0.0
        if pair + 1 == len(pairs) or row != pairs[pair + 1, 0]:
            for entry in range(scores.offsets[row], scores.offsets[row + 1]):
                reached[scores.units[entry]] = 0
