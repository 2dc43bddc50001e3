"""From a pattern back to the user's own vertices: the paths that carry it, and a feature for each vertex."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

import numpy as np

from tspmg_neo4j.answers import Pattern, pattern_text
from tspmg_neo4j.graph.periods import position_of
from tspmg_neo4j.keywords import FeatureKeywords, MatchKeywords
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options.tracing import FeatureOptions, MatchOptions
from tspmg_neo4j.planning.sources import Minable
from tspmg_neo4j.result import Result
from tspmg_neo4j.rows.patterns import NamedPattern, NamedPatterns, one_pattern, several_patterns
from tspmg_neo4j.tracing.opening import Tracing
from tspmg_neo4j.tracing.path_frame import path_frame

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
    with Tracing(graph, [named], pattern, asked, monitor).or_estimated() as tracer:
        tracer.require_items()
        return path_frame(tracer, named, asked.limit)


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
    tracing = Tracing(graph, named, patterns, asked, monitor)
    position = position_of(asked.at, graph.positions, length)
    with tracing.exactly() as tracer:
        standing = np.flatnonzero(tracer.graph.sizes(length)[position])

        def column(pattern: Pattern) -> pd.arrays.SparseArray:
            (weights,) = tracer.vertex_weights(pattern, position)
            if len(standing) < len(weights):
                weights = weights[standing]
            return pd.arrays.SparseArray(weights, fill_value=0.0)

        columns = tracer.each("features", column)
    names = tracer.graph.names.take(standing).to_pandas()
    index = pd.Index(names, name=graph.positions[position] if graph.positions else "vertex")
    frame = pd.DataFrame(dict(enumerate(columns)), index, copy=False)  # by number, since a pattern may be named twice
    frame.columns = pd.Index([pattern_text(pattern) for pattern in named])
    frame.attrs["position"] = position
    return frame
