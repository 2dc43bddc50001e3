"""One hop in order of time. A state is a transaction at one of its ends, and each holder's lie in order of time.

Across an edge, each transaction of the end that has fewer pairs with a range of the other end's. Cut time into blocks
as long as the longest step, and call a holder's transactions in one block a run. Then a range is the end of one run and
the start of the next, so it is summed by running totals, and nothing is subtracted.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from tspmg_neo4j.counting.adjacency import Adjacency, Hop
from tspmg_neo4j.counting.flows import Level, Part, held_columns, scratch
from tspmg_neo4j.counting.paths import Paths
from tspmg_neo4j.counting.tasks import Task
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, Mask, Offsets
from tspmg_neo4j.runtime.kernels import ONE, ZERO, kernel
from tspmg_neo4j.runtime.precise import plus, times


@dataclass(frozen=True, eq=False)
class TimedPaths(Paths):
    starts: Mask  # state → whether a run starts there. One more marks the end
    partners: tuple[
        Hop, Hop
    ]  # state → those that pair with it and with the rest of its run, or else with the start of it
    second: int  # the first state of position 1

    flow_cost = 4

    @property
    def size(self) -> int:
        return self.states + sum(len(hop.outward.vertices) for hop in self.partners)

    def carry(self, hop: int, values: Array, *, backward: bool = False) -> Array:
        """The values lie at one end, so the sums lie at the other, whichever way they go."""
        sums = np.zeros_like(values)
        for back, partners in enumerate(self.partners):
            if len(partners.outward.vertices):
                sums += self._running(partners.backward(values), back) + partners.forward(
                    self._running(values, not back)
                )
        return sums

    def cuts(self, parts: int) -> list[int]:
        return [cut + int(self.starts[cut:].argmax()) for cut in super().cuts(parts)]

    def listed(self, x: Sequence[Floats], most: int, halt: Array) -> tuple[Ids, Floats]:
        """One pair of states stands for all the pairs of a partner with a range."""
        either, pairs, weights = x[0] + x[1], [], []
        for back, (edges, _) in enumerate(self.partners):
            weight = self._running(either, not back)[states := edges.sources] * either[edges.vertices]
            pairs.append(np.sort([states[weight != 0], edges.vertices[weight != 0]], axis=0))
            weights.append(weight[weight != 0])
        return np.hstack(pairs)[:, :most], np.concatenate(weights)[:most]

    def scores(self, task: Task, *, simple: bool) -> Array:
        first, last = task.levels
        widths = len(task.block.prefixes), len(task.block.columns)

        def score(halt: Array, part: Part, scores: Array) -> None:
            middle, by_prefix = min(max(self.second, part.start), part.stop), np.zeros(widths, task.dtype)
            for back, (partners, _) in enumerate(self.partners):
                _score_runs(
                    partners, self.starts, back, first, last, halt, Part(part.start, middle, 0), scores=by_prefix
                )
                _score_runs(partners, self.starts, back, last, first, halt, Part(middle, part.stop, 0), scores=scores)
            _add_up(by_prefix.T, scores=scores)

        return task.scores(score)

    def _running(self, values: Array, back: int) -> Array:
        _run_totals(values, self.starts, int(back), totals=(totals := np.empty_like(values)))
        return totals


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
    starts[offsets[0]] = starts[offsets[1]] = True
    found = np.empty((2, 2, count), np.int32)
    sizes = _attach(edges, offsets[0], offsets[1], moments + span, span, starts, found=found)

    def hop(back: int) -> Hop:
        matrix = csr_array((np.ones(sizes[back], bool), tuple(found[back, :, : sizes[back]])), (len(moments),) * 2)
        return Hop.of(Adjacency(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32)))

    return starts, (hop(0), hop(1))


@kernel
def _attach(
    edges: Adjacency, early: Offsets, late: Offsets, moments: Offsets, span: int, starts: Mask, found: Ids
) -> tuple[int, int]:
    """List ranges as a state and its partner: in `found[0]` the ends of runs, and in `found[1]` their starts."""
    ends = openings = ZERO
    for u in range(len(edges.offsets) - 1):
        for v in edges.vertices[edges.offsets[u] : edges.offsets[u + 1]]:
            few, many = (early[u], early[u + 1]), (late[v], late[v + ONE])
            ahead = few[1] - few[0] <= many[1] - many[0]
            few, many = (few, many) if ahead else (many, few)
            line = moments[many[0] : many[1]]
            for partner in range(few[0], few[1]):
                since = moments[partner] + ONE if ahead else moments[partner] - span
                low = many[0] + np.uint64(np.searchsorted(line, since))
                if low == many[1] or moments[low] >= since + span:
                    continue
                last = many[0] + np.uint64(np.searchsorted(line, since + span)) - ONE
                two_runs = moments[low] // span != moments[last] // span
                if two_runs or starts[last + ONE]:
                    found[0, 0, ends], found[0, 1, ends] = low, partner
                    ends += ONE
                if two_runs or not starts[last + ONE]:
                    found[1, 0, openings], found[1, 1, openings] = last, partner
                    openings += ONE
    return ends, openings


@kernel
def _run_totals(values: Array, starts: Mask, back: int, totals: Array) -> None:
    """Sum the values from the start of each run up to each state, or else from its end."""
    total, count = totals.dtype.type(0), np.uint64(len(values))
    for step in range(count):
        state = count - ONE - step if back else step
        total = totals[state] = values[state] if starts[state + back] else plus(total, values[state])


@kernel
def _score_runs(
    partners: Adjacency, starts: Mask, back: int, own: Level, other: Level, halt: Array, part: Part, scores: Array
) -> None:
    """Add to scores[c, d] the sum of x(s, c) · x(p, d), over each state s and each partner p so far in its run."""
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
        for partner in partners.vertices[partners.offsets[state] : partners.offsets[state + ONE]]:
            for at in range(held_columns(other, np.uint64(partner), np.uint64(partner), slots, x)):
                met[seen] = slots[at]
                seen += np.uint64(totals[slots[at]] == 0 and x[at] != 0)
                totals[slots[at]] = plus(totals[slots[at]], x[at])
        for at in range(held_columns(own, state, state, slots, x) if seen else ZERO):
            slot, weight = slots[at], x[at]
            for which in range(seen):
                scores[slot, met[which]] = plus(scores[slot, met[which]], times(weight, totals[met[which]]))


@kernel
def _add_up(more: Array, scores: Array) -> None:
    for column in range(scores.shape[0]):
        for prefix in range(scores.shape[1]):
            scores[column, prefix] = plus(scores[column, prefix], more[column, prefix])
