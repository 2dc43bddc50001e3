"""Branch and bound over the patterns that have one seed at each position, from left to right."""

from dataclasses import dataclass

import numpy as np

from tspmg_neo4j.runtime.arrays import Array, Ids
from tspmg_neo4j.search.growth import Growth

_FIRST_WAVE = 64  # prefixes
_MOST_BLOCKS = 64  # in a wave
_WAVE_EXTENSIONS = 1 << 21
_STALE = 2  # by this factor the floor may rise above the one that the space was narrowed for
_WORTH_JUDGING = 256  # prefixes


@dataclass(frozen=True)
class _Wave:
    started: float  # the work counted before it
    bounds: Array  # of its prefixes
    waiting: Array  # the bounds of those that come after it


class PrefixSearch:
    """Extends the most promising prefixes in waves of parallel tasks, each wave under the floor as it then is."""

    def __init__(self, growth: Growth, distinct: bool) -> None:
        """The patterns that reach the floor go to `growth`. If `distinct`, no two positions hold related items."""
        self.growth = growth
        self.distinct = distinct
        self.beam = growth.goal.beam
        self.counter = growth.counter
        self.space = growth.space
        self.ranking = growth.ranking
        self.columns = self.counter.share(self.space.matrices, self.space.upper.ahead)
        self.numbers = [np.zeros(len(matrix.labels), np.int32) for matrix in self.space.matrices]
        for numbers, seeds in zip(self.numbers, growth.seeds, strict=True):
            numbers[seeds.columns] = seeds.numbers
        self.first_floor = self.ranking.floor
        self.has_floor = not self.ranking.k or bool(self.ranking.last_score)
        self.waves: list[_Wave] = []  # under way, one for each depth

    def run(self) -> bool:
        """Return whether the search is complete. It stops where narrowing the space again would save more."""
        if self.counter.length == 0:
            return self._descend(np.zeros((1, 0), np.int32), np.full(1, np.inf))
        first = self.growth.seeds[0].columns
        return self._descend(first[:, None].astype(np.int32), self.space.upper.columns[0][first])

    def _descend(self, prefixes: Ids, bounds: Array) -> bool:
        """Search below `prefixes`, which come in lexicographic order."""
        counter = self.counter
        ranking = self.ranking
        depth = prefixes.shape[1]
        bounds = np.minimum(bounds, counter.total * counter.arithmetic.slack)
        rest = sum(max(1, len(required)) for required in self.space.template[depth:])
        pending = np.argsort(-bounds, kind="stable")
        if ranking.scorer and depth >= 2 and len(pending) > _WORTH_JUDGING and not self.growth.grows:
            pending = pending[ranking.scorer.spares(self._patterns(prefixes[pending]))]
        fanout = len(self.growth.seeds[depth].columns)  # the extensions to expect of a prefix: at first, all
        block = counter.block_size(fanout)
        sifted_for = None  # the last row of the ranking when `pending` was last held against it
        number = 0
        while True:
            # Waves do not depend on the threads at hand, so neither do the floor and the work that is counted.
            size = block * min(2 + number // 4 * 2, _MOST_BLOCKS)
            last_row = ranking.patterns[-1:].tolist()
            if last_row != sifted_for:
                sifted_for = last_row
                pending = pending[ranking.reachable(self._patterns(prefixes[pending]), bounds[pending], rest)]
            if not len(pending):
                return True
            if not self.beam and ranking.floor > _STALE * self.first_floor and len(pending) > 2 * size:
                return False
            # The first wave is small, because its task is to set a floor for the others.
            taken = size if self.has_floor else min(size, max(_FIRST_WAVE, (ranking.k or 0) // 2))
            taken = min(taken, _WAVE_EXTENSIONS // fanout + 1)
            wave = np.sort(pending[: self.beam or taken])
            pending = pending[:0] if self.beam else pending[taken:]
            self.waves.append(_Wave(counter.clock.work, bounds[wave], bounds[pending]))
            longer, values = self._extend(prefixes[wave])
            fanout = len(longer) // len(wave) + 1
            if depth == counter.length:
                patterns = self._patterns(longer)
                reachable = ranking.reachable(patterns, values)
                self.growth.add(patterns[reachable], values[reachable])
                self.has_floor = True
                counter.clock.forecast(self._work_to_go())
            elif not self._descend(longer, values):
                return False
            self.waves.pop()
            number += 1

    def _extend(self, prefixes: Ids) -> tuple[Ids, Array]:
        depth = prefixes.shape[1]
        floor = self.ranking.floor
        columns = self.growth.seeds[depth].columns
        columns = columns[self.space.upper.columns[depth][columns] >= self.counter.arithmetic.lenient(floor)]
        longer, values = self.counter.extend(self.columns, prefixes, columns, floor)
        if self.distinct:
            items = [matrix.labels[column] for matrix, column in zip(self.space.matrices, longer.T, strict=False)]
            fresh = np.ones(len(longer), bool)
            for earlier in items[:-1]:
                fresh &= ~self.growth.goal.hierarchy.related(earlier, items[-1])
            longer = longer[fresh]
            values = values[fresh]
        return longer, values

    def _work_to_go(self) -> float:
        """Scale each wave's work so far by how far the waiting bounds stand above the floor, against its own."""
        floor = self.ranking.floor
        work = 0.0
        for wave in reversed(self.waves):
            own = np.maximum(wave.bounds - floor, 0).sum()
            waiting = np.maximum(wave.waiting - floor, 0).sum()
            if 0 < own < np.inf:
                spent = self.counter.clock.work - wave.started
                work += (spent + work) * (waiting / own)
        return work

    def _patterns(self, prefixes: Ids) -> Ids:
        patterns = np.empty_like(prefixes)
        for position, columns in enumerate(prefixes.T):
            patterns[:, position] = self.numbers[position][columns]
        return patterns
