"""How often `trend` and `compare` see a change in noise, and what they find: `python -m benchmarks.changes [PART …]`.

Nothing here depends on timing.
"""

import os
import sys
from functools import partial

import numpy as np
import pandas as pd

import tspmg_neo4j as tspmg
from benchmarks import graphs
from benchmarks.targets import Targets
from tests.support import noise

SEEDS = int(os.environ.get("SEEDS", 100))


def halves(graph, first):
    """Split a graph at the median time of its first position."""
    median = first["time"].median().isoformat()
    return graph.between(None, median), graph.between(median, None)


def false_alarms(targets, weighted=False):
    alarms = {"trend": [], "compare": []}
    label = ", with weights" if weighted else ""
    for kind in noise.NO_CHANGE:
        found = dict.fromkeys(alarms, 0)
        for seed in range(SEEDS):
            random = np.random.default_rng(seed)
            edges, first, second = kind(random)
            if weighted:
                edges = edges.assign(weight=1 + random.pareto(1.2, len(edges)))
            graph = noise.graph(edges, first, second, weight_column="weight" if weighted else None)
            found["trend"] += bool(tspmg.trend(graph, 1, significance=0.05))
            found["compare"] += bool(tspmg.compare(*halves(graph, first), 1, significance=0.05))
        for question, count in found.items():
            targets.at_most(f"{question} on {kind.__name__}{label}: runs with a row", count / SEEDS, 0.1)
            alarms[question].append(count / SEEDS)
    for question, shares in alarms.items():
        targets.at_most(f"{question} on all kinds{label}: runs with a row", np.mean(shares), 0.05)


def real_changes(targets):
    """The twelve largest changes in docs/real-data.md."""
    folder = graphs.data_folder() / "arxiv-hepth"
    read = partial(pd.read_csv, dtype=str, keep_default_na=False)
    transactions = read(folder / "transactions.csv.gz")
    transactions["year"] = pd.to_datetime(transactions["vertex"].str[:2], format="%y").dt.year
    papers = tspmg.Graph.from_frames(
        read(folder / "edges.csv.gz"), transactions, text_column="items", text_items="phrases", time_column="year"
    )
    options = {"weighting": "paths", "distinct_items": True, "min_lift": 3}
    changes = tspmg.compare(papers.between(1996, 2000), papers.between(2000, None), 1, 12, **options)
    beating = sum(not row["within_chance"] for row in changes.rows)
    targets.at_least("arxiv-hepth, 1996–99 against 2000–03: of 12 changes, beat chance", beating, 9)


PARTS = {"noise": false_alarms, "weights": partial(false_alarms, weighted=True), "real": real_changes}

if __name__ == "__main__":
    with Targets() as targets:
        for part in sys.argv[1:] or PARTS:
            PARTS[part](targets)
