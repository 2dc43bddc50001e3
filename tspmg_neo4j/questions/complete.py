"""The items that best fill the blank in a pattern."""

from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, Unpack

import numpy as np

from tspmg_neo4j import limits
from tspmg_neo4j.answers import Pattern, pattern_text
from tspmg_neo4j.chance.discoveries import bar_after, log_weights
from tspmg_neo4j.chance.kept_peers import borrowed_peers
from tspmg_neo4j.chance.model import Chance
from tspmg_neo4j.chance.tails import surprise_of
from tspmg_neo4j.counting.matrices import column_sums
from tspmg_neo4j.errors import Option, Words, either
from tspmg_neo4j.keywords import CompleteKeywords
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options.complete import CompleteOptions
from tspmg_neo4j.options.mining import MineOptions
from tspmg_neo4j.planning.run import Run
from tspmg_neo4j.planning.sources import Minable, check_items, length_of
from tspmg_neo4j.result import Result
from tspmg_neo4j.rows.breakdowns import Breakdowns
from tspmg_neo4j.rows.builder import RowBuilder
from tspmg_neo4j.rows.evidence import Evidence
from tspmg_neo4j.rows.patterns import NamedPattern, pattern_with_blank
from tspmg_neo4j.rows.table import RowTable
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, Mask
from tspmg_neo4j.runtime.tolerances import EQUAL, SLACK, rounded
from tspmg_neo4j.search.constraints import Constraints, item_ids
from tspmg_neo4j.search.hierarchy import Hierarchy
from tspmg_neo4j.search.measures import Interest
from tspmg_neo4j.search.ranking import Ranking
from tspmg_neo4j.search.topk import least_support

_SIGNIFICANCE = 0.05  # by which rows are marked
_MOST_CANCELLED = 10  # a sum of floats is trusted while its terms, without their signs, are at most so many times it


def complete(
    graph: Minable,
    pattern: NamedPattern,
    k: int | None = None,
    *,
    monitor: Monitor | None = None,
    **options: Unpack[CompleteKeywords],
) -> Result:
    """Return the `k` items that most often stand at the `?` of a pattern, each as a whole pattern.

    Args:
        graph, monitor: As in `mine`.
        pattern: Text such as `"(a) -> () -> (?)"`, or its itemsets. An empty itemset matches any transaction.
        k: The most rows: 20.
        options: Those of `CompleteOptions`.

    Returns:
        Rows whose `confidence` is the item's share among the sequences that match the rest of the pattern. Their `z`
        is that of the weaker hop between the blank and a named itemset, and `None` if there is no such hop.

    >>> tspmg.complete(tspmg.datasets.demo_graph(), "(deep learning) -> (?)", k=1).rows[0]["text"]
    '(deep learning) → (clustering)'
    """
    named, blank = pattern_with_blank(pattern)
    asked = CompleteOptions.parse({"k": k, **options})
    run = Run([graph], asked, monitor, length=length_of([graph], len(named) - 1))
    rest = (*named[:blank], (), *named[blank + 1 :])

    def fill(options: MineOptions, evidence: Evidence) -> RowTable:
        builder = RowBuilder(evidence)
        numbers = builder.numbered([rest])
        if (numbers < 0).any():  # a sample may just have missed the item
            check_items([item for itemset in rest for item in itemset], run.graphs, [evidence.items])
        table = _Blank(builder, options, numbers, rest, blank).table()
        table.applied = {"pattern": [list(itemset) for itemset in named], "blank": blank}
        return table

    return run.answer(fill)


class _Sweep(NamedTuple):
    """Sums over the sequences that match the rest of a pattern: for each item at the blank, then for all."""

    supports: Floats
    errors: Floats  # the most that floats may have lost where that matters, and else 0
    counts: Floats  # for each item, the transactions on any path that hold it


class _Blank:
    """One position of a pattern whose other positions are given. It is a search with only its last step to take."""

    def __init__(self, builder: RowBuilder, options: MineOptions, numbers: Ids, rest: Pattern, position: int) -> None:
        """`rest` has an empty itemset at the blank, and `numbers` is one row with its numbers in the catalogue."""
        self.builder = builder
        self.options = options
        self.numbers = numbers
        self.rest = rest
        self.position = position
        self.evidence = builder.evidence
        self.counter = builder.counter
        self.sweep = self._swept()
        self.matching = self._supports(numbers, np.array([-1])).item()  # the weight of those that match the rest
        # The hops between the blank and a named itemset.
        self.hops = [hop for hop, ends in enumerate(pairwise(rest)) if position in (hop, hop + 1) and any(ends)]

    def table(self) -> RowTable:
        ranking = self._ranking()
        # The hops that do not touch the blank need no lift.
        any_lift = self.options.model_copy(update={"min_lift": None})
        kept = np.flatnonzero(self.builder.supported(ranking.patterns, any_lift, ranking.supports))
        confidences = rounded(ranking.supports[kept] / (self.matching or 1))
        table = self.builder.describe_ranked(ranking, self.options, kept, confidences)
        table.columns |= self._tested(ranking.patterns[kept])
        table.notes = self._why_few(len(table))
        return table

    def _ranking(self) -> Ranking:
        """Rank the most promising items in batches, until no other can be a row."""
        options = self.options
        least = least_support(self.counter, max(options.min_frequency or 0, self.builder.least_frequency))
        least = max(least, (options.min_confidence or 0) * self.matching * (1 - EQUAL))
        scorer = Interest(self.builder.measures, True, None, None) if options.rank_by == "leverage" else None
        ranking = Ranking(self.counter, self.builder.catalogue, options.k, least, limits.MAX_ROWS, scorer)
        if not self.matching:
            return ranking
        bounds = (self.sweep.supports + self.sweep.errors)[:-1] * (1 + SLACK)
        items = np.flatnonzero(self._permitted & (bounds >= least))
        items = items[np.argsort(-bounds[items], kind="stable")]
        batch_size = 2 * (options.k or 1)
        while len(items):
            patterns = self._filled(items[:batch_size])
            supports = self._supports(patterns, items[:batch_size])
            kept = ranking.reachable(patterns, supports) & self._lifted(patterns, supports)
            ranking.offer(patterns[kept], supports[kept])
            items = items[batch_size:]
            items = items[bounds[items] >= ranking.floor]
            batch_size *= 4
        return ranking

    def _tested(self, patterns: Ids) -> dict[str, list[Any]]:
        """Test the hops beside the blank. Each row is judged alone, so `k` does not move the bar."""
        if not self.hops or not len(patterns):
            return {"z": [None] * len(patterns), "within_chance": [None] * len(patterns)}
        catalogue = self.builder.catalogue
        with borrowed_peers(self.evidence, self.options) as peers:
            # An index remembers the items that it was last asked for, so one pass serves all that the tests ask.
            items = np.unique([item for itemset in catalogue.distinct(patterns)[0] for item in itemset])
            for index in {peers.positions[hop + end].index for hop in self.hops for end in (0, 1)}:
                index.only(items.astype(np.int32), self.evidence.executor)
            chance = Chance(self.counter, catalogue, peers)
            z = np.min([chance.hop(hop).z(patterns[:, hop : hop + 2]) for hop in self.hops], axis=0)
        one_item = Constraints(templates=[((),)], permitted=self._permitted[None], max_items=1, distinct=False)
        shares = log_weights(catalogue.itemsets, patterns[:, [self.position]], self.sweep.counts, one_item)
        within = surprise_of(z) + shares < bar_after(1, _SIGNIFICANCE)
        return {"z": z.tolist(), "within_chance": within.tolist()}

    def _swept(self) -> _Sweep:
        """One sweep weighs each holder by the rest of the pattern, and one pass sums that for all items."""
        counter = self.counter
        weights = np.zeros(len(counter.sizes[self.position]))
        if (self.numbers >= 0).all():
            itemsets = [self.builder.catalogue.itemsets[number] for number in self.numbers[0]]
            weights = Breakdowns(counter, {self.rest: itemsets}).by_holder(self.rest, self.position)
        on_paths = (counter.standing[self.position] > 0).astype(np.float64)
        matrix = counter.items(self.position, ())
        lanes = [weights, abs(weights), on_paths]
        net, gross, counts = column_sums(matrix.counts, len(matrix.labels), lanes, self.evidence.executor)
        net = np.r_[net, (weights * counter.sizes[self.position]).sum()]
        gross = np.r_[gross, (abs(weights) * counter.sizes[self.position]).sum()]
        # Whole numbers may have more digits than a float, and fractions lose theirs where some are taken back.
        doubtful = gross >= 2**53 if counter.arithmetic.whole else gross > _MOST_CANCELLED * net
        return _Sweep(net, SLACK * gross * doubtful, counts)

    def _supports(self, patterns: Ids, places: Array) -> Array:
        """Take the supports from their places in the sweep, unless one must be counted with more care."""
        if self.sweep.errors[places].any():
            return self.builder.supports(patterns)
        return self.counter.arithmetic.tidy(self.sweep.supports[places])

    @cached_property
    def _permitted(self) -> Mask:
        barred = item_ids(self.options.exclude_items, self.evidence.items)
        if self.options.distinct_items:
            named = item_ids([item for itemset in self.rest for item in itemset], self.evidence.items)
            hierarchy = Hierarchy(self.evidence.transactions.ancestors)
            barred += hierarchy.relatives([item for item in named if item >= 0]).tolist()
        return ~np.isin(np.arange(len(self.evidence.items)), barred)

    def _filled(self, items: Array) -> Ids:
        patterns = self.numbers.repeat(len(items), axis=0)
        patterns[:, self.position] = self.builder.catalogue.add((item,) for item in items.tolist())
        return patterns

    def _lifted(self, patterns: Ids, supports: Array) -> Mask:
        """Tell which patterns meet `min_lift`."""
        lifted = np.ones(len(patterns), bool)
        if self.options.min_lift:
            for hop in self.hops:
                lifts = self.builder.measures.hop_lifts(patterns, hop, supports)
                lifted &= lifts >= self.options.min_lift * (1 - EQUAL)
        return lifted

    def _why_few(self, rows: int) -> Words:
        if self.evidence.sample:
            return self.builder.too_few(rows) if rows < (self.options.k or 0) else []
        if rows:
            return []
        if not self.matching:
            return [f"No sequence matches {pattern_text(self.rest)}."]
        holding = self.sweep.supports[:-1] >= least_support(self.counter, None)
        if not holding.any():
            return [f"The sequences that match {pattern_text(self.rest)} have no item at the blank."]
        filters = ("exclude_items", "distinct_items", "min_frequency", "min_lift", "min_confidence")
        causes = [Option(name) for name in filters if getattr(self.options, name)]
        if self.options.rank_by == "leverage":
            causes.append(Option("rank_by", "leverage"))
        items = "1 item" if holding.sum() == 1 else f"{holding.sum():,} items"
        return [f"{items} can fill the blank, but none meets ", *either(*causes, joint=" and "), "."]
