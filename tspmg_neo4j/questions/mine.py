"""The top k."""

from typing import Any, Unpack

import numpy as np

from tspmg_neo4j.keywords import MineKeywords
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options.mining import MineOptions
from tspmg_neo4j.planning.run import Run
from tspmg_neo4j.planning.sources import Minable, length_of
from tspmg_neo4j.result import Result
from tspmg_neo4j.rows.builder import RowBuilder
from tspmg_neo4j.rows.evidence import Evidence
from tspmg_neo4j.rows.table import RowTable
from tspmg_neo4j.runtime.arrays import Array, Mask
from tspmg_neo4j.search.ranking import Ranking


def mine(
    graph: Minable,
    length: int | None = None,
    k: int | None = None,
    *,
    monitor: Monitor | None = None,
    client: Any = None,
    **options: Unpack[MineKeywords],
) -> Result:
    """Return the `k` most frequent patterns along the paths of `length` hops in a `Graph` or a view.

    Args:
        graph: A `Graph` or a view.
        length: The hops in a path. A graph with named positions has its own.
        k: The most rows: 100, or all if only `min_frequency` is given.
        monitor: Shows progress, and can cancel the work.
        client: A `dask.distributed.Client`, on whose cluster the search then runs.
        options: Those of `MineOptions`.

    Returns:
        The exact answer where that is feasible, and otherwise an estimate that says so.

    >>> result = tspmg.mine(tspmg.datasets.paper_example(), length=2, k=1)
    >>> result.rows[0]["text"], result.exact
    ('(i1) → (i3) → (i3)', True)
    """
    asked = MineOptions.parse({"length": length_of([graph], length), "k": k, **options})
    return Run([graph], asked, monitor, client).answer(_top_rows)


def _top_rows(options: MineOptions, evidence: Evidence) -> RowTable:
    builder = RowBuilder(evidence)
    k = options.row_limit
    # In a sample, the first pattern left out says which rows are certain.
    searched = k + 1 if k and evidence.sample else k
    ranking = builder.search(options, searched, builder.scorer(options))
    kept = np.flatnonzero(builder.supported(ranking.patterns, options, ranking.supports)[:k])
    table = builder.describe_ranked(ranking, options, kept)
    if not evidence.sample:
        return table
    table.columns["certain"] = _certain(builder, ranking, kept, options).tolist()
    floor_was_raised = builder.least_frequency > (options.min_frequency or 0)
    room_for_more = k is None or len(kept) < k
    some_were_dropped = len(kept) < len(ranking.scores[:k])
    if some_were_dropped or (floor_was_raised and room_for_more):
        table.notes = builder.too_few(len(kept))
    return table


def _certain(builder: RowBuilder, ranking: Ranking, kept: Array, options: MineOptions) -> Mask:
    """Tell which rows of a sample surely pass every filter, and surely beat all but k of the patterns that might."""
    if not len(kept) or builder.evidence.beam or options.maximal:  # a larger pattern may truly reach min_frequency
        return np.zeros(len(kept), bool)
    patterns = ranking.patterns[kept]
    supports = ranking.supports[kept]
    estimates = builder.estimates(patterns, supports)
    sure_shares = estimates.least / estimates.frequencies  # of each figure of a row
    certain = estimates.least >= (options.min_frequency or 0)
    if options.min_lift:
        certain &= builder.least_lifts(patterns, estimates) >= options.min_lift
    if options.min_confidence:
        certain &= sure_shares * builder.measures.confidences(patterns, supports) >= options.min_confidence
    k = options.row_limit
    if not k:
        return certain
    total = builder.counter.total
    rivals = _rivals(builder, ranking, options, k, sure_shares.min())
    runner_up = max(rivals.scores[k:].max(initial=0) / total, builder.least_frequency)
    if options.rank_by == "leverage":
        return certain & estimates.beat(runner_up, ranking.scores[kept] / total)
    return certain & estimates.beat(max(runner_up, options.min_frequency or 0))


def _rivals(builder: RowBuilder, ranking: Ranking, options: MineOptions, k: int, sure_share: float) -> Ranking:
    """Rank the patterns that might be rows in truth.

    What is closed in a sample is closed, but it may hide others that are. So may bad luck at a threshold.
    """
    lowered = {}
    if options.min_lift:
        lowered["min_lift"] = options.min_lift * sure_share
    if options.min_confidence:
        lowered["min_confidence"] = options.min_confidence * sure_share
    if not (options.closed or lowered):
        return ranking
    lenient = options.model_copy(update={"closed": False, **lowered})
    return builder.search(lenient, k + 1, builder.scorer(lenient))
