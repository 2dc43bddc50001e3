"""What each option and each question costs, against the plain run: `python -m benchmarks.questions`."""

from functools import partial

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


def main(targets):
    graph, (before, after) = graphs.load("arxiv-hepth"), periods()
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


if __name__ == "__main__":
    with Targets() as targets:
        main(targets)
