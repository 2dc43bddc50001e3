"""The guides' tables, computed in memory."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array, eye_array

from tspmg_neo4j.monitor import Advance
from tspmg_neo4j.runtime.arrays import Array, Floats, each_once

_REACHED_AT_ONCE = 2_000_000


def walk_tables(hops: Sequence[csr_array], own: Sequence[Array]) -> Floats:
    """Return [hops to go, vertex] → the weight of the walks that go on from there, given each position's `own` weights.

    No entry passes (number of transactions)^(hops + 1) < 2^(31 × 33), so float64 holds them all unscaled.
    """
    tables = np.array(own[::-1], np.float64)
    for to_go in range(1, len(own)):
        tables[to_go] *= hops[-to_go] @ tables[to_go - 1]
    return tables


def distance_tables(hops: Sequence[csr_array], walks: Floats, advance: Advance) -> Floats:
    """Return the number of vertices at each distance, but at least 1 exactly where `walks` has one that goes on."""
    tables, vertices = walks.copy(), walks.shape[1]
    cuts = np.flatnonzero(np.diff(np.cumsum(np.minimum(walks.sum(axis=0), vertices)) // _REACHED_AT_ONCE)) + 1
    edges = each_once(lambda hop: hop.astype(bool), hops)
    starts = range(1 if all(hop is hops[0] for hop in hops) else len(hops))  # equal hops share one search
    for first, end in pairwise([0, *cuts, vertices]):
        for start in starts:
            layer = reached = eye_array(end - first, vertices, k=first, dtype=bool, format="csr")
            for to_go, hop in enumerate(edges[start:], 1):
                layer = (layer @ hop) > reached
                reached = reached + layer
                tables[to_go, first:end] = np.maximum(np.diff(layer.indptr), 1) * (walks[to_go, first:end] > 0)
        advance(end - first)
    return tables
