"""From a pattern back to the user's own vertices: the paths that carry it, and a feature for each vertex."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

import numpy as np
import pyarrow as pa

from tspmg_neo4j import limits
from tspmg_neo4j.answers import pattern_text
from tspmg_neo4j.counting.carriers import Carriers
from tspmg_neo4j.counting.counters import NotCountableError, walk_counter
from tspmg_neo4j.errors import Option, TooLargeError
from tspmg_neo4j.graph.periods import position_of
from tspmg_neo4j.keywords import FeatureKeywords, MatchKeywords
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options.tracing import FeatureOptions, MatchOptions
from tspmg_neo4j.planning.run import Run
from tspmg_neo4j.planning.sources import Minable, check_items, length_of
from tspmg_neo4j.result import Result
from tspmg_neo4j.rows.patterns import NamedPattern, NamedPatterns, numbered_itemsets, one_pattern, several_patterns
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids

if TYPE_CHECKING:
    import pandas as pd


def matches(
    graph: Minable,
    pattern: NamedPattern | Result,
    limit: int | None = None,
    *,
    monitor: Monitor | None = None,
    **options: Unpack[MatchKeywords],
) -> pd.DataFrame:
    """Return the paths that carry `pattern`: a column of vertices for each position, and `weight`.

    Args:
        graph, monitor: As in `mine`.
        pattern: A sequence of itemsets. Or a result, whose row of that `rank` is taken, with its weighting and rules.
        limit: The most paths, from the vertices that contribute most. Without it, the weights sum to the support.
        options: Those of `MatchOptions`.

    >>> tspmg.matches(tspmg.datasets.paper_example(), ["i1", "i2"]).values.tolist()
    [['v1', 'v2', 3], ['v2', 'v4', 1]]
    """
    named, asked = one_pattern(pattern, MatchOptions, {"limit": limit, **options})
    run = Run([graph], asked, monitor, length=length_of([graph], len(named) - 1), method="exact")
    with run.working() as executor:
        (data,), by_walks = run.in_memory(), False
        check_items([name for itemset in named for name in itemset], [data], [data.transactions.items])
        try:
            counter = run.count(executor)[0].counter
        except NotCountableError:
            if data.transactions.bound_by(asked.rules):
                raise
            counter, by_walks = walk_counter(data, len(named) - 1, asked.weighting, executor), True
        itemsets = numbered_itemsets(named, data.transactions.items)
        carriers = counter.carriers(itemsets)
        counts = carriers.counts(itemsets)
        with run.monitor.stage("list paths"):
            if asked.limit:
                paths, weights = heaviest_paths(
                    carriers, counts, carriers.weights(counts, len(data.names)), asked.limit
                )
            elif (count := carriers.count_paths(counts)) > limits.MAX_MATCHES:
                some = (
                    f"{'Up to ' * by_walks}{count:,} paths carry the pattern, and the limit is {limits.MAX_MATCHES:,}."
                )
                raise TooLargeError(some, " Give a ", Option("limit"), ".")
            else:
                ((paths, weights),) = executor.map(lambda most: carriers.paths(counts, most), [count + 1])
    names = data.positions or [f"position_{position}" for position in range(len(named))]
    columns = [*(data.names.take(vertices) for vertices in paths), counter.arithmetic.tidy(weights)]
    return pa.table(columns, [*names, "weight"]).to_pandas()


def heaviest_paths(carriers: Carriers, counts: list[Array], weights: Floats, most: int) -> tuple[Ids, Floats]:
    """List up to `most` paths, through ever larger batches of the vertices that have the largest `weights`."""
    order = np.argsort(-weights, axis=None, kind="stable")[: np.count_nonzero(weights)]
    unused, found, start = weights > 0, [(np.zeros((len(weights), 0), np.int32), np.zeros(0))], 0
    while start < len(order) and most:
        positions, vertices = np.divmod(order[start : 2 * start + 1], weights.shape[1])
        start = 2 * start + 1
        for position in dict.fromkeys(positions.tolist()):
            batch = np.zeros_like(unused[position])
            batch[vertices[positions == position]] = True
            paths, own = carriers.paths(counts, most, [*unused[:position], batch, *unused[position + 1 :]])
            found.append((paths[:, heaviest := np.argsort(-own, kind="stable")], own[heaviest]))
            unused[position] &= ~batch
            most -= len(own)
    return np.hstack([paths for paths, _ in found]), np.concatenate([own for _, own in found])


def features(
    graph: Minable,
    patterns: Result | NamedPatterns,
    at: int | str = 0,
    *,
    monitor: Monitor | None = None,
    **options: Unpack[FeatureKeywords],
) -> pd.DataFrame:
    """Return a sparse frame of vertex × pattern: the support on the paths that have the vertex at one position.

    Args:
        graph, monitor: As in `mine`.
        patterns: A result, whose weighting and rules are then used, or sequences of itemsets.
        at: The position, by its name or its index.
        options: Those of `FeatureOptions`.

    Returns:
        A row for each vertex that can stand there, by name. A column is headed by its pattern, and sums to its support.

    >>> tspmg.features(tspmg.datasets.paper_example(), [["i1", "i2"]])["(i1) → (i2)"].to_dict()
    {'v1': 3.0, 'v2': 1.0, 'v4': 0.0, 'v7': 0.0}
    """
    import pandas as pd

    named, length = several_patterns(patterns)
    asked = FeatureOptions.parse_after(patterns, {"at": at, **options})
    run = Run([graph], asked, monitor, length=length_of([graph], length), method="exact")
    position = position_of(asked.at, graph.positions, length)
    with run.working() as executor:
        (data,), counter = run.in_memory(), run.count(executor)[0].counter
        numbered = [numbered_itemsets(pattern, data.transactions.items) for pattern in named]
        carriers = counter.carriers(itemset for pattern in numbered for itemset in pattern if -1 not in itemset)
        standing = np.flatnonzero(data.sizes(length)[position])

        def column(itemsets: list[tuple[int, ...]]) -> pd.arrays.SparseArray:
            if any(-1 in itemset for itemset in itemsets):
                return pd.arrays.SparseArray(np.zeros(len(standing)), fill_value=0.0)
            weights = carriers.weights(carriers.counts(itemsets), len(data.names), position)[0]
            return pd.arrays.SparseArray(
                weights if len(standing) == len(weights) else weights[standing], fill_value=0.0
            )

        with run.monitor.stage("features"):
            columns = counter.trace(column, numbered)
    index = pd.Index(
        data.names.take(standing).to_pandas(), name=data.positions[position] if data.positions else "vertex"
    )
    frame = pd.DataFrame(dict(enumerate(columns)), index, copy=False).set_axis(list(map(pattern_text, named)), axis=1)
    frame.attrs["position"] = position
    return frame
