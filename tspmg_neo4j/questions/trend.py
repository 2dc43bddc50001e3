"""What is rising and what is falling, period by period."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Unpack

import numpy as np

from tspmg_neo4j.answers import Pattern
from tspmg_neo4j.chance.changes import ChangeTest, Dated
from tspmg_neo4j.chance.largest_changes import Change, by_size, change_table, parse_question
from tspmg_neo4j.counting.counter import Counter
from tspmg_neo4j.errors import Option, TooLargeError
from tspmg_neo4j.graph.periods import position_of
from tspmg_neo4j.keywords import TrendKeywords
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options.changes import CompareOptions, TrendOptions
from tspmg_neo4j.planning.run import Run
from tspmg_neo4j.planning.sources import Minable
from tspmg_neo4j.result import Result
from tspmg_neo4j.rows.builder import RowBuilder
from tspmg_neo4j.rows.evidence import Evidence
from tspmg_neo4j.rows.patterns import NamedPatterns
from tspmg_neo4j.rows.period_table import PeriodTable
from tspmg_neo4j.rows.table import RowTable
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, Mask
from tspmg_neo4j.runtime.tolerances import DIGITS, EQUAL, rounded

_STEPS = 64  # in which the distance from the mean period is measured for bounds, which need whole numbers


def trend(
    graph: Minable,
    length: int | None = None,
    k: int | None = None,
    *,
    patterns: Result | NamedPatterns | None = None,
    monitor: Monitor | None = None,
    client: Any = None,
    **options: Unpack[TrendKeywords],
) -> Result:
    """Return the `k` patterns whose frequency rises or falls most steeply over time.

    Args:
        graph, length, k, monitor, client: As in `mine`. The transactions need times.
        patterns: Look only at these, given as in `support`. Each gets a row, even if it is flat.
        options: Those of `TrendOptions`, such as `by="month"`.

    Returns:
        Rows with their `slope`, the least-squares change in frequency per period, and its `z`. `series()` gives each
        row's frequency in each period.

    >>> posts = {"vertex": [*"aab"], "items": [*"xyz"], "year": [2020, 2022, 2020]}
    >>> graph = tspmg.Graph.from_frames({"source": ["a"], "target": ["b"]}, posts, time_column="year")
    >>> [(row["text"], row["slope"]) for row in tspmg.trend(graph, length=1).rows]
    [('(x) → (z)', -0.5), ('(y) → (z)', 0.5)]
    """
    asked, named = parse_question(TrendOptions, [graph], patterns, {"length": length, "k": k, **options})

    def slopes(options: TrendOptions, evidence: Evidence) -> RowTable:
        return change_table(_Slopes(options, evidence), options, named)

    return Run([graph], asked, monitor, client).answer(slopes)


class _Slopes:
    """The `Changes` of a trend. With d a sequence's period less the mean one, a slope is Σ weight·d·x / Σ weight·d²."""

    def __init__(self, options: TrendOptions, evidence: Evidence) -> None:
        self.builder = RowBuilder(evidence)
        self.builders = [self.builder]
        self.sample = evidence.sample
        self.position = position_of(options.at, evidence.graph.positions if evidence.graph else (), options.length)
        self.period_table = PeriodTable(self.builder, self.position, options.by)
        numbers = self.period_table.numbers
        used = self.period_table.used
        self._offsets = np.where(used, numbers - numbers[used].min(initial=2**62), 0)  # by period, and never negative
        self._mean = float(self._offsets @ self.period_table.totals / (evidence.counter.total or 1))
        self.distances = np.where(used, self._offsets - self._mean, 0)
        self.spread = float(self.distances**2 @ self.period_table.totals) if used.sum() > 1 else 0.0

    @cached_property
    def test(self) -> ChangeTest:
        dated = Dated(self.builder, self.distances[self.period_table.periods])
        return ChangeTest(self.builders, {self.position: [dated]})

    def largest(self, options: CompareOptions, k: int | None) -> list[Change]:
        if not self.spread:
            return []
        steepness = _Steepness(self, options)
        ranking = self.builder.search(options, k, steepness, counter=steepness.bounding)
        return by_size(self.of(self.builder.named(ranking.patterns)))

    def of(self, patterns: Sequence[Pattern]) -> list[Change]:
        numbers = self.builder.numbered(patterns)
        supports = self.builder.supports(numbers)
        slopes = rounded(self.moments(numbers, supports) / self.spread) if self.spread else np.zeros(len(patterns))
        return list(map(Change, patterns, slopes.tolist(), self.builder.frequencies(supports).tolist()))

    def describe(self, changes: Sequence[Change]) -> RowTable:
        patterns = [change.pattern for change in changes]
        slopes = np.array([change.amount for change in changes])
        table = self.builder.describe_named(patterns)
        table.columns["slope"] = slopes.tolist()
        if self.sample:
            reach = self.reach(self.builder.numbered(patterns), np.array([change.frequency for change in changes]))
            table.columns["slope_low"] = (slopes - reach).tolist()
            table.columns["slope_high"] = (slopes + reach).tolist()
        table.columns |= self.period_table.columns(patterns)
        table.more = self.period_table.about()
        if self.period_table.used.sum() == 1:
            by = self.period_table.by
            table.notes = [
                f"All sequences lie in one {by}, so nothing has a slope. Choose a shorter period with ",
                Option("by"),
                ".",
            ]
        return table

    def moments(self, patterns: Ids, supports: Array) -> Floats:
        """Return Σ weight·d·x."""
        shifted = self.builder.supports(patterns, self._shifted)
        moments = shifted - self._mean * supports
        return np.where(abs(moments) > EQUAL * shifted, moments, 0)

    def reach(self, patterns: Ids, frequencies: Floats) -> Floats:
        """Bound by how much the luck of a sample may move a slope, as if all hits lay in the farthest period."""
        assert self.sample
        variance = (self.spread or 1) / (self.builder.counter.total or 1)
        farthest = abs(self.distances).max(initial=0)
        squares = np.minimum(frequencies * farthest**2, variance)
        one_heavy_walk = self.sample.heavy_share * farthest
        errors = np.sqrt(squares / max(1, self.sample.effective_size) + one_heavy_walk**2) / variance
        return self.builder.luck(patterns, frequencies) * errors

    def weighted(self, by_period: Array) -> Counter:
        """Return a counter in which each sequence counts as often as its period says."""
        counter = self.builder.counter
        if int(by_period.max()) * int(counter.sizes[self.position].max()) >= 2**31:
            raise TooLargeError("The times span too many periods. Choose a longer one with ", Option("by"), ".")
        return counter.weighted(self.position, by_period[self.period_table.periods])

    @cached_property
    def _shifted(self) -> Counter:
        return self.weighted(self._offsets)


class _Steepness:
    """The `Scorer` that scores a pattern by its slope.

    The search runs on a counter that weighs each transaction by a little more than |d|, so its supports are bounds.
    """

    scores_by_support = False

    def __init__(self, slopes: _Slopes, options: CompareOptions) -> None:
        self._slopes = slopes
        self._direction = options.direction
        self._filters = slopes.builder.scorer(options)
        distances = self._wanted(slopes.distances)
        if options.min_frequency:  # which prunes, and defines what is maximal, by plain supports
            self._scale = 1 / distances.max()
            self.bounding = slopes.builder.counter
        else:
            self._scale = _STEPS / distances.max()
            self.bounding = slopes.weighted((self._scale * distances.clip(0)).astype(int) + 1)

    def __call__(self, patterns: Ids, supports: Array, floor: float) -> tuple[Mask, Array]:
        slopes = self._slopes
        supports = slopes.builder.supports(patterns)  # those given are only bounds
        moments = self._wanted(slopes.moments(patterns, supports))
        scores = rounded(moments * self._scale, DIGITS - 2)
        rows = (scores > 0) & (scores >= floor)
        if slopes.sample:
            rows &= moments / slopes.spread > slopes.reach(patterns, slopes.builder.frequencies(supports))
        if self._filters and rows.any():
            rows[rows] = self._filters(patterns[rows], supports[rows], 0)[0]
        return rows, scores

    def spares(self, prefixes: Ids) -> Mask:
        return self._filters.spares(prefixes) if self._filters else np.ones(len(prefixes), bool)

    def _wanted(self, values: Floats) -> Floats:
        """Make the values positive where they have the direction that was asked for."""
        return {"both": abs(values), "rising": values, "falling": -values}[self._direction]
