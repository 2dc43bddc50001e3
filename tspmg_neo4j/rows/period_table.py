"""The figures of patterns in each period of time."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tspmg_neo4j.answers import Pattern, Record
from tspmg_neo4j.errors import Option, TooLargeError
from tspmg_neo4j.graph.periods import Period, period_name, period_numbers
from tspmg_neo4j.rows.breakdowns import Breakdown, Breakdowns
from tspmg_neo4j.rows.builder import RowBuilder
from tspmg_neo4j.runtime.arrays import Array, Floats
from tspmg_neo4j.runtime.tolerances import rounded
from tspmg_neo4j.sampling.intervals import bound

_MOST_CELLS = 10_000_000  # rows × periods
_REACH = 1.96  # standard errors to either side, for 95%
_COLUMNS = ("series", "series_low", "series_high", "series_lift")


class PeriodTable:
    """The periods of the transactions at one position. A sequence has the period of its transaction there."""

    def __init__(self, builder: RowBuilder, position: int, by: Period) -> None:
        self.builder = builder
        self.position = position
        self.by = by
        counter = builder.counter
        # The periods' numbers in the calendar, and for each transaction the place of its own among them.
        self.numbers, self.periods = np.unique(period_numbers(counter.times(position), by), return_inverse=True)
        self.everything = Breakdown.of_all(counter, position)
        self.totals = self._by_period(self.everything)
        self.used = self.totals > 0

    def about(self) -> Record:
        """Return the fields of a result that describe the periods."""
        numbers = self.numbers[self.used].tolist()
        scale = self.builder.evidence.total / (self.builder.counter.total or 1)  # a sample has weights of its own
        return {
            "periods": tuple(period_name(number, self.by) for number in numbers),
            "period_numbers": tuple(numbers),
            "period_sequences": tuple(rounded(scale * self.totals[self.used]).tolist()),
        }

    def columns(self, patterns: Sequence[Pattern]) -> dict[str, list[Any]]:
        """Return each pattern's frequency, its interval and its lift, in the periods that have any sequence."""
        if len(patterns) * self.used.sum() > _MOST_CELLS:
            raise TooLargeError(
                f"The series would have over {_MOST_CELLS:,} figures. Lower ",
                Option("k"),
                ", or choose a longer period with ",
                Option("by"),
                ".",
            )
        if not patterns or not self.used.any():
            return {name: [()] * len(patterns) for name in _COLUMNS}
        counter = self.builder.counter
        parts = list(dict.fromkeys(part for pattern in patterns for part in _parts(pattern)))
        breakdowns = Breakdowns.of(self.builder, [*patterns, *parts])
        of_parts = counter.trace(lambda part: self._frequencies(breakdowns.at(part, self.position)), parts)
        marginals = dict(zip(parts, of_parts, strict=True))
        clusterings = [
            _Clusters(self, counter.vertices(self.position)),
            _Clusters(self, counter.copies(self.position)),
        ]

        def figures(pattern: Pattern) -> list[tuple[float | None, ...]]:
            breakdown = breakdowns.at(pattern, self.position)
            frequencies = self._frequencies(breakdown)
            sizes = np.min([clusters.effective_sizes(breakdown, frequencies) for clusters in clusterings], axis=0)
            even = np.prod([marginals[part] for part in _parts(pattern)], axis=0)
            lifts = frequencies / np.where(even > 0, even, np.nan)
            series = (frequencies, bound(frequencies, sizes, -_REACH), bound(frequencies, sizes, _REACH), lifts)
            return [_cells(values[self.used]) for values in series]

        rows = counter.trace(figures, patterns)
        return {name: [row[place] for row in rows] for place, name in enumerate(_COLUMNS)}

    def _by_period(self, breakdown: Breakdown) -> Floats:
        sums = np.bincount(self.periods[breakdown.places], breakdown.weights, len(self.numbers))
        return self.builder.counter.arithmetic.cleared(sums)

    def _frequencies(self, breakdown: Breakdown) -> Floats:
        return self._by_period(breakdown) / np.where(self.used, self.totals, 1)


class _Clusters:
    """Sequences of one period that are not independent, as they share a vertex or a transaction."""

    def __init__(self, table: PeriodTable, shared: Array) -> None:
        self._count = len(table.numbers)
        distinct, self._clusters = np.unique(shared.astype(np.int64) * self._count + table.periods, return_inverse=True)
        self._periods = distinct % self._count
        self._weights = np.bincount(self._clusters, table.everything.weights)
        self._squares = np.bincount(self._periods, self._weights**2, self._count)
        self._totals = np.where(table.used, table.totals, 1)

    def effective_sizes(self, breakdown: Breakdown, frequencies: Floats) -> Floats:
        """Return for each period as many independent sequences as would give a frequency f that is as precise.

        That is f(1 − f) / variance, where the variance is Σ (support − f · weight)² / total² over the clusters. Both
        get one more cluster with a typical support, so that a period with few or none is not taken for certain.
        """
        reached, supports = breakdown.summed(self._clusters)
        periods = self._periods[reached]
        own = np.bincount(
            periods, supports * (supports - 2 * frequencies[periods] * self._weights[reached]), self._count
        )
        variances = np.maximum(own + frequencies**2 * self._squares, 0) / self._totals**2
        seen = supports if frequencies.any() else self._weights
        typical = np.square(seen).sum() / seen.sum() / self._totals
        return (frequencies * (1 - frequencies) + typical) / (variances + typical**2)


def _parts(pattern: Pattern) -> list[Pattern]:
    """Return for each position the pattern that has its itemset there, and anything elsewhere."""
    anything: Pattern = ((),) * len(pattern)
    return [(*anything[:position], itemset, *anything[position + 1 :]) for position, itemset in enumerate(pattern)]


def _cells(values: Floats) -> tuple[float | None, ...]:
    return tuple(None if math.isnan(value) else value for value in rounded(values).tolist())
