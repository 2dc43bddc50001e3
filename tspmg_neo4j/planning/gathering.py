"""Gathers what a method counts over: the graph itself, or a sample of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from tspmg_neo4j.counting.counters import baseline_counter, exact_counter, sample_counter
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.options.mining import MineOptions
from tspmg_neo4j.planning.sources import Minable
from tspmg_neo4j.planning.strict_rules import better_order
from tspmg_neo4j.rows.evidence import Evidence
from tspmg_neo4j.runtime.clock import Clock
from tspmg_neo4j.runtime.executor import Executor
from tspmg_neo4j.sampling.heavy_walks import heavy_share
from tspmg_neo4j.sampling.memory import GraphSource
from tspmg_neo4j.sampling.sizes import sample_size
from tspmg_neo4j.sampling.source import WalkSource
from tspmg_neo4j.sampling.walks import NoSequenceKeptError, draw


def counted(graph: GraphData, options: MineOptions, executor: Executor) -> Evidence:
    """Index a graph for exact counting, or raise `NotCountableError`."""
    make_counter = baseline_counter if options.method == "baseline" else exact_counter
    with executor.clock.monitor.stage("index"):
        counter = make_counter(graph, options.length, options.weighting, executor, options.rules)
    return Evidence(counter, graph.transactions, graph.read, graph.origin, graph, executor)


def sampled(graph: Minable, options: MineOptions, seed: int, executor: Executor) -> Evidence:
    """Draw a sample of a graph or a view, and index it."""
    clock = executor.clock
    options = options.model_copy(update={"random_seed": seed})
    with _walk_source(graph, options, clock) as source:
        try:
            size = sample_size(source, options, clock)
            sample = draw(source, size, seed, options.weighting, clock, options.rules)
        except NoSequenceKeptError as refusal:
            hint = better_order(graph, options.length, options) if isinstance(graph, GraphData) else []
            raise NoSequenceKeptError(*refusal.args, *hint) from None
        sample = replace(sample, heavy_share=heavy_share(source, sample, options.weighting, clock))
    with clock.monitor.stage("index"):
        counter = sample_counter(sample.transactions, sample.sequences, sample.weights, sample.owners, executor)
    in_memory = source.graph if isinstance(source, GraphSource) else None
    return Evidence(counter, sample.transactions, source.read, source.origin, in_memory, executor, sample)


@contextmanager
def _walk_source(graph: Minable, options: MineOptions, clock: Clock) -> Iterator[WalkSource]:
    if isinstance(graph, GraphData):
        yield GraphSource(graph, options.length, options.sampling_guide, clock)
        return
    with (
        clock.paused(),  # sampling in the database is reading, which the time limit leaves aside
        graph.walk_source(options.length, options.sampling_guide, options.reuse_degrees, clock.monitor) as source,
    ):
        yield source
