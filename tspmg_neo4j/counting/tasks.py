"""The prefix task: carry a block of prefixes along the paths, and score the columns at the next position."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from tspmg_neo4j.counting.adjacency import NO_EDGES, Adjacency
from tspmg_neo4j.counting.flows import Flow, Level, Part, carry_listed, fill_dense
from tspmg_neo4j.counting.matrices import CountMatrix
from tspmg_neo4j.runtime.arrays import Array, Ids, offsets_of
from tspmg_neo4j.runtime.executor import Executor
from tspmg_neo4j.runtime.lines import padded
from tspmg_neo4j.runtime.precise import add_to

_PARTS_PER_THREAD = 2
_FRACTION_PARTS = 4  # sums of fractions are cut the same way at any thread count, so they round alike
_DENSE = 10  # a flow is dense only if at least one in so many of its cells is not 0
_DENSE_WIDTH = 64
_DENSE_CELLS = 1 << 22  # more do not stay in the processor's cache, and then a sparse flow is as fast


def fits_dense(states: int, width: int) -> bool:
    """Tell whether a flow of so many prefixes is small enough to gain by being dense."""
    return width <= _DENSE_WIDTH and states * padded(width) <= _DENSE_CELLS


_MOST_ROOM = 1 << 27  # flow entries, over all parts of a shared task
_MOST_CELLS = 1 << 21  # scores, likewise


@dataclass(frozen=True, eq=False)
class Block:
    """Distinct prefixes in lexicographic order, and which of their extensions are wanted."""

    prefixes: Ids  # [prefix, position] → column
    columns: Array  # ascending
    floor: float = 0  # those that reach this, unless...
    picks: tuple[Array, Array] | None = None  # ...these distinct pairs of a prefix and a place in `columns` are named
    meets: bool = False  # what `Paths.meets` said of all the blocks that were cut with this one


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
        *,
        fixed_parts: bool,
    ) -> None:
        """With `fixed_parts`, the scores are summed in an order that does not depend on the threads."""
        self.block = block
        self.matrices = matrices
        self.halt = halt
        self.dtype = factors[0].dtype.type
        self._factors = factors
        self._cuts = cuts
        self._executor = executor
        self._fixed_parts = fixed_parts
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
        matrix = self.matrices[len(self.levels)]
        factor = self._factors[len(self.levels)]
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

    def counts_as_flow(self, position: int, *, may_be_dense: bool = True) -> Flow:
        """Return x at a position of states that are their own holders, as a flow whose prefixes are the slots."""
        level = self.levels[position]
        states = len(level.factor)
        width = self.width(position)
        entries = self.matrices[position].reach[level.slots >= 0].sum()
        if may_be_dense and fits_dense(states, width) and states * padded(width) <= _DENSE * entries:
            flow = Flow.dense(states, width, self.dtype)
            self._map(partial(fill_dense, level, width, self.halt, out=flow), self._parts(0, _MOST_ROOM))
            return flow
        level = level._replace(children=np.arange(width, dtype=np.int32)[:, None], width=1, wanted=NO_EDGES)
        opening = Flow.opening(states, self.dtype)
        return self.fill(partial(carry_listed, opening, np.arange(states, dtype=np.int32), level), entries + 1)

    def width(self, position: int) -> int:
        """Return the number of slots at a position."""
        return int(np.count_nonzero(self.levels[position].slots >= 0))

    def scores(self, score: Callable[..., None]) -> Array:
        """Return [place in the block's columns, prefix] → what a kernel adds up over all parts."""
        shape = (len(self.block.columns), len(self.block.prefixes))

        def score_part(part: Part) -> Array:
            scores = np.zeros(shape, self.dtype)
            score(self.halt, part, scores=scores)
            return scores

        parts = self._cut(_FRACTION_PARTS, 0) if self._fixed_parts else self._parts(shape[0] * shape[1], _MOST_CELLS)
        sums = iter(self._executor.map(score_part, parts)) if self._executor else map(score_part, parts)
        total = next(sums)
        for more in sums:
            add_to(total, more)
        return total

    def _parts(self, room: int, most_room: int) -> list[Part]:
        """Cut the states into a few ranges for each thread, as far as each can have `room` of its own."""
        count = 1
        if self._executor:
            fitting = max(most_room // max(room, 1), 2)
            count = min(fitting, _PARTS_PER_THREAD * self._executor.threads)
        return self._cut(count, room)

    def _cut(self, count: int, room: int) -> list[Part]:
        return [Part(*ends, number * room) for number, ends in enumerate(pairwise(self._cuts(count)))]

    def _map(self, work: Callable[[Part], Any], parts: list[Part]) -> Sequence[Any]:
        return self._executor.map(work, parts) if self._executor else [work(part) for part in parts]
