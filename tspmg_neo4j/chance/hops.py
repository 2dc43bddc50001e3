"""Whether the itemsets at the two ends of a hop go together more often than dealing among peers would have it.

Hold one end's items still. Each unit at the other end then has a fixed score: the weight that reaches it from the
holders of the first itemset, less what is usual for its weight among its peers. The pair's excess support is
Σ score · value, where a unit's value is the share of its transactions that hold the second itemset. That sum must be
unlikely whichever end is held still.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from tspmg_neo4j.chance.bins import Base, Rows, binned
from tspmg_neo4j.chance.tails import deviates
from tspmg_neo4j.chance.units import Units
from tspmg_neo4j.counting.counter import Counter
from tspmg_neo4j.runtime import work
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, Offsets, offsets_of
from tspmg_neo4j.runtime.kernels import kernel
from tspmg_neo4j.runtime.tolerances import DIGITS, SLACK, rounded
from tspmg_neo4j.search.catalogue import Catalogue

_BLOCK_ENTRIES = 1 << 21  # about the most scores that one thread holds
_SCORE_WORK = 5 * work.ENTRY  # of a score that is foreseen


class UnitLevel(NamedTuple):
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

    @property
    def relative_variance(self) -> Floats:
        """That of the logarithm of the lift, or 0 where nothing is seen."""
        occurs = self.seen > SLACK * self.usual
        seen = np.where(occurs, self.seen, 1)
        return np.where(occurs, self.variance(seen / np.maximum(self.usual, SLACK * seen)) / seen**2, 0)


class _End(NamedTuple):
    """The distinct itemsets that some pairs have at one end."""

    holding: csr_array  # itemset × entry
    of_pairs: Array  # pair → its itemset


class _LevelTest:
    """Tests at one end and one level, for some itemsets at that end."""

    def __init__(self, units: Units, dealt: bool, holding: csr_array) -> None:
        self.units = units
        self.dealt = dealt
        self.base = units.weighted
        self.values = Rows.of(units.shares(holding))
        self.value_bins = binned(self.values, units.even)

    def figures(self, reached: csr_array, pairs: Array, needed: Floats) -> tuple[Floats, Floats]:
        """Return z and the relative variance for pairs of a row of `reached`, ascending, and one of the itemsets."""
        rows, row_of = np.unique(pairs[:, 0], return_inverse=True)
        pairs = np.c_[row_of, pairs[:, 1]].astype(np.int32)
        scores = Rows.of(self.units.gathered(reached if len(rows) == reached.shape[0] else reached[rows]))
        score_bins = binned(scores, self.base)
        parts = _Parts(*np.zeros((len(_Parts._fields), len(pairs))))
        _add_parts(scores, score_bins.ratios, self.values, self.base, self.units.vertices, pairs, parts=parts)
        if self.dealt:
            z = deviates(score_bins, self.value_bins, self.base.group_counts, pairs, parts.excess, needed)
        else:
            z = parts.excess / np.sqrt(np.maximum(parts.variance(1.0), 1e-300))  # at most √n if n vertices carry it
        return rounded(z, DIGITS - 7), parts.relative_variance


class HopTest:
    """Tests pairs, which are rows of two numbers in the catalogue. The first level has the vertices."""

    def __init__(self, counter: Counter, catalogue: Catalogue, levels: Sequence[UnitLevel]) -> None:
        """`counter` is that of the hop alone."""
        self.counter = counter
        self.catalogue = catalogue
        self.levels = levels
        self._known: dict[tuple[int, ...], tuple[float, float]] = {}  # pair → its z and its relative variance

    def z(self, pairs: Ids, needed: Floats | None = None) -> Floats:
        """Return the normal deviate of each pair's weakest test, or 0 if it has no excess.

        For a pair that falls short of what is `needed`, any figure below that may be returned.
        """
        return self._figures(pairs, np.zeros(len(pairs)) if needed is None else needed)[0]

    def relative_errors(self, pairs: Ids) -> Floats:
        """Return the standard error of the logarithm of each pair's lift, or 0 for a pair that does not occur."""
        return np.sqrt(self._figures(pairs, np.zeros(len(pairs)))[1])

    def _figures(self, pairs: Ids, needed: Floats) -> Floats:
        keys = list(map(tuple, pairs.tolist()))
        figures = np.array([self._known.get(key, (np.nan, np.nan)) for key in keys]).reshape(-1, 2)
        fresh = np.flatnonzero(np.isnan(figures[:, 0]))
        if len(fresh):
            figures[fresh] = self._tested(pairs[fresh], needed[fresh])
        for place in fresh[figures[fresh, 0] >= needed[fresh]].tolist():
            self._known[keys[place]] = tuple(figures[place])
        return figures.T

    def _tested(self, pairs: Ids, needed: Floats) -> Floats:
        """Return [pair, figure]. A pair is not followed further once it falls short."""
        ends = self._ends(pairs)
        figures = self._with_one_end_free(1, ends, needed)
        hopeful = np.flatnonzero(figures[:, 0] >= needed)
        if len(hopeful):
            ends = [_End(end.holding, end.of_pairs[hopeful]) for end in ends]
            z, variances = self._with_one_end_free(0, ends, needed[hopeful]).T
            figures[hopeful, 0] = np.minimum(figures[hopeful, 0], z)
            figures[hopeful, 1] += variances
        return figures

    def _ends(self, pairs: Ids) -> list[_End]:
        """Where both ends have the same transactions, one pass over them serves both."""
        itemsets, places = self.catalogue.distinct(pairs)
        first, second = (units.position for units in self.levels[0].units)
        holdings = [first.holding(itemsets, self.counter.executor)] * 2
        if second.index is not first.index:
            holdings[1] = second.holding(itemsets, self.counter.executor)
        return [_End(holding, own) for holding, own in zip(holdings, places.T, strict=True)]

    def _with_one_end_free(self, free: int, ends: list[_End], needed: Floats) -> Floats:
        """Return [pair, figure], with the items at the other end held still."""
        still = 1 - free
        held, held_of = np.unique(ends[still].of_pairs, return_inverse=True)
        dealt, dealt_of = np.unique(ends[free].of_pairs, return_inverse=True)
        order = np.argsort(held_of, kind="stable")
        starts = offsets_of(np.bincount(held_of))  # held itemset → its stretch of `order`
        counts = self.levels[0].units[still].position.by_holder(ends[still].holding[held])
        holding = ends[free].holding[dealt]
        tests = [_LevelTest(level.units[free], level.dealt, holding) for level in self.levels]

        def block(rows: tuple[int, int]) -> Floats:
            first, last = rows
            places = order[starts[first] : starts[last]]
            pairs = np.c_[held_of[places] - first, dealt_of[places]]
            reached = self.counter.carried(counts[first:last], still)
            z, variances = tests[0].figures(reached, pairs, needed[places])
            for test in tests[1:]:
                hopeful = np.flatnonzero(z >= needed[places])
                z[hopeful] = np.minimum(z[hopeful], test.figures(reached, pairs[hopeful], needed[places][hopeful])[0])
            return np.c_[z, variances]

        figures = np.empty((len(needed), 2))
        units = max(len(test.units.groups) for test in tests)
        figures[order] = np.concatenate(self.counter.executor.map(block, self._cut(counts, units)))
        return figures

    def _cut(self, counts: csr_array, units: int) -> list[tuple[int, int]]:
        """Cut rows into blocks, by about how many units each will reach."""
        reach = np.minimum(np.diff(counts.indptr) * (self.counter.size / counts.shape[1]), units) + 1
        self.counter.clock.charge(work.CALL + _SCORE_WORK * reach.sum())
        threads = self.counter.executor.threads
        blocks = threads * int(np.ceil(reach.sum() / _BLOCK_ENTRIES / threads))
        cuts: Offsets = np.searchsorted(np.cumsum(reach), reach.sum() * np.arange(1, blocks) / blocks)
        return list(pairwise(np.unique(np.r_[0, cuts, len(reach)]).tolist()))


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
