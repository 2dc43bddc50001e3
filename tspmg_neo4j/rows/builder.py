"""From counted patterns to the rows of a result."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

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


class _Reweighted(NamedTuple):
    """Counters of a sample in which each walk weighs 1, or the square of its weight."""

    walks: Counter
    squares: Counter


class RowBuilder:
    """Searches one graph and describes its patterns, which are arrays of numbers in `catalogue`."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.counter = evidence.counter
        self.catalogue = Catalogue()
        self.measures = Measures(self.counter, self.catalogue)

    def scorer(self, options: MineOptions) -> Scorer | None:
        by_leverage = options.rank_by == "leverage"
        if not (by_leverage or options.min_lift or options.min_confidence):
            return None
        return Interest(self.measures, by_leverage, options.min_lift, options.min_confidence)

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
        if permitted is not None:
            constraints.permitted[:] &= permitted
        search = Search(
            counter or self.counter, self.catalogue, constraints, options.closed, options.maximal, self.evidence.beam
        )
        least = options.min_frequency or 0
        if not options.maximal:  # what is maximal depends on the floor, so there rows with few hits are dropped later
            least = max(least, self.least_frequency)
        ranking = search.run(k, least_support(self.counter, least), scorer, scores)
        ranking.settle()
        return ranking

    def itemsets(self, patterns: Sequence[Pattern]) -> list[list[Itemset]]:
        """Return the item ids of named patterns, which are -1 for the items that the graph lacks."""
        found = iter(numbered_itemsets([itemset for pattern in patterns for itemset in pattern], self.evidence.items))
        return [[next(found) for _ in pattern] for pattern in patterns]

    def named(self, patterns: Array) -> list[Pattern]:
        itemsets, places = self.catalogue.distinct(patterns)
        ids = np.array([item for itemset in itemsets for item in itemset], int)
        names = iter(self.evidence.items.take(ids).to_pylist())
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
        total = self.counter.total or 1
        return np.minimum(1.0, [support / total for support in supports.tolist()])

    def lifts(self, patterns: Ids, supports: Array) -> list[float | None]:
        """Return each pattern's lift, or `None` if one of its itemsets never occurs."""
        expected = np.zeros(len(patterns))
        if self.counter.total:
            known = (patterns >= 0).all(axis=1)
            expected[known] = self.measures.expected(patterns[known])
        pairs = zip(supports.tolist(), expected.tolist(), strict=True)
        return [support / even if even else None for support, even in pairs]

    def describe_named(self, patterns: Sequence[Pattern]) -> RowTable:
        """Count and describe patterns that are given by name."""
        numbers = self.numbered(patterns)
        return self.describe(numbers, self.supports(numbers), list(patterns))

    def describe(
        self,
        patterns: Ids,
        supports: Array,
        names: list[Pattern] | None = None,
        scores: Floats | None = None,
        confidences: Floats | None = None,
    ) -> RowTable:
        """Return the columns that every row has. `scores` are what put the rows of a sample on top, if anything did.

        Without `confidences`, they are those of the last itemset.
        """
        if names is None:
            names = self.named(patterns)
        if confidences is None:
            confidences = self._confidences(patterns, supports)
        sample = self.evidence.sample
        comparable = self.counter.arithmetic.comparable
        frequencies = comparable(self.frequencies(supports))
        if sample:
            reported = frequencies * sample.total
            low, high = self.estimates(patterns, supports).intervals(scores)
        else:
            reported = comparable(supports)
            low = high = frequencies
        columns: dict[str, list[Any]] = {
            "pattern": names,
            "text": list(map(pattern_text, names)),
            "support": reported.tolist(),
            "frequency": frequencies.tolist(),
            "low": low.tolist(),
            "high": high.tolist(),
            "lift": self.lifts(patterns, supports),
            "confidence": [None if math.isnan(share) else share for share in confidences.tolist()],
        }
        if sample:
            hits = self.supports(patterns, self._reweighted.walks) if self._reweighted else supports
            columns["hits"] = hits.tolist()
        return RowTable(columns)

    def describe_ranked(
        self, ranking: Ranking, options: MineOptions, kept: Any, confidences: Floats | None = None
    ) -> RowTable:
        """Describe the rows `kept` of a ranking."""
        scores = ranking.scores[kept] / (self.counter.total or 1)
        table = self.describe(ranking.patterns[kept], ranking.supports[kept], scores=scores, confidences=confidences)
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
        sample = self.evidence.sample
        assert sample
        frequencies = self.frequencies(supports)
        shares = frequencies
        if self._reweighted:
            squares = self._reweighted.squares
            shares = self.supports(patterns, squares) / squares.total
        luck = self.luck(patterns, frequencies)
        return Estimates.of(sample.effective_size, frequencies, shares, luck, sample.heavy_share)

    def least_lifts(self, patterns: Ids, estimates: Estimates) -> Floats:
        """Return for each pattern of a sample the lift that its weakest hop surely has."""
        least = np.full(len(patterns), np.inf)
        for hop in range(self.counter.length):
            seen = self.measures.hop_supports(patterns, hop) / self.counter.total
            surely = estimates.with_frequencies(seen).least
            even = self.measures.marginals(patterns)[:, hop : hop + 2].prod(axis=1)
            least = np.minimum(least, surely / even)
        return least

    def supported(self, patterns: Ids, options: MineOptions, supports: Array | None = None) -> Mask:
        """Tell which patterns are more than the luck of a sample."""
        if not self.evidence.sample or not len(patterns):
            return np.ones(len(patterns), bool)
        if supports is None:
            supports = self.supports(patterns)
        estimates = self.estimates(patterns, supports)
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

    def _confidences(self, patterns: Ids, supports: Array) -> Floats:
        """Return NaN where no sequence matches all but the last itemset."""
        confidences = np.full(len(patterns), np.nan)
        if self.counter.total:
            known = (patterns[:, :-1] >= 0).all(axis=1)
            confidences[known] = self.measures.confidences(np.maximum(patterns[known], ANYTHING), supports[known])
        return confidences

    @cached_property
    def _luck(self) -> Luck:
        assert self.evidence.sample
        return Luck(self.evidence.sample)

    @cached_property
    def _reweighted(self) -> _Reweighted | None:
        """Only a sample whose walks differ in weight needs these."""
        sample = self.evidence.sample
        if sample is None or all_equal(sample.weights):
            return None

        def counter(weights: Floats) -> Counter:
            return sample_counter(sample.transactions, sample.sequences, weights, sample.owners, self.evidence.executor)

        relative = sample.weights / sample.weights.max()
        return _Reweighted(walks=counter(np.ones(len(relative))), squares=counter(relative**2))
