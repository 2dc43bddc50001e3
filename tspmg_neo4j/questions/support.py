"""Exact figures for patterns that the user names."""

from collections.abc import Iterable
from typing import Any

from tspmg_neo4j import limits
from tspmg_neo4j.errors import TooLargeError, TspmgError
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options import MineOptions, Weighting
from tspmg_neo4j.pipeline import Minable, Run
from tspmg_neo4j.questions.rows import Figures, as_pattern
from tspmg_neo4j.result import Result


def support(
    graph: Minable,
    patterns: Result | Iterable[Any],
    *,
    weighting: Weighting = "sequences",
    monitor: Monitor | None = None,
) -> Result:
    """Return a row for each of `patterns`, in the order given. They may be those of an earlier result.

    A pattern with an item that the graph lacks has a support of 0 and no lift.
    """
    given = [row["pattern"] for row in patterns.rows] if isinstance(patterns, Result) else list(patterns)
    if len(given) > limits.MAX_ROWS:
        raise TooLargeError(f"{len(given):,} patterns were named, and the limit is {limits.MAX_ROWS:,}.")
    named = [as_pattern(pattern) for pattern in given]
    sizes = sorted({len(pattern) for pattern in named})
    if len(sizes) != 1:
        found = f"these have {' and '.join(map(str, sizes))}" if sizes else "none was given"
        raise TspmgError(f"Name one or more patterns with the same number of itemsets: {found}.")
    options = MineOptions.parse({"length": sizes[0] - 1, "method": "exact", "weighting": weighting})
    return Run([graph], options, monitor).answer(lambda evidence: Figures(evidence).rows_of(named))
