"""The prefix task: carry a block of prefixes along the paths, and score the columns at the next position."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from tspmg_neo4j.arrays import Array, Floats, Ids, offsets_of
from tspmg_neo4j.counting.flows import MOST_PREFIXES, Arrival, Flow, Part, Position, advance
from tspmg_neo4j.counting.layers import Layer
from tspmg_neo4j.counting.links import NO_LINKS, Edges, Links
from tspmg_neo4j.counting.revisits import Prefixes, second_hop_revisits, third_hop_revisits
from tspmg_neo4j.counting.routes import Routes
from tspmg_neo4j.crew import Crew

_PATHS_AT_ONCE, _PATHS_ROOM = 1 << 15, 1 << 20  # listed paths that are carried together, and their flow's entries
_PARTS_PER_THREAD = 2
_MOST_ROOM, _MOST_CELLS = 1 << 27, 1 << 21  # flow entries and scores, over all parts of a shared task

Extensions = tuple[Array, Array, Array]  # prefix, column, and a support at the last position or else a bound


@dataclass(frozen=True, eq=False)
class Stage:
    """What the prefix tasks of one search share."""

    layers: list[Layer]
    ahead: list[Floats]  # position → row → a bound on its own factor times all that can follow it


@dataclass(frozen=True, eq=False)
class Block:
    """Distinct prefixes in lexicographic order, and which of their extensions are wanted."""

    prefixes: Ids  # [prefix, position] → column
    columns: Array  # ascending
    floor: float = 0  # those that reach this, unless...
    picks: tuple[Array, Array] | None = None  # ...these distinct pairs of a prefix and a place in `columns` are named


def extend(routes: Routes, stage: Stage, block: Block, halt: Array, crew: Crew | None = None) -> Extensions:
    """Return the wanted extensions, in order. With a `crew`, its threads share the rows of this one task."""
    task, last = _Task(routes, stage, block, halt, crew), block.prefixes.shape[1] == routes.length
    scores = routes.exactly(partial(task.scores, True)) if last else task.scores(False, np.float64)
    if block.picks:
        prefixes, places = block.picks
    else:
        places, prefixes = np.divmod(np.flatnonzero(scores >= routes.lenient(block.floor)), len(block.prefixes))
        order = np.argsort(prefixes.astype(np.uint16), kind="stable")
        prefixes, places = prefixes[order], places[order]
    values = scores[places, prefixes]
    return prefixes, block.columns[places], routes.tidy(values) if last else values * routes.slack


class _Level(NamedTuple):
    """One position of a task: the distinct prefixes that arrive, and what is done with them."""

    prefixes: Ids
    here: Position
    room: int  # a bound on the entries of the flow that leaves


@dataclass(frozen=True, eq=False)
class _Task:
    routes: Routes
    stage: Stage
    block: Block
    halt: Array
    crew: Crew | None

    def scores(self, last: bool, dtype: type) -> Array:
        """Return [place in the block's columns, prefix] → a support if the position is the `last`, else a bound.

        A support counts simple paths. A bound counts walks, each weighted by the most that can follow it.
        """
        levels = list(self._levels(last, dtype))
        shape = (len(self.block.columns), len(self.block.prefixes))
        if self.routes.edges:
            score = self._along_edges(self.routes.edges, levels, last, dtype)
        else:
            score = partial(self._along_paths, levels, dtype)

        def score_part(part: Part) -> Array:
            scores: Array = np.zeros(shape, dtype)
            score(part, scores=scores)
            return scores

        total, *others = self._map(score_part, self._parts(shape[0] * shape[1], _MOST_CELLS))
        for other in others:
            total += other
        return total

    def _levels(self, last: bool, dtype: type) -> Iterator[_Level]:
        """Walk down the prefixes' trie. `nodes` gives each prefix's node, and `heads` each node's first prefix."""
        routes, prefixes = self.routes, self.block.prefixes
        count, depth = prefixes.shape
        nodes, heads, starts_node = np.zeros(count, np.int64), np.zeros(1, np.int64), np.arange(count) == 0
        for position in range(depth):
            arriving = prefixes[heads, :position]
            starts_node[1:] |= np.diff(prefixes[:, position]) != 0
            heads = np.flatnonzero(starts_node)
            columns, slots = np.unique(prefixes[heads, position], return_inverse=True)
            children = np.full((len(columns), len(arriving)), -1, np.int32)
            children[slots, nodes[heads]] = np.arange(len(heads))
            nodes = np.cumsum(starts_node) - 1
            here = self._position(position, columns, routes.factor(position, dtype), children)
            yield _Level(arriving, here, self.stage.layers[position].reach[prefixes[heads, position]].sum() + 1)
        factor = routes.factor(depth, dtype) if last else self.stage.ahead[depth]
        here = self._position(depth, self.block.columns, factor, np.zeros((0, 0), np.int32))
        if self.block.picks:
            picked, places = self.block.picks
            offsets = offsets_of(np.bincount(places))
            here = here._replace(wanted=Links(offsets, picked[np.argsort(places, kind="stable")].astype(np.int32)))
        yield _Level(prefixes, here, 0)

    def _position(self, position: int, columns: Array, factor: Array, children: Ids) -> Position:
        layer, holders = self.stage.layers[position], self.routes.holders
        slots = np.full(len(layer.labels), -1, np.int32)
        slots[columns] = np.arange(len(columns))
        return Position(
            layer.rows, NO_LINKS.vertices if holders is None else holders[position], factor, slots, children
        )

    def _along_edges(self, edges: Edges, levels: list[_Level], simple: bool, dtype: type) -> Callable[..., None]:
        """Carry the flow to the last level, and return what scores a part of that."""
        nothing = flow = Flow.with_room(0, 0, dtype)
        for level in levels:
            subtract = simple and edges.cyclic and level.prefixes.shape[1] >= 2
            excess = self._revisits(edges, level.prefixes, dtype) if subtract else nothing
            arrival = Arrival(edges.inward, flow, excess, len(level.prefixes), self.routes.noise)
            step = partial(advance, arrival, level.here, self.halt)
            if level.room:
                flow = self._fill(partial(step, scores=np.zeros((0, 0), dtype)), level.room, dtype)
        return partial(step, out=nothing)

    def _along_paths(self, levels: list[_Level], dtype: type, part: Part, scores: Array) -> None:
        """Listed paths do not meet, so take them a few at a time through all levels, while their flows are cached."""
        room = min(max(level.room for level in levels), _PATHS_ROOM) + MOST_PREFIXES
        nothing, start, at_once = Flow.with_room(0, 0, dtype), part.start, _PATHS_AT_ONCE
        spares = [Flow.with_room(at_once, room, dtype) for _ in range(2)]
        while start < part.stop:
            rows, flow = slice(start, min(start + at_once, part.stop)), nothing
            try:
                for position, level in enumerate(levels):
                    here = level.here._replace(holders=level.here.holders[rows], factor=level.here.factor[rows])
                    arrival, out = Arrival(NO_LINKS, flow, nothing, len(level.prefixes), 0.0), spares[position % 2]
                    out.spans[:at_once] = 0
                    flow = out if level.room else nothing
                    advance(arrival, here, self.halt, Part(0, rows.stop - start, 0), out=flow, scores=scores)
                start = rows.stop
            except OverflowError:  # only a flow can outgrow its room, so nothing has been scored yet
                at_once //= 2

    def _revisits(self, edges: Edges, prefixes: Ids, dtype: type) -> Flow:
        layers = self.stage.layers
        room = sum(layers[position].reach[columns].sum() for position, columns in enumerate(prefixes.T[:-1])) + 1
        width = max(len(layer.labels) for layer in layers)
        carried = Prefixes(np.ascontiguousarray(prefixes.T), layers[0].rows, layers[1].rows, layers[2].rows, width)
        revisits = second_hop_revisits if prefixes.shape[1] == 2 else third_hop_revisits
        return self._fill(partial(revisits, edges, carried, self.routes.factor(0, dtype), self.halt), room, dtype)

    def _fill(self, write: Callable[..., None], room: int, dtype: type) -> Flow:
        """Return the flow that a kernel writes, given a bound on its entries. Room that is never touched is free."""
        parts = self._parts(room, _MOST_ROOM)
        flow = Flow.with_room(self.routes.rows, room * len(parts), dtype)
        self._map(partial(write, out=flow), parts)
        return flow

    def _parts(self, room: int, most_room: int) -> list[Part]:
        """Cut the rows into a few ranges for each thread, as far as each can have `room` of its own."""
        count = min(max(most_room // max(room, 1), 2), _PARTS_PER_THREAD * self.crew.threads) if self.crew else 1
        return [Part(*ends, number * room) for number, ends in enumerate(pairwise(self.routes.cuts(count)))]

    def _map(self, work: Callable[[Part], Any], parts: list[Part]) -> Sequence[Any]:
        return self.crew.map(work, parts) if self.crew else [work(part) for part in parts]
