"""Compiles the kernels on the first run after installing, so that no later run waits for the compiler."""

import threading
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
from tspmg_neo4j.runtime.kernels import cache_was_cold
from tspmg_neo4j.search.catalogue import Catalogue
from tspmg_neo4j.search.constraints import Constraints
from tspmg_neo4j.search.topk import Search

_compiled = threading.Event()


def compile_kernels(monitor: Monitor) -> None:
    if not _compiled.is_set() and cache_was_cold():
        monitor.note("Compiling the mining kernels. This happens once, and takes 10 to 20 seconds.")
        with monitor.stage("compile"), Executor(1, Clock(monitor)) as executor:
            # By formula, unfolded, in wrapping integers, and listed.
            for length, held in ((3, 1), (4, 1), (3, 4000)):
                _mine_a_clique(exact_counter, length, held, executor)
            _mine_a_clique(baseline_counter, 3, 1, executor)
    _compiled.set()


def _mine_a_clique(count: Callable[..., Counter], length: int, held: int, executor: Executor) -> None:
    sources, targets = np.indices((5, 5)).reshape(2, -1)
    transactions = np.arange(5).repeat(held), decode(pa.array(["a|b"] * 5 * held))
    graph = build_graph(pa.array(list("vwxyz")), [(sources, targets)], [transactions])
    constraints = Constraints.of(PatternOptions.parse({"length": length}), graph.transactions.items)
    counter = count(graph, length, "sequences", executor)
    Search(counter, Catalogue(), constraints).run(100, 1)
    counter.supports([(), (0,)], np.array([[1] * length + [0]]))  # as for a confidence
    counter.hop(0).influence([(0,)]).leverage((0,), (0,))
    graph.shuffled(0)
    counter.carriers([]).weights([0 * sizes for sizes in counter.sizes], 5)  # a pattern that is rare
