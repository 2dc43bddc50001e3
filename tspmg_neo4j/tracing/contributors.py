"""The vertices that contribute most to each row of a result, position by position."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tspmg_neo4j.answers import Pattern
from tspmg_neo4j.counting.counter import Counter
from tspmg_neo4j.counting.counters import NotCountableError
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options.tracing import SupportOptions
from tspmg_neo4j.planning.run import Run
from tspmg_neo4j.planning.sources import length_of
from tspmg_neo4j.result import Result
from tspmg_neo4j.rows.patterns import numbered_itemsets, several_patterns
from tspmg_neo4j.rows.shares import top_vertices
from tspmg_neo4j.runtime.arrays import Floats
from tspmg_neo4j.runtime.tolerances import rounded
from tspmg_neo4j.tracing.estimator import Estimator

_HITS = 20_000  # walks behind a row's estimated shares


class Contributor(NamedTuple):
    position: int
    vertex: str
    share: float  # of the row's support, on the paths that have the vertex at that position


def top_contributors(
    graph: GraphData, result: Result, top: int, monitor: Monitor
) -> tuple[list[list[Contributor]], bool]:
    """Return for each row its `top` vertices at each position, and whether their shares are exact.

    The result's weighting and rules hold. Where the paths cannot be counted, the shares are estimated as in `explain`.
    """
    patterns, length = several_patterns(result)
    kept = {name: result.options.get(name) for name in ("random_seed", "concurrency")}
    if result.periods:  # a trend counts only the sequences that have a period
        graph = graph.between(None, None, result.options["at"])
    run = Run(
        [graph], SupportOptions.parse_after(result, kept), monitor, length=length_of([graph], length), method="exact"
    )
    with run.working() as executor:
        try:
            counter = run.count(executor)[0].counter
        except NotCountableError:
            estimator = Estimator(run, executor, patterns)
            run.clock.start(None)  # the work on a row is bounded, and a run may have any number
            return list(_estimated(estimator, patterns, top, monitor)), False
        with monitor.stage("contributors"):
            return _counted(counter, run.in_memory()[0], patterns, top), True


def _counted(counter: Counter, graph: GraphData, patterns: list[Pattern], top: int) -> list[list[Contributor]]:
    numbered = [numbered_itemsets(pattern, graph.transactions.items) for pattern in patterns]
    carriers = counter.carriers(itemset for pattern in numbered for itemset in pattern if -1 not in itemset)

    def of_row(itemsets: list[tuple[int, ...]]) -> list[Contributor]:
        if any(-1 in itemset for itemset in itemsets):
            return []
        return _largest(carriers.weights(carriers.counts(itemsets), len(graph.names)), graph, top)

    return counter.trace(of_row, numbered)


def _estimated(
    estimator: Estimator, patterns: list[Pattern], top: int, monitor: Monitor
) -> Iterator[list[Contributor]]:
    graph = estimator.graph
    with monitor.stage("contributors", len(patterns)) as advance:
        for pattern in patterns:
            walks = estimator.share(pattern, _HITS).paths
            yield _largest(np.array([np.bincount(at, minlength=len(graph.names)) for at in walks], float), graph, top)
            advance(1)


def _largest(weights: Floats, graph: GraphData, top: int) -> list[Contributor]:
    found = []
    for position, own in enumerate(weights):
        standing = np.flatnonzero(own > 0)  # few, for most patterns
        shares = rounded(own[standing] / (own.sum() or 1))
        best = top_vertices(shares, graph.names.take(standing), top)
        names = graph.names.take(standing[best]).to_pylist()
        found += [Contributor(position, *pair) for pair in zip(names, shares[best].tolist(), strict=True)]
    return found
