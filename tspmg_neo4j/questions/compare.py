"""What rose and what fell between two graphs."""

from typing import Any, Unpack

import numpy as np

from tspmg_neo4j.answers import Pattern
from tspmg_neo4j.errors import Option
from tspmg_neo4j.keywords import CompareKeywords
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options import CompareOptions
from tspmg_neo4j.planning.run import Evidence, Run, Table
from tspmg_neo4j.planning.sources import Minable, length_of
from tspmg_neo4j.questions.rows import RowBuilder
from tspmg_neo4j.result import Result
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, Mask
from tspmg_neo4j.runtime.tolerances import DIGITS, SLACK, rounded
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
        Rows that describe the pattern in `after`, with its frequency `before` and the `difference`.

    >>> tspmg.compare(tspmg.datasets.syn1(seed=1), tspmg.datasets.syn1(seed=1), length=1).rows
    ()
    """
    asked = CompareOptions.parse({"length": length_of([before, after], length), "k": k, **options})
    return Run([before, after], asked, monitor, client).answer(_changes)


def _changes(options: CompareOptions, earlier: Evidence, later: Evidence) -> Table:
    old, new, k = RowBuilder(earlier), RowBuilder(later), options.row_limit
    # Between equal graphs, no bound would ever end the search for a difference.
    same = bool(earlier.graph and later.graph and earlier.graph.equals(later.graph))
    changes: list[Pattern] = []
    enough = 0.0
    for here, there in ((new, old), (old, new)) if old.counter.total and new.counter.total and not same else ():
        total = here.counter.total
        ranking = here.search(options, k, _Lead(here, there, here.scorer(options)), (enough * total, np.inf))
        changes += here.named(ranking.patterns)
        enough = ranking.last_score / total * (1 - SLACK)
    table, before = new.describe_named(changes), old.describe_named(changes).columns["frequency"]
    after = table.columns["frequency"]
    differences = rounded(np.subtract(after, before))
    table.columns |= {"before": before, "difference": differences.tolist()}
    if later.sample:
        reach = _reach(old, new, changes)
        table.columns |= {
            "difference_low": (differences - reach).tolist(),
            "difference_high": (differences + reach).tolist(),
        }
    sizes, larger = rounded(abs(differences), DIGITS - 2), rounded(np.maximum(after, before), DIGITS - 1)
    order = sorted(
        range(len(changes)), key=lambda at: (-sizes[at], -larger[at], sum(map(len, changes[at])), changes[at])
    )
    table = table.take([at for at in order if not later.sample or sizes[at] > reach[at]][:k])
    if same:
        table.notes = ["The two graphs are equal."]
    elif later.sample and len(table) < (k or np.inf):
        found = f"Only {len(table):,} of the changes" if table else "No change"
        table.notes = [f"{found} can be told from the luck of the samples. More ", Option("samples"), " may show more."]
    return table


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
