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
from tspmg_neo4j.search.ranking import CrowdedError, Ranking
from tspmg_neo4j.search.space import Seeds, Space

_BATCHES, _LEAST_BATCH = 6, 128  # in which the k best patterns are grown
_WORTH_A_BATCH = 1.05  # once a batch raises the floor by less, the rest are grown together
_WORTH_JUDGING = 4096  # patterns
_LEVELS_TO_COME = 3  # the forecast assumes so many more like the next
_TELLING_LEVEL = 4096  # a smaller level's work is mostly fixed cost


class Growth:
    """Holds the patterns of one space that reached the floor, and grows them."""

    def __init__(self, counter: Counter, space: Space, seeds: Sequence[Seeds], ranking: Ranking, goal: Goal) -> None:
        self.counter, self.space, self.seeds, self.ranking, self.goal = counter, space, seeds, ranking, goal
        self._candidates = Candidates(counter, space, seeds, ranking, goal)
        self.grows = goal.max_items > 1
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
        ranking, goal = self.ranking, self.goal
        best_first = ranking.k and not (ranking.scorer or goal.condensed)
        grown, grown_supports = np.zeros((0, self.counter.length + 1), np.int32), np.zeros(0, np.int64)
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
            grows = self.grows and len(level)
            outgrown = self._grow(level, supports, grown, grown_supports) if grows else np.zeros(len(level), bool)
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
        outgrown, started = np.zeros(len(level), bool), self.counter.clock.work
        for parents, children, bounds in self._candidates.batches(level, known, known_supports):
            hopeful = self.ranking.reachable(children, bounds)
            parents, children = parents[hopeful], children[hopeful]
            once, copies = distinct_rows(children)
            children = children[once]
            places = find_rows(children, known) if self.goal.condensed else np.full(len(children), -1)
            fresh = np.flatnonzero(places < 0)
            if not self.goal.closures:
                fresh = fresh[self._candidates.parts_known(children[fresh], known)]
            supports = np.where(places < 0, 0, known_supports[places])
            supports[fresh] = self.counter.supports(self.ranking.catalogue.itemsets, children[fresh])
            self.add(*self._reachable(children[fresh], supports[fresh]))
            work_each = (self.counter.clock.work - started) / max(len(level), _TELLING_LEVEL)
            self.counter.clock.forecast(_LEVELS_TO_COME * work_each * self._waiting)
            if self.goal.maximal:
                outgrown[parents[supports[copies] >= self.ranking.least]] = True
            elif self.goal.closed:
                same = self.counter.arithmetic.least_equal(level_supports[parents])
                outgrown[parents[supports[copies] >= same]] = True
        return outgrown

    def _reachable(self, patterns: Ids, supports: Array) -> tuple[Ids, Array]:
        reachable = self.ranking.reachable(patterns, supports)
        return patterns[reachable], supports[reachable]

    def _check_room(self, count: int) -> None:
        if count > limits.MAX_CANDIDATES:
            raise CrowdedError(f"The search would have to hold more than {limits.MAX_CANDIDATES:,} patterns.")
