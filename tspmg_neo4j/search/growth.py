"""From patterns of seeds to patterns of whole itemsets, one item at a time.

Support only falls as a pattern grows, so a larger pattern is counted only once all its parts have reached the floor.
"""

from collections.abc import Sequence

import numpy as np

from tspmg_neo4j import limits
from tspmg_neo4j.counting.counter import Counter
from tspmg_neo4j.runtime.arrays import Array, Ids, Mask
from tspmg_neo4j.runtime.hashing import distinct_rows, find_rows
from tspmg_neo4j.search.candidates import Candidates
from tspmg_neo4j.search.constraints import Goal
from tspmg_neo4j.search.descendants import Descendants
from tspmg_neo4j.search.ranking import CrowdedError, Ranking
from tspmg_neo4j.search.space import Seeds, Space

_BATCHES = 6  # in which the k best patterns are grown
_LEAST_BATCH = 128
_WORTH_A_BATCH = 1.05  # once a batch raises the floor by less, the rest are grown together
_WORTH_JUDGING = 4096  # patterns
_LEVELS_TO_COME = 3  # the forecast assumes so many more like the next
_TELLING_LEVEL = 4096  # a smaller level's work is mostly fixed cost


class Growth:
    """Holds the patterns of one space that reached the floor, and grows them."""

    def __init__(
        self,
        counter: Counter,
        space: Space,
        seeds: Sequence[Seeds],
        ranking: Ranking,
        goal: Goal,
        descendants: Descendants | None,
    ) -> None:
        """With `descendants`, a closed or maximal row must also not be outgrown by those."""
        self.counter = counter
        self.space = space
        self.seeds = seeds
        self.ranking = ranking
        self.goal = goal
        self.grows = goal.max_items > 1
        self._descendants = descendants
        self._candidates = Candidates(counter, space, seeds, ranking, goal)
        self._found: list[tuple[Ids, Array]] = []  # not yet grown
        self._unjudged: list[tuple[Ids, Array]] = []  # not yet offered, as each call of a scorer has its price

    def add(self, patterns: Ids, supports: Array) -> None:
        """Take in patterns, all of which reach the floor."""
        if not self.goal.condensed:
            self._unjudged.append((patterns, supports))
            if not self.ranking.scorer or sum(len(part) for part, _ in self._unjudged) > _WORTH_JUDGING:
                self._offer()
        if self.grows or self.goal.condensed:
            self._found.append((patterns, supports))
        if self._waiting > limits.MAX_CANDIDATES:
            self._found = [self._reachable(*part) for part in self._found]
            self._check_room(self._waiting)

    @property
    def _waiting(self) -> int:
        return sum(len(supports) for _, supports in self._found)

    def run(self) -> None:
        """Grow the best patterns first where their supports raise the floor, and else a whole level at a time."""
        ranking = self.ranking
        goal = self.goal
        best_first = bool(ranking.k) and not (ranking.scorer or goal.condensed)
        batch = max(_LEAST_BATCH, (ranking.k or 0) // _BATCHES)
        known = np.zeros((0, self.counter.length + 1), np.int32)
        known_supports = np.zeros(0, np.int64)
        self._offer()
        while self._found:
            floor = ranking.floor
            level, supports = self._next_level(batch if best_first else None)
            known, known_supports = self._pooled([(known, known_supports), (level, supports)])
            self._check_room(len(known))
            level = level[: goal.beam]
            supports = supports[: goal.beam]
            outgrown = np.zeros(len(level), bool)
            if self.grows and len(level):
                outgrown = self._grow(level, supports, known, known_supports)
            if goal.condensed:
                self._offer_condensed(level[~outgrown], supports[~outgrown])
            if ranking.floor <= _WORTH_A_BATCH * floor:
                best_first = False
        self._offer()

    def _next_level(self, most: int | None) -> tuple[Ids, Array]:
        """Take the best of the patterns that wait to be grown, or all, in order of support."""
        patterns, supports = self._pooled(self._found)
        once, _ = distinct_rows(patterns)
        order = once[np.argsort(-supports[once], kind="stable")]
        now, later = np.split(order, [most or len(order)])
        self._found = [(patterns[later], supports[later])] if len(later) else []
        return patterns[now], supports[now]

    def _offer(self) -> None:
        if self._unjudged:
            self.ranking.offer(*self._pooled(self._unjudged))
            self._unjudged = []

    def _offer_condensed(self, patterns: Ids, supports: Array) -> None:
        """Offer the patterns that no added item outgrows, unless a descendant does."""
        hierarchy = self.goal.hierarchy
        catalogue = self.ranking.catalogue
        if self.goal.closures and not hierarchy.flat:
            itemsets, places = catalogue.distinct(patterns)
            patterns = catalogue.add(map(hierarchy.narrowest, itemsets))[places]
        if self._descendants:
            kept = ~self._descendants.outgrow(patterns, self._outgrowing(supports))
            patterns = patterns[kept]
            supports = supports[kept]
        self.ranking.offer(patterns, supports)

    def _outgrowing(self, supports: Array) -> Array:
        """Return the least support with which a larger pattern keeps each of these from being a row."""
        if self.goal.maximal:
            return np.full(len(supports), self.ranking.least)
        return self.counter.arithmetic.least_equal(supports)

    def _grow(self, level: Ids, level_supports: Array, known: Ids, known_supports: Array) -> Mask:
        """Count the patterns one step larger than those of `level`. Return which of `level` that rules out as rows."""
        clock = self.counter.clock
        started = clock.work
        outgrown = np.zeros(len(level), bool)
        for parents, children, bounds in self._candidates.batches(level, known, known_supports):
            hopeful = self.ranking.reachable(children, bounds)
            parents = parents[hopeful]
            children = children[hopeful]
            once, copies = distinct_rows(children)
            children = children[once]
            places = find_rows(children, known) if self.goal.condensed else np.full(len(children), -1)
            fresh = np.flatnonzero(places < 0)
            if not self.goal.closures:
                fresh = fresh[self._candidates.parts_known(children[fresh], known)]
            supports = np.where(places < 0, 0, known_supports[places])
            supports[fresh] = self.counter.supports(self.ranking.catalogue.itemsets, children[fresh])
            self.add(*self._reachable(children[fresh], supports[fresh]))
            work_each = (clock.work - started) / max(len(level), _TELLING_LEVEL)
            clock.forecast(_LEVELS_TO_COME * work_each * self._waiting)
            if self.goal.condensed:
                outgrowing = supports[copies] >= self._outgrowing(level_supports[parents])
                outgrown[parents[outgrowing]] = True
        return outgrown

    def _pooled(self, parts: Sequence[tuple[Ids, Array]]) -> tuple[Ids, Array]:
        """Join batches of patterns and their supports, less those that the floor has passed since."""
        patterns, supports = zip(*parts, strict=True)
        return self._reachable(np.concatenate(patterns), np.concatenate(supports))

    def _reachable(self, patterns: Ids, supports: Array) -> tuple[Ids, Array]:
        reachable = self.ranking.reachable(patterns, supports)
        return patterns[reachable], supports[reachable]

    def _check_room(self, count: int) -> None:
        if count > limits.MAX_CANDIDATES:
            raise CrowdedError(f"The search would have to hold more than {limits.MAX_CANDIDATES:,} patterns.")
