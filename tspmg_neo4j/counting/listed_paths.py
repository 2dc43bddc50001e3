"""Paths as a list, such as a sample. A state is one path or sequence, and weight never leaves it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce

import numpy as np
from scipy.sparse import csr_array

from tspmg_neo4j.counting.adjacency import scatter
from tspmg_neo4j.counting.arithmetic import EXACT_IN_FLOATS, Arithmetic
from tspmg_neo4j.counting.flows import MOST_PREFIXES, Flow, Part, carry_listed, score_listed
from tspmg_neo4j.counting.paths import Paths
from tspmg_neo4j.counting.tasks import Task
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, Offsets

_AT_ONCE = 1 << 15  # paths that are carried together
_ROOM = 1 << 20  # the entries of their flow


@dataclass(frozen=True, eq=False)
class ListedPaths(Paths):
    holders: Ids  # [position, state] → holder
    _pair_matrices: dict[int, csr_array] = field(default_factory=dict, init=False)  # position → holder × holder

    block_prefixes = 4096
    flow_cost = 7
    holds_flows = False

    @classmethod
    def of(cls, holders: Ids, weights: Floats) -> "ListedPaths":
        ones = np.ones(len(weights))
        return cls([weights] + [ones] * (len(holders) - 1), holders)

    @classmethod
    def of_factors(cls, holders: Ids, factor: Callable[[int], Floats]) -> "ListedPaths":
        """Weigh each path by the product of a `factor` for each position. Keep them apart if floats would round it."""
        weights = np.ones(holders.shape[1])
        with np.errstate(over="ignore"):
            for position in range(len(holders)):
                weights *= factor(position)
        if weights.max(initial=0) < EXACT_IN_FLOATS:
            return cls.of(holders, weights)
        return cls([factor(position) for position in range(len(holders))], holders)

    @property
    def size(self) -> int:
        return self.states

    @property
    def copies(self) -> int:
        return len(self.holders)

    def at(self, position: int, by_holder: Array) -> Array:
        return by_holder[self.holders[position]]

    def to_holders(self, position: int, by_state: Array, holders: int) -> Floats:
        sums = np.zeros(holders)
        scatter(self.holders[position], np.asarray(by_state, np.float64), sums=sums)
        return sums

    def uses(self, holders: int) -> Offsets:
        return np.bincount(self.holders.ravel(), minlength=holders)

    def carry(self, hop: int, values: Array, *, backward: bool = False) -> Array:
        return values

    def of_hop(self, hop: int, sizes: Sequence[Offsets], arithmetic: Arithmetic) -> Paths:
        weights = np.ones(self.states)
        for position, factor in enumerate(self.factors):
            weights *= factor
            if position not in (hop, hop + 1):
                weights *= self.at(position, sizes[position])
        return ListedPaths.of(self.holders[hop : hop + 2], weights)

    def carried(self, rows: csr_array, position: int) -> csr_array:
        if position not in self._pair_matrices:
            ends = self.holders[position], self.holders[1 - position]
            self._pair_matrices[position] = csr_array((self.factors[0] * self.factors[1], ends), (rows.shape[1],) * 2)
        return rows @ self._pair_matrices[position]

    def listed(self, x: Sequence[Floats], most: int, halt: Array) -> tuple[Ids, Floats]:
        weights = reduce(np.multiply, x)
        states = np.flatnonzero(weights)[:most].astype(np.int32)
        return np.tile(states, (len(x), 1)), weights[states]

    def scores(self, task: Task, *, simple: bool) -> Array:
        return task.scores(partial(self._score, task))

    def _score(self, task: Task, halt: Array, part: Part, scores: Array) -> None:
        """Listed paths do not meet, so take them a few at a time through all levels, while their flows are cached."""
        room = min(max(task.rooms, default=0), _ROOM) + MOST_PREFIXES + 1
        spares = [Flow.with_room(_AT_ONCE, room, task.dtype) for _ in range(2)]
        opening = Flow.opening(_AT_ONCE, task.dtype)
        start = part.start
        count = _AT_ONCE
        while start < part.stop and not halt[0]:
            count = min(count, part.stop - start)
            flow = opening
            for position, level in enumerate(task.levels):
                states = slice(start, start + count)
                here = flow, self.holders[position, states], level._replace(factor=level.factor[states])
                if position < len(task.rooms):
                    flow = spares[position % 2]
                    flow.spans[:count] = 0
                    count = int(carry_listed(*here, halt, Part(0, count, 0), out=flow))  # as many as had room
            score_listed(*here, halt, Part(0, count, 0), scores=scores)
            start += count
