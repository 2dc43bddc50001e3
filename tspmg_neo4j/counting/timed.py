"""One hop in order of time. A state is a transaction at one of its ends, and each holder's lie in order of time.

Across an edge, each transaction of the end that has fewer pairs with a range of the other end's. Cut time into blocks
as long as the longest step, and call a holder's transactions in one block a run. Then a range is the end of one run and
the start of the next, so it is summed by running totals, and nothing is subtracted.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from tspmg_neo4j.counting.adjacency import Adjacency, Hop, edge_weight
from tspmg_neo4j.counting.flows import Level, Part, held_columns, scratch
from tspmg_neo4j.counting.paths import Paths
from tspmg_neo4j.counting.tasks import Task
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, Mask, Offsets
from tspmg_neo4j.runtime.kernels import ONE, ZERO, inlined, kernel
from tspmg_neo4j.runtime.precise import add_to, plus, times


@dataclass(frozen=True, eq=False)
class TimedPaths(Paths):
    starts: Mask  # state → whether a run starts there. One more marks the end
    # State → those that pair with it and with the rest of its run, and those that pair with its run up to it.
    partners: tuple[Hop, Hop]
    second: int  # the first state of position 1

    flow_cost = 4

    @property
    def size(self) -> int:
        return self.states + sum(len(hop.outward.vertices) for hop in self.partners)

    @property
    def edge_weights(self) -> list[Floats]:
        return [np.concatenate([hop.outward.weights for hop in self.partners])]

    def unweighted(self) -> Paths:
        return replace(self, partners=(self.partners[0].unweighted(), self.partners[1].unweighted()))

    def carry(self, hop: int, values: Array, *, backward: bool = False) -> Array:
        """The values lie at one end, so the sums lie at the other, whichever way they go."""
        sums = np.zeros_like(values)
        for back, partners in enumerate(self.partners):
            if len(partners.outward.vertices):
                to_ranges = self._running(partners.backward(values), back)
                from_ranges = partners.forward(self._running(values, not back))
                sums = sums + (to_ranges + from_ranges)
        return sums

    def carried(self, rows: csr_array, position: int) -> csr_array:
        """This is `carry`, for many sparse vectors."""
        rows = self.scaled(rows, position)
        sums = csr_array(rows.shape)
        for back, (outward, inward) in enumerate(self._partner_matrices):
            if outward.nnz:
                sums = sums + self._running_rows(rows @ inward, back) + self._running_rows(rows, not back) @ outward
        return self.scaled(sums, 1 - position)

    @cached_property
    def _partner_matrices(self) -> list[tuple[csr_array, csr_array]]:
        return [(hop.outward.matrix(), hop.inward.matrix()) for hop in self.partners]

    def cuts(self, parts: int) -> list[int]:
        return [cut + int(self.starts[cut:].argmax()) for cut in super().cuts(parts)]

    def listed(self, x: Sequence[Floats], most: int, halt: Array) -> tuple[Ids, Floats]:
        """One pair of states stands for all the pairs of a partner with a range."""
        either = x[0] + x[1]
        pairs = []
        weights = []
        for back, (edges, _) in enumerate(self.partners):
            states = edges.sources
            weight = self._running(either, not back)[states] * either[edges.vertices]
            if len(edges.weights):
                weight *= edges.weights
            carrying = weight != 0
            pairs.append(np.sort([states[carrying].astype(np.int32), edges.vertices[carrying]], axis=0))
            weights.append(weight[carrying])
        return np.hstack(pairs)[:, :most], np.concatenate(weights)[:most]

    def scores(self, task: Task, *, simple: bool) -> Array:
        first, last = task.levels

        def score(halt: Array, part: Part, scores: Array) -> None:
            middle = min(max(self.second, part.start), part.stop)
            early = Part(part.start, middle, 0)
            late = Part(middle, part.stop, 0)
            by_prefix = np.zeros(scores.shape[::-1], task.dtype)
            for back, (partners, _) in enumerate(self.partners):
                _score_runs(partners, self.starts, back, first, last, halt, early, scores=by_prefix)
                _score_runs(partners, self.starts, back, last, first, halt, late, scores=scores)
            add_to(scores, by_prefix.T)

        return task.scores(score)

    def _running(self, values: Array, back: int) -> Array:
        totals = np.empty_like(values)
        _run_totals(values, self.starts, int(back), totals=totals)
        return totals

    def _running_rows(self, rows: csr_array, back: int) -> csr_array:
        rows = rows.sorted_indices()
        values = Adjacency(rows.indptr.astype(np.int64), rows.indices.astype(np.int32), rows.data)
        totals = Adjacency(np.zeros_like(values.offsets), np.empty(0, np.int32), np.empty(0))
        count = _sparse_run_totals(values, self.starts, int(back), totals=totals)
        totals = Adjacency(totals.offsets, np.empty(count, np.int32), np.empty(count))
        _sparse_run_totals(values, self.starts, int(back), totals=totals)
        return csr_array((totals.weights, totals.vertices, totals.offsets), rows.shape)


def in_order(
    edges: Adjacency, offsets: Sequence[Offsets], moments: Offsets, within: int | None, most: int
) -> tuple[Mask, tuple[Hop, Hop]] | None:
    """Return `starts` and `partners` for the pairs whose `moments` rise, or `None` if there are over `most` ranges.

    `offsets` gives each holder's stretch of states at either position.
    """
    count = int(np.minimum(np.diff(offsets[0])[edges.sources], np.diff(offsets[1])[edges.vertices]).sum())
    if count > most:
        return None
    moments = moments - moments.min(initial=0)
    span = min(within or 2**62, int(moments.max(initial=0)) + 1)
    starts = np.r_[True, np.diff(moments // span) != 0, True][: len(moments) + 1]
    starts[offsets[0]] = True
    starts[offsets[1]] = True
    weighted = len(edges.weights) > 0
    found = _Ranges(
        np.empty((2, count), np.int32), np.empty((2, count), np.int32), np.empty((2, count if weighted else 0))
    )
    sizes = _attach(edges, offsets[0], offsets[1], moments + span, span, starts, found=found)

    def hop(back: int) -> Hop:
        states, partners, weights = (column[back, : sizes[back]] for column in found)
        entries = weights if weighted else np.ones(len(states), bool)
        matrix = csr_array((entries, (states, partners)), (len(moments), len(moments)))
        listed = Adjacency(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32))
        return Hop.of(listed._replace(weights=matrix.data) if weighted else listed)

    return starts, (hop(0), hop(1))


class _Ranges(NamedTuple):
    """Row 0 lists the ends of runs, each by its first state. Row 1 lists their starts, each by its last."""

    states: Ids
    partners: Ids
    weights: Floats  # of their edges, if those have any


@inlined
def _note(edges: Adjacency, edge: int, state: int, partner: int, row: int, place: int, found: _Ranges) -> None:
    found.states[row, place] = state
    found.partners[row, place] = partner
    if len(edges.weights):
        found.weights[row, place] = edges.weights[edge]


@kernel
def _attach(
    edges: Adjacency, early: Offsets, late: Offsets, moments: Offsets, span: int, starts: Mask, found: _Ranges
) -> tuple[int, int]:
    """Return how many ranges each row of `found` got."""
    ends = openings = ZERO
    for u in range(len(edges.offsets) - 1):
        for edge in range(edges.offsets[u], edges.offsets[u + 1]):
            v = edges.vertices[edge]
            few = (early[u], early[u + 1])
            many = (late[v], late[v + ONE])
            ahead = few[1] - few[0] <= many[1] - many[0]
            if not ahead:
                few, many = many, few
            line = moments[many[0] : many[1]]
            for partner in range(few[0], few[1]):
                since = moments[partner] + ONE if ahead else moments[partner] - span
                low = many[0] + np.uint64(np.searchsorted(line, since))
                if low == many[1] or moments[low] >= since + span:
                    continue
                last = many[0] + np.uint64(np.searchsorted(line, since + span)) - ONE
                two_runs = moments[low] // span != moments[last] // span
                if two_runs or starts[last + ONE]:
                    _note(edges, edge, low, partner, ZERO, ends, found)
                    ends += ONE
                if two_runs or not starts[last + ONE]:
                    _note(edges, edge, last, partner, ONE, openings, found)
                    openings += ONE
    return ends, openings


@kernel
def _run_totals(values: Array, starts: Mask, back: int, totals: Array) -> None:
    """Sum the values from the start of each run up to each state, or else from its end."""
    count = np.uint64(len(values))
    total = totals.dtype.type(0)
    for step in range(count):
        state = count - ONE - step if back else step
        total = values[state] if starts[state + back] else plus(total, values[state])
        totals[state] = total


@kernel
def _sparse_run_totals(rows: Adjacency, starts: Mask, back: int, totals: Adjacency) -> int:
    """Like `_run_totals`, for each sparse row. Return the number of entries, and store them if there is room."""
    written = ZERO
    for row in range(len(rows.offsets) - 1):
        first, last = rows.offsets[row], rows.offsets[row + 1]
        while first < last:  # the entries that are left
            state = np.uint64(rows.vertices[last - ONE if back else first])
            total = 0.0
            while True:
                entry = last - ONE if back else first
                if first < last and rows.vertices[entry] == state:
                    total += rows.weights[entry]
                    first += ONE - back
                    last -= back
                if len(totals.vertices):
                    totals.vertices[written] = state
                    totals.weights[written] = total
                written += ONE
                if starts[state + ONE - back]:
                    break
                state = state - ONE if back else state + ONE
        totals.offsets[row + 1] = written
    return written


@kernel
def _score_runs(
    partners: Adjacency, starts: Mask, back: int, own: Level, other: Level, halt: Array, part: Part, scores: Array
) -> None:
    """Add to scores[c, d] the sum of x(s, c) · weight · x(p, d), over each state s and partner p so far in its run."""
    slots, x = scratch(np.uint64(max(len(own.slots), len(other.slots))), own.factor)
    met, totals = scratch(np.uint64(scores.shape[1]), x)
    seen = ZERO
    for step in range(part.stop - part.start):
        state = part.stop - ONE - step if back else part.start + step
        if starts[state + back]:
            for at in range(seen):
                totals[met[at]] = 0
            seen = ZERO
            if halt[0]:
                return
        for edge in range(partners.offsets[state], partners.offsets[state + ONE]):
            partner = np.uint64(partners.vertices[edge])
            weight = edge_weight(partners, edge, x)
            for at in range(held_columns(other, partner, partner, slots, x)):
                met[seen] = slots[at]
                seen += np.uint64(totals[slots[at]] == 0 and x[at] != 0)
                totals[slots[at]] = plus(totals[slots[at]], times(x[at], weight))
        if not seen:
            continue
        for at in range(held_columns(own, state, state, slots, x)):
            slot = slots[at]
            weight = x[at]
            for which in range(seen):
                scores[slot, met[which]] = plus(scores[slot, met[which]], times(weight, totals[met[which]]))
