"""From counted patterns to the rows of a result."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from tspmg_neo4j.answers import Pattern, pattern_text
from tspmg_neo4j.counting.counter import Counter
from tspmg_neo4j.counting.counters import sample_counter
from tspmg_neo4j.counting.index import Itemset
from tspmg_neo4j.errors import Option, Words
from tspmg_neo4j.options.mining import MineOptions
from tspmg_neo4j.rows.evidence import Evidence
from tspmg_neo4j.rows.patterns import numbered_itemsets
from tspmg_neo4j.rows.table import RowTable
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, Mask
from tspmg_neo4j.runtime.tolerances import all_equal
from tspmg_neo4j.sampling.intervals import Estimates, Luck
from tspmg_neo4j.search.catalogue import ANYTHING, Catalogue
from tspmg_neo4j.search.constraints import Constraints
from tspmg_neo4j.search.measures import Interest, Measures
from tspmg_neo4j.search.ranking import Ranking, Scorer
from tspmg_neo4j.search.topk import Search, least_support


class RowBuilder:
    """Searches one graph and describes its patterns, which are arrays of numbers in `catalogue`."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.counter, self.catalogue = evidence, evidence.counter, Catalogue()
        self.measures = Measures(self.counter, self.catalogue)

    def scorer(self, options: MineOptions) -> Scorer | None:
        given = options.rank_by == "leverage", options.min_lift, options.min_confidence
        return Interest(self.measures, *given) if any(given) else None

    def search(
        self,
        options: MineOptions,
        k: int | None,
        scorer: Scorer | None,
        scores: tuple[float, float] = (0, np.inf),
        permitted: Mask | None = None,
        counter: Counter | None = None,
    ) -> Ranking:
        """Return the best `k` rows that the options allow, in order. `scores` is as in `Search.run`.

        Only the items `permitted` at a position may be added there. Another `counter` must give no smaller supports.
        """
        constraints = Constraints.of(options, self.evidence.items)
        constraints.permitted[:] &= True if permitted is None else permitted
        search = Search(
            counter or self.counter, self.catalogue, constraints, options.closed, options.maximal, self.evidence.beam
        )
        # What is maximal depends on the floor, so there the rows with too few hits are dropped afterwards.
        least = max(options.min_frequency or 0, 0 if options.maximal else self.least_frequency)
        ranking = search.run(k, least_support(self.counter, least), scorer, scores)
        ranking.settle()
        return ranking

    def itemsets(self, patterns: Sequence[Pattern]) -> list[list[Itemset]]:
        """Return the item ids of named patterns, which are -1 for the items that the graph lacks."""
        found = iter(numbered_itemsets([itemset for pattern in patterns for itemset in pattern], self.evidence.items))
        return [[next(found) for _ in pattern] for pattern in patterns]

    def named(self, patterns: Array) -> list[Pattern]:
        itemsets, places = self.catalogue.distinct(patterns)
        names = iter(self.evidence.items.take(np.array([i for itemset in itemsets for i in itemset], int)).to_pylist())
        spelt = [tuple(next(names) for _ in itemset) for itemset in itemsets]
        return [tuple(spelt[place] for place in pattern) for pattern in places.tolist()]

    def numbered(self, patterns: Sequence[Pattern], positions: int | None = None) -> Ids:
        """Return the catalogue number of each itemset, or -1 if the graph lacks one of its items."""
        found = numbered_itemsets([itemset for pattern in patterns for itemset in pattern], self.evidence.items)
        known = np.array([-1 not in itemset for itemset in found], bool)
        numbers = np.full(len(found), -1, np.int32)
        numbers[known] = self.catalogue.add(itemset for itemset in found if -1 not in itemset)
        return numbers.reshape(len(patterns), positions or self.counter.length + 1)

    def supports(self, patterns: Ids, counter: Counter | None = None) -> Array:
        known = (patterns >= 0).all(axis=1)
        found = (counter or self.counter).supports(self.catalogue.itemsets, patterns[known])
        supports = np.zeros(len(patterns), found.dtype)
        supports[known] = found
        return supports

    def frequencies(self, supports: Array) -> Floats:
        return np.minimum(1.0, [support / (self.counter.total or 1) for support in supports.tolist()])

    def describe_named(self, patterns: Sequence[Pattern]) -> RowTable:
        """Count and describe patterns that are given by name."""
        numbers = self.numbered(patterns)
        return self.describe(numbers, self.supports(numbers), list(patterns))

    def describe(
        self, patterns: Ids, supports: Array, names: list[Pattern] | None = None, scores: Floats | None = None
    ) -> RowTable:
        """Return the columns that every row has. `scores` are what put the rows of a sample on top, if anything did."""
        names = self.named(patterns) if names is None else names
        known = (patterns >= 0).all(axis=1) & bool(self.counter.total)
        expected = np.zeros(len(patterns))
        expected[known] = self.measures.expected(patterns[known])
        lifts = [
            count / even if even else None for count, even in zip(supports.tolist(), expected.tolist(), strict=True)
        ]
        comparable = self.counter.arithmetic.comparable
        low = high = frequencies = comparable(self.frequencies(supports))
        figures: dict[str, Array] = {
            "support": comparable(supports),
            "frequency": frequencies,
            "low": low,
            "high": high,
        }
        if sample := self.evidence.sample:
            low, high = self.estimates(patterns, supports).intervals(scores)
            figures |= {"support": frequencies * sample.total, "low": low, "high": high}
        columns: dict[str, list[Any]] = {"pattern": names, "text": list(map(pattern_text, names))}
        columns |= {name: values.tolist() for name, values in figures.items()} | {"lift": lifts}
        confidences = np.full(len(patterns), np.nan)
        known = (patterns[:, :-1] >= 0).all(axis=1) & bool(self.counter.total)
        confidences[known] = self.measures.confidences(np.maximum(patterns[known], ANYTHING), supports[known])
        columns["confidence"] = [share if share >= 0 else None for share in confidences.tolist()]
        if sample:
            columns["hits"] = (self.supports(patterns, self._powers[0]) if self._powers else supports).tolist()
        return RowTable(columns)

    def describe_ranked(self, ranking: Ranking, options: MineOptions, kept: Any) -> RowTable:
        """Describe the rows `kept` of a ranking."""
        scores = ranking.scores[kept] / (self.counter.total or 1)
        table = self.describe(ranking.patterns[kept], ranking.supports[kept], scores=scores)
        if options.rank_by == "leverage":
            table.columns["leverage"] = scores.tolist()
        return table

    @cached_property
    def least_frequency(self) -> float:
        """The frequency below which a sample's rows could be mere luck, or 0 if nothing was sampled."""
        sample = self.evidence.sample
        return self._luck.least_hits / max(1, len(sample.weights)) if sample else 0.0

    def luck(self, patterns: Ids, frequencies: Floats) -> Floats:
        return self._luck.depths(self.catalogue.sizes[np.maximum(patterns, ANYTHING)], frequencies)

    def estimates(self, patterns: Ids, supports: Array) -> Estimates:
        assert self.evidence.sample
        shares = frequencies = self.frequencies(supports)
        if self._powers:
            shares = self.supports(patterns, self._powers[1]) / self._powers[1].total
        return Estimates.of(self.evidence.sample.effective_size, frequencies, shares, self.luck(patterns, frequencies))

    def least_lifts(self, patterns: Ids, estimates: Estimates) -> Floats:
        """Return for each pattern of a sample the lift that its weakest hop surely has."""
        least = np.full(len(patterns), np.inf)
        for hop in range(self.counter.length):
            seen = self.measures.hop_supports(patterns, hop) / self.counter.total
            surely = estimates.with_frequencies(seen).least
            least = np.minimum(least, surely / self.measures.marginals(patterns)[:, hop : hop + 2].prod(axis=1))
        return least

    def supported(self, patterns: Ids, options: MineOptions, supports: Array | None = None) -> Mask:
        """Tell which patterns are more than the luck of a sample."""
        if not self.evidence.sample or not len(patterns):
            return np.ones(len(patterns), bool)
        estimates = self.estimates(patterns, self.supports(patterns) if supports is None else supports)
        sound = np.rint(estimates.frequencies * estimates.sizes) >= self._luck.least_hits
        if options.rank_by == "leverage":
            sound &= estimates.least > self.measures.expected(patterns) / self.counter.total
        if options.min_lift and options.min_lift >= 1:
            sound &= self.least_lifts(patterns, estimates) > 1
        return sound

    def too_few(self, rows: int) -> Words:
        """Say why a sample has fewer rows than were asked for."""
        count = {0: "No pattern stands", 1: "Only 1 pattern stands"}.get(rows, f"Only {rows:,} patterns stand")
        needs = f" out from the luck of this sample, in which a row needs {self._luck.least_hits} hits. More "
        return [count, needs, Option("samples"), " or a smaller ", Option("length"), " may give more."]

    @cached_property
    def _luck(self) -> Luck:
        assert self.evidence.sample
        return Luck(self.evidence.sample)

    @cached_property
    def _powers(self) -> list[Counter]:
        """Counters of a sample's walks, and of the squares of their weights, if those differ."""
        sample = self.evidence.sample
        if sample is None or all_equal(sample.weights):
            return []
        powers = [(sample.weights / sample.weights.max()) ** power for power in (0, 2)]
        return [
            sample_counter(sample.transactions, sample.sequences, w, sample.owners, self.evidence.executor)
            for w in powers
        ]
