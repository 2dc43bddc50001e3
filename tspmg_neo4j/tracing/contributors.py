"""The vertices that contribute most to each row of a result, position by position."""

from typing import NamedTuple

import numpy as np

from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options.tracing import SupportOptions
from tspmg_neo4j.result import Result
from tspmg_neo4j.rows.patterns import several_patterns
from tspmg_neo4j.rows.shares import top_vertices
from tspmg_neo4j.runtime.arrays import Floats
from tspmg_neo4j.runtime.tolerances import rounded
from tspmg_neo4j.tracing.opening import Tracing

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
    patterns, _ = several_patterns(result)
    kept = {name: result.options.get(name) for name in ("random_seed", "concurrency")}
    asked = SupportOptions.parse_after(result, kept)
    with Tracing(graph, patterns, result, asked, monitor).or_estimated(_HITS) as tracer:
        rows = tracer.each("contributors", lambda pattern: _largest(tracer.vertex_weights(pattern), tracer.graph, top))
        return rows, tracer.exact


def _largest(weights: Floats, graph: GraphData, top: int) -> list[Contributor]:
    found = []
    for position, own in enumerate(weights):
        standing = np.flatnonzero(own > 0)  # few, for most patterns
        shares = rounded(own[standing] / (own.sum() or 1))
        best = top_vertices(shares, graph.names.take(standing), top)
        names = graph.names.take(standing[best]).to_pylist()
        for name, share in zip(names, shares[best].tolist(), strict=True):
            found.append(Contributor(position, name, share))
    return found
