"""Paths as a graph's edges, along which they are counted without being listed. A state is a vertex."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from tspmg_neo4j.counting.adjacency import Hop
from tspmg_neo4j.counting.arithmetic import Arithmetic, Numbers
from tspmg_neo4j.counting.cycles import Cycles
from tspmg_neo4j.counting.enumeration import list_paths
from tspmg_neo4j.counting.flows import Flow, Level, carry_along, carry_listed, score_along, score_listed, score_lone
from tspmg_neo4j.counting.matrices import CountMatrix
from tspmg_neo4j.counting.paths import Paths
from tspmg_neo4j.counting.pools import Pool, pooled_sweep
from tspmg_neo4j.counting.revisits import Counted, Returns, second_hop_revisits, third_hop_revisits
from tspmg_neo4j.counting.tasks import Task
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, Offsets
from tspmg_neo4j.runtime.executor import Executor
from tspmg_neo4j.runtime.precise import as_type

_EDGES_PER_VERTEX = 4  # that cost as much to follow as a vertex does to score


@dataclass(frozen=True, eq=False)
class EdgePaths(Paths):
    hops: Sequence[Hop]
    cycles: Cycles | None = None  # without them, every walk counts

    @property
    def mirrored(self) -> bool:
        alike = all(hop is self.hops[0] for hop in self.hops) and all(f is self.factors[0] for f in self.factors)
        return bool(alike and self.cycles and self.cycles.first.outward is self.hops[0].outward)

    @cached_property
    def addends(self) -> int:
        lists = {id(adjacency): adjacency for hop in self.hops for adjacency in hop} if self.cycles else {}
        return max([super().addends, *(int(np.diff(each.offsets).max(initial=0)) + 16 for each in lists.values())])

    @property
    def size(self) -> int:
        edges = sum(len(hop.outward.vertices) for hop in self.hops) // max(1, self.length)
        return self.states + edges + (self.cycles.entries if self.cycles else 0)

    def carry(self, hop: int, values: Array, *, backward: bool = False) -> Array:
        return self.hops[hop].backward(values) if backward else self.hops[hop].forward(values)

    def cuts(self, parts: int) -> list[int]:
        def work(vertex: int) -> int:
            return _EDGES_PER_VERTEX * vertex + (self.hops[-1].inward.offsets[vertex] if self.hops else 0)

        shares = (work(self.states) * part / parts for part in range(parts + 1))
        return [bisect_left(range(self.states), share, key=work) for share in shares]

    def bounding_sweeps(self, matrices: Sequence[CountMatrix], tight: bool, executor: Executor) -> list[list[Floats]]:
        """If `tight`, a vertex's neighbours must agree on one pool of columns."""
        if not tight:
            return super().bounding_sweeps(matrices, tight, executor)
        pools = {matrix: Pool.of(matrix, executor) for matrix in dict.fromkeys(matrices)}
        at = [(pools[matrix], factor) for matrix, factor in zip(matrices, self.factors, strict=True)]
        before = pooled_sweep([hop.inward for hop in self.hops], at[:-1], executor)
        return [before, pooled_sweep([hop.outward for hop in self.hops[::-1]], at[:0:-1], executor)[::-1]]

    def can_tighten(self, matrices: Sequence[CountMatrix]) -> bool:
        return self.length > 0

    def _revisiting(self, x: Sequence[Array]) -> list[Array]:
        return self.cycles.revisiting(self.hops, x) if self.cycles else []

    def of_hop(self, hop: int, sizes: Sequence[Offsets], arithmetic: Arithmetic) -> Paths:
        x, ends = self.weighted(sizes), self.factors[hop : hop + 2]
        if not self.cycles:
            before, after = self.sweep(x)[hop], self.sweep(x, backward=True)[hop + 1]
            return EdgePaths([before * ends[0], after * ends[1]], [self.hops[hop]])
        # A vertex's transactions together weigh a whole number, under either weighting.
        around, whole = (
            self.cycles.around_edges,
            arithmetic if arithmetic.whole else replace(arithmetic, numbers=Numbers.HUGE),
        )
        weights = whole.exactly(lambda dtype: around(self.hops, [np.rint(each).astype(dtype) for each in x], hop))
        return EdgePaths(ends, [Hop.of(self.hops[hop].outward._replace(weights=weights.astype(np.float64)))])

    def listed(self, x: Sequence[Floats], most: int, halt: Array) -> tuple[Ids, Floats]:
        paths = list_paths([hop.outward for hop in self.hops], np.array(x) != 0, most, halt, truncate=True)[0]
        return paths, np.prod([own[vertices] for own, vertices in zip(x, paths, strict=True)], axis=0)

    def scores(self, task: Task, *, simple: bool) -> Array:
        opening = Flow.opening(self.states, task.dtype), np.arange(self.states, dtype=np.int32), task.levels[0]
        if not task.rooms:
            return task.scores(partial(score_listed, *opening))
        flow = task.fill(partial(carry_listed, *opening), task.rooms[0])
        del opening
        for position, level in enumerate(task.levels[1:], 1):
            arrival = self.hops[position - 1].inward, flow, self._corrections(task, position, simple), level
            if position < len(task.rooms):
                flow = task.fill(partial(carry_along, *arrival), task.rooms[position])
        if len(level.slots) == 1:
            return self._lone_scores(task, flow, arrival[2], level)
        return task.scores(partial(score_along, *arrival))

    def _lone_scores(self, task: Task, flow: Flow, corrections: Flow, level: Level) -> Array:
        """With a single column, it is cheaper to carry that one hop back than all the prefixes one hop on."""
        counts = np.zeros(self.states, np.int32)
        counts[np.diff(level.counts.offsets) > 0] = level.counts.values
        x = as_type(level.factor, task.dtype) * as_type(counts, task.dtype)
        return task.scores(partial(score_lone, flow, self.hops[len(task.rooms) - 1].backward(x), corrections, x))

    def _corrections(self, task: Task, position: int, simple: bool) -> Flow:
        if not (simple and self.cycles and position >= 2):
            return Flow.with_room(0, 0, task.dtype)
        carried = [
            Counted(level.counts, level.factor, np.ascontiguousarray(columns), len(level.slots))
            for level, columns in zip(task.levels, task.arriving[position].T, strict=False)
        ]
        room = sum(matrix.reach[at.columns].sum() for matrix, at in zip(task.matrices, carried[:-1], strict=False)) + 1
        if position == 2:
            x, y = carried
            starts = np.searchsorted(x.columns, np.arange(x.width + 1))
            return task.fill(partial(second_hop_revisits, self.cycles.first.outward, x, y, starts), room)
        first, (_, second, both, closers) = self.hops[0], self.cycles
        ways = Returns(first.inward, second.outward, both.inward, first.outward, closers[0])
        return task.fill(partial(third_hop_revisits, ways, carried[0], carried[1], carried[2]), room)
