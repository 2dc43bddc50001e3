"""What rose and what fell between two graphs."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Unpack

import numpy as np

from tspmg_neo4j import limits
from tspmg_neo4j.answers import Pattern
from tspmg_neo4j.chance.changes import ChangeTest, Dated
from tspmg_neo4j.chance.largest_changes import Change, by_size, change_table, parse_question
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.graph.periods import position_of
from tspmg_neo4j.keywords import CompareKeywords
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options.changes import CompareOptions
from tspmg_neo4j.planning.run import Run
from tspmg_neo4j.planning.sources import Minable
from tspmg_neo4j.result import Result
from tspmg_neo4j.rows.builder import RowBuilder
from tspmg_neo4j.rows.evidence import Evidence
from tspmg_neo4j.rows.patterns import NamedPatterns
from tspmg_neo4j.rows.table import RowTable
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, Mask
from tspmg_neo4j.runtime.tolerances import EQUAL, SLACK, rounded
from tspmg_neo4j.sampling.sample import Sample
from tspmg_neo4j.search.crowding import is_crowded
from tspmg_neo4j.search.measures import excess
from tspmg_neo4j.search.overlap import differing_weight
from tspmg_neo4j.search.ranking import CrowdedError

_ALIKE = 0.9  # where one total is below this share of the other, too much differs to be worth a bound
_WORTH_A_PROBE = 0.01  # where less differs, first see whether a search without constraints has any hope
_LEAST_TOLD = 0.5  # a sample cannot tell a difference below this share of the least frequency of its rows


def compare(
    before: Minable,
    after: Minable,
    length: int | None = None,
    k: int | None = None,
    *,
    patterns: Result | NamedPatterns | None = None,
    monitor: Monitor | None = None,
    client: Any = None,
    **options: Unpack[CompareKeywords],
) -> Result:
    """Return the `k` patterns whose frequency changed most, be it up or down.

    Args:
        before, after: A `Graph` or a view each.
        length, k, monitor, client: As in `mine`.
        patterns: Look only at these, given as in `support`. Each gets a row, even if it did not change.
        options: Those of `CompareOptions`. `min_frequency`, `min_lift`, `closed` and `maximal` are judged in the graph
            where the pattern is commoner.

    Returns:
        Rows that describe the pattern in `after`, with its frequency `before`, the `difference` and its `z`.

    >>> tspmg.compare(tspmg.datasets.syn1(seed=1), tspmg.datasets.syn1(seed=1), length=1).rows
    ()
    """
    asked, named = parse_question(CompareOptions, [before, after], patterns, {"length": length, "k": k, **options})

    def differences(options: CompareOptions, earlier: Evidence, later: Evidence) -> RowTable:
        return change_table(_Differences(options, earlier, later), options, named)

    return Run([before, after], asked, monitor, client).answer(differences)


class _Differences:
    """The `Changes` between two graphs."""

    def __init__(self, options: CompareOptions, earlier: Evidence, later: Evidence) -> None:
        self.old = RowBuilder(earlier)
        self.new = RowBuilder(later)
        self.builders = [self.old, self.new]
        self.sampled = later.sample is not None
        # Between equal graphs, no bound would ever end the search for a difference.
        self.equal = bool(earlier.graph and later.graph and earlier.graph.equals(later.graph))
        self.comparable = bool(earlier.counter.total and later.counter.total) and not self.equal
        self.most = _most_difference(options, earlier, later) if self.comparable else 1.0
        self.too_alike = self.most < _LEAST_TOLD * min(builder.least_frequency for builder in self.builders)

    @cached_property
    def test(self) -> ChangeTest:
        length = self.new.counter.length
        cut = _positions_cut(self.old.evidence.whole, self.new.evidence.whole, length)
        dated = {}
        for position in cut or range(length + 1):
            old_total, new_total = (
                builder.evidence.total if cut else _transactions_on_paths(builder, position)
                for builder in self.builders
            )
            dated[position] = [_dated(self.old, position, old_total, -1), _dated(self.new, position, new_total, 1)]
        return ChangeTest(self.builders, dated)

    def largest(self, options: CompareOptions, k: int | None) -> list[Change]:
        if not self.comparable or self.too_alike:
            return []
        probed = self.most < _WORTH_A_PROBE and not options.search_options
        if probed and is_crowded(self.new.counter, max(self.most, self.new.least_frequency)):
            raise CrowdedError(f"The search would have to hold more than {limits.MAX_CANDIDATES:,} patterns.")
        rises = (self.new, self.old)
        falls = (self.old, self.new)
        patterns: list[Pattern] = []
        enough = 0.0  # the least difference that can still be among the k largest
        for here, there in {"both": [rises, falls], "rising": [rises], "falling": [falls]}[options.direction]:
            total = here.counter.total
            scores = (enough * total, self.most * total)
            ranking = here.search(options, k, _Lead(here, there, options), scores)
            patterns += here.named(ranking.patterns)
            enough = ranking.last_score / total * (1 - SLACK)
        changes = self.of(patterns)
        if self.sampled:
            reaches = self._reaches(patterns)
            changes = [change for change, reach in zip(changes, reaches, strict=True) if abs(change.amount) > reach]
        return by_size(changes)[:k]

    def of(self, patterns: Sequence[Pattern]) -> list[Change]:
        before, after = (each.frequencies(each.supports(each.numbered(patterns))) for each in self.builders)
        larger = np.maximum(before, after)
        changed = self.comparable & (abs(after - before) > EQUAL * larger)
        differences = np.where(changed, rounded(after - before), 0)
        return list(map(Change, patterns, differences.tolist(), larger.tolist()))

    def describe(self, changes: Sequence[Change]) -> RowTable:
        patterns = [change.pattern for change in changes]
        differences = np.array([change.amount for change in changes])
        numbers = self.old.numbered(patterns)
        supports = self.old.supports(numbers)
        table = self.new.describe_named(patterns)
        table.columns["before"] = self.old.counter.arithmetic.comparable(self.old.frequencies(supports)).tolist()
        table.columns["before_lift"] = self.old.lifts(numbers, supports)
        table.columns["difference"] = differences.tolist()
        if self.sampled:
            reaches = self._reaches(patterns)
            table.columns["difference_low"] = (differences - reaches).tolist()
            table.columns["difference_high"] = (differences + reaches).tolist()
        if self.equal:
            table.notes = ["The two graphs are equal."]
        elif self.too_alike and not changes:
            table.notes = [
                f"The graphs are so alike that no frequency differs by more than {100 * self.most:.2g}%."
                " No change can be told from the luck of sampling."
            ]
        return table

    def _reaches(self, patterns: Sequence[Pattern]) -> Floats:
        """Return by how much two samples may differ on each pattern through luck, that of being picked included."""
        estimates = []
        for builder in self.builders:
            numbers = builder.numbered(patterns)
            estimates.append(builder.estimates(numbers, builder.supports(numbers)))
        old, new = estimates
        luck = np.where(old.frequencies > new.frequencies, old.luck, new.luck)
        return luck * np.hypot(old.errors, new.errors)


class _Lead:
    """The `Scorer` that scores a pattern by how much commoner it is here than there."""

    scores_by_support = False

    def __init__(self, here: RowBuilder, there: RowBuilder, options: CompareOptions) -> None:
        self._here = here
        self._there = there
        self._filters = here.scorer(options)
        self._numbers = np.zeros(0, np.int32)  # here's catalogue number → there's

    def __call__(self, patterns: Ids, supports: Array, floor: float) -> tuple[Mask, Array]:
        here = self._here
        there = self._there
        fresh = np.arange(len(self._numbers), len(here.catalogue.itemsets))
        self._numbers = np.r_[self._numbers, there.numbered(here.named(fresh[:, None]), 1).ravel()]
        total = here.counter.total
        others = there.supports(self._numbers[patterns]) / there.counter.total
        rows, scores = excess(supports, others * total)
        rows &= scores >= floor
        if here.evidence.sample and there.evidence.sample:
            # This goes by the samples' sizes. Each pattern's own error is known only in the end.
            own = supports / total
            variance = _variances(own, here.evidence.sample) + _variances(others, there.evidence.sample)
            rows &= scores / total > here.luck(patterns, own) * np.sqrt(np.maximum(variance, 0))
        if self._filters and rows.any():
            rows[rows] = self._filters(patterns[rows], supports[rows], 0)[0]
        return rows, scores

    def spares(self, prefixes: Ids) -> Mask:
        return self._filters.spares(prefixes) if self._filters else np.ones(len(prefixes), bool)


def _variances(frequencies: Floats, sample: Sample) -> Floats:
    return frequencies * (1 - frequencies) / sample.effective_size + sample.heavy_share**2


def _most_difference(options: CompareOptions, earlier: Evidence, later: Evidence) -> float:
    """Bound the difference in any frequency by the share of the sequences that differ, where the graphs are alike.

    No search ends before it has come down to that share, so starting there shows at once if it is within reach.
    """
    if earlier.graph is None or later.graph is None:
        return 1.0
    smaller, larger = sorted((earlier.total, later.total))
    if smaller < _ALIKE * larger or any(each.transactions.bound_by(options.rules) for each in (earlier, later)):
        return 1.0
    return min(1.0, differing_weight(earlier.graph, later.graph, options.length, options.weighting) / larger)


def _positions_cut(one: GraphData | None, other: GraphData | None, length: int) -> list[int]:
    """Return the positions at which two spans of one graph differ, or none if the graphs are not such spans."""
    if one is None or other is None:
        return []
    spans = [
        {window._replace(at=position_of(window.at, graph.positions, length)) for window in graph.windows}
        for graph in (one, other)
    ]
    positions = sorted({int(window.at) for window in spans[0] ^ spans[1]})
    shared = one.transactions is other.transactions and one.edges is other.edges
    return positions if positions and (shared or one.equals(other)) else []


def _transactions_on_paths(builder: RowBuilder, position: int) -> int:
    """With this as its total, a graph's transactions weigh 1 on average, however many edges it has."""
    counter = builder.counter
    return int(counter.sizes[position][counter.standing[position] > 0].sum())


def _dated(builder: RowBuilder, position: int, total: float, sign: int) -> Dated:
    """Scale a graph's weights to `total`, and give it the time by which Σ time · support is ± the frequency."""
    counter = builder.counter
    return Dated(builder, np.full(len(counter.holders(position)), sign / total), total / counter.total)
