"""The paths that are counted over: states through which weight flows, one position at a time."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy.sparse import csr_array

from tspmg_neo4j.counting.arithmetic import Arithmetic
from tspmg_neo4j.counting.matrices import CountMatrix
from tspmg_neo4j.counting.tasks import Task
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids, Offsets, each_once
from tspmg_neo4j.runtime.executor import Executor
from tspmg_neo4j.runtime.precise import as_type


@dataclass(frozen=True, eq=False)
class Paths(ABC):
    """A state has a holder at each position. It is that holder itself, unless a subclass says otherwise.

    Some walks through the states may not count, as they revisit a vertex or a transaction. They are subtracted, so
    `sweep` gives upper bounds, and only `through` and simple `scores` are exact.
    """

    factors: Sequence[Floats]  # position → state → its weight there
    excluded: Floats | None = field(default=None, kw_only=True)  # state → a weight at position 0 that is subtracted
    _typed_factors: dict[tuple[int, type, bool], Array] = field(default_factory=dict, init=False)

    block_prefixes: ClassVar[int] = 512  # in a task. Cutting by cost at most doubles that
    flow_cost: ClassVar[int] = 1  # of an entry of a flow, in `work.ENTRY`
    one_for_each_path: ClassVar[bool] = False  # a vertex may have several states, but a path has just one walk of them
    holds_flows: ClassVar[bool] = True  # whether a task keeps the flow of all states at once

    @property
    def length(self) -> int:
        return len(self.factors) - 1

    @property
    def states(self) -> int:
        return len(self.factors[0])

    @property
    def copies(self) -> int:
        """About how many times `uses` counts each state."""
        return 1

    @property
    def mirrored(self) -> bool:
        """Whether the reverse of each path is known to be one too, with the same weight."""
        return False

    @property
    def addends(self) -> int:
        """As in `Arithmetic`."""
        return 0 if self.excluded is None else 4096

    @property
    @abstractmethod
    def size(self) -> int:
        """The entries that one sweep over a hop passes."""

    @property
    def edge_weights(self) -> list[Floats]:
        """For each hop, the weights that `carry` multiplies by. They are empty if all are 1."""
        return []

    @cached_property
    def least(self) -> float:
        """No path weighs less than this, unless it weighs nothing."""
        weights = [*self.factors, *(weights for weights in self.edge_weights if len(weights))]
        return math.prod(each_once(lambda some: float(some.min(initial=np.inf, where=some > 0)), weights))

    def unweighted(self) -> "Paths":
        """Return the same paths without `edge_weights`."""
        return self

    @abstractmethod
    def carry(self, hop: int, values: Array, *, backward: bool = False) -> Array:
        """Return, for each state, the weighted sum of `values` over those that lead to it, or else that it leads to."""

    @abstractmethod
    def scores(self, task: Task, *, simple: bool) -> Array:
        """Run a prefix task over the paths that count, if `simple`, or else over all walks."""

    def of_hop(self, hop: int, sizes: Sequence[Offsets], arithmetic: Arithmetic) -> "Paths":
        """Return one of several hops alone, each step of which weighs as much as all the paths through it."""
        raise NotImplementedError

    @abstractmethod
    def carried(self, rows: csr_array, position: int) -> csr_array:
        """As `Counter.carried`."""

    @abstractmethod
    def listed(self, x: Sequence[Floats], most: int, halt: Array) -> tuple[Ids, Floats]:
        """Return up to `most` paths on which no x is 0, as [position, path] → state, and what each weighs by x."""

    def factor(self, position: int, dtype: type, *, simple: bool = True) -> Array:
        excluded = self.excluded if simple and position == 0 else None
        key = (position, dtype, excluded is None)
        if key not in self._typed_factors:
            factor = self.factors[position] if excluded is None else self.factors[position] - excluded
            self._typed_factors[key] = as_type(factor, dtype)
        return self._typed_factors[key]

    def scaled(self, rows: csr_array, position: int) -> csr_array:
        """Return a matrix of states with each column times its factor at a position."""
        weights = rows.data * self.factor(position, np.float64)[rows.indices]
        return csr_array((weights, rows.indices, rows.indptr), rows.shape)

    def at(self, position: int, by_holder: Array) -> Array:
        """Return the value of each state's holder at a position."""
        return by_holder

    def to_holders(self, position: int, by_state: Array, holders: int) -> Floats:
        """Return for each holder the sum of the values of the states that have it at a position."""
        return np.asarray(by_state, np.float64)

    def uses(self, holders: int) -> Offsets:
        """Return how many states each holder stands in, at most, at any one position."""
        return np.ones(holders, np.int64)

    def cuts(self, parts: int) -> list[int]:
        """Return the ends of ranges of states that take about equal work."""
        return [self.states * part // parts for part in range(parts + 1)]

    def weighted(self, counts: Sequence[Array], dtype: type = np.float64, *, simple: bool = False) -> list[Array]:
        """Return x: for each position and state, its factor times its holder's count."""
        factors = (self.factor(q, dtype, simple=simple) for q in range(len(counts)))
        return [factor * as_type(self.at(q, counts[q]), dtype) for q, factor in enumerate(factors)]

    def sweep(self, x: Sequence[Array], *, backward: bool = False) -> list[Array]:
        """Return for each position the weight of the walks that arrive at each state, or else go on from it.

        `x` may cover only the first positions, or else the last.
        """
        flows = [np.ones_like(x[0])]
        for step, own in enumerate(x[:0:-1] if backward else x[:-1]):
            hop = self.length - 1 - step if backward else step
            leaving = flows[-1] * own if step else own
            flows.append(self.carry(hop, leaving, backward=backward))
        return flows[::-1] if backward else flows

    def walks(self, counts: Sequence[Array]) -> float:
        """Return the sum over all walks of the product of their holders' weighted `counts`."""
        with np.errstate(over="ignore", invalid="ignore"):
            x = self.weighted(counts)
            return float((x[0] * self.sweep(x, backward=True)[0]).sum())

    def bounding_sweeps(self, matrices: Sequence[CountMatrix], tight: bool, executor: Executor) -> list[list[Floats]]:
        """Return both sweeps for a pattern that has each holder's best column. If `tight`, take more care."""
        x = self.weighted([matrix.tops for matrix in matrices])
        return executor.map(lambda backward: self.sweep(x, backward=backward), (False, True))

    def meets(self, depth: int, columns: int) -> bool:
        """Tell whether prefixes of that depth are scored for so many columns without a flow of their own."""
        return False

    def can_tighten(self, matrices: Sequence[CountMatrix]) -> bool:
        """Tell whether dropping columns lowers the bounds by enough to pay. It does not where every count is 1."""
        return self.length > 0 and any(matrix.tops.max() > 1 for matrix in matrices)

    def through(self, counts: Sequence[Array], arithmetic: Arithmetic, at: int | None = None) -> list[Array]:
        """Return for each position, or only `at` one, the weight of the paths that have each state there.

        That leaves out the state's own count. `counts` holds a whole number for each position and holder.
        """
        positions = range(self.length + 1) if at is None else [at]

        def weigh(dtype: type, simple: bool = True) -> Array:
            x = self.weighted(counts, dtype, simple=simple)
            before = self.sweep(x[: positions[-1] + 1])
            after = self.sweep(x[positions[0] :], backward=True)
            revisits = self._revisiting(x) if simple else []
            weights = []
            for position in positions:
                around = before[position] * after[position - positions[0]]
                if revisits:
                    around = around - revisits[position]
                weights.append(around * self.factor(position, dtype, simple=simple))
            return np.stack(weights)

        if self.excluded is not None:  # such states are apart from the others, so nothing cancels yet
            arithmetic = replace(arithmetic, addends=0)
        return list(arithmetic.exactly(weigh, lambda _: weigh(np.float64, simple=False)))

    def _revisiting(self, x: Sequence[Array]) -> list[Array]:
        """Return `through` for the walks that revisit a vertex, less their factors, if there are any."""
        return []
