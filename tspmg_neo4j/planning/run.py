"""Follows a plan: asks a question by one method after another, within one deadline."""

import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from tspmg_neo4j.counting.counters import NotCountableError
from tspmg_neo4j.errors import TooLargeError, TspmgError, Words
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options.mining import MineOptions, SequenceOptions
from tspmg_neo4j.planning import gathering, loading
from tspmg_neo4j.planning.account import fields_of, reason_of
from tspmg_neo4j.planning.plan import Plan, PlanStep, make_plan
from tspmg_neo4j.planning.refusals import Remedies
from tspmg_neo4j.planning.sources import Minable, check_items
from tspmg_neo4j.planning.warmup import compile_kernels
from tspmg_neo4j.result import Result
from tspmg_neo4j.rows.evidence import Evidence
from tspmg_neo4j.rows.table import RowTable
from tspmg_neo4j.runtime.clock import Clock, OverBudgetError
from tspmg_neo4j.runtime.cluster import ClusterExecutor
from tspmg_neo4j.runtime.executor import Executor
from tspmg_neo4j.runtime.stopwatch import now
from tspmg_neo4j.search.ranking import CrowdedError

Question = Callable[..., RowTable]  # takes the options, and one `Evidence` for each graph

_OVER_BUDGET = {
    "exact": "The exact search would take too long.",
    "sample": "Even the sample is too hard to search in full.",
}


class _Failure(NamedTuple):
    """A step that gave way."""

    cause: Words
    work: float  # that it was charged
    seconds: float
    countable: bool


class Run:
    """One question on one or more graphs. Its errors name only the options that `asked` can have."""

    def __init__(
        self,
        graphs: Sequence[Minable],
        asked: SequenceOptions,
        monitor: Monitor | None,
        client: Any = None,
        *,
        timed_at: int | None = None,
        **fixed: Any,
    ) -> None:
        """`fixed` are the options of `mine` that the question sets itself. `timed_at` is as in `loading.cut`."""
        self.graphs = list(graphs)
        self.question = asked.question
        self.options = _as_mine_options(asked, fixed)
        self.seed = secrets.randbits(32) if self.options.random_seed is None else self.options.random_seed
        self.monitor = monitor or Monitor()
        self.clock = Clock(self.monitor)
        self._client = client
        self._timed_at = timed_at
        self._remedies = Remedies(self.options, type(asked).model_fields, bool(self.graphs[-1].positions))
        self._wholes: list[GraphData | None] = []
        self._samples: list[Evidence] = []
        self._started = time.perf_counter()
        self._earlier_timings = dict(self.monitor.timings)

    def answer(self, question: Question) -> Result:
        """Return what `question` finds, by the first step of the plan that can answer it."""
        with self.working() as executor:
            return self._follow(make_plan(self.graphs, self.options), question, executor)

    @contextmanager
    def working(self) -> Iterator[Executor]:
        """Read the graphs and start the clock. A refusal that comes within the block is given its remedy."""
        self._load()
        compile_kernels(self.monitor)
        self.clock.start(self.options.deadline)
        with self._remedies.added(), self._executor() as executor:
            yield executor

    def in_memory(self) -> list[GraphData]:
        """Return the graphs, inside `working` and unless they are sampled in the database."""
        return [graph for graph in self.graphs if isinstance(graph, GraphData)]

    def count(self, executor: Executor) -> list[Evidence]:
        """Index each graph for exact counting, or raise `NotCountableError`."""
        evidence = [gathering.counted(graph, self.options, executor) for graph in self.in_memory()]
        return [replace(each, whole=whole) for each, whole in zip(evidence, self._wholes, strict=True)]

    def described(self, table: RowTable, step: PlanStep, evidence: list[Evidence], obstacles: Words) -> Result:
        """Return the result of a step. `obstacles` are why the steps before it gave way."""
        table = replace(table, notes=reason_of(table, self.options, step, evidence, obstacles))
        return self.result(table, step.options, **fields_of(step, evidence))

    def result(self, table: RowTable, options: MineOptions, **fields: Any) -> Result:
        """Return a result with the given fields, and those that the run knows."""
        in_force = options.model_dump(mode="json") | table.applied
        seed = None
        if not fields["exact"]:
            seed = self.seed
            in_force["random_seed"] = seed
        return Result(
            table.rows(),
            options.length,
            reason=str(TspmgError(*table.notes)).strip(),
            options=in_force,
            random_seed=seed,
            timings=self._timings(),
            question=self.question,
            columns=("rank", *table.columns),
            positions=self.graphs[-1].positions,
            **(table.more | fields),
        )

    def _follow(self, plan: Plan, question: Question, executor: Executor) -> Result:
        started = now()
        obstacles = list(plan.obstacle)
        exact_failure = None
        for step in plan.steps:
            budget = step.budget
            if step is plan.steps[-1]:
                budget += max(0.0, plan.spare - (exact_failure.work if exact_failure else 0.0))
            outcome = self._attempt(step, budget, question, executor, obstacles)
            if isinstance(outcome, Result):
                return outcome
            if not outcome.countable and step is plan.steps[-1]:
                raise NotCountableError(*outcome.cause)
            if step.method == "exact":
                exact_failure = outcome
            if not obstacles:
                obstacles = list(outcome.cause)
            elif outcome.cause[-1] not in obstacles:
                obstacles += [" ", *outcome.cause]
        limit = self.options.deadline or 0.0
        if exact_failure and _deserves_another_try(exact_failure, plan.steps[0], limit, now() - started):
            self._samples = []
            outcome = self._attempt(plan.steps[0], limit, question, executor, [])
            if isinstance(outcome, Result):
                return outcome
        raise TooLargeError(*obstacles, *self._remedies.to_try(longer=self.options.method == "auto"))

    def _attempt(
        self, step: PlanStep, budget: float, question: Question, executor: Executor, obstacles: Words
    ) -> Result | _Failure:
        started = now()
        earlier_work = self.clock.work
        self.clock.allow(budget)
        try:
            evidence = self._sample(step, executor) if step.method == "sample" else self.count(executor)
            with self.monitor.stage("search", 1):
                table = question(step.options, *evidence)
        except (NotCountableError, OverBudgetError, CrowdedError) as refusal:
            return _Failure(
                cause=list(refusal.args) or [_OVER_BUDGET[step.method]],
                work=self.clock.work - earlier_work,
                seconds=now() - started,
                countable=not isinstance(refusal, NotCountableError),
            )
        return self.described(table, step, evidence, obstacles)

    def _sample(self, step: PlanStep, executor: Executor) -> list[Evidence]:
        """Draw and index a sample of each graph, once for all steps."""
        if not self._samples:
            self._samples = [gathering.sampled(graph, step.options, self.seed, executor) for graph in self.graphs]
            check_items(self.options.named_items, self.graphs, [each.items for each in self._samples])
        pairs = zip(self._samples, self._wholes, strict=True)
        return [replace(each, beam=step.beam, whole=whole) for each, whole in pairs]

    def _load(self) -> None:
        loading.check_memory(self.graphs, self.options, may_sample="method" in self._remedies.offered)
        read = [loading.read(graph, self.options, self.monitor) for graph in self.graphs]
        self._wholes = [graph if isinstance(graph, GraphData) else None for graph in read]
        self.graphs = [loading.cut(graph, self.options, self._timed_at) for graph in read]
        graphs = self.in_memory()
        if len(graphs) == len(self.graphs):
            check_items(self.options.named_items, graphs, [graph.transactions.items for graph in graphs])

    def _executor(self) -> Executor:
        if self._client is None:
            return Executor(self.options.concurrency, self.clock)
        return ClusterExecutor(self._client, self.options.concurrency, self.clock)

    def _timings(self) -> dict[str, float]:
        """Return the seconds of each stage of this run. The monitor may have timed others before."""
        timings = {}
        for stage, seconds in self.monitor.timings.items():
            own = seconds - self._earlier_timings.get(stage, 0.0)
            if own > 0:
                timings[stage] = own
        timings["total"] = time.perf_counter() - self._started
        return timings


def _as_mine_options(asked: SequenceOptions, fixed: dict[str, Any]) -> MineOptions:
    if isinstance(asked, MineOptions):
        return asked
    shared = {name: value for name, value in asked if name in MineOptions.model_fields}
    return MineOptions.parse(shared | fixed)


def _deserves_another_try(failure: _Failure, exact: PlanStep, limit: float, elapsed: float) -> bool:
    """Tell whether the exact search was stopped only because its work is cheaper on this machine than it is priced.

    It must have spent its budget, and not been foreseen to pass it by far. And it must now be able to get further.
    """
    return exact.budget < failure.work <= limit and failure.seconds < limit - elapsed
