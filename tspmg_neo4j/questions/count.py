"""How many patterns are frequent."""

from typing import Unpack

from tspmg_neo4j import limits
from tspmg_neo4j.keywords import CountKeywords
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options.mining import CountOptions
from tspmg_neo4j.planning.run import Run
from tspmg_neo4j.planning.sources import Minable, length_of
from tspmg_neo4j.search.catalogue import Catalogue
from tspmg_neo4j.search.constraints import Constraints
from tspmg_neo4j.search.topk import Search, least_support


def count_patterns(
    graph: Minable,
    length: int | None = None,
    above: float | None = None,
    *,
    monitor: Monitor | None = None,
    **options: Unpack[CountKeywords],
) -> int:
    """Return the exact number of patterns whose frequency exceeds `above`: the paper's Problem 2.

    Args:
        graph, length, monitor: As in `mine`.
        above: A frequency, from 0 to 1. It is required.
        options: Those of `CountOptions`.

    >>> tspmg.count_patterns(tspmg.datasets.paper_example(), length=1, above=0.5)
    2
    """
    asked = CountOptions.parse({"length": length_of([graph], length), "above": above, **options})
    run = Run([graph], asked, monitor, method="exact")
    with run.working() as executor:
        (evidence,) = run.count(executor)
        with run.monitor.stage("search", 1):
            search = Search(evidence.counter, Catalogue(), Constraints.of(asked, evidence.items))
            least = least_support(evidence.counter, asked.above, inclusive=False)
            ranking = search.run(None, least, most_rows=limits.MAX_CANDIDATES)
            ranking.settle(ordered=False)
    return len(ranking.scores)
