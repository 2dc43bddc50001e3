"""The patterns, one item larger than those that reached the floor, that may reach it too."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array, vstack

from tspmg_neo4j.counting.counter import Counter
from tspmg_neo4j.counting.index import Itemset
from tspmg_neo4j.runtime import work
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, Mask
from tspmg_neo4j.runtime.hashing import distinct_rows, find_rows
from tspmg_neo4j.search.catalogue import ANYTHING
from tspmg_neo4j.search.constraints import Goal, joined
from tspmg_neo4j.search.ranking import Ranking
from tspmg_neo4j.search.space import Seeds, Space

_JOIN_ENTRIES = 1 << 21  # looked at to make one batch of candidates


class Candidates:
    """Proposes patterns from the ones `known` to have reached the floor, without counting them."""

    def __init__(self, counter: Counter, space: Space, seeds: Sequence[Seeds], ranking: Ranking, goal: Goal) -> None:
        self.counter, self.space, self.seeds, self.ranking, self.goal = counter, space, seeds, ranking, goal
        self.catalogue = ranking.catalogue

    def batches(self, level: Ids, known: Ids, known_supports: Array) -> Iterator[tuple[Array, Ids, Floats]]:
        """Yield batches of a parent's place in `level`, a pattern with one item more, and a bound on its support.

        The item must go with the parent's itemset in enough transactions, and must reach the floor in its place.
        """
        positions = range(level.shape[1])
        seed_items = [self._seed_items(position)[known[:, position]] for position in positions]
        items = np.unique(np.concatenate([found[found >= 0] for found in seed_items]))
        itemsets, places = self.catalogue.distinct(level)
        steps = self._steps(itemsets, items)
        batch: list[tuple[Array, Ids, Floats]] = []
        for position in positions:
            step, rows = steps[position], places[:, position]
            parents = np.flatnonzero(np.diff(step.indptr)[rows])
            if not len(parents):
                continue
            seeded = seed_items[position] >= 0
            contexts = np.concatenate([known[seeded], level[parents]])
            contexts[:, position] = ANYTHING
            distinct, context_of = distinct_rows(contexts)
            columns = np.searchsorted(items, seed_items[position][seeded])
            siblings = csr_array(
                (known_supports[seeded] * self.counter.arithmetic.slack, (context_of[: len(columns)], columns)),
                (len(distinct), len(items)),
            )
            context_of, rows = context_of[len(columns) :], rows[parents]
            costs = np.cumsum(np.diff(step.indptr)[rows] + np.diff(siblings.indptr)[context_of])
            cuts = np.unique(np.r_[np.searchsorted(costs, np.arange(0, costs[-1], _JOIN_ENTRIES)), len(costs)])
            for start, stop in pairwise(cuts):
                both = step[rows[start:stop]].minimum(siblings[context_of[start:stop]]).tocoo()
                pairs, pair_of = np.unique(rows[start + both.row] * len(items) + both.col, return_inverse=True)
                row, column = np.divmod(pairs, len(items))
                larger = [joined(itemsets[r], [item]) for r, item in zip(row, items[column].tolist(), strict=True)]
                self.counter.clock.charge(work.PATTERN * both.nnz + work.ITEM * sum(map(len, larger)))
                if self.goal.closures and larger:
                    larger = self.space.closures(self.counter, larger, position)
                children = level[parents[start + both.row]]
                children[:, position] = self.catalogue.add(larger)[pair_of]
                batch.append((parents[start + both.row], children, both.data))
                if sum(len(part[0]) for part in batch) > _JOIN_ENTRIES // 4:
                    yield _stacked(batch)
                    batch = []
        if batch:
            yield _stacked(batch)

    def _seed_items(self, position: int) -> Ids:
        """Return, by catalogue number, the item by which an itemset is a seed at the position, or -1."""
        items = np.full(len(self.catalogue.itemsets), -1, np.int32)
        seeds = self.seeds[position]
        items[seeds.numbers] = self.space.matrices[position].labels[seeds.columns]
        return items

    def _steps(self, itemsets: Sequence[Itemset], items: Array) -> list[csr_array]:
        """Return for each position an itemset × item matrix: a bound on adding the item, if that may be done."""
        growing = np.flatnonzero([len(itemset) < self.goal.max_items for itemset in itemsets])
        places, slack = {item: place for place, item in enumerate(items.tolist())}, self.counter.arithmetic.slack
        blocks: list[list[csr_array]] = [[csr_array((0, len(items)))] for _ in self.space.template]
        wanted, done = [itemsets[index] for index in growing.tolist()], 0
        for tables in self.counter.companions(wanted, items, dict(enumerate(self.space.upper.weights))):
            block, done = wanted[done : done + tables.shape[1]], done + tables.shape[1]
            cells = [(row, places[item]) for row, itemset in enumerate(block) for item in itemset if item in places]
            own = tuple(np.array(cells, np.int64).reshape(-1, 2).T)
            for table, required, parts in zip(tables, self.space.template, blocks, strict=True):
                allowed = table >= self.counter.arithmetic.lenient(self.ranking.floor)
                allowed[own] = False
                if not self.goal.condensed:
                    allowed[[itemset == required for itemset in block]] = False  # those steps lead to other seeds
                parts.append(csr_array((table[allowed] * slack, np.nonzero(allowed)), table.shape))
        spread = csr_array((np.ones(len(growing)), (growing, np.arange(len(growing)))), (len(itemsets), len(growing)))
        return [(spread @ vstack(parts, "csr")).sorted_indices() for parts in blocks]

    def parts_known(self, children: Ids, known: Ids) -> Mask:
        """Tell which patterns have all their parts with one item less in `known`, where those are in this space."""
        owners, parts = [np.zeros(0, np.int64)], [known[:0]]
        for position, required in enumerate(self.space.template):
            itemsets, places = self.catalogue.distinct(children[:, position])
            smaller = np.full((len(itemsets), max(map(len, itemsets), default=0)), ANYTHING, np.int32)
            for row, itemset in enumerate(itemsets):
                if len(itemset) > len(required) + 1:
                    less = [itemset[:at] + itemset[at + 1 :] for at, item in enumerate(itemset) if item not in required]
                    smaller[row, : len(less)] = [self.catalogue.numbers.get(part, -1) for part in less]
            owner, which = np.nonzero(smaller[places] != ANYTHING)
            parts.append(children[owner])
            parts[-1][:, position] = smaller[places[owner], which]
            owners.append(owner)
        complete = np.ones(len(children), bool)
        complete[np.concatenate(owners)[find_rows(np.concatenate(parts), known) < 0]] = False
        return complete


def _stacked(batch: Sequence[tuple[Array, Ids, Floats]]) -> tuple[Array, Ids, Floats]:
    parents, children, bounds = map(np.concatenate, zip(*batch, strict=True))
    return parents, children, bounds
