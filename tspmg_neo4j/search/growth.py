"""From patterns of seeds to patterns of whole itemsets, one item at a time.

Support only falls as a pattern grows, so a larger pattern is counted only once all its parts have reached the floor.
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array, vstack

from tspmg_neo4j import limits
from tspmg_neo4j.arrays import Array, Floats, Ids, Mask
from tspmg_neo4j.counting.counter import Counter
from tspmg_neo4j.counting.holdings import Itemset
from tspmg_neo4j.errors import TooLargeError
from tspmg_neo4j.hashing import distinct_rows, find_rows
from tspmg_neo4j.search.catalogue import ANYTHING
from tspmg_neo4j.search.constraints import joined
from tspmg_neo4j.search.ranking import Ranking
from tspmg_neo4j.search.space import Seeds, Space

_BATCHES, _LEAST_BATCH = 6, 128  # in which the k best patterns are grown
_WORTH_A_BATCH = 1.05  # once a batch raises the floor by less, the rest are grown together
_WORTH_JUDGING = 4096  # patterns
_LEVELS_TO_COME = 3  # the forecast assumes so many more like the next
_TELLING_LEVEL = 4096  # a smaller level's time is mostly fixed cost
_JOIN_ENTRIES = 1 << 21  # looked at to make one batch of candidates


class CrowdedError(TooLargeError):
    """Too many patterns reach the floor."""


@dataclass(frozen=True)
class Goal:
    """How far patterns grow, and which of them are offered as rows."""

    max_items: int
    closed: bool = False
    maximal: bool = False
    leaps: bool = False  # an itemset takes at once the items that always come with it
    beam: int | None = None  # if set, only so many prefixes or patterns are followed at each step

    @property
    def condensed(self) -> bool:
        """Whether a pattern is a row only once the larger ones have been seen."""
        return self.closed or self.maximal


class Growth:
    """Holds the patterns of one space that reached the floor, and grows them."""

    def __init__(self, counter: Counter, space: Space, seeds: Sequence[Seeds], ranking: Ranking, goal: Goal) -> None:
        self.counter, self.space, self.seeds, self.ranking, self.goal = counter, space, seeds, ranking, goal
        self.catalogue = ranking.catalogue
        self.grows = goal.max_items > 1
        self._found: list[tuple[Ids, Array]] = []  # not yet grown
        self._unjudged: list[tuple[Ids, Array]] = []  # not yet offered, as each call of a judge has its price

    def add(self, patterns: Ids, supports: Array) -> None:
        """Take in patterns, all of which reach the floor."""
        if not self.goal.condensed:
            self._unjudged.append((patterns, supports))
            if not self.ranking.judge or sum(len(part) for part, _ in self._unjudged) > _WORTH_JUDGING:
                self._offer()
        if self.grows or self.goal.condensed:
            self._found.append((patterns, supports))
        if sum(len(supports) for _, supports in self._found) > limits.MAX_CANDIDATES:
            self._found = [self._reachable(*part) for part in self._found]
            self._check_room(sum(len(supports) for _, supports in self._found))

    def run(self) -> None:
        """Grow the best patterns first where their supports raise the floor, and else a whole level at a time."""
        ranking, goal = self.ranking, self.goal
        best_first = ranking.k and not (ranking.judge or goal.condensed)
        grown, grown_supports = np.zeros((0, self.counter.length + 1), np.int32), np.zeros(0, np.int64)
        seconds_each = 0.0
        self._offer()
        while self._found:
            level, supports = self._reachable(*map(np.concatenate, zip(*self._found, strict=True)))
            once, floor = distinct_rows(level)[0], ranking.floor
            once = once[np.argsort(-supports[once], kind="stable")]
            now, later = np.split(once, [max(_LEAST_BATCH, (ranking.k or 0) // _BATCHES) if best_first else len(once)])
            self._found = [(level[later], supports[later])] if len(later) else []
            level, supports = level[now], supports[now]
            grown, grown_supports = self._reachable(grown, grown_supports)
            grown, grown_supports = np.concatenate([grown, level]), np.r_[grown_supports, supports]
            self._check_room(len(grown))
            level, supports = level[: goal.beam], supports[: goal.beam]
            self.counter.crew.check(_LEVELS_TO_COME * len(level) * seconds_each)
            started, grows = time.monotonic(), self.grows and len(level)
            outgrown = self._grow(level, supports, grown, grown_supports) if grows else np.zeros(len(level), bool)
            seconds_each = (time.monotonic() - started) / max(len(level), _TELLING_LEVEL)
            best_first = best_first and ranking.floor > _WORTH_A_BATCH * floor
            if goal.condensed:
                ranking.offer(level[~outgrown], supports[~outgrown])

        self._offer()

    def _offer(self) -> None:
        if self._unjudged:
            self.ranking.offer(*self._reachable(*map(np.concatenate, zip(*self._unjudged, strict=True))))
            self._unjudged = []

    def _grow(self, level: Ids, level_supports: Array, known: Ids, known_supports: Array) -> Mask:
        """Count the patterns one step larger than those of `level`. Return which of `level` that rules out as rows."""
        outgrown = np.zeros(len(level), bool)
        for parents, children, bounds in self._candidates(level, known, known_supports):
            hopeful = self.ranking.reachable(children, bounds)
            parents, children = parents[hopeful], children[hopeful]
            once, copies = distinct_rows(children)
            children = children[once]
            places = find_rows(children, known) if self.goal.condensed else np.full(len(children), -1)
            fresh = np.flatnonzero(places < 0)
            if not self.goal.leaps:
                fresh = fresh[self._parts_known(children[fresh], known)]
            supports = np.where(places < 0, 0, known_supports[places])
            supports[fresh] = self.counter.supports(self.catalogue.itemsets, children[fresh])
            self.add(*self._reachable(children[fresh], supports[fresh]))
            if self.goal.maximal:
                outgrown[parents[supports[copies] >= self.ranking.least]] = True
            elif self.goal.closed:
                same = level_supports[parents] if self.counter.routes.whole else level_supports[parents] * (1 - 2e-10)
                outgrown[parents[supports[copies] >= same]] = True
        return outgrown

    def _candidates(self, level: Ids, known: Ids, known_supports: Array) -> Iterator[tuple[Array, Ids, Floats]]:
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
                (known_supports[seeded] * self.counter.routes.slack, (context_of[: len(columns)], columns)),
                (len(distinct), len(items)),
            )
            context_of, rows = context_of[len(columns) :], rows[parents]
            work = np.cumsum(np.diff(step.indptr)[rows] + np.diff(siblings.indptr)[context_of])
            cuts = np.unique(np.r_[np.searchsorted(work, np.arange(0, work[-1], _JOIN_ENTRIES)), len(work)])
            for start, stop in pairwise(cuts):
                self.counter.crew.check()
                both = step[rows[start:stop]].minimum(siblings[context_of[start:stop]]).tocoo()
                pairs, pair_of = np.unique(rows[start + both.row] * len(items) + both.col, return_inverse=True)
                row, column = np.divmod(pairs, len(items))
                larger = [joined(itemsets[r], [item]) for r, item in zip(row, items[column].tolist(), strict=True)]
                if self.goal.leaps and larger:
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
        items[seeds.numbers] = self.space.layers[position].labels[seeds.columns]
        return items

    def _steps(self, itemsets: Sequence[Itemset], items: Array) -> list[csr_array]:
        """Return for each position an itemset × item matrix: a bound on adding the item, if that may be done."""
        growing = np.flatnonzero([len(itemset) < self.goal.max_items for itemset in itemsets])
        places, slack = {item: place for place, item in enumerate(items.tolist())}, self.counter.routes.slack
        blocks: list[list[csr_array]] = [[csr_array((0, len(items)))] for _ in self.space.template]
        wanted, done = [itemsets[index] for index in growing.tolist()], 0
        for tables in self.counter.holdings.companions(wanted, items, self.space.envelope.weights, self.counter.crew):
            block, done = wanted[done : done + tables.shape[1]], done + tables.shape[1]
            cells = [(row, places[item]) for row, itemset in enumerate(block) for item in itemset if item in places]
            own = tuple(np.array(cells, np.int64).reshape(-1, 2).T)
            for table, required, parts in zip(tables, self.space.template, blocks, strict=True):
                allowed = table >= self.counter.routes.lenient(self.ranking.floor)
                allowed[own] = False
                if not self.goal.condensed:
                    allowed[[itemset == required for itemset in block]] = False  # those steps lead to other seeds
                parts.append(csr_array((table[allowed] * slack, np.nonzero(allowed)), table.shape))
        spread = csr_array((np.ones(len(growing)), (growing, np.arange(len(growing)))), (len(itemsets), len(growing)))
        return [(spread @ vstack(parts, "csr")).sorted_indices() for parts in blocks]

    def _parts_known(self, children: Ids, known: Ids) -> Mask:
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

    def _reachable(self, patterns: Ids, supports: Array) -> tuple[Ids, Array]:
        reachable = self.ranking.reachable(patterns, supports)
        return patterns[reachable], supports[reachable]

    def _check_room(self, count: int) -> None:
        if count > limits.MAX_CANDIDATES:
            raise CrowdedError(f"The search would have to hold more than {limits.MAX_CANDIDATES:,} patterns.")


def _stacked(batch: Sequence[tuple[Array, Ids, Floats]]) -> tuple[Array, Ids, Floats]:
    parents, children, bounds = map(np.concatenate, zip(*batch, strict=True))
    return parents, children, bounds
