"""Listing simple paths, and the transaction sequences on them."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from tspmg_neo4j.answers import Rules
from tspmg_neo4j.counting.adjacency import NO_EDGES, Adjacency
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.runtime.arrays import Array, Ids, Offsets, entry_places, offsets_of
from tspmg_neo4j.runtime.kernels import ONE, ZERO, kernel

_STEPS_PER_PATH = 40  # spent on dead ends before the listing gives up


def list_paths(
    hops: Sequence[Adjacency], allowed: Array, most: int, halt: Array, *, truncate: bool = False
) -> tuple[Ids, bool]:
    """Return the simple paths whose vertex at each position is `allowed[position]`, and whether that is all of them.

    They come as [position, path] → vertex. Past `most` paths, or after too many dead ends, they are those found so far
    if `truncate`, and else none.
    """
    allowed = allowed.copy()
    for position in reversed(range(len(hops))):
        allowed[position] &= hops[position].spread(allowed[position + 1].astype(np.float64)) > 0
    steps = _STEPS_PER_PATH * max(most, 1_000_000) + sum(len(hop.vertices) for hop in hops)
    edges, bases = _stacked(hops, allowed.shape[1])
    walk = partial(_walk, edges, bases, allowed, most, steps, halt)
    paths = np.empty((len(allowed), 0), np.int32)
    count, complete = walk(paths=paths)
    if complete or truncate:
        paths = np.empty((len(allowed), count), np.int32)
        walk(paths=paths)
    return paths, complete


def _stacked(hops: Sequence[Adjacency], vertices: int) -> tuple[Adjacency, Offsets]:
    """Return the hops' edges as one list, and for each position where in its offsets the vertices start."""
    if all(hop is hops[0] for hop in hops):
        edges = hops[0] if hops else NO_EDGES._replace(offsets=np.zeros(vertices + 1, np.int64))
        return edges, np.zeros(len(hops) + 1, np.int64)
    offsets = offsets_of(np.concatenate([np.diff(hop.offsets) for hop in hops]))
    edges = Adjacency(offsets, np.concatenate([hop.vertices for hop in hops]))
    return edges, np.r_[np.arange(len(hops)) * vertices, 0]  # no edge leaves the last position


def list_sequences(paths: Ids, graph: GraphData, rules: Rules, most: int) -> Ids | None:
    """Return the sequences on `paths` that keep the rules, as [position, sequence] → transaction.

    Return `None` if more than `most` of them, or of their prefixes, would have to be looked at.
    """
    sequences = np.zeros((0, paths.shape[1]), np.int32)
    path = np.arange(paths.shape[1])  # of each sequence
    for vertices, offsets in zip(paths, graph.held(len(paths) - 1), strict=True):
        starts, sizes = offsets[vertices[path]], np.diff(offsets)[vertices[path]]
        if sizes.sum() > most:
            return None
        sequences = np.vstack([sequences.repeat(sizes, axis=1), entry_places(sizes, starts)], dtype=np.int32)
        path = path.repeat(sizes)
        if graph.transactions.bound_by(rules):
            allowed = graph.transactions.allowed(rules, sequences)
            sequences = sequences.compress(allowed, axis=1)
            path = path[allowed]
    return sequences


@kernel
def _walk(
    outward: Adjacency, bases: Offsets, allowed: Array, most: int, steps: int, halt: Array, paths: Ids
) -> tuple[int, bool]:
    """Search depth first. Return the number of paths, stored as far as there is room, and whether that is all."""
    length = len(allowed) - 1
    path = np.zeros(length + 1, np.uint32)
    cursor = np.zeros(length + 1, np.uint64)  # position → the next edge to try
    on_path = np.zeros(allowed.shape[1], np.bool_)
    count = ZERO
    for start in range(allowed.shape[1]):
        depth = 0 if allowed[0, start] else -1
        path[0] = start
        cursor[0] = outward.offsets[start]
        while depth >= 0:
            vertex = path[depth]
            if steps == 0 or halt[0] or (depth == length and count == most):
                return count, False
            steps -= ONE
            if depth == length:
                if count < paths.shape[1]:
                    for position in range(length + 1):
                        paths[position, count] = path[position]
                count += ONE
                depth -= 1
            elif cursor[depth] == outward.offsets[bases[depth] + vertex + ONE]:
                on_path[vertex] = False
                depth -= 1
            else:
                on_path[vertex] = True
                target = outward.vertices[cursor[depth]]
                cursor[depth] += ONE
                if allowed[depth + 1, target] and not on_path[target]:
                    depth += 1
                    path[depth] = target
                    cursor[depth] = outward.offsets[bases[depth] + target]
    return count, True
