"""What rose and what fell between two graphs."""

from collections.abc import Callable
from functools import partial
from typing import Any, Unpack

import numpy as np

from tspmg_neo4j.answers import Pattern
from tspmg_neo4j.chance.changes import by_size, tested_changes
from tspmg_neo4j.graph.columns import Coded, united
from tspmg_neo4j.keywords import CompareKeywords
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options.changes import CompareOptions
from tspmg_neo4j.planning.run import Run
from tspmg_neo4j.planning.sources import Minable, length_of
from tspmg_neo4j.result import Result
from tspmg_neo4j.rows.builder import RowBuilder
from tspmg_neo4j.rows.evidence import Evidence
from tspmg_neo4j.rows.table import RowTable
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, Mask
from tspmg_neo4j.runtime.tolerances import SLACK, rounded
from tspmg_neo4j.search.measures import excess
from tspmg_neo4j.search.ranking import Scorer


def compare(
    before: Minable,
    after: Minable,
    length: int | None = None,
    k: int | None = None,
    *,
    monitor: Monitor | None = None,
    client: Any = None,
    **options: Unpack[CompareKeywords],
) -> Result:
    """Return the `k` patterns whose frequency changed most, be it up or down.

    Args:
        before, after: A `Graph` or a view each.
        length, k, monitor, client: As in `mine`.
        options: Those of `CompareOptions`. `min_frequency`, `min_lift`, `closed` and `maximal` are judged in the graph
            where the pattern is commoner.

    Returns:
        Rows that describe the pattern in `after`, with its frequency `before`, the `difference` and its `z`.

    >>> tspmg.compare(tspmg.datasets.syn1(seed=1), tspmg.datasets.syn1(seed=1), length=1).rows
    ()
    """
    asked = CompareOptions.parse({"length": length_of([before, after], length), "k": k, **options})
    return Run([before, after], asked, monitor, client).answer(_changes)


def _changes(options: CompareOptions, earlier: Evidence, later: Evidence) -> RowTable:
    old, new = RowBuilder(earlier), RowBuilder(later)
    # Between equal graphs, no bound would ever end the search for a difference.
    same = bool(earlier.graph and later.graph and earlier.graph.equals(later.graph))
    sides = {"both": [(new, old), (old, new)], "rising": [(new, old)], "falling": [(old, new)]}[options.direction]

    def search(k: int | None) -> RowTable:
        changes: list[Pattern] = []
        enough = 0.0
        for here, there in sides if old.counter.total and new.counter.total and not same else ():
            total = here.counter.total
            ranking = here.search(options, k, _Lead(here, there, here.scorer(options)), (enough * total, np.inf))
            changes += here.named(ranking.patterns)
            enough = ranking.last_score / total * (1 - SLACK)
        table = new.describe_named(changes)
        before, after = (
            old.counter.arithmetic.comparable(old.frequencies(old.supports(old.numbered(changes)))),
            table.columns["frequency"],
        )
        differences, reach = (
            rounded(after - before),
            _reach(old, new, changes) if later.sample else np.zeros(len(changes)),
        )
        table.columns |= {"before": before.tolist(), "difference": differences.tolist()}
        if later.sample:
            table.columns["difference_low"] = (differences - reach).tolist()
            table.columns["difference_high"] = (differences + reach).tolist()
        table.notes = ["The two graphs are equal."] if same else []
        order = by_size(table, differences, np.maximum(after, before))
        return table.take([at for at in order if not later.sample or abs(differences[at]) > reach[at]][:k])

    return tested_changes(options, later, "difference", search, partial(_errors, old, new))


def _errors(old: RowBuilder, new: RowBuilder, patterns: list[Pattern]) -> Floats:
    """A vertex's influence is Σ weight·(x − f) / total after, less the same before. The two are joined by its name."""
    everyone, places = united(
        [
            Coded(names, np.arange(len(names), dtype=np.int32))
            for names in (old.evidence.identities, new.evidence.identities)
        ]
    )

    def influences(side: RowBuilder) -> Callable[[int], Floats]:
        counter, itemsets, vertices = side.counter, side.itemsets(patterns), len(side.evidence.identities)
        carriers = counter.carriers(itemset for pattern in itemsets for itemset in pattern if -1 not in itemset)
        everything = carriers.weights(counter.sizes, vertices).sum(axis=0) / counter.total

        def of(place: int) -> Floats:
            if any(-1 in itemset for itemset in itemsets[place]):
                return np.zeros(vertices)
            weights = carriers.weights(carriers.counts(itemsets[place]), vertices) / counter.total
            return weights.sum(axis=0) - weights[0].sum() * everything

        return of

    before, after = influences(old), influences(new)

    def error(place: int) -> float:
        sums = np.bincount(places[1], after(place), len(everyone)) - np.bincount(
            places[0], before(place), len(everyone)
        )
        return float(np.sqrt(np.square(sums).sum()))

    return np.array(new.counter.trace(error, range(len(patterns))))


def _reach(old: RowBuilder, new: RowBuilder, patterns: list[Pattern]) -> Floats:
    """Return by how much two samples may differ on each pattern through luck, that of being picked included."""
    one, other = (
        side.estimates(numbers, side.supports(numbers)) for side in (old, new) for numbers in [side.numbered(patterns)]
    )
    luck = np.where(one.frequencies > other.frequencies, one.luck, other.luck)
    return luck * np.hypot(one.errors, other.errors)


class _Lead:
    """The `Scorer` that scores a pattern by how much commoner it is here than there."""

    scores_by_support = False

    def __init__(self, here: RowBuilder, there: RowBuilder, also: Scorer | None) -> None:
        self.here, self.there, self.also = here, there, also
        self._numbers = np.zeros(0, np.int32)  # here's catalogue number → there's

    def __call__(self, patterns: Ids, supports: Array, floor: float) -> tuple[Mask, Array]:
        here, there = self.here, self.there
        fresh = np.arange(len(self._numbers), len(here.catalogue.itemsets))
        self._numbers = np.r_[self._numbers, there.numbered(here.named(fresh[:, None]), 1).ravel()]
        total, others = here.counter.total, there.supports(self._numbers[patterns]) / there.counter.total
        rows, scores = excess(supports, others * total)
        rows &= scores >= floor
        if (
            here.evidence.sample and there.evidence.sample
        ):  # by the samples' sizes, as `_reach` is by each pattern's own
            own = supports / total
            variance = own * (1 - own) / here.evidence.sample.effective_size
            variance += others * (1 - others) / there.evidence.sample.effective_size
            rows &= scores / total > here.luck(patterns, own) * np.sqrt(np.maximum(variance, 0))
        if self.also and rows.any():
            rows[rows] = self.also(patterns[rows], supports[rows], 0)[0]
        return rows, scores

    def spares(self, prefixes: Ids) -> Mask:
        return self.also.spares(prefixes) if self.also else np.ones(len(prefixes), bool)
