"""What each option and each question costs, against the plain run: `python -m benchmarks.questions [PART …]`."""

import sys
from functools import partial

import numpy as np
import pandas as pd

import tspmg_neo4j as tspmg
from benchmarks import graphs
from benchmarks.exact import mine, peer
from benchmarks.targets import Targets, timed

OPTIONS = [
    {"include_items": "brane"},
    {"exclude_items": ["theory", "string"]},
    {"starts_with": "black"},
    {"ends_with": "hole"},
    {"max_items": 1},
    {"distinct_items": True},
    {"min_frequency": 0.002},
    {"closed": True},
    {"maximal": True, "min_frequency": 0.002},
    {"weighting": "paths"},
    {"min_lift": 1.2},
    {"min_lift": 1.5},
    {"rank_by": "leverage"},
]


def periods():
    """Return arxiv-hepth with the citations made in 1996 to 1999, and with those of 2000 to 2003."""
    read = partial(pd.read_csv, dtype=str, keep_default_na=False)
    edges, transactions = (
        read(graphs.data_folder() / "arxiv-hepth" / f"{name}.csv.gz") for name in ("edges", "transactions")
    )
    year = edges["source"].str[:2]
    return [
        tspmg.Graph.from_frames(edges[year.between(*years)], transactions) for years in (("96", "99"), ("00", "03"))
    ]


def costs(targets):
    graph = graphs.load("arxiv-hepth")
    before, after = periods()
    plain = {length: mine("arxiv-hepth", length, 5)[1] for length in (1, 2)}

    def cost(name, length, seconds, most):
        detail = f"{seconds:.2f} s against {plain[length]:.3f} s"
        targets.at_most(f"{name}, {length} hops", seconds / plain[length], most, detail)

    for options in OPTIONS:
        cost(options, 2, mine("arxiv-hepth", 2, **options)[1], 5)
    cost("leverage with distinct_items", 2, mine("arxiv-hepth", 2, rank_by="leverage", distinct_items=True)[1], 15)
    for length in (1, 2):
        cost("discover", length, timed(partial(tspmg.discover, graph, length, method="exact"), 2)[1], 20)
        cost("compare", length, timed(partial(tspmg.compare, before, after, length, method="exact"), 2)[1], 20)
        cost(
            "explain",
            length,
            timed(partial(tspmg.explain, graph, ["black", "hole", "entropy"][: length + 1]), 2)[1],
            20,
        )
        seconds = mine("deezer-hungary", length, rank_by="leverage", max_items=1)[1]
        name = f"deezer-hungary, {length} hops: leverage of single items against the peer"
        targets.at_least(name, peer("deezer-hungary", length)[1] / seconds, 1, f"{seconds:.2f} s")


def common_items(graph, count):
    return [row["pattern"][0][0] for row in tspmg.mine(graph, 0, count, max_items=1).rows]


def blanks(targets):
    """Each call names another item, as a user's clicks do. Only the first of a graph finds nothing kept."""
    graph = graphs.load("arxiv-hepth")
    items = common_items(graph, 200)[::10]
    tspmg.complete(graph, [items[0], "?"])
    for name, patterns in (("last", [[item, "?"] for item in items]), ("first", [["?", item] for item in items])):
        seconds = [timed(partial(tspmg.complete, graph, pattern))[1] for pattern in patterns]
        name = f"complete on arxiv-hepth, blank {name}: median ms of a further call"
        targets.at_most(name, 1000 * np.median(seconds), 50, f"slowest {1000 * max(seconds):.0f} ms")

    graph = graphs.load("cn2-seed-1")
    plain = mine("cn2-seed-1", 2, 2)[1]
    item = common_items(graph, 30)[-1]
    for pattern in (f"({item}) -> () -> (?)", f"({item}) -> ({item}) -> (?)", f"({item}) -> (?) -> ({item})"):
        first = timed(partial(tspmg.complete, graph, pattern))[1]
        seconds = timed(partial(tspmg.complete, graph, pattern), 2)[1]
        detail = f"{seconds:.2f} s against {plain:.2f} s; the first call took {first:.2f} s"
        targets.at_most(f"complete on CN2, {pattern.replace(item, 'a')}", seconds / plain, 0.4, detail)


def dense_tables(vertices=10_000, edges=300_000, items=200, held=20):
    random = np.random.default_rng(1)
    chances = np.arange(1, items + 1) ** -0.7
    drawn = np.argsort(-np.log(chances) - random.gumbel(size=(vertices, items)), axis=1)[:, :held]
    transactions = pd.DataFrame({"vertex": range(vertices), "items": ["|".join(map(str, row)) for row in drawn]})
    return pd.DataFrame(random.integers(vertices, size=(edges, 2)), columns=["source", "target"]), transactions


def nearly_equal(targets):
    """`compare` must end early where it has no hope."""
    for name, (edges, transactions) in {
        "a dense graph": dense_tables(),
        "deezer-hungary": graphs.load("deezer-hungary").to_frames(),
    }.items():
        whole, less_one_edge = (tspmg.Graph.from_frames(edges[first:], transactions) for first in (0, 1))
        result, seconds = timed(partial(tspmg.compare, whole, less_one_edge, 2))
        detail = f"{seconds:.1f} s, {len(result)} rows by {result.method}"
        targets.at_most(f"{name} against itself less one edge: share of the time limit", seconds / 60, 0.2, detail)


PARTS = {"costs": costs, "blanks": blanks, "nearly-equal": nearly_equal}

if __name__ == "__main__":
    with Targets() as targets:
        for part in sys.argv[1:] or PARTS:
            PARTS[part](targets)
