"""The edges of a hop as arrays."""

from typing import NamedTuple

import numpy as np

from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.graph.columns import distinct
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, Offsets, entry_rows, offsets_of

UNWEIGHTED: Floats = np.zeros(0)


class Edges(NamedTuple):
    """For each vertex, the vertices that it points to."""

    offsets: Offsets  # vertex → its stretch of `targets`
    targets: Ids  # ascending and distinct for each source, and never the source itself
    weights: Floats = UNWEIGHTED  # edge → its weight, which is finite and above 0. Empty if each weighs 1

    @property
    def sources(self) -> Array:
        return entry_rows(np.diff(self.offsets))

    @classmethod
    def between(cls, sources: Array, targets: Array, vertices: int, weights: Floats = UNWEIGHTED) -> "Edges":
        """Sort edges, and keep one of each. With `weights`, those of repeats add up, and a weight of 0 is no edge."""
        keys = pair_keys(sources, targets)
        if len(weights):
            keys, weights = _summed(keys[weights > 0], weights[weights > 0])
        else:
            keys = distinct(keys)
        if (weights == 1).all():
            weights = UNWEIGHTED
        return cls(offsets_of(np.bincount(keys >> 32, minlength=vertices)), keys.astype(np.int32), weights)

    def turned(self) -> "Edges":
        """Return the same edges, pointing the other way."""
        return Edges.between(self.targets, self.sources, len(self.offsets) - 1, self.weights)

    def renumbered(self, numbers: Array) -> "Edges":
        """Return the same edges, where the vertex v has become `numbers[v]`."""
        return Edges.between(numbers[self.sources], numbers[self.targets], len(numbers), self.weights)


def pair_keys(sources: Array, targets: Array) -> Array:
    """Return a number for each pair, such that they sort by source and then by target."""
    return sources.astype(np.int64) << 32 | targets


def _summed(keys: Array, weights: Floats) -> tuple[Array, Floats]:
    """Return the distinct keys in order, and the sum of the weights of each."""
    order = np.argsort(keys)
    firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    if len(firsts) < len(keys) and (weights % 1).any():
        order = np.lexsort((weights, keys))  # or the last digit of a sum would depend on the order of the rows
    with np.errstate(over="ignore"):
        sums = np.add.reduceat(weights[order].astype(np.float64), firsts)
    if not np.isfinite(sums).all():
        raise TspmgError("The weights of an edge add up to more than a number can hold. Scale them down.")
    return keys[order[firsts]], sums
