"""From counted patterns to the rows of a result."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from tspmg_neo4j.arrays import Array, Floats, Ids
from tspmg_neo4j.counting.counters import sample_counter
from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.options import MineOptions
from tspmg_neo4j.pipeline import Evidence
from tspmg_neo4j.result import Pattern, Row, pattern_text
from tspmg_neo4j.sampling.intervals import certain, intervals
from tspmg_neo4j.search.catalogue import Catalogue
from tspmg_neo4j.search.constraints import Constraints, item_ids
from tspmg_neo4j.search.measures import Interest, Measures
from tspmg_neo4j.search.ranking import Judge, Ranking
from tspmg_neo4j.search.topk import Search, least_support


def as_pattern(pattern: Any) -> Pattern:
    """Read a sequence of itemsets, each of which is an item or a collection of items."""
    if isinstance(pattern, str) or not hasattr(pattern, "__iter__"):
        raise TspmgError(f'A pattern is a sequence of itemsets, such as [["a", "b"], ["c"]], not {pattern!r}.')
    itemsets = (part if hasattr(part, "__iter__") and not isinstance(part, str) else [part] for part in pattern)
    clean = tuple(tuple(sorted({str(item).strip() for item in itemset} - {""})) for itemset in itemsets)
    if not (clean and all(clean)):
        raise TspmgError(f"A pattern needs at least one itemset, and each of them an item: {pattern!r}.")
    return clean


class Figures:
    """Searches one graph and describes its patterns, which are rows of numbers in `catalogue`."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.counter, self.catalogue = evidence, evidence.counter, Catalogue()
        self.measures = Measures(self.counter, self.catalogue)

    def judge(self, options: MineOptions) -> Judge | None:
        by_leverage = options.rank_by == "leverage"
        return Interest(self.measures, by_leverage, options.min_lift) if by_leverage or options.min_lift else None

    def search(
        self, options: MineOptions, k: int | None, judge: Judge | None, scores: tuple[float, float] = (0, np.inf)
    ) -> Ranking:
        """Return the best `k` rows that the options allow, in order. `scores` is as in `Search.run`."""
        constraints = Constraints.of(options, self.evidence.items)
        search = Search(self.counter, self.catalogue, constraints, options.closed, options.maximal, self.evidence.hasty)
        ranking = search.run(k, least_support(self.counter, options.min_frequency), judge, scores)
        ranking.settle()
        return ranking

    def named(self, patterns: Array) -> list[Pattern]:
        itemsets, places = self.catalogue.distinct(patterns)
        names = iter(self.evidence.items.take(np.array([i for itemset in itemsets for i in itemset], int)).to_pylist())
        spelt = [tuple(next(names) for _ in itemset) for itemset in itemsets]
        return [tuple(spelt[place] for place in row) for row in places.tolist()]

    def numbered(self, itemsets: Sequence[tuple[str, ...]]) -> Ids:
        """Return the catalogue number of each itemset, or -1 if the graph lacks one of its items."""
        ids = iter(item_ids([name for itemset in itemsets for name in itemset], self.evidence.items))
        found = [tuple(next(ids) for _ in itemset) for itemset in itemsets]
        known = np.array([-1 not in itemset for itemset in found], bool)
        numbers = np.full(len(found), -1, np.int32)
        numbers[known] = self.catalogue.add(itemset for itemset in found if -1 not in itemset)
        return numbers

    def supports(self, patterns: Ids) -> Array:
        known = (patterns >= 0).all(axis=1)
        found = self.counter.supports(self.catalogue.itemsets, patterns[known])
        supports = np.zeros(len(patterns), found.dtype)
        supports[known] = found
        return supports

    def rows_of(self, patterns: Sequence[Pattern]) -> list[Row]:
        """Count and describe patterns that are given by name."""
        numbers = self.numbered([itemset for pattern in patterns for itemset in pattern])
        numbers = numbers.reshape(len(patterns), self.counter.length + 1)
        return self._rows(list(patterns), numbers, self.supports(numbers))

    def top_rows(
        self, ranking: Ranking, options: MineOptions, kept: Any = slice(None), left_out: Array | None = None
    ) -> list[Row]:
        """Describe the rows `kept` of a ranking. A sampled row is certain if it surely beats the scores `left_out`."""
        patterns, supports = ranking.patterns[kept], ranking.supports[kept]
        leverage = ranking.scores[kept] / self.counter.total if options.rank_by == "leverage" else None
        threshold = (options.min_frequency or 0) if leverage is None else 0
        runner_up = None if left_out is None else max(left_out.max(initial=0) / self.counter.total, threshold)
        return self._rows(self.named(patterns), patterns, supports, leverage, runner_up)

    def _rows(
        self,
        names: list[Pattern],
        patterns: Ids,
        supports: Array,
        leverage: Floats | None = None,
        runner_up: float | None = None,
    ) -> list[Row]:
        total, sample = self.counter.total, self.evidence.sample
        frequencies = np.minimum(1.0, [support / total for support in supports.tolist()])
        expected = np.where((patterns >= 0).all(axis=1), self.measures.expected(np.maximum(patterns, 0)), 0)
        lifts = [
            support / even if even else None for support, even in zip(supports.tolist(), expected.tolist(), strict=True)
        ]
        supports, frequencies = self.counter.routes.comparable(supports), self.counter.routes.comparable(frequencies)
        extras: dict[str, Array] = {} if leverage is None else {"leverage": leverage}
        low = high = frequencies
        if sample:
            squared_shares = self._squared_shares(patterns, frequencies)
            low, high = intervals(sample, frequencies, squared_shares, leverage)
            supports = frequencies * sample.total
            if runner_up is not None:
                extras["certain"] = certain(sample, frequencies, squared_shares, runner_up, leverage) & (
                    not self.evidence.hasty
                )
        columns = {"rank": range(1, len(names) + 1), "pattern": names, "text": map(pattern_text, names)}
        figures = {"support": supports, "frequency": frequencies, "low": low, "high": high, "lift": np.array(lifts)}
        listed: dict[str, Any] = columns | {name: values.tolist() for name, values in (figures | extras).items()}
        return [dict(zip(listed, row, strict=True)) for row in zip(*listed.values(), strict=True)]

    def _squared_shares(self, patterns: Ids, frequencies: Floats) -> Floats:
        if self._squared is None:
            return frequencies
        return (
            self._squared.supports(self.catalogue.itemsets, np.maximum(patterns, 0))
            / self._squared.total
            * (frequencies > 0)
        )

    @cached_property
    def _squared(self) -> Any:
        """A counter over the squares of the sample's weights, if they differ."""
        sample = self.evidence.sample
        if sample is None or sample.weights.min() == sample.weights.max():
            return None
        squares = np.square(sample.weights / sample.weights.max())
        return sample_counter(sample.transactions, sample.sequences, squares, self.counter.crew)
