"""Numbered edges and transactions become a `Graph`. Every reader ends here."""

import numpy as np
import pyarrow as pa

from tspmg_neo4j.arrays import Array, offsets_of
from tspmg_neo4j.graph.columns import TEXT, Column, distinct, whole
from tspmg_neo4j.graph.graph import Graph
from tspmg_neo4j.graph.transactions import Transactions
from tspmg_neo4j.result import ReadReport


def build_graph(
    names: Column,
    sources: Array,
    targets: Array,
    owners: Array,
    transactions: Transactions,
    orientation: str = "NATURAL",
) -> Graph:
    """Build a graph from edges `sources[e] → targets[e]` and transactions, of which `owners[t]` holds the t-th.

    All three arrays index `names`. Vertices keep their order, and so do the transactions of a vertex. Self loops,
    repeated edges and vertices without transactions are set aside, and counted before `orientation` is applied.
    """
    sources, targets, owners = (np.asarray(ids) if len(ids) else np.zeros(0, int) for ids in (sources, targets, owners))
    is_loop = sources == targets
    sources, targets = _distinct(sources[~is_loop], targets[~is_loop])
    self_loops, repeats = int(is_loop.sum()), int((~is_loop).sum()) - len(sources)
    if orientation == "REVERSE":
        sources, targets = _distinct(targets, sources)
    elif orientation == "UNDIRECTED":
        sources, targets = _distinct(np.r_[sources, targets], np.r_[targets, sources])

    sizes = np.bincount(owners, minlength=len(names))
    kept = sizes > 0
    if not kept.all():
        between_kept = kept[sources] & kept[targets]
        renumbered = np.cumsum(kept, dtype=np.int32) - np.int32(1)
        sources, targets = renumbered[sources[between_kept]], renumbered[targets[between_kept]]
    if (owners[1:] < owners[:-1]).any():
        transactions = transactions.take(np.argsort(owners, kind="stable"))

    vertices = int(kept.sum())
    return Graph(
        names=whole(names).cast(TEXT).filter(pa.array(kept)),
        edge_offsets=offsets_of(np.bincount(sources, minlength=vertices)),
        edge_targets=targets,
        transaction_offsets=offsets_of(sizes[kept]),
        transactions=transactions,
        read=ReadReport(
            vertices=vertices,
            edges=len(targets),
            transactions=len(transactions),
            items=len(transactions.items),
            self_loops=self_loops,
            repeated_edges=repeats,
            vertices_without_transactions=len(names) - vertices,
        ),
    )


def _distinct(sources: Array, targets: Array) -> tuple[Array, Array]:
    """Sort edges by source and then target, and keep one of each."""
    keys = distinct(sources.astype(np.int64) << 32 | targets.astype(np.int64))
    return (keys >> 32).astype(np.int32), keys.astype(np.int32)
