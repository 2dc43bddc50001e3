"""Branch and bound over the patterns that have one seed at each position, from left to right."""

import time
from collections.abc import Callable, Sequence

import numpy as np

from tspmg_neo4j.arrays import Array, Ids
from tspmg_neo4j.counting.counter import Counter
from tspmg_neo4j.counting.flows import Block, Stage
from tspmg_neo4j.search.ranking import Ranking
from tspmg_neo4j.search.space import Seeds, Space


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
        self.stage = Stage(space.layers, [seed.columns for seed in seeds], space.envelope.ahead)
        self.shared_stage = counter.crew.share(self.stage)
        self.numbers = [np.zeros(len(layer.labels), np.int32) for layer in space.layers]
        for numbers, seed in zip(self.numbers, seeds, strict=True):
            numbers[seed.columns] = seed.numbers
        self.started, self.done = time.monotonic(), 0.0

    def run(self) -> None:
        if self.counter.length == 0:
            self._descend(np.zeros((1, 0), np.int32), np.full(1, np.inf), 1.0)
        else:
            first = self.stage.live[0]
            self._descend(first[:, None].astype(np.int32), self.space.envelope.bounds[0][first], 1.0)

    def _descend(self, prefixes: Ids, bounds: Array, share: float) -> None:
        """Search below `prefixes`, which come in lexicographic order and make up `share` of all the work."""
        counter, depth = self.counter, prefixes.shape[1]
        bounds = np.minimum(bounds, counter.total * counter.routes.slack)
        rest = sum(max(1, len(required)) for required in self.space.template[depth:])
        pending, floor = np.argsort(-bounds, kind="stable"), None
        size = counter.block_size(self.stage, depth) * counter.crew.hands
        while True:
            if floor != (floor := (self.ranking.floor, self.ranking.patterns[-1:].tobytes())):
                pending = pending[self.ranking.reachable(self._patterns(prefixes[pending]), bounds[pending], rest)]
            if not len(pending):
                self.done += share
                return
            wave = np.sort(pending[:size])
            # A last extension costs the same for each prefix. Above that, a higher bound has more below it.
            part = len(wave) / len(pending) if depth == counter.length else bounds[wave].sum() / bounds[pending].sum()
            longer, values = self._extend(prefixes[wave])
            if depth == counter.length:
                patterns = self._patterns(longer)
                reachable = self.ranking.reachable(patterns, values)
                self.found(patterns[reachable], values[reachable])
                self.done += share * part
            else:
                self._descend(longer, values, share * part)
            pending, share = pending[size:], share * (1 - part)
            counter.crew.check((time.monotonic() - self.started) * (1 / max(self.done, 1e-12) - 1))

    def _extend(self, prefixes: Ids) -> tuple[Ids, Array]:
        blocks = [Block(prefixes[cut], self.ranking.floor) for cut in self.counter.cut(self.stage, prefixes)]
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
