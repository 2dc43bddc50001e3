"""The patterns, one item larger than those that reached the floor, that may reach it too."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array, vstack

from tspmg_neo4j.counting.counter import Counter
from tspmg_neo4j.counting.index import Itemset
from tspmg_neo4j.runtime import work
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, Mask, batches
from tspmg_neo4j.runtime.hashing import distinct_rows, find_rows
from tspmg_neo4j.search.catalogue import ANYTHING
from tspmg_neo4j.search.constraints import Goal, joined
from tspmg_neo4j.search.hierarchy import FLAT
from tspmg_neo4j.search.ranking import Ranking
from tspmg_neo4j.search.space import Seeds, Space

_JOIN_ENTRIES = 1 << 21  # looked at to make one batch of candidates


class Candidates:
    """Proposes patterns from the ones `known` to have reached the floor, without counting them."""

    def __init__(self, counter: Counter, space: Space, seeds: Sequence[Seeds], ranking: Ranking, goal: Goal) -> None:
        self.counter = counter
        self.space = space
        self.seeds = seeds
        self.ranking = ranking
        self.goal = goal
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
        waiting: list[tuple[Array, Ids, Floats]] = []
        for position in positions:
            step = steps[position]
            parents = np.flatnonzero(np.diff(step.indptr)[places[:, position]])
            if not len(parents):
                continue
            rows = places[parents, position]

            # A sibling is a known pattern that has one seed at this position, and is like the parent elsewhere.
            seeded = seed_items[position] >= 0
            contexts = np.concatenate([known[seeded], level[parents]])
            contexts[:, position] = ANYTHING
            distinct, context_of = distinct_rows(contexts)
            sibling_contexts, parent_contexts = np.split(context_of, [seeded.sum()])
            cells = sibling_contexts, np.searchsorted(items, seed_items[position][seeded])
            bounds = known_supports[seeded] * self.counter.arithmetic.slack
            siblings = csr_array((bounds, cells), (len(distinct), len(items)))

            costs = np.diff(step.indptr)[rows] + np.diff(siblings.indptr)[parent_contexts]
            for batch in batches(costs, _JOIN_ENTRIES):
                both = step[rows[batch]].minimum(siblings[parent_contexts[batch]]).tocoo()
                growing = batch.start + both.row
                children = level[parents[growing]]
                children[:, position] = self._larger(itemsets, rows[growing], items, both.col, position)
                waiting.append((parents[growing], children, both.data))
                if sum(len(part[0]) for part in waiting) > _JOIN_ENTRIES // 4:
                    yield _stacked(waiting)
                    waiting = []
        if waiting:
            yield _stacked(waiting)

    def _larger(self, itemsets: Sequence[Itemset], rows: Array, items: Array, columns: Array, position: int) -> Ids:
        """Return the catalogue number of each of `itemsets[rows]` with the item of its column added."""
        pairs, pair_of = np.unique(rows * len(items) + columns, return_inverse=True)
        pair_rows, pair_columns = np.divmod(pairs, len(items))
        added = items[pair_columns].tolist()
        larger = [joined(itemsets[row], [item]) for row, item in zip(pair_rows, added, strict=True)]
        self.counter.clock.charge(work.PATTERN * len(rows) + work.ITEM * sum(map(len, larger)))
        if self.goal.closures and larger:
            larger = self.space.closures(self.counter, larger, position)
        return self.catalogue.add(larger)[pair_of]

    def _seed_items(self, position: int) -> Ids:
        """Return, by catalogue number, the item by which an itemset is a seed at the position, or -1."""
        items = np.full(len(self.catalogue.itemsets), -1, np.int32)
        seeds = self.seeds[position]
        items[seeds.numbers] = self.space.matrices[position].labels[seeds.columns]
        return items

    def _steps(self, itemsets: Sequence[Itemset], items: Array) -> list[csr_array]:
        """Return for each position an itemset × item matrix: a bound on adding the item, if that may be done."""
        growing = np.flatnonzero([len(itemset) < self.goal.max_items for itemset in itemsets])
        wanted = [itemsets[index] for index in growing.tolist()]
        arithmetic = self.counter.arithmetic
        # A closure holds the ancestors of its items until it becomes a row, so a descendant may join it.
        hierarchy = FLAT if self.goal.closures else self.goal.hierarchy
        blocks: list[list[csr_array]] = [[csr_array((0, len(items)))] for _ in self.space.template]
        done = 0
        for tables in self.counter.companions(wanted, items, dict(enumerate(self.space.upper.weights))):
            block = wanted[done : done + tables.shape[1]]
            done += len(block)
            related = hierarchy.relatives_among(block, items).nonzero()
            for table, required, parts in zip(tables, self.space.template, blocks, strict=True):
                allowed = table >= arithmetic.lenient(self.ranking.floor)
                allowed[related] = False
                if not self.goal.condensed:
                    allowed[[itemset == required for itemset in block]] = False  # those steps lead to other seeds
                parts.append(csr_array((table[allowed] * arithmetic.slack, np.nonzero(allowed)), table.shape))
        spread = csr_array((np.ones(len(growing)), (growing, np.arange(len(growing)))), (len(itemsets), len(growing)))
        return [(spread @ vstack(parts, "csr")).sorted_indices() for parts in blocks]

    def parts_known(self, children: Ids, known: Ids) -> Mask:
        """Tell which patterns have all their parts with one item less in `known`, where those are in this space."""
        parts = [known[:0]]
        owners = [np.zeros(0, np.int64)]  # part → its child
        for position, required in enumerate(self.space.template):
            itemsets, places = self.catalogue.distinct(children[:, position])
            smaller = np.full((len(itemsets), max(map(len, itemsets), default=0)), ANYTHING, np.int32)
            for row, itemset in enumerate(itemsets):
                if len(itemset) > len(required) + 1:
                    less = [itemset[:at] + itemset[at + 1 :] for at, item in enumerate(itemset) if item not in required]
                    smaller[row, : len(less)] = [self.catalogue.numbers.get(subset, -1) for subset in less]
            owner, which = np.nonzero(smaller[places] != ANYTHING)
            part = children[owner]
            part[:, position] = smaller[places[owner], which]
            parts.append(part)
            owners.append(owner)
        missing = find_rows(np.concatenate(parts), known) < 0
        complete = np.ones(len(children), bool)
        complete[np.concatenate(owners)[missing]] = False
        return complete


def _stacked(batch: Sequence[tuple[Array, Ids, Floats]]) -> tuple[Array, Ids, Floats]:
    parents, children, bounds = map(np.concatenate, zip(*batch, strict=True))
    return parents, children, bounds
