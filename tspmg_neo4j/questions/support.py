"""The figures of patterns that the user names."""

import math
from dataclasses import replace
from functools import cache
from typing import Any, Unpack

from tspmg_neo4j.answers import COLUMNS, Pattern, Record, pattern_text
from tspmg_neo4j.counting.counters import NotCountableError
from tspmg_neo4j.keywords import SupportKeywords
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options.tracing import SupportOptions
from tspmg_neo4j.planning.run import Run
from tspmg_neo4j.planning.sources import Minable, length_of
from tspmg_neo4j.result import Result
from tspmg_neo4j.rows.builder import RowBuilder
from tspmg_neo4j.rows.patterns import NamedPatterns, several_patterns
from tspmg_neo4j.rows.table import RowTable
from tspmg_neo4j.tracing.estimator import Estimator

_NAMED = {"named": True}  # the rows are not a ranking


def support(
    graph: Minable,
    patterns: Result | NamedPatterns,
    *,
    monitor: Monitor | None = None,
    **options: Unpack[SupportKeywords],
) -> Result:
    """Return a row for each of `patterns`, in the order given.

    Args:
        graph, monitor: As in `mine`.
        patterns: Sequences of itemsets, or an earlier result. An empty itemset matches any transaction.
        options: Those of `SupportOptions`.

    Returns:
        Exact figures where the paths can be counted, and otherwise estimates whose relative error is small however
        rare the pattern is. A pattern with an item that the graph lacks has a support of 0 and no lift.

    >>> [row["support"] for row in tspmg.support(tspmg.datasets.paper_example(), [["i1", ["i2", "i3"]]]).rows]
    [4]
    """
    named, length = several_patterns(patterns)
    run = Run([graph], SupportOptions.parse(options), monitor, length=length_of([graph], length), method="exact")
    with run.working() as executor:
        try:
            evidence = run.count(executor)
        except NotCountableError as refusal:
            return _estimated(run, Estimator(run, executor, named), named, str(refusal))
        with run.monitor.stage("search", 1):
            table = replace(RowBuilder(*evidence).describe_named(named), applied=_NAMED)
        return run.described(table, run.plan.steps[0], evidence, [])


def _estimated(run: Run, estimator: Estimator, patterns: list[Pattern], cause: str) -> Result:
    @cache
    def estimated(pattern: Pattern) -> float:
        return estimator.frequency(estimator.share(pattern))[0]

    columns: dict[str, list[Any]] = {name: [] for name in (*COLUMNS[1:], "hits")}
    with run.clock.stage("sample", len(patterns)) as advance:
        for pattern in patterns:
            share = estimator.share(pattern)
            frequency, low, high = estimator.frequency(share)
            even = math.prod(
                estimated(tuple(itemset * (q == at) for q, itemset in enumerate(pattern))) for at in range(len(pattern))
            )
            row = pattern, pattern_text(pattern), share.weight, frequency, low, high, frequency / even if even else None
            antecedent = estimated((*pattern[:-1], ()))
            confidence = min(1.0, frequency / antecedent) if antecedent else None
            for cells, cell in zip(columns.values(), (*row, confidence, share.paths.shape[1]), strict=True):
                cells.append(cell)
            advance(1)
    table, graph = (
        RowTable(columns, [cause, " So each row is an estimate from walks that carry it."], applied=_NAMED),
        estimator.graph,
    )
    about: Record = {"method": "sample", "exact": False, "total": estimator.total.weight, "read": graph.read}
    return run.result(table, origins=(graph.origin,), **about)
