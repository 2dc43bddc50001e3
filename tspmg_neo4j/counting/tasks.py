"""The prefix task: carry a block of prefixes along the paths, and score the columns at the next position."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from tspmg_neo4j.arrays import Array, Floats, Ids
from tspmg_neo4j.counting.flows import Arrival, Flow, Part, Position, advance
from tspmg_neo4j.counting.layers import Layer
from tspmg_neo4j.counting.links import NO_LINKS
from tspmg_neo4j.counting.revisits import Prefixes, revisits
from tspmg_neo4j.counting.routes import Routes
from tspmg_neo4j.crew import Crew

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
    picks: tuple[Array, Array] | None = None  # ...these pairs of a prefix and a place in `columns` are named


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
        routes, prefixes = self.routes, self.block.prefixes
        count, depth = prefixes.shape
        nothing = flow = Flow.with_room(0, 0, dtype)
        # The prefixes form a trie. `nodes` gives each prefix's node at the level reached, `heads` each node's first.
        nodes, heads, starts_node = np.zeros(count, np.int64), np.zeros(1, np.int64), np.arange(count) == 0
        for position in range(depth):
            arrival = self._arrival(flow, prefixes[heads, :position], last)
            starts_node[1:] |= np.diff(prefixes[:, position]) != 0
            heads = np.flatnonzero(starts_node)
            columns, slots = np.unique(prefixes[heads, position], return_inverse=True)
            children = np.full((len(columns), arrival.width), -1, np.int32)
            children[slots, nodes[heads]] = np.arange(len(heads))
            nodes = np.cumsum(starts_node) - 1
            here = self._position(position, columns, routes.factor(position, dtype), children)
            room = self.stage.layers[position].reach[prefixes[heads, position]].sum()
            flow = self._fill(partial(advance, arrival, here, scores=np.zeros((0, 0), dtype)), room, dtype)

        arrival = self._arrival(flow, prefixes, last)
        factor = routes.factor(depth, dtype) if last else self.stage.ahead[depth]
        here = self._position(depth, self.block.columns, factor, np.zeros((0, 0), np.int32))

        def score(part: Part) -> Array:
            scores = np.zeros((len(self.block.columns), count), dtype)
            advance(arrival, here, part, self.halt, out=nothing, scores=scores)
            return scores

        first, *others = self._in_parts(score, 0)
        return sum(others, first)

    def _arrival(self, flow: Flow, prefixes: Ids, simple: bool) -> Arrival:
        edges, layers, dtype = self.routes.edges, self.stage.layers, flow.weights.dtype.type
        excess = Flow.with_room(0, 0, dtype)
        if simple and edges and edges.cyclic and (depth := prefixes.shape[1]) >= 2:
            room = sum(layers[position].reach[prefixes[:, position]].sum() for position in range(depth - 1))
            width = max(len(layer.labels) for layer in layers)
            carried = Prefixes(np.ascontiguousarray(prefixes.T), *(layer.rows for layer in layers[:3]), width)
            excess = self._fill(partial(revisits, edges, carried, self.routes.factor(0, dtype)), room, dtype)
        return Arrival(edges.inward if edges else NO_LINKS, flow, excess, len(prefixes), self.routes.noise)

    def _position(self, position: int, columns: Array, factor: Array, children: Ids) -> Position:
        layer, holders = self.stage.layers[position], self.routes.holders
        slots = np.full(len(layer.labels), -1, np.int32)
        slots[columns] = np.arange(len(columns))
        return Position(
            layer.rows, NO_LINKS.vertices if holders is None else holders[position], factor, slots, children
        )

    def _fill(self, write: Callable[..., None], room: int, dtype: type) -> Flow:
        """Return the flow that a kernel writes, given a bound on its entries. Room that is never touched is free."""
        flow = Flow.with_room(self.routes.rows, (room + 1) * (self.crew.threads if self.crew else 1), dtype)
        self._in_parts(lambda part: write(part, self.halt, out=flow), room + 1)
        return flow

    def _in_parts(self, work: Callable[[Part], Any], room: int) -> Sequence[Any]:
        if not self.crew:
            return [work(Part(0, self.routes.rows, 0))]
        cuts = self.routes.cuts(self.crew.threads)
        return self.crew.map(work, [Part(cuts[n], cuts[n + 1], n * room) for n in range(self.crew.threads)])
