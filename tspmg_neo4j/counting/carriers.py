"""Where the support of a pattern lies: on which vertices, and on which paths."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from tspmg_neo4j.counting.arithmetic import Arithmetic, Numbers
from tspmg_neo4j.counting.index import Itemset, TransactionIndex
from tspmg_neo4j.counting.paths import Paths
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, Mask, each_once
from tspmg_neo4j.runtime.executor import Executor
from tspmg_neo4j.runtime.hashing import distinct_rows
from tspmg_neo4j.runtime.tolerances import EQUAL


class Holding:
    """The transactions that contain each of some itemsets, at each position."""

    def __init__(self, indexes: Sequence[TransactionIndex], itemsets: Iterable[Itemset], executor: Executor) -> None:
        self._indexes, self._places = indexes, {itemset: at for at, itemset in enumerate(dict.fromkeys(itemsets))}

        def by_itemset(index: TransactionIndex) -> csr_array:
            if not self._places:
                return csr_array((0, 0))
            offsets, columns, _ = index.matches(list(self._places), executor)
            matches = csr_array((np.ones(len(columns), bool), columns, offsets), (len(offsets) - 1, len(self._places)))
            return matches.T.tocsr()

        self._by_itemset = each_once(by_itemset, indexes)

    def places(self, position: int, itemset: Itemset) -> Array:
        """Return their places in the position's index, ascending."""
        matrix, place = self._by_itemset[position], self._places[itemset]
        return matrix.indices[matrix.indptr[place] : matrix.indptr[place + 1]]

    def transactions(self, position: int, itemset: Itemset) -> Array:
        """Return their numbers in the graph's table, ascending."""
        places, numbers = self.places(position, itemset), self._indexes[position].numbers
        return places + numbers.start if isinstance(numbers, range) else np.unique(numbers[places])

    def counts(self, position: int, itemset: Itemset, weights: Array | None = None) -> Array:
        """Return how many of them each holder has, or the sum of their `weights`, which go by place."""
        index, places = self._indexes[position], self.places(position, itemset)
        return np.bincount(index.holders[places], None if weights is None else weights[places], len(index.sizes))


class Carriers:
    """Traces patterns that are made of the itemsets of `holding`. Any thread may use it."""

    def __init__(self, paths: Paths, arithmetic: Arithmetic, holding: Holding, owners: Ids | None, executor: Executor):
        self._paths, self._arithmetic, self.holding, self._owners = paths, arithmetic, holding, owners
        self._executor, self._merges = executor, owners is not None and not paths.one_for_each_path

    def counts(self, pattern: Sequence[Itemset]) -> list[Array]:
        return [self.holding.counts(position, itemset) for position, itemset in enumerate(pattern)]

    def weights(self, counts: Sequence[Array], vertices: int, at: int | None = None, *, signed: bool = False) -> Floats:
        """Return [position, vertex] → the support on the paths that have the vertex there, or only `at` one position.

        The counts are whole numbers. If they are `signed` fractions, then the sums are only as precise as floats.
        """
        positions, arithmetic = (
            range(len(counts)) if at is None else [at],
            Arithmetic(Numbers.FRACTIONS) if signed else self._arithmetic,
        )
        weights = np.empty((len(positions), vertices))
        for sums, q, through in zip(weights, positions, self._paths.through(counts, arithmetic, at), strict=True):
            by_holder = self._paths.to_holders(q, through, len(counts[q])) * counts[q]
            sums[:] = (
                by_holder
                if self._owners is None
                else arithmetic.cleared(np.bincount(self._owners, by_holder, vertices))
            )
        return weights

    def standing(self, counts: Sequence[Array], at: int) -> Floats:
        """Return for each holder the support that one matching transaction of it brings at a position."""
        return self._paths.to_holders(at, self._paths.through(counts, self._arithmetic, at)[0], len(counts[at]))

    def count_paths(self, counts: Sequence[Array]) -> int:
        """Return the number of distinct paths that carry the pattern."""
        if self._merges:
            return len(self.paths(counts, 2**56)[1])
        paths, present = self._paths, [count > 0 for count in counts]
        unweighted = replace(paths, factors=[np.ones(paths.states)] * len(counts))
        numbers = Numbers.SMALL if unweighted.walks(present) < 2**53 else Numbers.HUGE
        (through,) = unweighted.through(present, Arithmetic(numbers, paths.addends), 0)
        return int((through * paths.at(0, present[0])).sum())

    def paths(self, counts: Sequence[Array], most: int, allowed: Sequence[Mask] = ()) -> tuple[Ids, Floats]:
        """Return up to `most` paths that carry the pattern, as [position, path] → vertex, and their weights.

        `allowed` gives for each position the vertices that may stand there.
        """
        paths, owners = self._paths, self._owners
        masks = [mask if owners is None else mask[owners] for mask in allowed]
        x = paths.weighted(
            [own * mask for own, mask in zip(counts, masks, strict=True)] if masks else counts, simple=True
        )
        states, weights = paths.listed(x, 2**56 if self._merges else most, self._executor.halt)
        holders = np.arange(len(counts[0]), dtype=np.int32) if owners is None else owners
        vertices = np.stack([paths.at(position, holders)[state] for position, state in enumerate(states)])
        if not self._merges:
            return vertices, weights
        once, copies = distinct_rows(vertices.T)  # several sequences lie on one path
        sums: Array = np.bincount(copies, weights, len(once))
        kept = np.flatnonzero(sums > EQUAL * np.bincount(copies, abs(weights), len(once)))[:most]
        return vertices[:, once[kept]], sums[kept]
