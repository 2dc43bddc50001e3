"""Traces patterns exactly."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np

from tspmg_neo4j.answers import Pattern
from tspmg_neo4j.counting.carriers import Carriers
from tspmg_neo4j.counting.counter import Counter
from tspmg_neo4j.planning.plan import PlanStep
from tspmg_neo4j.planning.run import Run
from tspmg_neo4j.result import Result
from tspmg_neo4j.rows.builder import RowBuilder
from tspmg_neo4j.rows.shares import shares_of, top_vertices
from tspmg_neo4j.rows.table import RowTable
from tspmg_neo4j.runtime.arrays import Array, Floats, Ids
from tspmg_neo4j.runtime.executor import Executor
from tspmg_neo4j.tracing.tracer import Found, Tracer

Path = tuple[int, ...]


class CountingTracer(Tracer):
    """Making one raises `NotCountableError` if the graph's paths cannot be counted."""

    exact = True

    def __init__(self, run: Run, executor: Executor, patterns: Sequence[Pattern]) -> None:
        (self._evidence,) = run.count(executor)
        super().__init__(run, executor, run.in_memory()[0], patterns)

    def table(self) -> RowTable:
        with self.run.monitor.stage("search", 1):
            return RowBuilder(self._evidence).describe_named(self.patterns)

    def result(self, table: RowTable) -> Result:
        return self.run.described(table, PlanStep("exact", self.run.options), [self._evidence], [])

    def each(self, stage: str, function: Callable[[Pattern], Found]) -> list[Found]:
        with self.run.monitor.stage(stage):
            _ = self._carriers  # made here, since it needs the threads that will then use it
            return self._evidence.counter.trace(function, self.patterns)

    def vertex_weights(self, pattern: Pattern, at: int | None = None) -> Floats:
        """With `at`, the result has a row for that position only."""
        vertices = len(self.graph.names)
        itemsets = self.numbered(pattern)
        if itemsets is None:
            return np.zeros((len(pattern) if at is None else 1, vertices))
        return self._carriers.weights(self._carriers.counts(itemsets), vertices, at)

    def count_paths(self, pattern: Pattern) -> int:
        return self._carriers.count_paths(self._counts(pattern))

    def examples(self, pattern: Pattern, weights: Floats, most: int) -> list[Ids]:
        holding = [self._carriers.holding.transactions(at, self.itemsets[name]) for at, name in enumerate(pattern)]
        return [self._sequence_on(path, holding) for path in self._example_paths(pattern, weights, most)]

    def path_counter(self) -> Counter:
        return self._evidence.counter

    @cached_property
    def _carriers(self) -> Carriers:
        return self._evidence.counter.carriers(self.itemsets.values())

    def _counts(self, pattern: Pattern) -> list[Array]:
        return self._carriers.counts([self.itemsets[name] for name in pattern])

    def _example_paths(self, pattern: Pattern, weights: Floats, most: int) -> list[Path]:
        """Take a path through each of the main vertices, and then any others."""
        counts = self._counts(pattern)
        found: list[Path] = []

        def new_paths(allowed: Array) -> list[Path]:
            paths, _ = self._carriers.paths(counts, 2 * most, list(allowed))
            known = set(found)
            return [path for path in map(tuple, paths.T.tolist()) if path not in known]

        for vertex in top_vertices(shares_of(weights), self.graph.identities, most):
            allowed = weights > 0
            allowed[weights[:, vertex].argmax()] = np.arange(weights.shape[1]) == vertex
            found += new_paths(allowed)[:1]
        if len(found) < most:
            found += new_paths(weights > 0)
        return found[:most]

    def _sequence_on(self, path: Path, holding: Sequence[Array]) -> Ids:
        """Return a sequence on a path that keeps the rules, of the transactions `holding` at each position."""
        choices = []
        for vertex, numbers, offsets in zip(path, holding, self.graph.held(len(path) - 1), strict=True):
            first, end = np.searchsorted(numbers, offsets[vertex : vertex + 2])
            choices.append(numbers[first:end])
        return np.array(next(self._completions([], choices)), np.int32)

    def _completions(self, prefix: list[int], choices: Sequence[Array]) -> Iterator[list[int]]:
        if len(prefix) == len(choices):
            yield prefix
            return
        longer = np.array([[*prefix, choice] for choice in choices[len(prefix)]])
        allowed = self.graph.transactions.allowed(self.run.options.rules, longer.T)
        for sequence in longer[allowed].tolist():
            yield from self._completions(sequence, choices)
