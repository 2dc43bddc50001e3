"""The flow of prefixes: for each row, the weight of the paths that carry each prefix and end there.

It is sparse, so a block of prefixes costs in proportion to where they occur.
"""

from typing import NamedTuple

import numpy as np

from tspmg_neo4j.arrays import Array, Ids, Offsets
from tspmg_neo4j.compiled import AHEAD, NONE, ONE, ZERO, kernel, prefetch
from tspmg_neo4j.counting.layers import Rows
from tspmg_neo4j.counting.links import NO_LINKS, Links

MOST_PREFIXES = 1 << 16  # in one flow
_LINE = np.uint64(8)  # weights in a cache line
_SPARSE = np.uint64(5)  # an inflow with under this fraction of the prefixes is kept as a list


class Flow(NamedTuple):
    """A row × prefix matrix. Rows need not be adjacent, so threads can fill ranges of it at once."""

    spans: Offsets  # [row] → the start and the end of its entries
    prefixes: Array  # 16 bits each: a large graph's search waits on memory, so size is time
    weights: Array

    @classmethod
    def with_room(cls, rows: int, entries: int, dtype: type) -> "Flow":
        return cls(np.zeros((rows, 2), np.int64), np.empty(entries, np.uint16), np.empty(entries, dtype))


class Part(NamedTuple):
    """One thread's range of rows, and where in a new flow its entries start."""

    start: int
    stop: int
    entry: int


class Arrival(NamedTuple):
    inward: Links  # none where paths are listed: each row then follows itself
    flow: Flow  # at the position before; no rows at the first position
    excess: Flow  # the part of the inflow that revisits the vertex; no rows if there is none
    width: int  # prefixes in the flow
    noise: float  # the share of an inflow that may be left of it by rounding alone


class Position(NamedTuple):
    counts: Rows
    holders: Ids  # row → holder; none where rows are vertices
    factor: Array  # row → its weight
    slots: Ids  # column → its row of `children` or `scores`, or -1
    children: Ids  # [slot, prefix] → the longer prefix, or -1
    wanted: Links = NO_LINKS  # slot → the only prefixes whose scores will be read, if that is known


@kernel
def advance(arrival: Arrival, here: Position, halt: Array, part: Part, out: Flow, scores: Array) -> None:
    """With F(v, p) = Σ_{u→v} flow[u, p] − excess[v, p] and x(v, c) = factor(v) · counts[v, c], do one of two things.

    Write the next flow, out[v, children[c, p]] = F(v, p) · x(v, c), or sum scores[c, p] = Σ_v F(v, p) · x(v, c).
    """
    inward, flow, excess, width, noise = arrival
    counts, holders, factor, column_slots, children, wanted = here
    listed, scoring, opening = len(holders) > 0, len(out.spans) == 0, len(flow.spans) == 0
    sums, amounts = np.zeros(width, factor.dtype), np.zeros(width + ONE, factor.dtype)
    prefixes = np.zeros(width + ONE, np.uint32)
    slots, weights = np.zeros(len(column_slots) + 1, np.uint32), np.zeros(len(column_slots) + 1, factor.dtype)
    written, last_link = ZERO + part.entry, np.uint64(len(inward.vertices) - 1)
    for row in range(part.start, part.stop):
        if halt[0]:
            raise InterruptedError
        if listed:
            next_row, later_row = row + AHEAD, row + AHEAD + AHEAD
            if later_row < part.stop:  # a row that nothing reaches asks for holder 0, which costs nothing
                prefetch(counts.offsets, holders[later_row] * np.uint64(opening or flow.spans[later_row, 1] != 0))
                soon = counts.offsets[holders[next_row] * np.uint64(opening or flow.spans[next_row, 1] != 0)]
                prefetch(counts.columns, soon)
                prefetch(counts.values, soon)
            if not opening and flow.spans[row, 1] == 0:
                continue
        elif factor[row] == 0 or (not opening and inward.offsets[row] == inward.offsets[row + ONE]):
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
            for entry in range(flow.spans[row, 0], flow.spans[row, 1]):
                prefixes[arrived], amounts[arrived] = flow.prefixes[entry], flow.weights[entry]
                arrived += ONE
        else:
            seen = ZERO
            for at in range(inward.offsets[row], inward.offsets[row + ONE]):
                prefetch(flow.spans, inward.vertices[min(at + AHEAD + AHEAD, last_link)] << ONE)
                soon = flow.spans[inward.vertices[min(at + AHEAD, last_link)], 0]
                prefetch(flow.prefixes, soon)
                prefetch(flow.prefixes, soon + _LINE * np.uint64(4))
                prefetch(flow.weights, soon)
                prefetch(flow.weights, soon + _LINE)
                prefetch(flow.weights, soon + _LINE + _LINE)
                first, last = flow.spans[inward.vertices[at], 0], flow.spans[inward.vertices[at], 1]
                if (seen + last - first) * _SPARSE > width:
                    seen = width
                    for entry in range(first, last):
                        sums[flow.prefixes[entry]] += flow.weights[entry]
                else:
                    for entry in range(first, last):
                        sums[flow.prefixes[entry]] += flow.weights[entry]
                        prefixes[seen] = flow.prefixes[entry]
                        seen += ONE
            if len(excess.spans) > 0:
                for entry in range(excess.spans[row, 0], excess.spans[row, 1]):
                    prefix = excess.prefixes[entry]
                    rest = sums[prefix] - excess.weights[entry]
                    sums[prefix] = rest if rest > noise * sums[prefix] else sums.dtype.type(0)
            if scoring and seen == width:  # a dense inflow is scored with vector instructions
                for at in range(held):
                    slot, weight = slots[at], weights[at]
                    if len(wanted.offsets) and (wanted.offsets[slot + ONE] - wanted.offsets[slot]) * _SPARSE < width:
                        for pick in range(wanted.offsets[slot], wanted.offsets[slot + ONE]):
                            scores[slot, wanted.vertices[pick]] += weight * sums[wanted.vertices[pick]]
                    else:
                        for lane in range(width):
                            scores[slot, lane] += weight * sums[lane]
                for lane in range(width):
                    sums[lane] = 0
                continue
            for at in range(seen):
                prefix = prefixes[at] if seen < width else np.uint32(at)
                prefixes[arrived], amounts[arrived] = prefix, sums[prefix]
                arrived += np.uint64(sums[prefix] != 0)
                sums[prefix] = 0

        if listed and not scoring and written + MOST_PREFIXES >= len(out.prefixes):
            raise OverflowError
        before = written
        for at in range(held):
            slot, weight = slots[at], weights[at]
            if scoring:
                for which in range(arrived):
                    scores[slot, prefixes[which]] += weight * amounts[which]
            else:
                for which in range(arrived):
                    child = children[slot, prefixes[which]]
                    out.prefixes[written], out.weights[written] = child, weight * amounts[which]
                    written += np.uint64(child != NONE)
        if written > before:
            out.spans[row, 0], out.spans[row, 1] = before, written
