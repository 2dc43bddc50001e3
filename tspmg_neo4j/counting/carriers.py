"""Where the support of a pattern lies: on which vertices, and on which paths."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from tspmg_neo4j.counting.arithmetic import EXACT_IN_FLOATS, Arithmetic, Numbers
from tspmg_neo4j.counting.index import Itemset, TransactionIndex
from tspmg_neo4j.counting.paths import Paths
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, Mask, each_once
from tspmg_neo4j.runtime.executor import Executor
from tspmg_neo4j.runtime.hashing import distinct_rows
from tspmg_neo4j.runtime.tolerances import EQUAL

_ALL = 2**56  # paths


class Holding:
    """The transactions that contain each of some itemsets, at each position."""

    def __init__(self, indexes: Sequence[TransactionIndex], itemsets: Iterable[Itemset], executor: Executor) -> None:
        self._indexes = indexes
        self._places = {itemset: place for place, itemset in enumerate(dict.fromkeys(itemsets))}

        def by_itemset(index: TransactionIndex) -> csr_array:
            if not self._places:
                return csr_array((0, 0))
            offsets, columns, _ = index.matches(list(self._places), executor)
            matches = csr_array((np.ones(len(columns), bool), columns, offsets), (len(offsets) - 1, len(self._places)))
            return matches.T.tocsr()

        self._by_itemset = each_once(by_itemset, indexes)

    def places(self, position: int, itemset: Itemset) -> Array:
        """Return their places in the position's index, ascending."""
        matrix = self._by_itemset[position]
        place = self._places[itemset]
        return matrix.indices[matrix.indptr[place] : matrix.indptr[place + 1]]

    def transactions(self, position: int, itemset: Itemset) -> Array:
        """Return their numbers in the graph's table, ascending."""
        places = self.places(position, itemset)
        numbers = self._indexes[position].numbers
        return places + numbers.start if isinstance(numbers, range) else np.unique(numbers[places])

    def counts(self, position: int, itemset: Itemset, weights: Array | None = None) -> Array:
        """Return how many of them each holder has, or the sum of their `weights`, which go by place."""
        index = self._indexes[position]
        places = self.places(position, itemset)
        return np.bincount(index.holders[places], None if weights is None else weights[places], len(index.sizes))


class Carriers:
    """Traces patterns that are made of the itemsets of `holding`. Any thread may use it."""

    def __init__(self, paths: Paths, arithmetic: Arithmetic, holding: Holding, owners: Ids | None, executor: Executor):
        self.holding = holding
        self._paths = paths
        self._arithmetic = arithmetic
        self._owners = owners
        self._executor = executor
        self._merges = owners is not None and not paths.one_for_each_path  # several walks of states make one path

    def counts(self, pattern: Sequence[Itemset]) -> list[Array]:
        return [self.holding.counts(position, itemset) for position, itemset in enumerate(pattern)]

    def weights(self, counts: Sequence[Array], vertices: int, at: int | None = None) -> Floats:
        """Return [position, vertex] → the support on the paths that have the vertex there, or only `at` one place."""
        positions = range(len(counts)) if at is None else [at]
        weights = np.empty((len(positions), vertices))
        for row, through in enumerate(self._paths.through(counts, self._arithmetic, at)):
            own = counts[positions[row]]
            by_holder = self._paths.to_holders(positions[row], through, len(own)) * own
            if self._owners is None:
                weights[row] = by_holder
            else:
                weights[row] = self._arithmetic.cleared(np.bincount(self._owners, by_holder, vertices))
        return weights

    def standing(self, counts: Sequence[Array], at: int) -> Floats:
        """Return for each holder the support that one matching transaction of it brings at a position."""
        (through,) = self._paths.through(counts, self._arithmetic, at)
        return self._paths.to_holders(at, through, len(counts[at]))

    def count_paths(self, counts: Sequence[Array]) -> int:
        """Return the number of distinct paths that carry the pattern, whatever they weigh."""
        if self._merges:
            return len(self.paths(counts, _ALL)[1])
        present = [count > 0 for count in counts]
        paths = replace(self._paths.unweighted(), factors=[np.ones(self._paths.states)] * len(counts))
        numbers = Numbers.SMALL if paths.walks(present) < EXACT_IN_FLOATS else Numbers.HUGE
        (through,) = paths.through(present, Arithmetic(numbers, self._paths.addends), 0)
        return int((through * paths.at(0, present[0])).sum())

    def paths(self, counts: Sequence[Array], most: int, allowed: Sequence[Mask] = ()) -> tuple[Ids, Floats]:
        """Return up to `most` paths that carry the pattern, as [position, path] → vertex, and their weights.

        `allowed` gives for each position the vertices that may stand there.
        """
        paths = self._paths
        owners = np.arange(len(counts[0]), dtype=np.int32) if self._owners is None else self._owners
        if len(allowed):
            counts = [own * mask[owners] for own, mask in zip(counts, allowed, strict=True)]
        x = paths.weighted(counts, simple=True)
        vertices, weights = paths.listed(x, _ALL if self._merges else most, self._executor.halt)
        for position, states in enumerate(vertices):  # in place, as there may be many millions
            vertices[position] = paths.at(position, owners)[states]
        if not self._merges:
            return vertices, weights
        once, copies = distinct_rows(vertices.T)  # several sequences lie on one path
        sums: Array = np.bincount(copies, weights, len(once))
        gross = np.bincount(copies, abs(weights), len(once))
        kept = np.flatnonzero(sums > EQUAL * gross)[:most]
        return vertices[:, once[kept]], sums[kept]
