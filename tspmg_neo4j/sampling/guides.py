"""The guides' tables, computed in memory."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array, eye_array

from tspmg_neo4j.monitor import Advance
from tspmg_neo4j.runtime.arrays import Array, Floats

_REACHED_AT_ONCE = 2_000_000


def walk_tables(hops: Sequence[csr_array], own: Sequence[Array]) -> Floats:
    """Return [hops to go, vertex] → the weight of the walks that go on from there, given each position's `own` weights.

    Unless edges have weights, no entry passes (number of transactions)^(hops + 1) < 2^(31 × 33), which float64 holds.
    """
    tables = np.array(own[::-1], np.float64)
    for to_go in range(1, len(own)):
        tables[to_go] *= hops[-to_go] @ tables[to_go - 1]
    return tables


def distance_tables(hops: Sequence[csr_array], stands: Sequence[Array], advance: Advance) -> Floats:
    """Return the number of vertices at each distance, but at least 1 exactly where a walk of so many hops starts.

    `hops` are matrices of truth values. `stands` says for each position which vertices can stand there.
    """
    walks = walk_tables(hops, stands)
    if len(hops) < 2:
        return walks
    tables = walks.copy()
    vertices = walks.shape[1]
    most_reached = np.minimum(walks.sum(axis=0), vertices)
    cuts = np.flatnonzero(np.diff(np.cumsum(most_reached) // _REACHED_AT_ONCE)) + 1
    equal_hops = all(hop is hops[0] for hop in hops)  # which share one search
    for first, end in pairwise([0, *cuts, vertices]):
        for start in range(1 if equal_hops else len(hops)):
            layer = eye_array(end - first, vertices, k=first, dtype=bool, format="csr")
            reached = layer
            for to_go, hop in enumerate(hops[start:], 1):
                layer = (layer @ hop) > reached
                reached = reached + layer
                sizes = np.maximum(np.diff(layer.indptr), 1)
                tables[to_go, first:end] = np.where(walks[to_go, first:end] > 0, sizes, 0)
        advance(end - first)
    return tables
