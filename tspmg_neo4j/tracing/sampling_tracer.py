"""Traces patterns by estimates, where the paths cannot be counted."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from tspmg_neo4j.answers import COLUMNS, Pattern, Record, pattern_text
from tspmg_neo4j.counting.counter import Counter
from tspmg_neo4j.counting.counters import NotCountableError, walk_counter
from tspmg_neo4j.errors import Words
from tspmg_neo4j.options.mining import AUTO_TIME_LIMIT
from tspmg_neo4j.planning.run import Run
from tspmg_neo4j.result import Result
from tspmg_neo4j.rows.table import RowTable
from tspmg_neo4j.runtime.arrays import Floats, Ids
from tspmg_neo4j.runtime.executor import Executor
from tspmg_neo4j.sampling.guided import SampledSupport
from tspmg_neo4j.tracing.estimator import Estimator
from tspmg_neo4j.tracing.tracer import Found, Tracer

ROW_HITS = 2000  # walks behind the figures of a row


class SamplingTracer(Tracer):
    """Each pattern's figures rest on `hits` walks that carry it. `obstacle` is why the paths cannot be counted."""

    exact = False

    def __init__(self, run: Run, executor: Executor, patterns: Sequence[Pattern], obstacle: Words, hits: int) -> None:
        super().__init__(run, executor, run.in_memory()[0].canonical, patterns)
        self._obstacle = obstacle
        self._hits = hits
        self._latest: tuple[Pattern, SampledSupport] | None = None
        self._frequencies: dict[Pattern, float] = {}
        if run.options.time_limit is None:
            run.clock.start(AUTO_TIME_LIMIT)

    def table(self) -> RowTable:
        rows = self._each_in_turn("sample", self._row)
        columns = {name: [row[name] for row in rows] for name in (*COLUMNS[1:], "hits")}
        return RowTable(columns)

    def result(self, table: RowTable) -> Result:
        notes = [*self._obstacle, " So each row is an estimate from walks that carry it."]
        return self.run.result(
            replace(table, notes=notes),
            self.run.options,
            method="sample",
            exact=False,
            total=self._estimator.total.weight,
            read=self.graph.read,
            origins=(self.graph.origin,),
        )

    def each(self, stage: str, function: Callable[[Pattern], Found]) -> list[Found]:
        self.run.clock.start(None)  # the work on a pattern is bounded, and there may be any number
        return self._each_in_turn(stage, function)

    def vertex_weights(self, pattern: Pattern) -> Floats:
        sampled = self._sampled(pattern)
        walks = np.array([np.bincount(at, minlength=len(self.graph.names)) for at in sampled.paths])
        return walks * (sampled.weight / max(1, sampled.hits))

    def count_paths(self, pattern: Pattern) -> int | None:
        if self.graph.transactions.bound_by(self.run.options.rules):
            return None
        return round(self._estimator.paths(pattern, ROW_HITS))

    def examples(self, pattern: Pattern, weights: Floats, most: int) -> list[Ids]:
        sampled = self._sampled(pattern)
        _, walks = np.unique(sampled.paths, axis=1, return_index=True)  # one on each path
        heaviest_vertex = weights.sum(axis=0)[sampled.paths[:, walks]].max(axis=0, initial=0)
        chosen = walks[np.argsort(-heaviest_vertex, kind="stable")[:most]]
        return list(sampled.sequences[:, chosen].T)

    def path_counter(self) -> Counter:
        options = self.run.options
        if self.graph.transactions.bound_by(options.rules):
            raise NotCountableError(*self._obstacle)
        self.run.clock.start(options.time_limit)  # nothing is estimated, so no limit is taken for granted
        return walk_counter(self.graph, options.length, options.weighting, self.executor)

    @cached_property
    def _estimator(self) -> Estimator:
        return Estimator(self.graph, self.run.options, self.itemsets, self.run.seed, self.executor)

    def _each_in_turn(self, stage: str, function: Callable[[Pattern], Found]) -> list[Found]:
        found = []
        with self.run.clock.stage(stage, len(self.patterns)) as advance:
            for pattern in self.patterns:
                found.append(function(pattern))
                advance(1)
        return found

    def _sampled(self, pattern: Pattern) -> SampledSupport:
        """Keep the latest pattern's walks, so that its figures, vertices and examples rest on the same ones."""
        if self._latest is None or self._latest[0] != pattern:
            self._latest = (pattern, self._estimator.support(pattern, self._hits))
        return self._latest[1]

    def _row(self, pattern: Pattern) -> Record:
        sampled = self._sampled(pattern)
        frequency, low, high = self._estimator.frequency(sampled)
        expected = math.prod(self._frequency(_alone(pattern, position)) for position in range(len(pattern)))
        antecedent = self._frequency((*pattern[:-1], ()))
        return {
            "pattern": pattern,
            "text": pattern_text(pattern),
            "support": sampled.weight,
            "frequency": frequency,
            "low": low,
            "high": high,
            "lift": frequency / expected if expected else None,
            "confidence": min(1.0, frequency / antecedent) if antecedent else None,
            "hits": sampled.hits,
        }

    def _frequency(self, pattern: Pattern) -> float:
        if pattern not in self._frequencies:
            sampled = self._estimator.support(pattern, ROW_HITS)
            self._frequencies[pattern] = self._estimator.frequency(sampled)[0]
        return self._frequencies[pattern]


def _alone(pattern: Pattern, position: int) -> Pattern:
    """Return the pattern with every itemset emptied but one."""
    return tuple(itemset if at == position else () for at, itemset in enumerate(pattern))
