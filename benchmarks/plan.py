"""Whether counted work tracks time, and hard questions end early: `python -m benchmarks.plan [PART ...]`."""

import sys
from functools import partial
from unittest.mock import patch

import tspmg_neo4j as tspmg
from benchmarks import graphs
from benchmarks.targets import Targets, timed
from tspmg_neo4j.runtime.clock import Clock

QUESTIONS = [
    ("arxiv-hepth", 2, {"k": 10_000}),
    ("arxiv-hepth", 3, {"k": 1000, "closed": True}),
    ("arxiv-hepth", 2, {"rank_by": "leverage", "distinct_items": True, "min_lift": 1.5}),
    ("arxiv-hepth", 2, {"method": "sample", "k": 3000}),
    ("deezer-hungary", 3, {}),
    ("deezer-hungary", 1, {"min_frequency": 0.03}),
    ("deezer-hungary", 5, {}),
    ("openflights", 2, {"k": 50_000}),
    ("cn2-seed-1", 2, {"k": 1000}),
    ("cn2-seed-1", 3, {}),
    ("forum", 3, {}),
    ("flat", 1, {}),
]


def work(targets):
    for name, length, options in QUESTIONS:
        tspmg.mine(graphs.load(name), 1, 1)
        with patch.object(Clock, "charge", autospec=True, side_effect=Clock.charge) as spy:
            result = tspmg.mine(graphs.load(name), length, **options)
        counted = spy.call_args.args[0].work
        seconds = result.timings["search"]
        about = f"{name}, {length} hops, {options}: work against time"
        targets.at_most(about, max(counted / seconds, seconds / counted), 2.5, f"{counted:.2f} for {seconds:.2f} s")


def outcome(question):
    try:
        result = question()
    except tspmg.TspmgError as error:
        return type(error).__name__
    return f"{len(result)} rows by {result.method}"


def hard(targets):
    deezer = graphs.load("deezer-hungary")
    items = [f"item{number}" for number in range(1000)]
    edges, transactions = deezer.to_frames()
    less_one_edge = tspmg.Graph.from_frames(edges[1:], transactions)
    held = [items[:14], *([item] for item in items[:14])]
    one_edge = tspmg.Graph.from_frames(
        {"source": ["a"], "target": ["b"]}, {"vertex": [*"ab"] * 15, "items": [one for one in held for _ in "ab"]}
    )
    chain = tspmg.Graph.from_frames(
        {"source": range(19), "target": range(1, 20)}, {"vertex": range(20), "items": [items] * 20}
    )
    questions = {
        "deezer-hungary against itself less one edge": partial(tspmg.compare, deezer, less_one_edge, 2),
        "deezer-hungary, 2 hops, min_frequency=0.01": partial(tspmg.mine, deezer, 2, min_frequency=0.01),
        "deezer-hungary, 2 hops, min_frequency=0.001": partial(tspmg.mine, deezer, 2, min_frequency=0.001),
        "deezer-hungary, 1 hop, leverage of itemsets": partial(tspmg.mine, deezer, 1, rank_by="leverage"),
        "one edge with 14 items, min_lift=1.5": partial(tspmg.mine, one_edge, 1, min_lift=1.5),
        "a chain that shares 1,000 items, leverage, 1 hop": partial(tspmg.mine, chain, 1, rank_by="leverage"),
        "the same at 2 hops": partial(tspmg.mine, chain, 2, rank_by="leverage"),
        "3,000 equally common items, 3 hops": partial(tspmg.mine, graphs.load("flat"), 3),
    }
    for name, question in questions.items():
        said, seconds = timed(partial(outcome, question))
        targets.at_most(f"{name}: share of the time limit", seconds / 60, 0.5, f"{seconds:.1f} s, {said}")


def half(targets):
    """Give each question a limit of 2.2 times what it takes. It must be answered, if only by an estimate."""
    arxiv = graphs.load("arxiv-hepth")
    deezer = graphs.load("deezer-hungary")
    questions = {
        "arxiv-hepth, discover at 2 hops": partial(tspmg.discover, arxiv, 2),
        "arxiv-hepth, 2 hops, k=10,000": partial(tspmg.mine, arxiv, 2, 10_000),
        "deezer-hungary, discover at 2 hops": partial(tspmg.discover, deezer, 2),
        "deezer-hungary, 1 hop, min_frequency=0.03": partial(tspmg.mine, deezer, 1, min_frequency=0.03),
        "openflights, 2 hops, k=50,000": partial(tspmg.mine, graphs.load("openflights"), 2, 50_000),
    }
    for name, question in questions.items():
        _, seconds = timed(partial(question, method="exact"), repeats=2)
        said = outcome(partial(question, time_limit=2.2 * seconds))
        targets.holds(f"{name}: answered within 2.2 times its time", "rows" in said, f"{seconds:.1f} s, {said}")


PARTS = {"work": work, "hard": hard, "half": half}

if __name__ == "__main__":
    with Targets() as targets:
        for part in sys.argv[1:] or PARTS:
            PARTS[part](targets)
