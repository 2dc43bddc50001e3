"""Compiles the kernels on the first run after installing, so that no later run waits for the compiler."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from tspmg_neo4j.counting.counter import Counter
from tspmg_neo4j.counting.counters import baseline_counter, exact_counter
from tspmg_neo4j.graph.build import build_graph
from tspmg_neo4j.graph.codec import decode
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options.mining import PatternOptions
from tspmg_neo4j.runtime.clock import Clock
from tspmg_neo4j.runtime.executor import Executor
from tspmg_neo4j.runtime.kernels import first_use
from tspmg_neo4j.search.catalogue import Catalogue
from tspmg_neo4j.search.constraints import Constraints
from tspmg_neo4j.search.topk import Search


@first_use
def _cache_is_cold() -> None:
    pass


def compile_kernels(monitor: Monitor) -> None:
    """Compile what every question needs. The kernels of the test of chance, and a few rare ones, wait for their use."""
    if _cache_is_cold():
        monitor.note("Compiling the mining kernels. This happens once, and takes 10 to 20 seconds.")
        with monitor.stage("compile"), Executor(1, Clock(monitor)) as executor:
            _mine_a_clique(exact_counter, executor, length=3)  # by formula
            _mine_a_clique(exact_counter, executor, length=4)  # unfolded
            _mine_a_clique(exact_counter, executor, length=3, held=4000)  # in wrapping integers
            _mine_a_clique(baseline_counter, executor, length=3)  # listed


def _mine_a_clique(make_counter: Callable[..., Counter], executor: Executor, length: int, held: int = 1) -> None:
    """Ask one of each thing of five vertices, each of which has `held` transactions."""
    sources, targets = np.indices((5, 5)).reshape(2, -1)
    owners = np.arange(5).repeat(held)
    transactions = decode(pa.array(["a|b"] * len(owners)))
    graph = build_graph(pa.array(list("vwxyz")), [(sources, targets)], [(owners, transactions)])
    constraints = Constraints.of(PatternOptions.parse({"length": length}), graph.transactions.items)
    counter = make_counter(graph, length, "sequences", executor)
    Search(counter, Catalogue(), constraints).run(100, 1)
    counter.supports([(), (0,)], np.array([[1] * length + [0]]))  # as for a confidence
    counter.hop(0).supports([(0,)], np.array([[0, 0]]))  # as for the lift of a hop
    counter.carriers([]).weights([np.zeros_like(sizes) for sizes in counter.sizes], 5)  # as for a rare pattern
    _ = graph.canonical  # as for a sample
