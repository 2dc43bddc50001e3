"""Paths as a list, such as a sample. A state is one path or sequence, and weight never leaves it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from tspmg_neo4j.counting.adjacency import scatter
from tspmg_neo4j.counting.arithmetic import Arithmetic
from tspmg_neo4j.counting.flows import MOST_PREFIXES, Flow, Part, carry_listed, score_listed
from tspmg_neo4j.counting.paths import Paths
from tspmg_neo4j.counting.tasks import Task
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, Offsets

_AT_ONCE, _ROOM = 1 << 15, 1 << 20  # paths that are carried together, and the entries of their flow


@dataclass(frozen=True, eq=False)
class ListedPaths(Paths):
    holders: Ids  # [position, state] → holder

    block_prefixes, flow_cost, holds_flows = 4096, 7, False

    @classmethod
    def of(cls, holders: Ids, weights: Floats) -> "ListedPaths":
        return cls([weights, *[np.ones(len(weights))] * (len(holders) - 1)], holders)

    @property
    def size(self) -> int:
        return self.states

    @property
    def copies(self) -> int:
        return len(self.holders)

    def at(self, position: int, by_holder: Array) -> Array:
        return by_holder[self.holders[position]]

    def to_holders(self, position: int, by_state: Array, holders: int) -> Floats:
        scatter(self.holders[position], np.asarray(by_state, np.float64), sums=(sums := np.zeros(holders)))
        return sums

    def uses(self, holders: int) -> Offsets:
        return np.bincount(self.holders.ravel(), minlength=holders)

    def carry(self, hop: int, values: Array, *, backward: bool = False) -> Array:
        return values

    def of_hop(self, hop: int, sizes: Sequence[Offsets], arithmetic: Arithmetic) -> Paths:
        weights = self.factors[0].copy()
        for position in {*range(self.length + 1)} - {hop, hop + 1}:
            weights *= self.at(position, sizes[position])
        return ListedPaths.of(self.holders[hop : hop + 2], weights)

    def listed(self, x: Sequence[Floats], most: int, halt: Array) -> tuple[Ids, Floats]:
        weights = np.prod(x, axis=0)
        states = np.flatnonzero(weights)[:most].astype(np.int32)
        return np.tile(states, (len(x), 1)), weights[states]

    def scores(self, task: Task, *, simple: bool) -> Array:
        return task.scores(partial(self._score, task))

    def _score(self, task: Task, halt: Array, part: Part, scores: Array) -> None:
        """Listed paths do not meet, so take them a few at a time through all levels, while their flows are cached."""
        room = min(max(task.rooms, default=0), _ROOM) + MOST_PREFIXES + 1
        spares = [Flow.with_room(_AT_ONCE, room, task.dtype) for _ in range(2)]
        opening, start, at_once = Flow.opening(_AT_ONCE, task.dtype), part.start, _AT_ONCE
        while start < part.stop and not halt[0]:
            flow, count = opening, min(at_once, part.stop - start)
            for position, level in enumerate(task.levels):
                states = slice(start, start + count)
                here = flow, self.holders[position, states], level._replace(factor=level.factor[states])
                if position < len(task.rooms):
                    flow = spares[position % 2]
                    flow.spans[:count] = 0
                    count = int(carry_listed(*here, halt, Part(0, count, 0), out=flow))  # as many as had room
            score_listed(*here, halt, Part(0, count, 0), scores=scores)
            start, at_once = start + count, count
