"""Follows a plan: gathers what each method counts over, asks the question of it, and keeps one deadline."""

import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from tspmg_neo4j.answers import Record
from tspmg_neo4j.counting.counters import NotCountableError, baseline_counter, exact_counter, sample_counter
from tspmg_neo4j.errors import Option, TimeLimitError, TooLargeError, TspmgError, Words, either
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.graph.periods import position_of
from tspmg_neo4j.graph.windows import in_time
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options.mining import MineOptions, SequenceOptions
from tspmg_neo4j.planning.plan import Plan, PlanStep, make_plan, shortage, too_large_to_read
from tspmg_neo4j.planning.sources import Minable, check_items
from tspmg_neo4j.planning.warmup import compile_kernels
from tspmg_neo4j.result import Result
from tspmg_neo4j.rows.evidence import Evidence
from tspmg_neo4j.rows.table import RowTable
from tspmg_neo4j.runtime.clock import Clock, OverBudgetError
from tspmg_neo4j.runtime.cluster import ClusterExecutor
from tspmg_neo4j.runtime.executor import Executor
from tspmg_neo4j.sampling.memory import GraphSource
from tspmg_neo4j.sampling.sizes import sample_size
from tspmg_neo4j.sampling.source import WalkSource
from tspmg_neo4j.sampling.walks import draw
from tspmg_neo4j.search.ranking import CrowdedError, TooManyRowsError

_OVER_BUDGET = {
    "exact": "The exact search would take too long.",
    "sample": "Even the sample is too hard to search in full.",
}
Question = Callable[..., RowTable]  # takes the options, and one `Evidence` for each graph


class Run:
    """One question on one or more graphs. Its errors name only the options that were `asked` can have."""

    def __init__(
        self,
        graphs: Sequence[Minable],
        asked: SequenceOptions,
        monitor: Monitor | None,
        client: Any = None,
        **fixed: Any,
    ) -> None:
        """`fixed` are the options of `mine` that the question sets itself."""
        self.graphs, self.client, self.monitor, self._offered = (
            list(graphs),
            client,
            monitor or Monitor(),
            {*type(asked).model_fields},
        )
        shared = {name: value for name, value in asked if name in MineOptions.model_fields}
        self.options = asked if isinstance(asked, MineOptions) else MineOptions.parse(shared | fixed)
        self.question = asked.question
        self.clock = Clock(self.monitor)
        self._started, self._earlier_timings = time.perf_counter(), dict(self.monitor.timings)
        self._sampled: list[Evidence] = []

    @cached_property
    def plan(self) -> Plan:
        return make_plan(self.graphs, self.options)

    @cached_property
    def seed(self) -> int:
        return secrets.randbits(32) if self.options.random_seed is None else self.options.random_seed

    def answer(self, question: Question) -> Result:
        """Return what `question` finds, by the first step of the plan that can answer it."""
        with self.working() as executor:
            reasons, last = [*self.plan.obstacle], self.plan.steps[-1]
            for step in self.plan.steps:
                self.clock.allow(step.budget)
                try:
                    evidence = (
                        self.sample(step, executor) if step.method == "sample" else self.count(executor, step.method)
                    )
                    with self.monitor.stage("search", 1):
                        table = question(step.options, *evidence)
                    return self.described(table, step, evidence, reasons)
                except (NotCountableError, OverBudgetError, CrowdedError) as refusal:
                    if (cause := refusal.args or [_OVER_BUDGET[step.method]])[-1] not in reasons:
                        reasons += [" " * bool(reasons), *cause]
                    if step is last and isinstance(refusal, NotCountableError):
                        raise
            raise TooLargeError(*reasons, *self._remedy(longer=self.options.method == "auto"))

    @contextmanager
    def working(self) -> Iterator[Executor]:
        """Read the graphs and start the clock. A refusal that comes within the block is given its remedy."""
        self._read()
        compile_kernels(self.monitor)
        options = self.options
        self.clock.start(options.deadline)
        try:
            with (
                ClusterExecutor(self.client, options.concurrency, self.clock)
                if self.client is not None
                else Executor(options.concurrency, self.clock)
            ) as executor:
                yield executor
        except NotCountableError as refusal:
            cure: Words = [", or ", Option("method", "sample")] if "method" in self._offered else []
            raise TooLargeError(*refusal.args, " Use a smaller length", *cure, ".") from None
        except TooManyRowsError as refusal:
            cures = [name for name in ("k", "max_items", "closed") if name in self._offered]
            raise TooLargeError(*refusal.args, " Raise it, or set ", *either(*cures), ".") from None
        except (CrowdedError, MemoryError) as refusal:
            cause = refusal.args if isinstance(refusal, TspmgError) else ["The search ran out of memory."]
            raise TooLargeError(*cause, *self._remedy()) from None
        except TimeLimitError as refusal:
            raise TimeLimitError(*refusal.args, *self._remedy(longer=True)) from None

    def in_memory(self) -> list[GraphData]:
        """Return the graphs, inside `working` and unless they are sampled in the database."""
        return [graph for graph in self.graphs if isinstance(graph, GraphData)]

    def count(self, executor: Executor, method: str = "exact") -> list[Evidence]:
        make, options = baseline_counter if method == "baseline" else exact_counter, self.options

        def counted(graph: GraphData) -> Evidence:
            counter = make(graph, options.length, options.weighting, executor, options.rules)
            return Evidence(counter, graph.transactions, graph.read, graph.origin, graph, executor, counted)

        with self.monitor.stage("index"):
            return list(map(counted, self.in_memory()))

    def sample(self, step: PlanStep, executor: Executor) -> list[Evidence]:
        """Draw and index a sample of each graph, once for all steps."""
        if not self._sampled:
            options = step.options.model_copy(update={"random_seed": self.seed})
            self._sampled = [self._sample_of(graph, options, executor) for graph in self.graphs]
            check_items(options.named_items, self.graphs, [each.items for each in self._sampled])
        return [replace(evidence, beam=step.beam) for evidence in self._sampled]

    def result(self, table: RowTable, options: MineOptions | None = None, **about: Any) -> Result:
        """Return a result with the given fields, and those that the run knows."""
        options = options or self.options
        seed = None if about["exact"] else self.seed
        spent = {name: total - self._earlier_timings.get(name, 0) for name, total in self.monitor.timings.items()}
        if "shuffles" in spent:  # which run within the search
            spent["search"] -= spent["shuffles"]
        return Result(
            table.rows(),
            options.length,
            reason=str(TspmgError(*table.notes)).strip(),
            options=options.model_dump(mode="json") | table.applied | ({} if seed is None else {"random_seed": seed}),
            random_seed=seed,
            timings={name: took for name, took in spent.items() if took > 0}
            | {"total": time.perf_counter() - self._started},
            question=self.question,
            columns=("rank", *table.columns),
            positions=self.graphs[-1].positions,
            **table.more | about,
        )

    def _read(self) -> None:
        """Project each view, unless it is to be sampled where it is. Refuse one that would not fit the memory."""
        views = [graph for graph in self.graphs if not isinstance(graph, GraphData)]
        if not self.plan.steps:
            raise too_large_to_read(self.plan.obstacle, "method" in self._offered and all(map(self._in_place, views)))
        if self.options.method == "sample":
            views = [view for view in views if not self._in_place(view)]
            if short := shortage("Reading this view", sum(view.memory_needed() for view in views)):
                raise too_large_to_read(short, can_sample=False)
        self.graphs = [next((v.project(self.monitor) for v in views if v is graph), graph) for graph in self.graphs]
        length, timed = self.options.length, self.options.timed_positions()
        for number, graph in enumerate(self.graphs):
            if isinstance(graph, GraphData):
                self.graphs[number] = in_time(graph, length, [position_of(at, graph.positions, length) for at in timed])
        if len(graphs := self.in_memory()) == len(self.graphs):
            check_items(self.options.named_items, graphs, [graph.transactions.items for graph in graphs])

    def _in_place(self, view: Any) -> bool:
        return view.samples_in_place and not self.options.timed_positions()

    def _sample_of(self, graph: Minable, options: MineOptions, executor: Executor) -> Evidence:
        with ExitStack() as stack:
            if isinstance(graph, GraphData):
                source: WalkSource = GraphSource(graph, options.length, options.sampling_guide, self.clock)
            else:
                stack.enter_context(self.clock.paused())  # this is reading
                opened = graph.walk_source(options.length, options.sampling_guide, options.reuse_degrees, self.monitor)
                source = stack.enter_context(opened)
            size = sample_size(source, options, self.clock)
            sample = draw(source, size, self.seed, options.weighting, self.clock, options.rules)
        with self.monitor.stage("index"):
            counter = sample_counter(sample.transactions, sample.sequences, sample.weights, sample.owners, executor)
        again = partial(self._sample_of, options=options, executor=executor)
        at_hand = source.graph if isinstance(source, GraphSource) else None
        return Evidence(counter, sample.transactions, source.read, source.origin, at_hand, executor, again, sample)

    def described(self, table: RowTable, step: PlanStep, evidence: list[Evidence], reasons: Words) -> Result:
        last, options = evidence[-1], step.options
        if reasons:
            reasons = [*reasons, " So this is an estimate from a sample."]
        if step.beam:
            reasons += [" Only the likeliest patterns were followed, so better rows may be missing."]
        for name in ("max_items", "samples"):
            if (value := getattr(options, name)) != getattr(self.options, name):
                reasons += [" To stay within the time limit, it was made with ", Option(name, value), "."]
        if not all(each.counter.total for each in evidence):
            table.notes, reasons = (
                [f"{'The' if len(evidence) == 1 else 'One'} graph has no path of length {options.length}."],
                [],
            )
        elif not table and not table.notes:
            table.notes = ["No pattern meets the options."]
        table.notes = [*reasons, " ", *table.notes]
        about: Record = {"method": step.method, "exact": not last.sample, "total": last.total, "read": last.read}
        if options.distinct_transactions and all(each.transactions.keys is None for each in evidence):
            about["idle_options"] = ("distinct_transactions",)
        if last.sample:
            about |= {"samples": len(last.sample.weights), "effective_samples": last.sample.effective_size}
        return self.result(table, options, origins=tuple(each.origin for each in evidence), **about)

    def _remedy(self, longer: bool = False) -> Words:
        cures = {"max_items": ("", Option("max_items", 1))} if self.options.max_items != 1 else {}
        cures |= {name: ("a higher ", Option(name)) for name in ("min_frequency", "above")}
        cures |= {"length": ("a smaller ", Option("length"))} if not self.graphs[-1].positions else {}
        cures |= {"time_limit": ("a longer ", Option("time_limit"))} if longer else {}
        words = [part for name, cure in cures.items() if name in self._offered for part in (", or ", *cure)]
        return [" Try ", *words[1:], "."] if words else []
