"""Goes down the ranking of `discover`, and takes each pattern that is sound and repeats no better one."""

from collections import Counter as Tally
from collections.abc import Callable
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tspmg_neo4j import limits
from tspmg_neo4j.chance.scoring import ChainScorer
from tspmg_neo4j.findings.analysis import Analysis
from tspmg_neo4j.findings.asymmetry import asymmetries
from tspmg_neo4j.findings.generality import Generality
from tspmg_neo4j.findings.top_share import TopNodes
from tspmg_neo4j.runtime.arrays import Array, Ids, Mask
from tspmg_neo4j.search.constraints import item_ids
from tspmg_neo4j.search.measures import Interest
from tspmg_neo4j.search.ranking import Ranking, Scorer

MOST_TOP_SHARE = 0.6
ALIKE_ROWS = 3
_PAIRS_PER_ROW = 5  # that are ranked at first
_CHAINS_PER_ROW = 15

Numbers = tuple[int, ...]  # a pattern, as numbers in the catalogue


class Rule(Enum):
    """Why a pattern is no row."""

    CHANCE = auto()
    SAMPLING_LUCK = auto()
    ECHO = auto()
    OTHER_LEVEL = auto()  # a broader or a narrower pair says it
    ONE_NODE = auto()


class _Ranked(NamedTuple):
    patterns: Ids
    last_score: float  # about that of the last pattern, or 0 if there are no more


class Selection:
    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.options = analysis.options
        self.builder = analysis.builder
        self.wanted = self.options.row_limit or limits.MAX_DISCOVERIES
        self.folds = self.options.fold_mirrors and analysis.evidence.has_mirrors(self.options)
        self.tested = bool(self.options.significance and analysis.has_hops)
        self.top_nodes = TopNodes(self.builder, self.options)
        self.skipped: dict[Numbers, Rule] = {}
        self._required = {*item_ids(self.options.required_items, analysis.evidence.items)}

    def rows(self) -> Ids:
        """Return the rows. Each further round looks deeper, and leaves out the items that are used up."""
        options = self.options
        taken: list[Numbers] = []
        depth = self.wanted * (_CHAINS_PER_ROW if self.tested and options.length > 1 else _PAIRS_PER_ROW)
        highest = np.inf
        while True:
            used_up = [item for item, count in self._uses(taken).items() if count >= options.rows_per_item]
            ranked = self._ranked(depth, highest, used_up)
            before = len(taken)
            taken += self._varied(ranked.patterns, taken, self.wanted - before)
            if len(taken) == self.wanted or not ranked.last_score or depth == limits.MAX_ROWS:
                return self._as_array(taken)
            highest = ranked.last_score / 2
            if len(taken) == before and self.tested:  # most pairs seem to fail, so sift them before searching again
                for hop in range(options.length):
                    self.analysis.ties(hop).all()
            if len(taken) == before or self._condensed:
                depth = min(4 * depth, limits.MAX_ROWS)

    def like_with_like(self) -> Ids:
        """Return the best patterns that have one item at every position, if `distinct_items` alone rules those out."""
        if not (self.options.distinct_items and self.analysis.has_hops):
            return self._as_array([])
        itemsets = self.builder.catalogue.itemsets
        pairs = self.analysis.candidates(0).pairs
        numbers = [number for number, other in pairs.tolist() if number == other and len(itemsets[number]) == 1]
        patterns = self._as_array(
            [(n,) * (self.options.length + 1) for n in numbers if self._required <= {*itemsets[n]}]
        )
        supports = self.builder.supports(patterns)
        common = (supports > 0) & (self.builder.frequencies(supports) >= (self.options.min_frequency or 0))
        patterns = self._in_order(patterns[common], supports[common], self._scorer(by_leverage=True))
        return self._as_array(self._varied(patterns, [], ALIKE_ROWS))

    @property
    def _condensed(self) -> bool:
        return self.options.closed or self.options.maximal

    @property
    def _pairs_are_patterns(self) -> bool:
        """Whether the candidates need only be put in order. What is closed or maximal takes a search to tell."""
        return self.tested and self.options.length == 1 and not self._condensed

    def _ranked(self, depth: int, highest: float, used_up: list[int]) -> _Ranked:
        """Return the `depth` best patterns that may be rows, or all. `highest` caps the first guess at their floor."""
        options = self.options
        if self._pairs_are_patterns:
            return _Ranked(self._ordered_pairs, 0)
        permitted = np.ones((options.length + 1, len(self.analysis.evidence.items)), bool)
        permitted[:, used_up] = False
        scorer = self._scorer(options.rank_by != "frequency")
        if isinstance(scorer, ChainScorer) and scorer.pairs is not None:
            if not all(map(len, scorer.pairs)):
                return _Ranked(self._as_array([]), 0)
            for hop, pairs in enumerate(scorer.pairs):
                permitted[hop] &= self.analysis.items_in(pairs[:, 0])
                permitted[hop + 1] &= self.analysis.items_in(pairs[:, 1])
            if options.max_items == 1:
                highest = 0  # chains are few, so one pass over all beats guessing
        # Leaving an item out would change which rows are closed.
        ranking = self.builder.search(options, depth, scorer, (0, highest), None if self._condensed else permitted)
        return _Ranked(ranking.patterns, ranking.last_score)

    @cached_property
    def _ordered_pairs(self) -> Ids:
        analysis = self.analysis
        pairs, supports, _ = analysis.candidates(0)
        if self.options.distinct_items:
            apart = ~analysis.echoes.alike(pairs)
            pairs = pairs[apart]
            supports = supports[apart]
        pairs = self._in_order(pairs, supports, self._scorer(self.options.rank_by != "frequency"))
        if self.options.rank_by != "asymmetry":
            return pairs
        pairs = pairs[analysis.ties(0).passes(pairs)]
        return pairs[np.argsort(-asymmetries(analysis.chance, pairs), kind="stable")]

    def _scorer(self, by_leverage: bool) -> Scorer | None:
        options = self.options
        confident = None
        if options.min_confidence:
            confident = Interest(self.builder.measures, False, None, options.min_confidence)
        if not self.analysis.has_hops:
            return confident
        pairs = [self.analysis.ties(hop).hopeful() for hop in range(options.length)] if self.tested else None
        return ChainScorer(self.analysis.chance, by_leverage, options.min_lift, pairs, confident)

    def _in_order(self, patterns: Ids, supports: Array, scorer: Scorer | None) -> Ids:
        ranking = Ranking(self.builder.counter, self.builder.catalogue, None, 0, limits.MAX_ROWS, scorer)
        ranking.offer(patterns, supports)
        ranking.settle()
        return ranking.patterns

    def _varied(self, patterns: Ids, taken: list[Numbers], count: int) -> list[Numbers]:
        """Return the first `count` sound patterns that may follow `taken`.

        Judging is costly, so at first only the patterns that would be rows are judged. The more of them fail, the
        further ahead it looks.
        """
        uses = self._uses(taken)
        waiting = [pattern for pattern in map(tuple, patterns.tolist()) if self._is_new(pattern, taken, uses)]
        if self.options.skip_echoes and self.analysis.has_hops:
            waiting = self._kept(waiting, Rule.ECHO, lambda some: ~self.analysis.echoes.among(some))
        failures = 0
        while True:
            first = self._first(waiting, taken, count)
            judged = list(dict.fromkeys(self._first(waiting, taken, count + failures) + waiting[: 3 * failures]))
            sound = self._sound(judged)
            failures += len(judged) - len(sound)
            if sound[: len(first)] == first and self._kept(first, Rule.ONE_NODE, self._rest_on_many) == first:
                return first
            waiting = [pattern for pattern in waiting if pattern not in self.skipped]

    def _sound(self, patterns: list[Numbers]) -> list[Numbers]:
        analysis = self.analysis
        if self.tested:
            patterns = self._kept(patterns, Rule.CHANCE, self.beat_chance)
        patterns = self._kept(patterns, Rule.SAMPLING_LUCK, lambda some: self.builder.supported(some, self.options))
        if self.tested and analysis.evidence.transactions.ancestors is not None:
            patterns = self._kept(patterns, Rule.OTHER_LEVEL, self._at_their_level)
        return patterns

    def _first(self, patterns: list[Numbers], taken: list[Numbers], count: int) -> list[Numbers]:
        rows = list(taken)
        uses = self._uses(taken)
        for pattern in patterns:
            if len(rows) == len(taken) + count:
                break
            if self._is_new(pattern, rows, uses):
                rows.append(pattern)
                uses.update(self._items(pattern))
        return rows[len(taken) :]

    def _is_new(self, pattern: Numbers, taken: list[Numbers], uses: Tally[int]) -> bool:
        if pattern in self.skipped or pattern in taken or (self.folds and pattern[::-1] in taken):
            return False
        itemsets = self.builder.catalogue.itemsets
        most = self.options.rows_per_item
        return all(uses.get(item, 0) < most for number in pattern for item in itemsets[number])

    def _kept(self, patterns: list[Numbers], rule: Rule, test: Callable[[Ids], Mask]) -> list[Numbers]:
        """Return the patterns that pass a test, and note the rule for the others."""
        if patterns:
            for pattern, passes in zip(patterns, test(self._as_array(patterns)).tolist(), strict=True):
                if not passes:
                    self.skipped[pattern] = rule
        return [pattern for pattern in patterns if pattern not in self.skipped]

    def beat_chance(self, patterns: Ids) -> Mask:
        return _at_every_hop([self.analysis.ties(hop).passes for hop in range(self.options.length)], patterns)

    def _at_their_level(self, patterns: Ids) -> Mask:
        return _at_every_hop([generality.fits for generality in self._generalities], patterns)

    @cached_property
    def _generalities(self) -> list[Generality]:
        return [Generality(self.analysis, hop) for hop in range(self.options.length)]

    def _rest_on_many(self, patterns: Ids) -> Mask:
        if not self.tested:
            return np.ones(len(patterns), bool)
        return np.array([node.share <= MOST_TOP_SHARE for node in self.top_nodes.of(patterns)])

    def _uses(self, patterns: list[Numbers]) -> Tally[int]:
        return Tally(item for pattern in patterns for item in self._items(pattern))

    def _items(self, pattern: Numbers) -> set[int]:
        """Return a pattern's items, less those that every row must have."""
        return {item for number in pattern for item in self.builder.catalogue.itemsets[number]} - self._required

    def _as_array(self, patterns: list[Numbers]) -> Ids:
        return np.array(patterns, np.int32).reshape(-1, self.options.length + 1)


def _at_every_hop(tests: list[Callable[[Ids], Mask]], patterns: Ids) -> Mask:
    passing = np.ones(len(patterns), bool)
    for hop, test in enumerate(tests):
        passing[passing] = test(patterns[passing, hop : hop + 2])
    return passing
