"""Compiles every kernel on the first run after installing, so that no later run waits for the compiler."""

import threading
from dataclasses import replace

import numpy as np
import pyarrow as pa

from tspmg_neo4j.compiled import cache_was_cold
from tspmg_neo4j.counting.counter import Counter
from tspmg_neo4j.counting.counters import exact_counter
from tspmg_neo4j.counting.routes import Arithmetic
from tspmg_neo4j.crew import Crew
from tspmg_neo4j.graph.build import build_graph
from tspmg_neo4j.graph.codec import decode
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options import Question
from tspmg_neo4j.search.catalogue import Catalogue
from tspmg_neo4j.search.constraints import Constraints
from tspmg_neo4j.search.topk import Search

_compiled = threading.Event()


def compile_kernels(monitor: Monitor) -> None:
    if not _compiled.is_set() and cache_was_cold():
        monitor.note("Compiling the mining kernels. This happens once, and takes 10 to 20 seconds.")
        with monitor.stage("compile"), Crew(1, monitor) as crew:
            _mine_a_clique(crew)
    _compiled.set()


def _mine_a_clique(crew: Crew) -> None:
    sources, targets = np.indices((5, 5)).reshape(2, -1)
    graph = build_graph(
        pa.array(list("vwxyz"), pa.large_string()), sources, targets, np.arange(5), decode(pa.array(["a|b"] * 5))
    )
    for length in (3, 4):  # by formula, then by listing
        counter = exact_counter(graph, length, "sequences", crew)
        constraints = Constraints.of(Question.parse({"length": length}), graph.transactions.items)
        for arithmetic in (Arithmetic.SMALL, Arithmetic.WIDE):
            recast = Counter(replace(counter.routes, arithmetic=arithmetic), counter.holdings, crew)
            Search(recast, Catalogue(), constraints).run(100, 1)
