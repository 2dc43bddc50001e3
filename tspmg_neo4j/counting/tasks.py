"""The prefix task: carry a block of prefixes along the paths, and score the columns at the next position."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from tspmg_neo4j.counting.adjacency import Adjacency
from tspmg_neo4j.counting.flows import Flow, Level, Part
from tspmg_neo4j.counting.matrices import CountMatrix
from tspmg_neo4j.runtime.arrays import Array, Ids, offsets_of
from tspmg_neo4j.runtime.executor import Executor

_PARTS_PER_THREAD = 2
_MOST_ROOM = 1 << 27  # flow entries, over all parts of a shared task
_MOST_CELLS = 1 << 21  # scores, likewise


@dataclass(frozen=True, eq=False)
class Block:
    """Distinct prefixes in lexicographic order, and which of their extensions are wanted."""

    prefixes: Ids  # [prefix, position] → column
    columns: Array  # ascending
    floor: float = 0  # those that reach this, unless...
    picks: tuple[Array, Array] | None = None  # ...these distinct pairs of a prefix and a place in `columns` are named


class Task:
    """A block, laid out for the kernels in one number type. With an `executor`, its threads share the states."""

    def __init__(
        self,
        block: Block,
        matrices: Sequence[CountMatrix],
        factors: Sequence[Array],
        cuts: Callable[[int], list[int]],
        halt: Array,
        executor: Executor | None,
    ) -> None:
        self.block = block
        self.matrices = matrices
        self.halt = halt
        self.dtype = factors[0].dtype.type
        self._factors = factors
        self._cuts = cuts
        self._executor = executor
        self.levels: list[Level] = []
        self.arriving: list[Ids] = []  # position → the distinct prefixes that arrive there
        self.rooms: list[int] = []  # position → a bound on the entries of the flow that leaves it
        self._walk_the_trie()

    def _walk_the_trie(self) -> None:
        """`nodes` gives each prefix's node at the current depth, and `heads` each node's first prefix."""
        prefixes = self.block.prefixes
        count, depth = prefixes.shape
        nodes = np.zeros(count, np.int64)
        heads = np.zeros(1, np.int64)
        starts_node = np.arange(count) == 0
        for position in range(depth):
            arriving = prefixes[heads, :position]
            starts_node[1:] |= np.diff(prefixes[:, position]) != 0
            heads = np.flatnonzero(starts_node)
            columns, slots = np.unique(prefixes[heads, position], return_inverse=True)
            children = np.full((len(columns), len(arriving)), -1, np.int32)
            children[slots, nodes[heads]] = np.arange(len(heads))
            nodes = np.cumsum(starts_node) - 1
            self._add_level(arriving, columns, children)
            self.rooms.append(self.matrices[position].reach[prefixes[heads, position]].sum() + 1)
        self._add_level(prefixes, self.block.columns, np.zeros((0, 0), np.int32))
        if self.block.picks:
            picked, places = self.block.picks
            wanted = Adjacency(offsets_of(np.bincount(places)), picked[places.argsort(kind="stable")].astype(np.int32))
            self.levels[-1] = self.levels[-1]._replace(wanted=wanted)

    def _add_level(self, arriving: Ids, columns: Array, children: Ids) -> None:
        matrix, factor = self.matrices[len(self.levels)], self._factors[len(self.levels)]
        slots = np.full(len(matrix.labels), -1, np.int32)
        slots[columns] = np.arange(len(columns))
        self.levels.append(Level(matrix.counts, factor, slots, children, len(arriving)))
        self.arriving.append(arriving)

    def fill(self, write: Callable[..., object], room: int) -> Flow:
        """Return the flow that a kernel writes, given a bound on its entries. Room that is never touched is free."""
        parts = self._parts(room, _MOST_ROOM)
        flow = Flow.with_room(len(self._factors[0]), room * len(parts), self.dtype)
        self._map(partial(write, self.halt, out=flow), parts)
        return flow

    def scores(self, score: Callable[..., None]) -> Array:
        """Return [place in the block's columns, prefix] → what a kernel adds up over all parts."""
        shape = (len(self.block.columns), len(self.block.prefixes))

        def score_part(part: Part) -> Array:
            scores = np.zeros(shape, self.dtype)
            score(self.halt, part, scores=scores)
            return scores

        total, *others = self._map(score_part, self._parts(shape[0] * shape[1], _MOST_CELLS))
        for other in others:
            total += other
        return total

    def _parts(self, room: int, most_room: int) -> list[Part]:
        """Cut the states into a few ranges for each thread, as far as each can have `room` of its own."""
        count = 1
        if self._executor:
            fitting = max(most_room // max(room, 1), 2)
            count = min(fitting, _PARTS_PER_THREAD * self._executor.threads)
        return [Part(*ends, number * room) for number, ends in enumerate(pairwise(self._cuts(count)))]

    def _map(self, work: Callable[[Part], Any], parts: list[Part]) -> Sequence[Any]:
        return self._executor.map(work, parts) if self._executor else [work(part) for part in parts]
