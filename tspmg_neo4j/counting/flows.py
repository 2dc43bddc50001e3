"""The flow of prefixes: for each state, the weight of the paths that carry each prefix and end there.

It is sparse, so a block of prefixes costs in proportion to where they occur. With F(s, p) the weight with which the
prefix p arrives at the state s, and x(s, c) = factor(s) · counts[holder of s, c], a kernel does one of two things:

    carry   out[s, children[c, p]] = F(s, p) · x(s, c)
    score   scores[c, p] += Σ_s F(s, p) · x(s, c)

On listed paths F is the flow at the same state. Along edges, F(v, p) is Σ_{u→v} weight(u→v) · flow[u, p], plus
corrections[v, p].

A flow is wider than the columns that it is made of, and carrying it over an edge costs as much more. So a task with few
columns to score goes the other way over its last hop. With R(v, d) = Σ_{v→w} weight(v→w) · x(w, d):

    meet    scores[children[c, p], d] += Σ_v F(v, p) · x(v, c) · R(v, d)
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from tspmg_neo4j.counting.adjacency import NO_EDGES, Adjacency, edge_weight
from tspmg_neo4j.counting.matrices import Sparse
from tspmg_neo4j.runtime.arrays import Array, Ids, Offsets
from tspmg_neo4j.runtime.kernels import AHEAD, NONE, ONE, ZERO, inlined, kernel, prefetch
from tspmg_neo4j.runtime.lines import LINE, add_line, aligned_zeros, padded
from tspmg_neo4j.runtime.precise import plus, times

MOST_PREFIXES = 1 << 16  # in one flow
_SPARSE = np.uint64(5)  # an inflow with under this fraction of the prefixes is kept as a list


class Flow(NamedTuple):
    """A state × prefix matrix. States need not be adjacent in it, so threads can fill ranges of it at once.

    A dense flow has only `weights`, in rows of whole lines. It can be read only along edges.
    """

    spans: Offsets  # [state] → the start and the end of its entries
    prefixes: Array  # 16 bits each: a large graph's search waits on memory, so size is time
    weights: Array

    @classmethod
    def with_room(cls, states: int, entries: int, dtype: type) -> "Flow":
        return cls(np.zeros((states, 2), np.int64), np.empty(entries, np.uint16), np.empty(entries, dtype))

    @classmethod
    def dense(cls, states: int, width: int, dtype: type) -> "Flow":
        return cls(np.zeros((0, 2), np.int64), np.empty(0, np.uint16), aligned_zeros(states * padded(width), dtype))

    @classmethod
    def opening(cls, states: int, dtype: type) -> "Flow":
        """Return the flow into the first position: the empty prefix, with a weight of 1 everywhere."""
        spans = np.zeros((states, 2), np.int64)
        spans[:, 1] = 1
        return cls(spans, np.zeros(1, np.uint16), np.ones(1, dtype))


class Part(NamedTuple):
    """One thread's range of states, and where in a new flow its entries start."""

    start: int
    stop: int
    entry: int


class Level(NamedTuple):
    """One position of a prefix task."""

    counts: Sparse
    factor: Array  # state → its weight
    slots: Ids  # column → its place in `children` or `scores`, or -1
    children: Ids  # [slot, prefix] → the longer prefix, or -1
    width: int  # the prefixes that arrive
    wanted: Adjacency = NO_EDGES  # slot → the only prefixes whose scores will be read, if that is known


@register_jitable
def scratch(size: Any, like: Array) -> tuple[Array, Array]:
    """Return room for a sparse vector: its places and its values."""
    return np.zeros(size + ONE, np.uint32), np.zeros(size + LINE, like.dtype)


@inlined
def _row_length(width: int) -> int:
    return (width + LINE - ONE) // LINE * LINE


@inlined
def held_columns(level: Level, state: Any, holder: Any, slots: Array, x: Array) -> int:
    """List the holder's columns that have a slot, each with its x. Return how many there are."""
    held = ZERO
    for entry in range(level.counts.offsets[holder], level.counts.offsets[holder + ONE]):
        slot = level.slots[level.counts.columns[entry]]
        slots[held] = slot
        x[held] = times(level.factor[state], level.counts.values[entry])
        held += np.uint64(slot != NONE)
    return held


@inlined
def _look_ahead(counts: Sparse, holders: Ids, flow: Flow, state: int, stop: int) -> None:
    soon = state + AHEAD
    later = state + AHEAD + AHEAD
    if later < stop:  # a state that nothing reaches asks for holder 0, which costs nothing
        prefetch(counts.offsets, holders[later] * np.uint64(flow.spans[later, 1] != 0))
        entry = counts.offsets[holders[soon] * np.uint64(flow.spans[soon, 1] != 0)]
        prefetch(counts.columns, entry)
        prefetch(counts.values, entry)


@kernel
def carry_listed(flow: Flow, holders: Ids, level: Level, halt: Array, part: Part, out: Flow) -> int:
    """Return the state before which `out` was full, or else the end of the part."""
    slots, x = scratch(np.uint64(len(level.slots)), level.factor)
    written = ZERO + part.entry
    for state in range(part.start, part.stop):
        _look_ahead(level.counts, holders, flow, state, part.stop)
        first, last = flow.spans[state, 0], flow.spans[state, 1]
        before = written
        held = ZERO
        if last and level.factor[state] != 0:
            held = held_columns(level, state, holders[state], slots, x)
        if halt[0] or written + min(held * (last - first), np.uint64(MOST_PREFIXES)) >= len(out.prefixes):
            return state
        for at in range(held):
            for entry in range(first, last):
                child = level.children[slots[at], flow.prefixes[entry]]
                out.prefixes[written] = child
                out.weights[written] = times(x[at], flow.weights[entry])
                written += np.uint64(child != NONE)
        if written > before:
            out.spans[state, 0], out.spans[state, 1] = before, written
    return part.stop


@kernel
def fill_dense(level: Level, width: int, halt: Array, part: Part, out: Flow) -> None:
    """Write x(s, c) as a dense flow, with the slots for prefixes."""
    slots, x = scratch(np.uint64(len(level.slots)), level.factor)
    for state in range(part.start, part.stop):
        for at in range(held_columns(level, state, state, slots, x)):
            out.weights[state * _row_length(width) + slots[at]] = x[at]


@kernel
def score_listed(flow: Flow, holders: Ids, level: Level, halt: Array, part: Part, scores: Array) -> None:
    slots, x = scratch(np.uint64(len(level.slots)), level.factor)
    for state in range(part.start, part.stop):
        if halt[0]:
            raise InterruptedError
        _look_ahead(level.counts, holders, flow, state, part.stop)
        if flow.spans[state, 1]:
            for at in range(held_columns(level, state, holders[state], slots, x)):
                for entry in range(flow.spans[state, 0], flow.spans[state, 1]):
                    slot = slots[at]
                    prefix = flow.prefixes[entry]
                    scores[slot, prefix] = plus(scores[slot, prefix], times(x[at], flow.weights[entry]))


@inlined
def _add(flow: Flow, vertex: int, weight: float, seen: int, width: int, met: Array, sums: Array) -> int:
    """Add a vertex's flow to `sums`. `met` lists the `seen` prefixes so far, until `seen` jumps to `width`."""
    first, last = flow.spans[vertex, 0], flow.spans[vertex, 1]
    for entry in range(first, last):
        sums[flow.prefixes[entry]] = plus(sums[flow.prefixes[entry]], times(flow.weights[entry], weight))
    if (seen + last - first) * _SPARSE > width:
        return width
    for entry in range(first, last):
        met[seen + entry - first] = flow.prefixes[entry]
    return seen + last - first


@inlined
def _gather_sparse(edges: Adjacency, flow: Flow, vertex: int, width: int, met: Array, sums: Array) -> int:
    seen = ZERO
    last_edge = np.uint64(len(edges.vertices) - 1)
    for edge in range(edges.offsets[vertex], edges.offsets[vertex + ONE]):
        prefetch(flow.spans, edges.vertices[min(edge + AHEAD + AHEAD, last_edge)] << ONE)
        soon = flow.spans[edges.vertices[min(edge + AHEAD, last_edge)], 0]
        prefetch(flow.prefixes, soon)
        prefetch(flow.prefixes, soon + LINE * np.uint64(4))
        prefetch(flow.weights, soon)
        prefetch(flow.weights, soon + LINE)
        prefetch(flow.weights, soon + LINE + LINE)
        seen = _add(flow, edges.vertices[edge], edge_weight(edges, edge, sums), seen, width, met, sums)
    return seen


@inlined
def _gather_dense(edges: Adjacency, flow: Flow, vertex: int, width: int, sums: Array) -> None:
    length = _row_length(width)
    last_edge = np.uint64(len(edges.vertices) - 1)
    for edge in range(edges.offsets[vertex], edges.offsets[vertex + ONE]):
        soon = edges.vertices[min(edge + AHEAD, last_edge)] * length
        row = edges.vertices[edge] * length
        weight = edge_weight(edges, edge, sums)
        for lane in range(ZERO, length, LINE):
            prefetch(flow.weights, soon + lane)
            add_line(sums, lane, flow.weights, row + lane, weight)


@inlined
def _gather(edges: Adjacency, flow: Flow, vertex: int, width: int, met: Array, sums: Array) -> int:
    """Add the weighted flows of a vertex's neighbours to `sums`, and return `seen` as `_add` does."""
    if len(flow.spans):
        return _gather_sparse(edges, flow, vertex, width, met, sums)
    _gather_dense(edges, flow, vertex, width, sums)
    return width


@inlined
def _inflow(inward: Adjacency, flow: Flow, corrections: Flow, vertex: int, width: int, met: Array, sums: Array) -> int:
    """Put F(vertex, ·) into `sums`, and return `seen` as `_add` does."""
    seen = _gather(inward, flow, vertex, width, met, sums)
    if len(corrections.spans):
        seen = _add(corrections, vertex, sums.dtype.type(1), seen, width, met, sums)
    return seen


@inlined
def _drain(seen: int, width: int, met: Array, sums: Array, amounts: Array) -> int:
    """Move the nonzero `sums` to `amounts`, with their prefixes in `met`. Return how many there are."""
    arrived = ZERO
    for at in range(seen):
        prefix = met[at] if seen < width else np.uint32(at)
        met[arrived] = prefix
        amounts[arrived] = sums[prefix]
        arrived += np.uint64(sums[prefix] != 0)
        sums[prefix] = 0
    return arrived


@inlined
def _held_if_reached(inward: Adjacency, level: Level, vertex: int, halt: Array, slots: Array, x: Array) -> int:
    if halt[0] or level.factor[vertex] == 0 or inward.offsets[vertex] == inward.offsets[vertex + ONE]:
        return ZERO
    return held_columns(level, vertex, vertex, slots, x)


@kernel
def carry_along(
    inward: Adjacency, flow: Flow, corrections: Flow, level: Level, halt: Array, part: Part, out: Flow
) -> None:
    slots, x = scratch(np.uint64(len(level.slots)), level.factor)
    met, amounts = scratch(level.width, x)
    sums = np.zeros(level.width + LINE, x.dtype)
    written = ZERO + part.entry
    for vertex in range(part.start, part.stop):
        held = _held_if_reached(inward, level, vertex, halt, slots, x)
        if held > 0:
            seen = _inflow(inward, flow, corrections, vertex, level.width, met, sums)
            arrived = _drain(seen, level.width, met, sums, amounts)
            before = written
            for at in range(held):
                slot = slots[at]
                weight = x[at]
                for which in range(arrived):
                    child = level.children[slot, met[which]]
                    out.prefixes[written] = child
                    out.weights[written] = times(weight, amounts[which])
                    written += np.uint64(child != NONE)
            if written > before:
                out.spans[vertex, 0], out.spans[vertex, 1] = before, written


@inlined
def _score_dense(wanted: Adjacency, slot: int, weight: float, sums: Array, scores: Array) -> None:
    """Score all prefixes with vector instructions, unless only a few are wanted."""
    width = np.uint64(scores.shape[1])
    if len(wanted.offsets) and (wanted.offsets[slot + ONE] - wanted.offsets[slot]) * _SPARSE < width:
        for pick in range(wanted.offsets[slot], wanted.offsets[slot + ONE]):
            prefix = wanted.vertices[pick]
            scores[slot, prefix] = plus(scores[slot, prefix], times(weight, sums[prefix]))
    else:
        for lane in range(width):
            scores[slot, lane] = plus(scores[slot, lane], times(weight, sums[lane]))


@kernel
def score_along(
    inward: Adjacency, flow: Flow, corrections: Flow, level: Level, halt: Array, part: Part, scores: Array
) -> None:
    slots, x = scratch(np.uint64(len(level.slots)), level.factor)
    met, amounts = scratch(level.width, x)
    sums = np.zeros(level.width + LINE, x.dtype)
    for vertex in range(part.start, part.stop):
        held = _held_if_reached(inward, level, vertex, halt, slots, x)
        if held > 0:
            seen = _inflow(inward, flow, corrections, vertex, level.width, met, sums)
            if seen == level.width:
                for at in range(held):
                    _score_dense(level.wanted, slots[at], x[at], sums, scores)
                for lane in range(level.width):
                    sums[lane] = 0
                continue
            arrived = _drain(seen, level.width, met, sums, amounts)
            for at in range(held):
                slot = slots[at]
                weight = x[at]
                for which in range(arrived):
                    scores[slot, met[which]] = plus(scores[slot, met[which]], times(weight, amounts[which]))


class Side(NamedTuple):
    """What a vertex gathers from its neighbours on one side."""

    edges: Adjacency
    flow: Flow
    width: int


class Pairs(NamedTuple):
    """The prefixes of a task, each as a slot that a vertex holds and a lane of what it gathers."""

    offsets: Offsets  # slot → its stretch of the other two
    lanes: Ids
    prefixes: Ids


@kernel
def meet(before: Side, level: Level, pairs: Pairs, after: Side, halt: Array, part: Part, scores: Array) -> None:
    """`scores` has a row of whole lines for each prefix."""
    slots, x = scratch(np.uint64(len(level.slots)), level.factor)
    met, arriving = scratch(before.width, x)
    met_after, onward = scratch(after.width, x)
    prefixes, weights = scratch(np.uint64(len(pairs.prefixes)), x)
    length = _row_length(after.width)
    for vertex in range(part.start, part.stop):
        if after.edges.offsets[vertex] == after.edges.offsets[vertex + ONE]:
            continue
        held = _held_if_reached(before.edges, level, vertex, halt, slots, x)
        if held == 0 or _gather(before.edges, before.flow, vertex, before.width, met, arriving) == 0:
            continue
        active = ZERO
        for at in range(held):
            for pair in range(pairs.offsets[slots[at]], pairs.offsets[slots[at] + ONE]):
                prefixes[active] = pairs.prefixes[pair]
                weights[active] = times(x[at], arriving[pairs.lanes[pair]])
                active += np.uint64(arriving[pairs.lanes[pair]] != 0)
        for lane in range(before.width):
            arriving[lane] = 0
        if active and _gather(after.edges, after.flow, vertex, after.width, met_after, onward):
            for at in range(active):
                for lane in range(ZERO, length, LINE):
                    add_line(scores, prefixes[at] * length + lane, onward, lane, weights[at])
            for lane in range(after.width):
                onward[lane] = 0


@kernel
def score_lone(flow: Flow, ahead: Array, corrections: Flow, x: Array, halt: Array, part: Part, scores: Array) -> None:
    """Score one column, which weighs `x` at a vertex, and `ahead` at all those that the vertex leads to."""
    for vertex in range(part.start, part.stop):
        for entry in range(flow.spans[vertex, 0], flow.spans[vertex, 1]):
            prefix = flow.prefixes[entry]
            scores[0, prefix] = plus(scores[0, prefix], times(flow.weights[entry], ahead[vertex]))
        if len(corrections.spans):
            for entry in range(corrections.spans[vertex, 0], corrections.spans[vertex, 1]):
                prefix = corrections.prefixes[entry]
                scores[0, prefix] = plus(scores[0, prefix], times(corrections.weights[entry], x[vertex]))
