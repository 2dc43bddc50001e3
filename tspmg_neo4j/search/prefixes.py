"""Branch and bound over the patterns that have one seed at each position, from left to right."""

import time
from collections.abc import Callable, Sequence

import numpy as np

from tspmg_neo4j.arrays import Array, Ids
from tspmg_neo4j.counting.counter import Counter
from tspmg_neo4j.counting.tasks import Block, Stage
from tspmg_neo4j.search.ranking import Ranking
from tspmg_neo4j.search.space import Seeds, Space

_FIRST_WAVE = 64
_STALE = 2  # by this factor the floor may rise above the one that the space was narrowed for


class PrefixSearch:
    """Extends the most promising prefixes in waves of parallel tasks, each wave under the floor as it then is."""

    def __init__(
        self,
        counter: Counter,
        space: Space,
        seeds: Sequence[Seeds],
        ranking: Ranking,
        distinct: bool,
        found: Callable[[Ids, Array], None],
    ) -> None:
        """`found` takes the patterns that reach the floor."""
        self.counter, self.space, self.ranking, self.distinct, self.found = counter, space, ranking, distinct, found
        self.stage = Stage(space.layers, space.envelope.ahead)
        self.columns = [seed.columns for seed in seeds]
        self.shared_stage = counter.crew.share(self.stage)
        self.numbers = [np.zeros(len(layer.labels), np.int32) for layer in space.layers]
        for numbers, seed in zip(self.numbers, seeds, strict=True):
            numbers[seed.columns] = seed.numbers
        self.started, self.done, self.first_floor = time.monotonic(), 0.0, ranking.floor

    def run(self) -> bool:
        """Return whether the search is complete. It stops where narrowing the space again would save more."""
        if self.counter.length == 0:
            return self._descend(np.zeros((1, 0), np.int32), np.full(1, np.inf), 1.0)
        first = self.columns[0]
        return self._descend(first[:, None].astype(np.int32), self.space.envelope.bounds[0][first], 1.0)

    def _descend(self, prefixes: Ids, bounds: Array, share: float) -> bool:
        """Search below `prefixes`, which come in lexicographic order and make up `share` of all the work."""
        counter, depth = self.counter, prefixes.shape[1]
        bounds = np.minimum(bounds, counter.total * counter.routes.slack)
        rest = sum(max(1, len(required)) for required in self.space.template[depth:])
        pending, floor = np.argsort(-bounds, kind="stable"), None
        size = counter.block_size(len(self.columns[depth])) * counter.crew.hands
        while True:
            if floor != (floor := (self.ranking.floor, self.ranking.patterns[-1:].tobytes())):
                pending = pending[self.ranking.reachable(self._patterns(prefixes[pending]), bounds[pending], rest)]
            if not len(pending):
                self.done += share
                return True
            if self.ranking.floor > _STALE * self.first_floor and len(pending) > 2 * size:
                return False
            # The first wave is small, because its task is to set a floor for the others.
            taken = (
                size
                if self.done or not self.ranking.k or self.ranking.last_score
                else min(size, max(_FIRST_WAVE, self.ranking.k // 2))
            )
            wave, pending = np.sort(pending[:taken]), pending[taken:]
            # A last extension costs the same for each prefix. Above that, a higher bound has more below it.
            now, later = (len(part) if depth == counter.length else bounds[part].sum() for part in (wave, pending))
            part = now / (now + later)
            longer, values = self._extend(prefixes[wave])
            if depth == counter.length:
                patterns = self._patterns(longer)
                reachable = self.ranking.reachable(patterns, values)
                self.found(patterns[reachable], values[reachable])
                self.done += share * part
            elif not self._descend(longer, values, share * part):
                return False
            share *= 1 - part
            counter.crew.check((time.monotonic() - self.started) * (1 / max(self.done, 1e-12) - 1))

    def _extend(self, prefixes: Ids) -> tuple[Ids, Array]:
        depth, floor = prefixes.shape[1], self.ranking.floor
        columns = self.columns[depth]
        columns = columns[self.space.envelope.bounds[depth][columns] >= self.counter.routes.lenient(floor)]
        cuts = self.counter.cut(self.stage, prefixes, len(columns))
        blocks = [Block(prefixes[cut], columns, floor) for cut in cuts]
        outcomes = self.counter.extend(self.shared_stage, blocks)
        longer = np.concatenate(
            [
                np.column_stack([block.prefixes[parents], columns.astype(np.int32)])
                for block, (parents, columns, _) in zip(blocks, outcomes, strict=True)
            ]
        )
        values = np.concatenate([values for _, _, values in outcomes])
        if self.distinct:
            *earlier, last = (layer.labels[column] for layer, column in zip(self.space.layers, longer.T, strict=False))
            fresh = np.logical_and.reduce([np.ones(len(last), bool), *(items != last for items in earlier)])
            longer, values = longer[fresh], values[fresh]
        return longer, values

    def _patterns(self, prefixes: Ids) -> Ids:
        patterns = np.empty_like(prefixes)
        for position, columns in enumerate(prefixes.T):
            patterns[:, position] = self.numbers[position][columns]
        return patterns
