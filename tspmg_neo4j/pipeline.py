"""Chooses the method, gathers what it counts over, runs a question on that, and times it."""

import math
import secrets
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass, replace
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pyarrow as pa

from tspmg_neo4j.cluster import ClusterCrew
from tspmg_neo4j.counting.counter import Counter
from tspmg_neo4j.counting.counters import NotCountableError, baseline_counter, exact_counter, sample_counter
from tspmg_neo4j.crew import Crew
from tspmg_neo4j.errors import TimeLimitError, TooLargeError, TspmgError, did_you_mean
from tspmg_neo4j.graph.graph import Graph
from tspmg_neo4j.memory import affordable_samples, available_bytes, exact_search_bytes
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options import AUTO_TIME_LIMIT, DEFAULT_SAMPLES, Guide, MineOptions
from tspmg_neo4j.result import ReadReport, Result, Row
from tspmg_neo4j.sampling.intervals import effective_size
from tspmg_neo4j.sampling.memory import GraphSource
from tspmg_neo4j.sampling.sample import Sample
from tspmg_neo4j.sampling.sizes import sample_size
from tspmg_neo4j.sampling.source import Source
from tspmg_neo4j.sampling.walks import draw
from tspmg_neo4j.search.constraints import item_ids
from tspmg_neo4j.search.growth import CrowdedError
from tspmg_neo4j.warmup import compile_kernels

# The multiples of the time limit at which `auto` believes a forecast. It is rough, and an exact answer is worth a wait.
_EXACT_PATIENCE, _SAMPLE_PATIENCE = 2.0, 0.5
_SAMPLE_SECONDS = 10.0  # that `auto` gives a sample at least, so that a short time limit still ends in an answer


@runtime_checkable
class StoredGraph(Protocol):
    """A graph that is not in memory yet: a `View`."""

    def project(self, monitor: Monitor | None = None) -> Graph: ...

    def memory_needed(self) -> int: ...

    def missing_items(self, names: Iterable[str]) -> list[str]: ...

    def walk_source(
        self, length: int, guide: Guide, reuse_degrees: bool = False, monitor: Monitor | None = None
    ) -> AbstractContextManager[Source | None]: ...


Minable = Graph | StoredGraph


@dataclass(frozen=True, eq=False)
class Evidence:
    """One graph, ready to be asked: counted exactly, or as a sample."""

    counter: Counter
    items: pa.Array  # the names of the counter's item ids
    read: ReadReport
    graph: Graph | None  # if it is in memory
    sample: Sample | None = None
    hasty: bool = False  # even the sample is too hard to search in full


Ask = Callable[..., list[Row]]  # takes one `Evidence` for each graph


class Run:
    """One question on one or more graphs."""

    def __init__(self, graphs: Sequence[Minable], options: MineOptions, monitor: Monitor | None, client: Any = None):
        for graph in graphs:
            if not isinstance(graph, Graph | StoredGraph):
                raise TspmgError(f"Expected a Graph or a view, not {type(graph).__name__}.")
        self.graphs, self.options, self.client = list(graphs), options, client
        self.monitor = monitor or Monitor()
        self._started, self._earlier_timings = time.perf_counter(), dict(self.monitor.timings)

    def answer(self, ask: Ask) -> Result:
        """Return the rows that `ask` finds, by the method that the options name or that is feasible."""
        compile_kernels(self.monitor)
        method = self.options.method
        try:
            if method != "auto":
                return self._sampled(ask, "") if method == "sample" else self._exact(ask, method, "")
            try:
                if not (obstacle := self.memory_obstacle()):
                    return self._exact(ask, "exact", "The exact search fitted the memory and the time limit.")
            except (NotCountableError, TimeLimitError) as refusal:
                obstacle = str(refusal).replace("The search", "The exact search")
            except MemoryError:
                obstacle = "The exact search ran out of memory."
            return self._sampled(ask, f"{obstacle} So this is an estimate from a sample.")
        except NotCountableError as refusal:
            raise TooLargeError(f'{refusal} Use a smaller length, or the method "sample".') from None
        except CrowdedError as refusal:
            raise TooLargeError(f"{refusal} {self._remedy()}") from None
        except MemoryError:
            raise TooLargeError(f"The search ran out of memory. {self._remedy()}") from None
        except TimeLimitError as refusal:
            raise TimeLimitError(f"{refusal} {self._remedy()} Or raise time_limit.") from None

    def memory_needed(self) -> int:
        """Guess the bytes that an exact answer takes. A view's search needs less than reading it did."""
        return sum(
            exact_search_bytes(graph, self.options.length) if isinstance(graph, Graph) else graph.memory_needed()
            for graph in self.graphs
        )

    def memory_obstacle(self) -> str:
        """Say so if an exact answer would not fit the memory."""
        needed, available = self.memory_needed(), available_bytes()
        if needed <= available:
            return ""
        return f"An exact answer needs about {needed / 1e6:,.0f} MB of memory, and {available / 1e6:,.0f} MB are free."

    def crew(self) -> Crew:
        if self.client is not None:
            return ClusterCrew(self.client, self.options.concurrency, self.monitor)
        return Crew(self.options.concurrency, self.monitor)

    def in_memory(self, number: int) -> Graph:
        graph = self.graphs[number]
        self.graphs[number] = graph = graph if isinstance(graph, Graph) else graph.project(self.monitor)
        return graph

    def count_exactly(self, crew: Crew, method: str = "exact") -> list[Evidence]:
        """Read the graphs, start the clock, and index them."""
        compile_kernels(self.monitor)
        graphs = [self.in_memory(number) for number in range(len(self.graphs))]
        check_items(self.options.named_items, self.graphs, [graph.transactions.items for graph in graphs])
        self._start_clock(crew, _EXACT_PATIENCE)
        make = baseline_counter if method == "baseline" else exact_counter
        with self.monitor.stage("index"):
            counters = [make(graph, self.options.length, self.options.weighting, crew) for graph in graphs]
        return [Evidence(c, g.transactions.items, g.read, g) for c, g in zip(counters, graphs, strict=True)]

    def _exact(self, ask: Ask, method: str, reason: str) -> Result:
        with self.crew() as crew:
            return self._result(ask, self.count_exactly(crew, method), method, reason)

    def _sampled(self, ask: Ask, reason: str) -> Result:
        seed = secrets.randbits(32) if self.options.random_seed is None else self.options.random_seed
        options = self.options = self.options.model_copy(update={"random_seed": seed})
        if options.method == "auto" and not (options.samples or options.epsilon):
            affordable = affordable_samples(options.length) // len(self.graphs)
            if affordable < DEFAULT_SAMPLES:
                options = self.options = options.model_copy(update={"samples": affordable})
                reason += " The sample is as large as the memory allows."
        with ExitStack() as stack:
            sources = [self._source(number, stack) for number in range(len(self.graphs))]
            samples = [
                draw(source, sample_size(source, options, self.monitor), seed, options.weighting, self.monitor)
                for source in sources
            ]
            drawn = list(zip(self.graphs, [source.read for source in sources], samples, strict=True))
        check_items(options.named_items, self.graphs, [sample.transactions.items for sample in samples])
        if options.method != "auto" or not options.row_limit:
            return self._mine_samples(ask, drawn, reason, math.inf, hasty=False)
        with suppress(TimeLimitError):
            return self._mine_samples(ask, drawn, reason, _SAMPLE_PATIENCE, hasty=False)
        reason += " Even that was too hard to search in full: only the likeliest patterns were followed."
        reason += f" {self._remedy()}"
        return self._mine_samples(ask, drawn, reason, math.inf, hasty=True)

    def _source(self, number: int, stack: ExitStack) -> Source:
        graph, options = self.graphs[number], self.options
        if not isinstance(graph, Graph):
            opened = graph.walk_source(options.length, options.sampling_guide, options.reuse_degrees, self.monitor)
            if (source := stack.enter_context(opened)) is not None:
                return source
        return GraphSource(self.in_memory(number), options.length, options.sampling_guide, self.monitor)

    def _mine_samples(
        self, ask: Ask, drawn: list[tuple[Minable, ReadReport, Sample]], reason: str, patience: float, *, hasty: bool
    ) -> Result:
        with self.crew() as crew:
            self._start_clock(crew, patience, _SAMPLE_SECONDS)
            evidence = []
            for graph, read, sample in drawn:
                with self.monitor.stage("index"):
                    counter = sample_counter(sample.transactions, sample.sequences, sample.weights, crew)
                at_hand = graph if isinstance(graph, Graph) else None
                evidence.append(Evidence(counter, sample.transactions.items, read, at_hand, sample, hasty))
            return self._result(ask, evidence, "sample", reason)

    def _start_clock(self, crew: Crew, patience: float, least: float = 0) -> None:
        if self.options.method == "auto":
            crew.start_clock(max(self.options.time_limit or AUTO_TIME_LIMIT, least), patience)
        else:
            crew.start_clock(self.options.time_limit)

    def _result(self, ask: Ask, evidence: list[Evidence], method: str, reason: str) -> Result:
        rows, options, last = [], self.options, evidence[-1]
        if not all(each.counter.total for each in evidence):
            reason = f"{'The' if len(evidence) == 1 else 'One'} graph has no path of length {options.length}."
        else:
            with self.monitor.stage("search"):
                rows = ask(*evidence)
            if not rows:
                reason = f"No pattern{' in the sample' if last.sample else ''} meets the options. {reason}".strip()
        result = Result(
            tuple(rows),
            options.length,
            last.counter.routes.comparable(np.array(last.counter.total)).item(),
            method,
            exact=True,
            reason=reason,
            read=last.read,
        )
        if last.sample:
            size, effective = len(last.sample.weights), effective_size(last.sample)
            result = replace(result, exact=False, total=last.sample.total, random_seed=options.random_seed)
            result = replace(result, samples=size, effective_samples=effective)
        return replace(result, options=options.model_dump(mode="json"), timings=self._timings())

    def _timings(self) -> dict[str, float]:
        spent = {name: total - self._earlier_timings.get(name, 0) for name, total in self.monitor.timings.items()}
        stages = {name: seconds for name, seconds in spent.items() if seconds > 0}
        return stages | {"total": time.perf_counter() - self._started}

    def _remedy(self) -> str:
        if self.options.max_items != 1:
            return "max_items=1 makes a search much smaller, and so does a min_frequency."
        return "A higher min_frequency or a smaller length makes a search smaller."


def check_items(names: list[str], graphs: Sequence[Minable], seen: Sequence[pa.Array]) -> None:
    """Refuse an item that no graph has. `seen` are each graph's items so far: a sample may just have missed one."""
    for graph, items in zip(graphs, seen, strict=True):
        known = graph.transactions.items if isinstance(graph, Graph) else items
        names = [name for name, item in zip(names, item_ids(names, known), strict=True) if item < 0]
        if names and not isinstance(graph, Graph):
            names = graph.missing_items(names)
    if names:
        hint = did_you_mean(names[0], (name for items in seen for name in items.to_pylist()))
        raise TspmgError(f'No transaction holds the item "{names[0]}".{hint}')
