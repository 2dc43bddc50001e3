"""The prefix task: carry a block of prefixes along the paths, and score every column at the next position.

The flow of a prefix at a vertex is the weight of the paths that carry the prefix and end there. It is kept as a sparse
vertex × prefix matrix, so a block costs in proportion to where its prefixes occur.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tspmg_neo4j.arrays import Array, Floats, Ids
from tspmg_neo4j.compiled import NONE, ONE, ZERO, kernel
from tspmg_neo4j.counting.layers import Layer, Rows
from tspmg_neo4j.counting.links import NO_LINKS, Edges, Links
from tspmg_neo4j.counting.revisits import revisits
from tspmg_neo4j.counting.routes import Routes

_NO_IDS = np.zeros(0, np.int32)


@dataclass(frozen=True, eq=False)
class Stage:
    """What the prefix tasks of one search share: the columns at each position."""

    layers: list[Layer]
    live: list[Array]  # position → the columns that may stand there, ascending
    ahead: list[Floats]  # position → row → a bound on its own factor times all that can follow it


@dataclass(frozen=True, eq=False)
class Block:
    """Distinct prefixes in lexicographic order, and which of their extensions are wanted."""

    prefixes: Ids  # [prefix, position] → column
    floor: float = 0  # those that reach this, unless...
    picks: tuple[Array, Array] | None = None  # ...these pairs of prefix and column are named


def extend(routes: Routes, stage: Stage, block: Block, halt: Array) -> tuple[Array, Array, Array]:
    """Return, in order, the prefix, column and value of each wanted extension: a support if it is whole, else a bound."""
    depth = block.prefixes.shape[1]
    columns = stage.live[depth]
    if block.picks:
        columns, places = np.unique(block.picks[1], return_inverse=True)
    carry = _Carrier(routes, stage, block.prefixes, columns, halt)
    scores = routes.exactly(carry.supports) if depth == routes.length else carry.bounds()
    if block.picks:
        return *block.picks, routes.tidy(scores[places, block.picks[0]])
    cells = np.flatnonzero(scores >= block.floor / routes.slack)
    places, prefixes = np.divmod(cells, len(block.prefixes))
    order = np.argsort(prefixes.astype(np.uint16), kind="stable")
    values = scores.ravel()[cells[order]]
    values = routes.tidy(values) if depth == routes.length else values * routes.slack
    return prefixes[order], columns[places[order]], values


@dataclass(frozen=True, eq=False)
class _Carrier:
    routes: Routes
    stage: Stage
    prefixes: Ids
    columns: Array  # to score at the position after the prefixes
    halt: Array

    def supports(self, dtype: type) -> Array:
        """Count simple paths only."""
        return self._scores(dtype, lambda position: self.routes.factor(position, dtype), self.routes.edges)

    def bounds(self) -> Array:
        """Count walks, each weighted by the most that can follow it."""
        depth = self.prefixes.shape[1]

        def factor(position: int) -> Array:
            return self.stage.ahead[position] if position == depth else self.routes.factor(position, np.float64)

        return self._scores(np.float64, factor, None)

    def _scores(self, dtype: type, factor: Callable[[int], Array], cycles: Edges | None) -> Array:
        routes, prefixes, layers = self.routes, self.prefixes, self.stage.layers
        count, depth = prefixes.shape
        nothing = flow = Rows(NO_LINKS.offsets, _NO_IDS, np.zeros(0, dtype))
        inward = routes.edges.inward if routes.edges else NO_LINKS
        # The prefixes form a trie. `nodes` gives each prefix's node at the level reached, `heads` each node's first.
        nodes, heads = np.zeros(count, np.int64), np.zeros(1, np.int64)
        starts_node = np.arange(count) == 0
        for position, layer in enumerate(layers[: depth + 1]):
            excess = nothing
            if position >= 2 and cycles and cycles.cyclic:
                excess = revisits(cycles, layers, prefixes[heads, :position], factor(0), self.halt)
            width, out, scores, children = len(heads), nothing, np.zeros((0, 0), dtype), np.zeros((0, 0), np.int32)
            if position == depth:
                columns, scores = self.columns, np.zeros((len(self.columns), count), dtype)
            else:
                starts_node[1:] |= np.diff(prefixes[:, position]) != 0
                heads = np.flatnonzero(starts_node)
                columns, places = np.unique(prefixes[heads, position], return_inverse=True)
                children = np.full((len(columns), width), -1, np.int32)
                children[places, nodes[heads]] = np.arange(len(heads))
                nodes = np.cumsum(starts_node) - 1
                room = layer.reach[prefixes[heads, position]].sum() + 1
                out = Rows(np.zeros(routes.rows + 1, np.int64), np.empty(room, np.int32), np.empty(room, dtype))
            slots = np.full(len(layer.labels), -1, np.int32)
            slots[columns] = np.arange(len(columns))
            holders = _NO_IDS if routes.holders is None else routes.holders[position]
            arrival = _Arrival(inward, flow, excess, width, routes.noise)
            _advance(
                arrival,
                _Position(layer.rows, holders, factor(position), slots),
                children,
                self.halt,
                out=out,
                scores=scores,
            )
            flow = out
        return scores


class _Arrival(NamedTuple):
    inward: Links  # none where paths are listed: each row then follows itself
    flow: Rows  # at the position before; no rows at the first position
    excess: Rows  # the part of the inflow that revisits the vertex; no rows if there is none
    width: int  # prefixes in the flow
    noise: float  # the share of an inflow that may be left of it by rounding alone


class _Position(NamedTuple):
    counts: Rows
    holders: Ids  # row → holder; none where rows are vertices
    factor: Array  # row → its weight
    slots: Ids  # column → its row of `children` or `scores`, or -1


@kernel
def _advance(arrival: _Arrival, here: _Position, children: Ids, halt: Array, out: Rows, scores: Array) -> None:
    """With F(v, p) = Σ_{u→v} flow[u, p] − excess[v, p] and x(v, c) = factor(v) · counts[v, c], do one of two things.

    Write the next flow, out[v, children[c, p]] = F(v, p) · x(v, c), or sum scores[c, p] = Σ_v F(v, p) · x(v, c).
    """
    inward, flow, excess, width, noise = arrival
    counts, holders, factor, column_slots = here
    listed, scoring, opening = len(holders) > 0, len(out.offsets) == 0, len(flow.offsets) == 0
    sums, amounts = np.zeros(width, factor.dtype), np.zeros(width + ONE, factor.dtype)
    prefixes = np.zeros(width + ONE, np.uint32)
    slots, weights = np.zeros(len(column_slots) + 1, np.uint32), np.zeros(len(column_slots) + 1, factor.dtype)
    written = ZERO
    for row in range(np.uint64(len(factor))):
        if not scoring:
            out.offsets[row] = written
        if halt[0]:
            raise InterruptedError
        if factor[row] == 0 or (listed and not opening and flow.offsets[row] == flow.offsets[row + ONE]):
            continue
        if not (listed or opening) and inward.offsets[row] == inward.offsets[row + ONE]:
            continue

        holder, held = np.uint64(holders[row]) if listed else row, ZERO
        for entry in range(counts.offsets[holder], counts.offsets[holder + ONE]):
            slot = column_slots[counts.columns[entry]]
            slots[held], weights[held] = slot, factor[row] * counts.values[entry]
            held += np.uint64(slot != NONE)
        if held == 0:
            continue

        # The prefixes that arrive, and with what weight.
        arrived = ZERO
        if opening:
            prefixes[0], amounts[0], arrived = 0, 1, ONE
        elif listed:
            for entry in range(flow.offsets[row], flow.offsets[row + ONE]):
                prefixes[arrived], amounts[arrived] = flow.columns[entry], flow.values[entry]
                arrived += ONE
        else:
            seen = ZERO
            for at in range(inward.offsets[row], inward.offsets[row + ONE]):
                source = inward.vertices[at]
                for entry in range(flow.offsets[source], flow.offsets[source + ONE]):
                    sums[flow.columns[entry]] += flow.values[entry]
                    prefixes[min(seen, width)] = flow.columns[entry]
                    seen += ONE
            if len(excess.offsets) > 0:
                for entry in range(excess.offsets[row], excess.offsets[row + ONE]):
                    prefix = excess.columns[entry]
                    rest = sums[prefix] - excess.values[entry]
                    if rest > noise * sums[prefix]:
                        sums[prefix] = rest
                    else:
                        sums[prefix] = 0
            if scoring and seen * 6 > width:  # a dense inflow is scored with vector instructions
                for at in range(held):
                    slot, weight = slots[at], weights[at]
                    for lane in range(width):
                        scores[slot, lane] += weight * sums[lane]
                for lane in range(width):
                    sums[lane] = 0
                continue
            for at in range(min(seen, width)):
                prefix = prefixes[at] if seen < width else np.uint32(at)
                prefixes[arrived], amounts[arrived] = prefix, sums[prefix]
                arrived += np.uint64(sums[prefix] != 0)
                sums[prefix] = 0

        for at in range(held):
            slot, weight = slots[at], weights[at]
            if scoring:
                for which in range(arrived):
                    scores[slot, prefixes[which]] += weight * amounts[which]
            else:
                for which in range(arrived):
                    child = children[slot, prefixes[which]]
                    out.columns[written], out.values[written] = child, weight * amounts[which]
                    written += np.uint64(child != NONE)
    if not scoring:
        out.offsets[len(factor)] = written
