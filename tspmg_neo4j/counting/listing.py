"""Listing simple paths, and the transaction sequences on them."""

import numpy as np

from tspmg_neo4j.arrays import Array, Ids, Offsets, entry_places, entry_rows
from tspmg_neo4j.compiled import ONE, ZERO, kernel
from tspmg_neo4j.counting.links import Links

_STEPS_PER_PATH = 40  # spent on dead ends before the listing gives up


def list_paths(outward: Links, allowed: Array, most: int, halt: Array, *, truncate: bool = False) -> Ids | None:
    """Return the simple paths whose vertex at each position is `allowed[position]`, as [position, path] → vertex.

    Past `most` paths, or after too many dead ends, return those found so far if `truncate`, and else `None`.
    """
    allowed = allowed.copy()
    for position in range(len(allowed) - 2, -1, -1):
        allowed[position] &= outward.spread(allowed[position + 1].astype(np.float64)) > 0
    steps = _STEPS_PER_PATH * max(most, 1_000_000) + len(outward.vertices)
    count, complete = _walk(outward, allowed, most, steps, halt, paths=np.empty((len(allowed), 0), np.int32))
    if not (complete or truncate):
        return None
    paths = np.empty((len(allowed), count), np.int32)
    _walk(outward, allowed, most, steps, halt, paths=paths)
    return paths


def list_sequences(paths: Ids, transaction_offsets: Offsets) -> Ids:
    """Return every transaction sequence on `paths`, as [position, sequence] → transaction."""
    sizes = np.diff(transaction_offsets)[paths]
    counts = sizes.prod(axis=0)
    path, rest = entry_rows(counts), entry_places(counts)
    sequences = np.empty((len(paths), len(path)), np.int32)
    for position in reversed(range(len(paths))):
        rest, pick = np.divmod(rest, sizes[position, path])
        sequences[position] = transaction_offsets[paths[position, path]] + pick
    return sequences


@kernel
def _walk(outward: Links, allowed: Array, most: int, steps: int, halt: Array, paths: Ids) -> tuple[int, bool]:
    """Search depth first. Return the number of paths, stored as far as there is room, and whether that is all."""
    length = len(allowed) - 1
    path, cursor = np.zeros(length + 1, np.uint32), np.zeros(length + 1, np.uint64)
    on_path = np.zeros(allowed.shape[1], np.bool_)
    count = ZERO
    for start in range(allowed.shape[1]):
        depth = 0 if allowed[0, start] else -1
        path[0], cursor[0] = start, outward.offsets[start]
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
            elif cursor[depth] == outward.offsets[vertex + ONE]:
                on_path[vertex] = False
                depth -= 1
            else:
                on_path[vertex] = True
                target = outward.vertices[cursor[depth]]
                cursor[depth] += ONE
                if allowed[depth + 1, target] and not on_path[target]:
                    depth += 1
                    path[depth], cursor[depth] = target, outward.offsets[target]
    return count, True
