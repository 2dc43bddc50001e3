"""What is rising and what is falling, period by period."""

from typing import Any, Unpack

import numpy as np

from tspmg_neo4j.answers import Pattern
from tspmg_neo4j.chance.changes import by_size, tested_changes
from tspmg_neo4j.errors import Option, TooLargeError
from tspmg_neo4j.graph.periods import period_name, period_numbers, position_of
from tspmg_neo4j.keywords import TrendKeywords
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options.changes import TrendOptions
from tspmg_neo4j.planning.run import Run
from tspmg_neo4j.planning.sources import Minable, length_of
from tspmg_neo4j.result import Result
from tspmg_neo4j.rows.builder import RowBuilder
from tspmg_neo4j.rows.evidence import Evidence
from tspmg_neo4j.rows.table import RowTable
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, Mask
from tspmg_neo4j.runtime.tolerances import DIGITS, EQUAL, rounded

_STEPS = 64  # in which the distance from the mean period is measured for bounds, which need whole numbers
_MOST_CELLS = 10_000_000  # rows × periods


def trend(
    graph: Minable,
    length: int | None = None,
    k: int | None = None,
    *,
    monitor: Monitor | None = None,
    client: Any = None,
    **options: Unpack[TrendKeywords],
) -> Result:
    """Return the `k` patterns whose frequency rises or falls most steeply over time.

    Args:
        graph, length, k, monitor, client: As in `mine`. The transactions need times.
        options: Those of `TrendOptions`, such as `by="month"`.

    Returns:
        Rows with their `slope`, the least-squares change in frequency per period, and its `z`. `series()` gives each
        row's frequency in each period.

    >>> posts = {"vertex": [*"aab"], "items": [*"xyz"], "year": [2020, 2022, 2020]}
    >>> graph = tspmg.Graph.from_frames({"source": ["a"], "target": ["b"]}, posts, time_column="year")
    >>> [(row["text"], row["slope"]) for row in tspmg.trend(graph, length=1).rows]
    [('(x) → (z)', -0.5), ('(y) → (z)', 0.5)]
    """
    asked = TrendOptions.parse({"length": length_of([graph], length), "k": k, **options})
    return Run([graph], asked, monitor, client).answer(lambda *given: _Trend(*given).table())


class _Trend:
    """Also the `Scorer`. With d a sequence's period less the mean one, the slope is Σ weight·d·x / Σ weight·d².

    The search runs on a counter that weighs each transaction by a little more than |d|, so its supports are bounds.
    """

    scores_by_support = False

    def __init__(self, options: TrendOptions, evidence: Evidence) -> None:
        self.options, self.evidence, self.builder = options, evidence, RowBuilder(evidence)
        counter, self.also = evidence.counter, self.builder.scorer(options)
        self.at = at = position_of(options.at, evidence.graph.positions if evidence.graph else (), options.length)
        self.numbers, self.places = np.unique(period_numbers(counter.times(at), options.by), return_inverse=True)
        self.totals = self._by_period(counter.standing[at][counter.holders(at)], slice(None))
        first = self.numbers[self.totals > 0].min(initial=2**62)
        self.offsets = np.where(self.totals > 0, self.numbers - first, 0)  # by period, and never negative
        self.mean = float(self.offsets @ self.totals / (counter.total or 1))
        self.distances = np.where(self.totals > 0, self.offsets - self.mean, 0)
        self.spread = float(self.distances**2 @ self.totals) if np.count_nonzero(self.totals) > 1 else 0.0
        if not self.spread:
            return
        if int(self.offsets.max()) * int(counter.sizes[at].max()) >= 2**31:
            raise TooLargeError("The times span too many periods. Choose a longer one with ", Option("by"), ".")
        self.shifted = counter.weighted(at, self.offsets[self.places])
        signed = {"both": abs(self.distances), "rising": self.distances, "falling": -self.distances}[options.direction]
        if options.min_frequency:  # which prunes, and defines what is maximal, by plain supports
            self.scale, self.bounding = 1 / signed.max(), counter
        else:
            self.scale = _STEPS / signed.max()
            self.bounding = counter.weighted(at, (self.scale * signed.clip(0)).astype(int)[self.places] + 1)

    def __call__(self, patterns: Ids, supports: Array, floor: float) -> tuple[Mask, Array]:
        supports, moments = self._moments(patterns)
        signed = {"both": abs(moments), "rising": moments, "falling": -moments}[self.options.direction]
        scores = rounded(signed * self.scale, DIGITS - 2)
        rows = (scores > 0) & (scores >= floor)
        if self.evidence.sample:
            rows &= signed / self.spread > self._reach(patterns, supports)
        if self.also and rows.any():
            rows[rows] = self.also(patterns[rows], supports[rows], 0)[0]
        return rows, scores

    def spares(self, prefixes: Ids) -> Mask:
        return self.also.spares(prefixes) if self.also else np.ones(len(prefixes), bool)

    def table(self) -> RowTable:
        table, used = tested_changes(self.options, self.evidence, "slope", self._search, self._errors), self.totals > 0
        if len(table) * used.sum() > _MOST_CELLS:
            raise TooLargeError(
                f"The series would have over {_MOST_CELLS:,} figures. Lower ",
                Option("k"),
                ", or choose a longer period with ",
                Option("by"),
                ".",
            )
        patterns, counter = self.builder.itemsets(table.columns["pattern"]), self.evidence.counter
        carriers = counter.carriers(itemset for pattern in patterns for itemset in pattern)

        def series(pattern: Any) -> tuple[float, ...]:
            places = carriers.holding.places(self.at, pattern[self.at])
            weights = carriers.standing(carriers.counts(pattern), self.at)[counter.holders(self.at)[places]]
            return tuple(rounded(self._by_period(weights, places)[used] / self.totals[used]).tolist())

        table.columns["series"] = counter.trace(series, patterns)
        numbers = self.numbers[used].tolist()
        table.more = {
            "periods": tuple(period_name(n, self.options.by) for n in numbers),
            "period_numbers": tuple(numbers),
        }
        if len(numbers) == 1:
            table.notes = [
                f"All sequences lie in one {self.options.by}, so nothing has a slope. Choose a shorter period with ",
                Option("by"),
                ".",
            ]
        return table

    def _search(self, k: int | None) -> RowTable:
        patterns = np.zeros((0, self.options.length + 1), np.int32)
        if self.spread:
            patterns = self.builder.search(self.options, k, self, counter=self.bounding).patterns
        supports, moments = self._moments(patterns) if self.spread else (np.zeros(0), np.zeros(0))
        table, slopes = self.builder.describe(patterns, supports), rounded(moments / (self.spread or 1))
        table.columns["slope"] = slopes.tolist()
        if self.evidence.sample:
            reach = self._reach(patterns, supports)
            table.columns |= {"slope_low": (slopes - reach).tolist(), "slope_high": (slopes + reach).tolist()}
        return table.take(by_size(table, slopes, np.array(table.columns["frequency"])))

    def _by_period(self, weights: Floats, places: Any) -> Floats:
        return self.evidence.counter.arithmetic.cleared(np.bincount(self.places[places], weights, len(self.numbers)))

    def _moments(self, patterns: Ids) -> tuple[Array, Floats]:
        """Return the patterns' supports, and Σ weight·d·x."""
        supports, shifted = self.builder.supports(patterns), self.builder.supports(patterns, self.shifted)
        moments = shifted - self.mean * supports
        return supports, np.where(abs(moments) > EQUAL * shifted, moments, 0)

    def _reach(self, patterns: Ids, supports: Array) -> Floats:
        """Bound by how much the luck of a sample may move a slope, as if all hits lay in the farthest period."""
        assert self.evidence.sample
        frequencies, variance = (
            self.builder.frequencies(supports),
            (self.spread or 1) / (self.evidence.counter.total or 1),
        )
        squares = np.minimum(frequencies * abs(self.distances).max(initial=0) ** 2, variance)
        return (
            self.builder.luck(patterns, frequencies)
            * np.sqrt(squares / max(1, self.evidence.sample.effective_size))
            / variance
        )

    def _errors(self, named: list[Pattern]) -> Floats:
        """A vertex's influence is Σ weight·d·(x − f − slope·d) / Σ weight·d², over the sequences through it."""
        counter, at, patterns = self.evidence.counter, self.at, self.builder.itemsets(named)
        carriers, distances = (
            counter.carriers(itemset for pattern in patterns for itemset in pattern),
            self.distances[self.places],
        )
        supports, moments = self._moments(self.builder.numbered(named))

        def through(counts: list[Array], own: Array) -> Floats:
            return carriers.weights(
                [*counts[:at], own, *counts[at + 1 :]], len(self.evidence.identities), signed=True
            ).sum(axis=0)

        first, second = (
            through(counter.sizes, np.bincount(counter.holders(at), distances**power, len(counter.sizes[at])))
            for power in (1, 2)
        )

        def error(place: int) -> float:
            own = through(carriers.counts(patterns[place]), carriers.holding.counts(at, patterns[place][at], distances))
            sums = own - supports[place] / counter.total * first - moments[place] / self.spread * second
            return float(np.sqrt(np.square(sums).sum()) / self.spread)

        return np.array(counter.trace(error, range(len(patterns))))
