"""The paths that carry a pattern, as a frame."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j import limits
from tspmg_neo4j.answers import Pattern
from tspmg_neo4j.counting.carriers import Carriers
from tspmg_neo4j.errors import Option, TooLargeError
from tspmg_neo4j.planning.plan import shortage
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids
from tspmg_neo4j.tracing.tracer import Tracer

if TYPE_CHECKING:
    import pandas as pd

# At the peak, besides the text of the names.
_POSITION_BYTES = 16
_PATH_BYTES = 32


def path_frame(tracer: Tracer, pattern: Pattern, limit: int | None) -> pd.DataFrame:
    """Return a column of vertices for each position, and `weight`. Refuse a frame that would not fit the memory."""
    import pandas as pd

    graph = tracer.graph
    counter = tracer.path_counter()
    itemsets = [tracer.itemsets[name] for name in pattern]
    carriers = counter.carriers(itemsets)
    counts = carriers.counts(itemsets)
    with tracer.run.monitor.stage("list paths"):
        count = carriers.count_paths(counts)
        vertex_weights = carriers.weights(counts, len(graph.names))
        path_bytes = _PATH_BYTES + len(pattern) * _POSITION_BYTES + _name_bytes(graph.names, vertex_weights)
        _check_size(count, tracer.exact, limit, path_bytes)
        if limit:
            paths, weights = _heaviest_paths(carriers, counts, vertex_weights, limit)
        else:
            ((paths, weights),) = tracer.executor.map(lambda most: carriers.paths(counts, most), [count + 1])
        names = graph.names.to_pandas().array  # taking from this copies no name that pandas holds as an object
        columns = [names.take(vertices) for vertices in paths]
        columns.append(counter.arithmetic.tidy(weights))
    frame = pd.DataFrame(dict(enumerate(columns)), copy=False)  # by number, since a position may be called weight
    headings = graph.positions or [f"position_{position}" for position in range(len(pattern))]
    frame.columns = pd.Index([*headings, "weight"])
    return frame


def _name_bytes(names: pa.Array, vertex_weights: Floats) -> float:
    """Return about how many bytes the names on one path take together."""
    lengths = pc.binary_length(names).to_numpy()
    return float((vertex_weights @ lengths).sum() / (vertex_weights[0].sum() or 1))


def _check_size(count: int, exact: bool, limit: int | None, path_bytes: float) -> None:
    carrying = f"{count:,} paths carry the pattern" if exact else f"Up to {count:,} paths carry the pattern"
    if not limit and count > limits.MAX_MATCHES:
        raise TooLargeError(f"{carrying}, and the limit is {limits.MAX_MATCHES:,}. Give a ", Option("limit"), ".")
    rows = min(count, limit or count)
    short = shortage(f"A frame of {rows:,}", int(rows * path_bytes))
    if short:
        raise TooLargeError(f"{carrying}. ", *short, " Give a lower " if limit else " Give a ", Option("limit"), ".")


def _heaviest_paths(carriers: Carriers, counts: list[Array], vertex_weights: Floats, most: int) -> tuple[Ids, Floats]:
    """List up to `most` paths, through ever larger batches of the vertices that have the largest weights."""
    order = np.argsort(-vertex_weights, axis=None, kind="stable")[: np.count_nonzero(vertex_weights)]
    unused = vertex_weights > 0
    found_paths = [np.zeros((len(counts), 0), np.int32)]
    found_weights = [np.zeros(0)]
    start = 0
    while start < len(order) and most:
        end = 2 * start + 1
        positions, vertices = np.divmod(order[start:end], vertex_weights.shape[1])
        start = end
        for position in dict.fromkeys(positions.tolist()):
            batch = np.zeros_like(unused[position])
            batch[vertices[positions == position]] = True
            allowed = list(unused)
            allowed[position] = batch
            paths, weights = carriers.paths(counts, most, allowed)
            heaviest_first = np.argsort(-weights, kind="stable")
            found_paths.append(paths[:, heaviest_first])
            found_weights.append(weights[heaviest_first])
            unused[position] &= ~batch
            most -= len(weights)
    return np.hstack(found_paths), np.concatenate(found_weights)
