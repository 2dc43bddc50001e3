"""Where the support of a pattern lies: on which vertices, and on which paths."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from tspmg_neo4j.counting.arithmetic import Arithmetic, Numbers
from tspmg_neo4j.counting.index import Itemset, TransactionIndex
from tspmg_neo4j.counting.paths import Paths
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, each_once, entry_rows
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
        self._holders = each_once(lambda index: entry_rows(index.sizes), indexes)

    def transactions(self, position: int, itemset: Itemset) -> Array:
        """Return their numbers in the graph's table, ascending."""
        matrix, place = self._by_itemset[position], self._places[itemset]
        return matrix.indices[matrix.indptr[place] : matrix.indptr[place + 1]] + self._indexes[position].first

    def counts(self, position: int, itemset: Itemset) -> Array:
        """Return how many of them each holder has."""
        index = self._indexes[position]
        holders = self._holders[position][self.transactions(position, itemset) - index.first]
        return np.bincount(holders, minlength=len(index.sizes))


class Carriers:
    """Traces patterns that are made of the itemsets of `holding`. Any thread may use it."""

    def __init__(self, paths: Paths, arithmetic: Arithmetic, holding: Holding, owners: Ids | None, executor: Executor):
        self._paths, self._arithmetic, self.holding, self._owners = paths, arithmetic, holding, owners
        self._executor = executor

    def counts(self, pattern: Sequence[Itemset]) -> list[Array]:
        return [self.holding.counts(position, itemset) for position, itemset in enumerate(pattern)]

    def weights(self, counts: Sequence[Array], vertices: int) -> Floats:
        """Return [position, vertex] → the support on the paths that have the vertex there."""
        through = self._paths.through(counts, self._arithmetic)
        by_state = [weights * self._paths.at(q, counts[q]) for q, weights in enumerate(through)]
        by_holder = self._paths.to_holders(by_state, len(counts[0]))
        return (
            by_holder if self._owners is None else np.stack([np.bincount(self._owners, w, vertices) for w in by_holder])
        )

    def count_paths(self, counts: Sequence[Array]) -> int:
        """Return the number of distinct paths that carry the pattern."""
        if self._owners is not None:
            return len(self.paths(counts, 2**62)[1])
        paths, present = self._paths, [count > 0 for count in counts]
        unweighted = replace(paths, factors=[np.ones(paths.states)] * len(counts))
        through = unweighted.through(present, Arithmetic(Numbers.HUGE, paths.addends))
        return int((through[0] * paths.at(0, present[0])).sum())

    def paths(self, counts: Sequence[Array], most: int, only: tuple[int, Array] | None = None) -> tuple[Ids, Floats]:
        """Return up to `most` paths that carry the pattern, as [position, path] → vertex, and their weights.

        `only` is a position, and a mask of the vertices that may stand there.
        """
        paths, owners = self._paths, self._owners
        x = paths.weighted(counts, simple=True)
        allowed = np.array(x) != 0
        if only:
            allowed[only[0]] &= paths.at(only[0], only[1] if owners is None else only[1][owners])
        states = paths.listed(allowed, most if owners is None else 2**62, self._executor.halt)
        weights = np.prod([at[state] for at, state in zip(x, states, strict=True)], axis=0)
        holders = np.arange(len(counts[0]), dtype=np.int32) if owners is None else owners
        vertices = np.stack([paths.at(position, holders)[state] for position, state in enumerate(states)])
        if owners is None:
            return vertices, weights
        once, copies = distinct_rows(vertices.T)  # several sequences lie on one path
        sums: Array = np.bincount(copies, weights, len(once))
        kept = np.flatnonzero(sums > EQUAL * np.bincount(copies, abs(weights), len(once)))[:most]
        return vertices[:, once[kept]], sums[kept]
