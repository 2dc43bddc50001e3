"""The figures of patterns that the user names."""

from dataclasses import replace
from typing import Unpack

from tspmg_neo4j.keywords import SupportKeywords
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options.tracing import SupportOptions
from tspmg_neo4j.planning.sources import Minable
from tspmg_neo4j.result import Result
from tspmg_neo4j.rows.patterns import NamedPatterns, several_patterns
from tspmg_neo4j.tracing.opening import Tracing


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
        patterns: Sequences of itemsets, of which an empty one matches any transaction. Or an earlier result, whose
            weighting and rules are then used.
        options: Those of `SupportOptions`.

    Returns:
        Exact figures where the paths can be counted, and otherwise estimates whose relative error is small however
        rare the pattern is. A pattern with an item that the graph lacks has a support of 0 and no lift.

    >>> [row["support"] for row in tspmg.support(tspmg.datasets.paper_example(), [["i1", ["i2", "i3"]]]).rows]
    [4]
    """
    named, _ = several_patterns(patterns)
    asked = SupportOptions.parse_after(patterns, options)
    tracing = Tracing(graph, named, patterns, asked, monitor)
    with tracing.or_estimated() as tracer:
        return tracer.result(replace(tracer.table(), applied=tracing.applied))
