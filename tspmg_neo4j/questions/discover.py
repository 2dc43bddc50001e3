"""Findings that a person would put in a report."""

from typing import Any, Unpack

import numpy as np

from tspmg_neo4j.findings.analysis import Analysis
from tspmg_neo4j.findings.columns import described
from tspmg_neo4j.findings.reasons import too_few_findings
from tspmg_neo4j.findings.selection import Selection
from tspmg_neo4j.keywords import DiscoverKeywords
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options.findings import DiscoverOptions
from tspmg_neo4j.planning.run import Run
from tspmg_neo4j.planning.sources import Minable, length_of
from tspmg_neo4j.result import Result
from tspmg_neo4j.rows.evidence import Evidence
from tspmg_neo4j.rows.table import RowTable


def discover(
    graph: Minable,
    length: int | None = None,
    k: int | None = None,
    *,
    monitor: Monitor | None = None,
    client: Any = None,
    **options: Unpack[DiscoverKeywords],
) -> Result:
    """Return up to 20 varied patterns in which every hop beats chance, each with the evidence behind it.

    Args:
        graph, length, k, monitor, client: As in `mine`.
        options: Those of `DiscoverOptions`.

    Returns:
        Rows by leverage, less those that repeat a better one, echo a word or rest on one vertex. Fewer than `k`, or
        none, is an answer too. `like_with_like` holds the best few that `distinct_items` left out.

    >>> row = tspmg.discover(tspmg.datasets.demo_graph(), length=2).rows[0]
    >>> row["text"], row["z"] > 5
    ('(deep learning) → (clustering) → (prediction)', True)
    """
    given = {"length": length_of([graph], length), **options}
    if k is not None:
        given["k"] = k
    return Run([graph], DiscoverOptions.parse(given), monitor, client).answer(_findings)


def _findings(options: DiscoverOptions, evidence: Evidence) -> RowTable:
    selection = Selection(Analysis(options, evidence))
    rows = selection.rows()
    alike = selection.like_with_like()
    both = described(selection, np.r_[rows, alike])
    table = both.take(range(len(rows)))
    table.more = {"like_with_like": both.take(range(len(rows), len(both))).rows()}
    table.applied = {"fold_mirrors": selection.folds}
    if len(rows) < selection.wanted:
        table.notes = too_few_findings(selection, len(rows), len(alike))
        if evidence.sample:
            table.notes += [" ", *selection.builder.too_few(len(rows))]
    return table
