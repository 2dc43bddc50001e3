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
    builder, k = RowBuilder(evidence), options.row_limit
    # In a sample, the first pattern left out says which rows are certain.
    ranking = builder.search(options, k + 1 if k and evidence.sample else k, builder.scorer(options))
    kept = np.flatnonzero(builder.supported(ranking.patterns, options, ranking.supports)[:k])
    table = builder.describe_ranked(ranking, options, kept)
    if evidence.sample:
        table.columns["certain"] = _certain(builder, ranking, kept, options).tolist()
        cut_off = builder.least_frequency > (options.min_frequency or 0) and len(kept) < (k or np.inf)
        table.notes = builder.too_few(len(kept)) if cut_off or len(kept) < len(ranking.scores[:k]) else []
    return table


def _certain(builder: RowBuilder, ranking: Ranking, kept: Array, options: MineOptions) -> Mask:
    """Tell which rows of a sample surely pass every filter, and surely beat all but k of the patterns that might."""
    if not len(kept) or builder.evidence.beam or options.maximal:  # a larger pattern may truly reach min_frequency
        return np.zeros(len(kept), bool)
    patterns, total, k = ranking.patterns[kept], builder.counter.total, options.row_limit
    estimates = builder.estimates(patterns, ranking.supports[kept])
    certain = estimates.least >= (options.min_frequency or 0)
    if options.min_lift:
        certain &= builder.least_lifts(patterns, estimates) >= options.min_lift
    surely = estimates.least / estimates.frequencies  # of each figure
    if options.min_confidence:
        certain &= surely * builder.measures.confidences(patterns, ranking.supports[kept]) >= options.min_confidence
    if not k:
        return certain
    rivals = ranking
    # What is closed in a sample is closed, but it may hide others that are. So may bad luck at a threshold.
    lower = {name: least * surely.min() for name in ("min_lift", "min_confidence") if (least := getattr(options, name))}
    if options.closed or lower:
        lenient = options.model_copy(update={"closed": False, **lower})
        rivals = builder.search(lenient, k + 1, builder.scorer(lenient))
    scores = ranking.scores[kept] / total if options.rank_by == "leverage" else None
    unseen = max(builder.least_frequency, (options.min_frequency or 0) * (scores is None))
    return certain & estimates.beat(max(rivals.scores[k:].max(initial=0) / total, unseen), scores)
