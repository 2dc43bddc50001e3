"""A question gives its memory back when it returns, without waiting for the collector of cycles."""

import gc
import threading
import tracemalloc
from contextlib import suppress

import numpy as np
import pytest

import tspmg_neo4j as tspmg


def timed_graph(vertices=20_000):
    """Like links to like, and a transaction has a year. One array over its vertices is more than a test allows."""
    rng = np.random.default_rng(1)
    sources = rng.integers(vertices, size=4 * vertices)
    targets = (sources + 8 * rng.integers(1, vertices // 8, size=len(sources))) % vertices
    owners = np.arange(vertices)
    items = [f"{owner % 8}|{other}" for owner, other in enumerate(rng.integers(8, 12, size=vertices))]
    held = {"vertex": owners, "items": items, "year": rng.integers(2020, 2024, size=vertices)}
    return tspmg.Graph.from_frames({"source": sources, "target": targets}, held, time_column="year")


GRAPH = timed_graph()
SAMPLED = {"method": "sample", "samples": 20_000, "random_seed": 1}
QUESTIONS = {
    "mine": lambda: tspmg.mine(GRAPH, 2, 5, rank_by="leverage", max_items=1),
    "sampled": lambda: tspmg.mine(GRAPH, 2, 5, guide="paths", **SAMPLED),
    "in order": lambda: tspmg.mine(GRAPH, 1, 5, time_order="increasing"),
    "refused": lambda: tspmg.mine(GRAPH, 2, min_frequency=1e-9, time_limit=1e-3),
    "discover": lambda: tspmg.discover(GRAPH, 1, 3, distinct_items=False),
    "trend": lambda: tspmg.trend(GRAPH, 1, 3, max_items=1),
    "compare": lambda: tspmg.compare(GRAPH.between(None, 2022), GRAPH.between(2022, None), 1, 3, max_items=1),
    "complete": lambda: tspmg.complete(GRAPH, "(1) -> (?)", 3),
    "count": lambda: tspmg.count_patterns(GRAPH, 1, above=0.05),
    "estimate": lambda: tspmg.estimate(GRAPH, 2),
    "support": lambda: tspmg.support(GRAPH, "(1) -> (1)"),
    "explain": lambda: tspmg.explain(GRAPH, "(1) -> (1) -> (1)"),
    "matches": lambda: tspmg.matches(GRAPH, "(1) -> (1)", 10),
    "features": lambda: tspmg.features(GRAPH, "(1) -> (1)"),
}


def ask(question):
    with suppress(tspmg.TooLargeError, tspmg.TimeLimitError):
        question()
    for thread in threading.enumerate():
        if thread.name.startswith("tspmg_"):
            thread.join()


def bytes_in_arrays():
    arrays = tracemalloc.DomainFilter(True, np.lib.tracemalloc_domain)
    return sum(trace.size for trace in tracemalloc.take_snapshot().filter_traces([arrays]).traces)


@pytest.mark.parametrize("name", QUESTIONS)
def test_no_array_outlives_a_question(name):
    ask(QUESTIONS[name])  # the graph keeps a few things that it has derived
    gc.disable()
    tracemalloc.start()
    try:
        ask(QUESTIONS[name])
        assert bytes_in_arrays() < 20_000
    finally:
        tracemalloc.stop()
        gc.enable()
