"""The top k."""

from typing import Any

from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options import MineOptions
from tspmg_neo4j.pipeline import Evidence, Minable, Run
from tspmg_neo4j.questions.rows import Figures
from tspmg_neo4j.result import Result, Row


def mine(
    graph: Minable,
    length: int,
    k: int | None = None,
    *,
    monitor: Monitor | None = None,
    client: Any = None,
    **options: Any,
) -> Result:
    """Return the `k` most frequent patterns along the paths of `length` hops in a `Graph` or a view.

    The answer is exact where that is feasible, and otherwise an estimate that says so. `options` are those of
    `MineOptions`. With `client`, a `dask.distributed.Client`, the search runs on its cluster.
    """
    asked = MineOptions.parse({"length": length, "k": k, **options})

    def ask(evidence: Evidence) -> list[Row]:
        figures, rows = Figures(evidence), asked.row_limit
        # In a sample, the first pattern left out says which rows are certain.
        ranking = figures.search(asked, rows + 1 if rows and evidence.sample else rows, figures.judge(asked))
        return figures.top_rows(ranking, asked, slice(rows), ranking.scores[rows or len(ranking.scores) :])

    return Run([graph], asked, monitor, client).answer(ask)
