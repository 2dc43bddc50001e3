"""Paths as a graph's edges, along which they are counted without being listed. A state is a vertex."""

import sys
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
from scipy.sparse import csr_array

from tspmg_neo4j.counting.adjacency import Adjacency, Hop
from tspmg_neo4j.counting.arithmetic import MENDABLE, Arithmetic, Numbers, all_whole
from tspmg_neo4j.counting.cycles import Cycles
from tspmg_neo4j.counting.enumeration import list_paths
from tspmg_neo4j.counting.flows import (
    Flow,
    Level,
    Pairs,
    Part,
    Side,
    carry_along,
    meet,
    score_along,
    score_listed,
    score_lone,
)
from tspmg_neo4j.counting.matrices import CountMatrix
from tspmg_neo4j.counting.paths import Paths
from tspmg_neo4j.counting.pools import Pool, pooled_sweep
from tspmg_neo4j.counting.revisits import Counted, Returns, second_hop_revisits, third_hop_revisits
from tspmg_neo4j.counting.tasks import Task, fits_dense
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, Offsets, each_once, offsets_of
from tspmg_neo4j.runtime.executor import Executor
from tspmg_neo4j.runtime.lines import aligned_zeros, padded
from tspmg_neo4j.runtime.precise import as_type

_EDGES_PER_VERTEX = 4  # that cost as much to follow as a vertex does to score


@dataclass(frozen=True, eq=False)
class EdgePaths(Paths):
    hops: Sequence[Hop]
    cycles: Cycles | None = None  # without them, every walk counts
    _typed_cycles: dict[type, Cycles] = field(default_factory=dict, init=False)

    @cached_property
    def mirrored(self) -> bool:
        if not self.cycles:
            return False
        edges = self.hops[0]
        same_hops = all(hop is edges for hop in self.hops)
        same_factors = all(factor is self.factors[0] for factor in self.factors)
        mutual = len(self.cycles.first.outward.vertices) == len(edges.outward.vertices)
        return same_hops and same_factors and mutual and np.array_equal(edges.outward.weights, edges.inward.weights)

    @cached_property
    def addends(self) -> int:
        if not self.cycles:
            return super().addends
        lists = [adjacency for hop in self.hops for adjacency in hop]
        degrees = each_once(lambda adjacency: int(np.diff(adjacency.offsets).max(initial=0)), lists)
        return max(super().addends, max(degrees) + 16)

    @property
    def edge_weights(self) -> list[Floats]:
        return [hop.outward.weights for hop in self.hops]

    def unweighted(self) -> "EdgePaths":
        cycles = self.cycles.unweighted() if self.cycles else None
        return replace(self, hops=each_once(Hop.unweighted, self.hops), cycles=cycles)

    @property
    def size(self) -> int:
        edges = sum(len(hop.outward.vertices) for hop in self.hops) // max(1, self.length)
        return self.states + edges + (self.cycles.entries if self.cycles else 0)

    def carry(self, hop: int, values: Array, *, backward: bool = False) -> Array:
        return self.hops[hop].backward(values) if backward else self.hops[hop].forward(values)

    def cuts(self, parts: int) -> list[int]:
        def work(vertex: int) -> int:
            edges = self.hops[-1].inward.offsets[vertex] if self.hops else 0
            return _EDGES_PER_VERTEX * vertex + edges

        shares = (work(self.states) * part / parts for part in range(parts + 1))
        return [bisect_left(range(self.states), share, key=work) for share in shares]

    def bounding_sweeps(self, matrices: Sequence[CountMatrix], tight: bool, executor: Executor) -> list[list[Floats]]:
        """If `tight`, a vertex's neighbours must agree on one pool of columns."""
        if not tight:
            return super().bounding_sweeps(matrices, tight, executor)
        pools = {matrix: Pool.of(matrix, executor) for matrix in dict.fromkeys(matrices)}
        at = [(pools[matrix], factor) for matrix, factor in zip(matrices, self.factors, strict=True)]
        before = pooled_sweep([hop.inward for hop in self.hops], at[:-1], executor)
        after = pooled_sweep([hop.outward for hop in self.hops[::-1]], at[:0:-1], executor)
        return [before, after[::-1]]

    def meets(self, depth: int, columns: int) -> bool:
        lone_is_cheaper = columns == 1 and not self.cycles
        return depth == 2 and fits_dense(self.states, columns) and not lone_is_cheaper

    def can_tighten(self, matrices: Sequence[CountMatrix]) -> bool:
        return self.length > 0

    def _revisiting(self, x: Sequence[Array]) -> list[Array]:
        return self._cycles_in(x[0].dtype.type).revisiting(self.hops, x) if self.cycles else []

    def _cycles_in(self, dtype: type) -> Cycles:
        """Return the cycles with their products of weights in a number type."""
        assert self.cycles
        if dtype is np.float64 or not any(map(len, self.edge_weights)):
            return self.cycles
        if dtype not in self._typed_cycles:
            never = np.zeros(1, np.uint8)  # they have been found once, so they are not too many
            cycles = Cycles.of(self.hops, sys.maxsize, never, dtype)
            assert cycles
            self._typed_cycles[dtype] = cycles
        return self._typed_cycles[dtype]

    def of_hop(self, hop: int, sizes: Sequence[Offsets], arithmetic: Arithmetic) -> Paths:
        x = self.weighted(sizes)
        ends = self.factors[hop : hop + 2]
        before = self.sweep(x[: hop + 1])[-1]
        after = self.sweep(x[hop + 1 :], backward=True)[0]
        if not self.cycles:
            return EdgePaths([before * ends[0], after * ends[1]], [self.hops[hop]])
        edges = self.hops[hop].outward
        own = edges.weights if len(edges.weights) else np.ones(len(edges.vertices))

        def through_edges(dtype: type) -> Array:
            # A vertex's transactions together weigh a whole number, under either weighting.
            whole_x = [as_type(np.rint(each), dtype) for each in x]
            return self._cycles_in(dtype).around_edges(self.hops, whole_x, hop) * as_type(own, dtype)

        if not arithmetic.whole and all_whole(self.edge_weights) and self.walks(sizes) < MENDABLE:
            arithmetic = replace(arithmetic, numbers=Numbers.HUGE)
        weights = arithmetic.exactly(through_edges, lambda _: before[edges.sources] * own * after[edges.vertices])
        return EdgePaths(ends, [Hop.of(edges._replace(weights=weights.astype(np.float64)))])

    def carried(self, rows: csr_array, position: int) -> csr_array:
        (hop,) = self.hops
        edges = hop.inward if position else hop.outward
        return edges.push_rows(self.scaled(rows, position), self.factor(1 - position, np.float64))

    def listed(self, x: Sequence[Floats], most: int, halt: Array) -> tuple[Ids, Floats]:
        allowed = np.array([own != 0 for own in x])
        paths, _ = list_paths([hop.outward for hop in self.hops], allowed, most, halt, truncate=True)
        weights = np.ones(paths.shape[1])
        for own, states in zip(x, paths, strict=True):
            weights *= own[states]
        for hop, (edges, _) in enumerate(self.hops):
            if len(edges.weights):
                weights *= edges.weights_of(paths[hop], paths[hop + 1])
        return paths, weights

    def scores(self, task: Task, *, simple: bool) -> Array:
        last = len(task.rooms)
        if last == 0:
            holders = np.arange(self.states, dtype=np.int32)
            return task.scores(partial(score_listed, Flow.opening(self.states, task.dtype), holders, task.levels[0]))
        if task.block.meets:
            return self._meeting_scores(task, simple)
        lone = len(task.levels[last].slots) == 1
        flow = task.counts_as_flow(0, may_be_dense=last > 1 or not lone)
        for position in range(1, last):
            corrections = self._corrections(task, position, simple)
            carry = partial(carry_along, self.hops[position - 1].inward, flow, corrections, task.levels[position])
            flow = task.fill(carry, task.rooms[position])
            del carry  # it holds the earlier flow
        corrections = self._corrections(task, last, simple)
        level = task.levels[last]
        if lone:
            return self._lone_scores(task, flow, corrections, level)
        return task.scores(partial(score_along, self.hops[last - 1].inward, flow, corrections, level))

    def _meeting_scores(self, task: Task, simple: bool) -> Array:
        """Score a task of two hops at the middle vertices."""
        first, middle, _ = task.levels
        slots = [level.slots[columns] for level, columns in zip(task.levels, task.block.prefixes.T, strict=False)]

        def side(edges: Adjacency, position: int) -> Side:
            return Side(edges, task.counts_as_flow(position), task.width(position))

        def pairs(own: int) -> Pairs:
            order = np.argsort(slots[own], kind="stable").astype(np.int32)
            return Pairs(offsets_of(np.bincount(slots[own])), slots[1 - own][order], order)

        after = side(self.hops[1].outward, 2)
        meetings = [(side(self.hops[0].inward, 0), middle, pairs(1), after)]
        if simple and self.cycles:
            # A walk a → b → a meets at a, between its mutual neighbours and itself.
            mutual = side(self._cycles_in(task.dtype).first.outward, 1)
            itself = Adjacency(np.arange(self.states + 1), np.arange(self.states, dtype=np.int32))
            meetings.append((mutual, first._replace(factor=-first.factor), pairs(0), after._replace(edges=itself)))

        def score(halt: Array, part: Part, scores: Array) -> None:
            columns, prefixes = scores.shape
            by_prefix = aligned_zeros(prefixes * padded(columns), task.dtype)
            for meeting in meetings:
                meet(*meeting, halt, part, scores=by_prefix)
            scores[:] = by_prefix.reshape(prefixes, padded(columns))[:, :columns].T

        return task.scores(score)

    def _lone_scores(self, task: Task, flow: Flow, corrections: Flow, level: Level) -> Array:
        """With a single column, it is cheaper to carry that one hop back than all the prefixes one hop on."""
        counts = np.zeros(self.states, np.int32)
        counts[np.diff(level.counts.offsets) > 0] = level.counts.values
        x = as_type(level.factor, task.dtype) * as_type(counts, task.dtype)
        ahead = self.hops[len(task.rooms) - 1].backward(x)
        return task.scores(partial(score_lone, flow, ahead, corrections, x))

    def _corrections(self, task: Task, position: int, simple: bool) -> Flow:
        """Return the flow that takes the walks which revisit a vertex out of the inflow at a position."""
        if not (simple and self.cycles and position >= 2):
            return Flow.with_room(0, 0, task.dtype)
        cycles = self._cycles_in(task.dtype)
        carried = [
            Counted(level.counts, level.factor, np.ascontiguousarray(columns), len(level.slots))
            for level, columns in zip(task.levels, task.arriving[position].T, strict=False)
        ]
        room = sum(matrix.reach[at.columns].sum() for matrix, at in zip(task.matrices, carried[:-1], strict=False)) + 1
        if position == 2:
            x, y = carried
            starts = np.searchsorted(x.columns, np.arange(x.width + 1))
            return task.fill(partial(second_hop_revisits, cycles.first.outward, x, y, starts), room)
        first = self.hops[0]
        ways = Returns(first.inward, cycles.second.outward, cycles.both.inward, first.outward, cycles.closers[0])
        return task.fill(partial(third_hop_revisits, ways, carried[0], carried[1], carried[2]), room)
