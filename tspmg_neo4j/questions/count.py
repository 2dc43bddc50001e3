"""How many patterns are frequent."""

from typing import Any

from tspmg_neo4j import limits
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options import CountOptions, MineOptions
from tspmg_neo4j.pipeline import Minable, Run
from tspmg_neo4j.search.catalogue import Catalogue
from tspmg_neo4j.search.constraints import Constraints
from tspmg_neo4j.search.topk import Search, least_support


def count_patterns(graph: Minable, length: int, above: float, *, monitor: Monitor | None = None, **options: Any) -> int:
    """Return the exact number of patterns whose frequency exceeds `above`: the paper's Problem 2.

    `options` are the item constraints and `weighting`, with `time_limit` and `concurrency`.
    """
    asked = CountOptions.parse({"length": length, "above": above, **options})
    run = Run([graph], MineOptions.parse(asked.model_dump(exclude={"above"}) | {"method": "exact"}), monitor)
    with run.crew() as crew:
        (evidence,) = run.count_exactly(crew)
        with run.monitor.stage("search"):
            search = Search(evidence.counter, Catalogue(), Constraints.of(asked, evidence.items))
            least = least_support(evidence.counter, asked.above, inclusive=False)
            ranking = search.run(None, least, most_rows=limits.MAX_CANDIDATES)
            ranking.settle(ordered=False)
    return len(ranking.scores)
