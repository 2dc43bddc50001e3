"""Findings that a person would put in a report."""

from collections import Counter as Tally
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any, Unpack

import numpy as np

from tspmg_neo4j import limits
from tspmg_neo4j.chance.echoes import Echoes
from tspmg_neo4j.chance.shuffles import Chance
from tspmg_neo4j.counting.carriers import Carriers
from tspmg_neo4j.counting.counters import NotCountableError, exact_counter
from tspmg_neo4j.keywords import DiscoverKeywords
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options.findings import DiscoverOptions
from tspmg_neo4j.planning.run import Run
from tspmg_neo4j.planning.sources import Minable, length_of
from tspmg_neo4j.result import Result
from tspmg_neo4j.rows.builder import RowBuilder
from tspmg_neo4j.rows.evidence import Evidence
from tspmg_neo4j.rows.shares import shares_of, top_vertices
from tspmg_neo4j.rows.table import RowTable
from tspmg_neo4j.runtime.arrays import Array, Ids, Mask
from tspmg_neo4j.runtime.hashing import find_rows
from tspmg_neo4j.runtime.tolerances import DIGITS, rounded
from tspmg_neo4j.search.constraints import Constraints, item_ids
from tspmg_neo4j.search.measures import Interest, excess
from tspmg_neo4j.search.ranking import Scorer

MOST_TOP_SHARE = 0.6
_CANDIDATES_PER_ROW, _CHAINS_PER_ROW = 5, 100
_ALIKE_ROWS, _ALIKE_ITEMS = 3, 300  # that are shown, and the commonest items among which they are sought
_INTERVAL = 1.96

Numbers = tuple[int, ...]  # a pattern, as numbers in the catalogue


def discover(
    graph: Minable,
    length: int | None = None,
    k: int | None = None,
    *,
    monitor: Monitor | None = None,
    client: Any = None,
    **options: Unpack[DiscoverKeywords],
) -> Result:
    """Return up to 20 varied patterns in which every hop beats chance, each with the evidence behind it.

    Args:
        graph, length, k, monitor, client: As in `mine`.
        options: Those of `DiscoverOptions`.

    Returns:
        Rows by leverage, less those that repeat a better one, echo a word or rest on one vertex. Fewer than `k`, or
        none, is an answer too. `like_with_like` holds the best few that `distinct_items` left out.

    >>> row = tspmg.discover(tspmg.datasets.demo_graph(), length=2).rows[0]
    >>> row["text"], row["z"] > 5
    ('(deep learning) → (clustering) → (prediction)', True)
    """
    asked = DiscoverOptions.parse({"length": length_of([graph], length), **({} if k is None else {"k": k}), **options})
    return Run([graph], asked, monitor, client).answer(lambda *given: _Discovery(*given).table())


class _Discovery:
    def __init__(self, options: DiscoverOptions, evidence: Evidence) -> None:
        self.options, self.evidence, self.builder = options, evidence, RowBuilder(evidence)
        self.wanted, self.nothing = (
            options.row_limit or limits.MAX_DISCOVERIES,
            np.zeros((0, options.length + 1), np.int32),
        )
        self.folds = options.fold_mirrors and evidence.has_mirrors(options)
        self.tested = bool(options.significance and options.length and evidence.counter.total)
        self.chance = Chance(self.builder, options)
        self._tops: dict[Numbers, tuple[int, float, int]] = {}

    def table(self) -> RowTable:
        options, chance, timed = (
            self.options,
            self.chance,
            bool(self.options.time_order and self.evidence.counter.total),
        )
        alike = self._alike()
        if self.tested:
            chance.gather()
            if timed:
                chance.centre(alike)
        rows = self._varied()
        if self.tested and len(rows) < self.wanted and not timed and chance.lower_the_bars():
            rows = self._varied()
        if timed and not self.tested:
            chance.centre(np.r_[rows, alike])
        alike = alike[self._first(alike, _ALIKE_ROWS)]
        table = self._described(np.r_[rows, alike])
        table, beneath = table.take(range(len(rows))), table.take(range(len(rows), len(table)))
        table.more = {"like_with_like": beneath.rows()}
        table.applied = {"fold_mirrors": self.folds}
        if len(rows) < self.wanted and self.tested:
            found = "No further pattern that differs enough from these" if len(rows) else "No pattern"
            table.notes = [f"{found} beats chance at a significance of {options.significance:g}.{chance.note}"]
        if len(rows) < self.wanted and self.evidence.sample:
            table.notes += [" ", *self.builder.too_few(len(rows))]
        return table

    def _varied(self) -> Ids:
        """Go down the ranking, and take each row that repeats no earlier one. Later searches skip the used-up items."""
        options, itemsets = self.options, self.builder.catalogue.itemsets
        required = {*item_ids(options.required_items, self.evidence.items)}
        taken: dict[Numbers, None] = {}
        uses: Tally[int] = Tally()
        depth, highest = (
            self.wanted * (_CHAINS_PER_ROW if self.tested and options.length > 1 else _CANDIDATES_PER_ROW),
            np.inf,
        )
        while True:
            used_up = [item for item, count in uses.items() if count >= options.rows_per_item]
            patterns, last_score = self._ranked(depth, highest, used_up)
            before, sound = len(taken), self._judge(patterns)
            for place, pattern in enumerate(map(tuple, patterns.tolist())):
                items = {item for number in pattern for item in itemsets[number]} - required
                repeats = pattern in taken or (self.folds and pattern[::-1] in taken)
                if not repeats and all(uses[item] < options.rows_per_item for item in items) and sound(place):
                    taken[pattern] = None
                    uses.update(items)
                    if len(taken) == self.wanted:
                        break
            if len(taken) == self.wanted or not last_score or depth == limits.MAX_ROWS:
                return np.array([*taken], np.int32).reshape(-1, options.length + 1)
            highest = last_score / 2
            if options.closed or options.maximal or len(taken) == before or (self.tested and options.length == 1):
                depth = min(4 * depth, limits.MAX_ROWS)

    def _ranked(self, depth: int, highest: float, used_up: list[int]) -> tuple[Ids, float]:
        """Return the best patterns that may be rows, and 0 if there are no more, or else about the last one's score."""
        options, builder = self.options, self.builder
        if self.tested and options.length == 1 and options.rank_by == "leverage":
            (hopeful,) = self.chance.hopeful()
            return hopeful[:depth], float(len(hopeful) > depth)
        permitted, scorer = np.ones((options.length + 1, len(self.evidence.items)), bool), builder.scorer(options)
        permitted[:, used_up] = False
        if self.tested:
            pairs = self.chance.hopeful()
            for hop, some in enumerate(pairs):
                permitted[hop : hop + 2] &= [self.chance.items_in(end) for end in some.T]
            scorer = _Chains(
                Interest(builder.measures, options.rank_by == "leverage", None, options.min_confidence), pairs
            )
            highest = 0 if options.max_items == 1 else highest  # chains are few, so one pass over all beats guessing
            if not all(map(len, pairs)):
                return self.nothing, 0
        # Leaving an item out would change which rows are closed.
        ranking = builder.search(
            options, depth, scorer, (0, highest), None if options.closed or options.maximal else permitted
        )
        return ranking.patterns, ranking.last_score

    def _judge(self, patterns: Ids) -> Any:
        """Return a test of whether the pattern at a place is a finding, which does its work only when asked."""
        builder, options = self.builder, self.options
        itemsets, names = builder.catalogue.distinct(patterns)[0], builder.named(patterns)
        supported = builder.supported(patterns, options)
        echoes = (
            Echoes(self.evidence, sorted({item for itemset in itemsets for item in itemset}))
            if options.skip_echoes and itemsets
            else None
        )
        carriers = builder.counter.carriers(itemsets * self.tested)

        def sound(place: int) -> bool:
            numbers = tuple(patterns[place].tolist())
            pattern = [builder.catalogue.itemsets[number] for number in numbers]
            if not supported[place] or (echoes and echoes.among(names[place], pattern)):
                return False
            if not self.tested:
                return True
            return bool(self.chance.passes(patterns[[place]])[0] and self._top(carriers, numbers)[1] <= MOST_TOP_SHARE)

        return sound

    def _first(self, patterns: Ids, count: int) -> list[int]:
        return list(islice(filter(self._judge(patterns), range(len(patterns))), count))

    def _alike(self) -> Ids:
        """Return the best patterns that have one item at every position, if `distinct_items` alone rules those out."""
        options, builder = self.options, self.builder
        if not (options.distinct_items and options.length and builder.counter.total):
            return self.nothing
        constraints = Constraints.of(options.model_copy(update={"distinct_items": False}), self.evidence.items)
        frequencies = builder.counter.item_frequencies(0) * constraints.permitted[0]
        items = np.argsort(-frequencies, kind="stable")[:_ALIKE_ITEMS]
        if options.required_items:
            items = np.array([item for template in constraints.templates for item in {*sum(template, ())}], int)
            items = items[:1] if len({*items}) == 1 else items[:0]
        patterns = np.tile(
            builder.catalogue.add((item,) for item in items[frequencies[items] > 0].tolist())[:, None],
            options.length + 1,
        )
        supports = builder.supports(patterns)
        scorer = Interest(builder.measures, True, options.min_lift, options.min_confidence)
        rows, scores = scorer(patterns, supports, 0)
        rows &= builder.frequencies(supports) >= (options.min_frequency or 0)
        return patterns[rows][np.argsort(-scores[rows], kind="stable")[: 4 * _ALIKE_ROWS]]

    def _top(self, carriers: Carriers, numbers: Numbers) -> tuple[int, float, int]:
        """Return the vertex through which most of a pattern's support passes, that share, and its usual position."""
        if numbers not in self._tops:
            counts = carriers.counts([self.builder.catalogue.itemsets[number] for number in numbers])
            shares = shares_of(weights := carriers.weights(counts, len(self.evidence.identities)))
            (top,) = top_vertices(shares, self.evidence.identities, 1)
            self._tops[numbers] = int(top), float(shares[top]), int(weights[:, top].argmax())
        return self._tops[numbers]

    def _described(self, patterns: Ids) -> RowTable:
        builder, options, counter = self.builder, self.options, self.builder.counter
        supports = builder.supports(patterns)
        table = builder.describe(patterns, supports)
        columns, hops = table.columns, range(options.length if len(patterns) else 0)
        if options.rank_by == "leverage":
            columns["leverage"] = (
                excess(supports, builder.measures.expected(patterns))[1] / (counter.total or 1)
            ).tolist()
        columns["z"] = self.chance.z(patterns).tolist() if hops else [None] * len(patterns)
        lifts = np.array([builder.measures.hop_lifts(patterns, hop, supports) for hop in hops]).reshape(
            len(hops), len(patterns)
        )
        reach = np.exp(
            [_INTERVAL * self.chance.tests[hop].lift_errors(patterns[:, hop : hop + 2]) for hop in hops]
        ).reshape(lifts.shape)
        for name, values in (("hop_lifts", lifts), ("hop_lifts_low", lifts / reach), ("hop_lifts_high", lifts * reach)):
            columns[name] = list(map(tuple, rounded(values, DIGITS - 3).T.tolist()))
        shown = (patterns != patterns[:, ::-1]).any(axis=1) & (self.folds or bool(options.time_order))
        mirrors = builder.describe(patterns[shown, ::-1], builder.supports(patterns[shown, ::-1])).columns
        for name in ("frequency", "lift"):
            cells = iter(mirrors[name])
            columns[f"reverse_{name}"] = [next(cells) if has_one else None for has_one in shown]
        itemsets, numbered = builder.catalogue.distinct(patterns)[0], list(map(tuple, patterns.tolist()))
        carriers = counter.carriers(itemsets)
        tops = counter.trace(partial(self._top, carriers), numbered)
        columns["paths"] = self._paths(carriers, patterns)
        columns["top_vertex"] = [self.evidence.name(vertex) for vertex, _, _ in tops]
        columns["top_share"] = [share for _, share, _ in tops]
        columns["top_position"] = [position for _, _, position in tops]
        return table

    def _paths(self, carriers: Carriers, patterns: Ids) -> list[Any]:
        """Count the distinct paths that carry each pattern. A sample cannot, but its graph may be countable."""
        evidence, options, catalogue = self.evidence, self.options, self.builder.catalogue
        counter = None if evidence.sample else evidence.counter
        if evidence.sample and evidence.graph and options.method == "sample" and len(patterns):
            with suppress(NotCountableError):
                counter = exact_counter(
                    evidence.graph, options.length, options.weighting, evidence.executor, options.rules
                )
                carriers = counter.carriers(catalogue.distinct(patterns)[0])
        itemsets = [[catalogue.itemsets[number] for number in pattern] for pattern in patterns.tolist()]
        return (
            counter.trace(lambda pattern: carriers.count_paths(carriers.counts(pattern)), itemsets)
            if counter
            else [None] * len(patterns)
        )


class _Chains:
    """The `Scorer` that takes only patterns whose every hop is among the given pairs."""

    def __init__(self, scorer: Scorer, pairs: list[Ids]) -> None:
        self.scorer, self.pairs, self.scores_by_support = scorer, pairs, scorer.scores_by_support

    def __call__(self, patterns: Ids, supports: Array, floor: float) -> tuple[Mask, Array]:
        rows, scores = (
            self.spares(patterns),
            np.zeros(len(patterns), supports.dtype if self.scores_by_support else float),
        )
        rows[chained], scores[chained] = self.scorer(
            patterns[chained := np.flatnonzero(rows)], supports[chained], floor
        )
        return rows, scores

    def spares(self, prefixes: Ids) -> Mask:
        spared = np.ones(len(prefixes), bool)
        for hop in range(prefixes.shape[1] - 1):
            spared[spared] = find_rows(prefixes[spared, hop : hop + 2], self.pairs[hop]) >= 0
        return spared
