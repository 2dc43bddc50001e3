"""What the rules, weights, trends and ways back to the graph cost: `python -m benchmarks.rules [PART ...]`."""

import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import tspmg_neo4j as tspmg
from benchmarks import graphs
from benchmarks.exact import CN2, in_fresh_process
from benchmarks.peers import sampling_peer
from benchmarks.targets import Targets, timed


def seconds(question, *arguments, repeats=7, **options):
    result, best = timed(partial(question, *arguments, **options), repeats)
    assert getattr(result, "exact", True)
    return best


def ratio(targets, name, ours, theirs, most):
    targets.at_most(name, ours / theirs, most, f"{ours:.3f} s against {theirs:.3f} s")


def paths(targets):
    site = graphs.load("physics-qa")
    truth, plain = tspmg.mine(site).rows, seconds(tspmg.mine, site)
    found, theirs = sampling_peer(site, 1, 100, truth[-1]["frequency"])
    detail = f"we {plain:.3f} s; peer {theirs:.2f} s, {len({row['pattern'] for row in truth} & set(found))} of 100"
    targets.at_least("physics-qa: exact against the sampling peer", theirs / plain, 20, detail)
    ratio(
        targets,
        "distinct_transactions over the plain run",
        seconds(tspmg.mine, site, distinct_transactions=True),
        plain,
        2,
    )
    for within in (None, "30d"):
        ours = seconds(tspmg.mine, site, time_order="increasing", within=within)
        ratio(targets, f"time_order, within={within}, over the plain run", ours, plain, 10)


def weighted(graph, whole):
    """Give the edges heavy-tailed weights, as counts of repeats have."""
    (edges,) = graph.edges
    weights = 1 + np.random.default_rng(1).pareto(3, len(edges.targets)) * 2
    return replace(graph, edges=(edges._replace(weights=np.floor(weights) if whole else weights),))


def weights(targets):
    for name, length in (("arxiv-hepth", 1), ("arxiv-hepth", 2), ("arxiv-hepth", 3), ("deezer-hungary", 2), (CN2, 2)):
        graph = graphs.load(name)
        plain = seconds(tspmg.mine, graph, length, repeats=3)
        for kind in ("whole", "fractional"):
            ours = seconds(tspmg.mine, weighted(graph, kind == "whole"), length, repeats=3)
            ratio(targets, f"{name}, {length} hops: {kind} weights over none", ours, plain, 1.5)


def trend(targets):
    site = graphs.load("physics-qa")
    halves = site.between(None, 2017, at="asker"), site.between(2017, None, at="asker")
    compare = seconds(tspmg.compare, *halves)
    for by in ("year", "month"):
        ratio(targets, f"trend by {by} over compare", seconds(tspmg.trend, site, by=by, at="asker"), compare, 3)


def back(targets):
    graph = graphs.load(CN2)
    for length in (1, 2):
        result, mining = timed(partial(tspmg.mine, graph, length), 3)
        ratio(
            targets,
            f"CN2, {length} hops: features of 100 rows over mining them",
            seconds(tspmg.features, graph, result, repeats=2),
            mining,
            5,
        )
    found, took = timed(partial(tspmg.matches, graph, result), 2)
    targets.at_least(
        "CN2, 2 hops: millions of paths that matches lists a second",
        len(found) / took / 1e6,
        1,
        f"{len(found):,} paths",
    )
    with tempfile.TemporaryDirectory() as folder:
        graph.save(saved := Path(folder) / "cn2")
        code = f"import tspmg_neo4j as t; g = t.Graph.open({str(saved)!r}); t.features(g, t.mine(g, 2))"
        targets.at_most("CN2, 2 hops: peak memory of mining and features, in GB", in_fresh_process(code)[1], 2)


PARTS = {"paths": paths, "weights": weights, "trend": trend, "back": back}

if __name__ == "__main__":
    with Targets() as targets:
        for part in sys.argv[1:] or PARTS:
            PARTS[part](targets)
