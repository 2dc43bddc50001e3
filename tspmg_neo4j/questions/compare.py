"""What rose and what fell between two graphs."""

from typing import Any

import numpy as np

from tspmg_neo4j.arrays import Array, Ids, Mask
from tspmg_neo4j.counting.routes import rounded
from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.graph.graph import Graph
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options import MineOptions
from tspmg_neo4j.pipeline import Evidence, Minable, Run
from tspmg_neo4j.questions.rows import Figures
from tspmg_neo4j.result import Pattern, Result, Row
from tspmg_neo4j.search.measures import excess
from tspmg_neo4j.search.ranking import Judge


def compare(
    before: Minable,
    after: Minable,
    length: int,
    k: int | None = None,
    *,
    monitor: Monitor | None = None,
    client: Any = None,
    **options: Any,
) -> Result:
    """Return the `k` patterns whose frequency changed most, be it up or down.

    A row describes the pattern in `after`, with its frequency `before` and the `difference`. `options` are those of
    `mine`. `min_frequency`, `min_lift`, `closed` and `maximal` are judged in the graph where the pattern is commoner.
    """
    asked = MineOptions.parse({"length": length, "k": k, **options})
    if asked.rank_by != "frequency":
        raise TspmgError("compare ranks by the difference in frequency, so it takes no rank_by.")

    def ask(earlier: Evidence, later: Evidence) -> list[Row]:
        if earlier.graph and later.graph and _same(earlier.graph, later.graph):
            return []  # no bound would ever end the search for a difference
        old, new, changes = Figures(earlier), Figures(later), []
        enough = 0.0
        for here, there in ((new, old), (old, new)):
            total = here.counter.total
            ranking = here.search(
                asked, asked.row_limit, _Lead(here, there, here.judge(asked)), (enough * total, np.inf)
            )
            changes += here.named(ranking.patterns)
            enough = ranking.last_score / total * (1 - 1e-9)
        rows = new.rows_of(changes)
        for row, old_row in zip(rows, old.rows_of(changes), strict=True):
            difference = float(rounded(np.array(row["frequency"] - old_row["frequency"])))
            row |= {"before": old_row["frequency"], "difference": difference}
        rows = sorted(rows, key=_order)[: asked.row_limit]
        return [row | {"rank": rank} for rank, row in enumerate(rows, 1)]

    return Run([before, after], asked, monitor, client).answer(ask)


class _Lead:
    """The `Judge` that scores a pattern by how much commoner it is here than there."""

    scores_by_support = False

    def __init__(self, here: Figures, there: Figures, also: Judge | None) -> None:
        self.here, self.there, self.also = here, there, also
        self._numbers = np.zeros(0, np.int32)  # here's catalogue number → there's

    def __call__(self, patterns: Ids, supports: Array, floor: float) -> tuple[Mask, Array]:
        fresh = np.arange(len(self._numbers), len(self.here.catalogue.itemsets))
        self._numbers = np.r_[self._numbers, self.there.numbered([one for (one,) in self.here.named(fresh[:, None])])]
        scale = self.here.counter.total / self.there.counter.total
        rows, scores = excess(supports, self.there.supports(self._numbers[patterns]) * scale)
        rows &= scores >= floor
        if self.also and rows.any():
            rows[rows] = self.also(patterns[rows], supports[rows], 0)[0]
        return rows, scores

    def spares(self, prefixes: Ids) -> Mask:
        return self.also.spares(prefixes) if self.also else np.ones(len(prefixes), bool)


def _order(row: Row) -> tuple[float, float, int, Pattern]:
    larger = float(f"{max(row['frequency'], row['before']):.9e}")
    return -float(f"{abs(row['difference']):.8e}"), -larger, sum(map(len, row["pattern"])), row["pattern"]


def _same(one: Graph, other: Graph) -> bool:
    def arrays(graph: Graph) -> list[Array]:
        every = graph.transactions
        return [graph.edge_offsets, graph.edge_targets, graph.transaction_offsets, every.offsets, every.members]

    return one.transactions.items == other.transactions.items and all(map(np.array_equal, arrays(one), arrays(other)))
