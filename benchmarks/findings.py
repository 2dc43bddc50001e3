"""Whether `discover` keeps its promise, its power and its speed: `python -m benchmarks.findings [PART ...]`."""

import sys
from functools import partial

import numpy as np
import pyarrow as pa

import tspmg_neo4j as tspmg
from benchmarks import graphs
from benchmarks.targets import Targets, timed

SHUFFLES = 20
ROWS = {"arxiv-hepth": 20, "openflights": 20, "physics-qa": 20, "python-peps": 8, "deezer-hungary": 1}


def chance(targets):
    cases = [(name, length) for name in graphs.REAL for length in (1, 2)] + [
        ("physics-qa", 1),
        ("physics-qa-askers", 2),
    ]
    alarms = []
    for name, length in cases:
        for min_lift in (1.5, None):
            shuffled = (graphs.load(name).shuffled(1000 + seed) for seed in range(SHUFFLES))
            alarms.append(sum(bool(tspmg.discover(graph, length, min_lift=min_lift)) for graph in shuffled))
            print(f"     {name}, {length} hops, min_lift={min_lift}: {alarms[-1]} of {SHUFFLES}", flush=True)
    runs = SHUFFLES * len(alarms)
    targets.at_most("share of runs on shuffles that return a row", sum(alarms) / runs, 0.08, f"{sum(alarms)} of {runs}")


def power(targets):
    for name, least in ROWS.items():
        rows = tspmg.discover(graphs.load(name), 1).rows
        targets.at_least(f"{name}: rows at 1 hop", len(rows), least)
        targets.at_most(f"{name}: largest top_share", max(row["top_share"] for row in rows), 0.6)
    targets.holds(
        "deezer-hungary keeps Classical with Jazz",
        any({*row["pattern"]} == {("Classical",), ("Jazz",)} for row in rows),
    )


def planted_graph(lift, holders, seed, vertices=5000, degree=8, items=400, pairs=10):
    """Skewed random edges and items, and further edges that give each of some pairs of items about this lift."""
    rng = np.random.default_rng(seed)
    activity, popularity = rng.pareto(2.0, vertices) + 1, 1 / np.arange(3, items + 3)
    edges = [rng.choice(vertices, (2, vertices * degree), p=activity / activity.sum())]
    held = [[f"item{i}" for i in own] for own in rng.choice(items, (vertices, 4), p=popularity / popularity.sum())]
    for pair in range(pairs):
        ends = rng.choice(vertices, (2, holders), replace=False)
        for name, some in zip("xy", ends, strict=True):
            for vertex in some:
                held[vertex].append(f"{name}{pair}")
        edges.append([rng.choice(some, round((lift - 1) * degree * holders**2 / vertices)) for some in ends])
    sources, targets = np.hstack(edges)
    return tspmg.Graph.from_frames(
        pa.table({"source": sources, "target": targets}), pa.table({"vertex": range(vertices), "items": held})
    )


def planted(targets):
    wanted, lifts, others = {((f"x{pair}",), (f"y{pair}",)) for pair in range(10)}, (1.5, 2, 3, 5, 10), 0
    print("     share found, by the vertices that hold each item and by lift:", *lifts)
    for holders in (50, 150, 500):
        found = [
            [
                {row["pattern"] for row in tspmg.discover(planted_graph(lift, holders, seed), 1).rows}
                for seed in range(5)
            ]
            for lift in lifts
        ]
        others += sum(len(rows - wanted) for runs in found for rows in runs)
        shares = [np.mean([len(rows & wanted) / len(wanted) for rows in runs]) for runs in found]
        print(f"     {holders:4}", *(f"{share:5.0%}" for share in shares), flush=True)
    targets.at_least("share found of the strongest effects", shares[-1], 0.95, f"{others} other rows in 75 runs")


def speed(targets):
    for name in (*graphs.REAL, "cn2-seed-1"):
        for length in (1, 2, 3):
            plain = timed(partial(tspmg.mine, graphs.load(name), length), 3)[1]
            result, seconds = timed(partial(tspmg.discover, graphs.load(name), length), 2)
            allowed = max(1, 15 * plain) * (5 if "shuffles" in result.timings else 1)
            detail = f"{seconds:.2f} s, {result.timings.get('shuffles', 0):.2f} in shuffles"
            detail += f"; plain {plain:.2f} s; {len(result)} rows"
            targets.at_most(
                f"{name}, {length} hops: share of the time allowed",
                seconds / allowed if result.exact else np.inf,
                1,
                detail,
            )


PARTS = {"power": power, "speed": speed, "planted": planted, "chance": chance}

if __name__ == "__main__":
    with Targets() as targets:
        for part in sys.argv[1:] or PARTS:
            PARTS[part](targets)
