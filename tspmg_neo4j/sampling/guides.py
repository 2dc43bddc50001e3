"""The guides' tables, computed in memory."""

from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array, eye_array

from tspmg_neo4j.arrays import Floats, Ids
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options import Guide

_REACHED_AT_ONCE = 2_000_000


def guide_tables(adjacency: csr_array, sizes: Ids, length: int, guide: Guide, monitor: Monitor) -> Floats:
    """Return [hops, vertex] → entry.

    No entry passes (number of transactions)^(hops + 1) < 2^(31 × 33), so float64 holds them all unscaled.
    """
    with monitor.stage("degrees", len(sizes)) as advance:
        tables = np.empty((length + 1, len(sizes)))
        tables[0] = sizes if guide == "sequences" else 1
        for hops in range(1, length + 1):
            tables[hops] = tables[0] * (adjacency @ tables[hops - 1])
        if guide == "distance" and length > 1:
            most_reached = np.minimum(tables.sum(axis=0), len(sizes))
            cuts = np.flatnonzero(np.diff(np.cumsum(most_reached) // _REACHED_AT_ONCE)) + 1
            edges = adjacency.astype(bool)
            for first, end in pairwise([0, *cuts, len(sizes)]):
                layer = reached = eye_array(end - first, len(sizes), k=first, dtype=bool, format="csr")
                for table in tables[1:]:
                    layer = (layer @ edges) > reached
                    reached = reached + layer
                    table[first:end] = np.maximum(np.diff(layer.indptr), table[first:end] > 0)
                advance(end - first)
    return tables
