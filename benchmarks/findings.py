"""Whether `discover` and `themes` keep their promise, their power and their speed.

`python -m benchmarks.findings [PART ...]`. The parts on false alarms take SEEDS from the environment: 100.
"""

import os
import subprocess
import sys
from functools import partial
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
from sklearn.metrics import adjusted_rand_score

import tspmg_neo4j as tspmg
from benchmarks import graphs
from benchmarks.targets import Targets, timed
from tests.support import noise

SEEDS = range(int(os.environ.get("SEEDS", 100)))
ROWS = {"arxiv-hepth": 20, "openflights": 20, "physics-qa": 20, "python-peps": 8, "deezer-hungary": 1}
TIMED = {"eras": "decreasing"}  # where the edges point back in time


def has_a_row(graph, length, **options):
    result = tspmg.discover(graph, length, **options)
    return bool(result.rows or result.like_with_like)


def judge_alarms(targets, title, alarms):
    """`alarms` yields each kind, with whether each of its runs gave a row."""
    runs = np.zeros(0, bool)
    for kind, own in alarms:
        targets.at_most(f"{kind}: share of runs with a row", np.mean(own), 0.1, f"{sum(own)} of {len(own)}")
        runs = np.r_[runs, own]
    targets.at_most(f"{title}: share of all runs with a row", runs.mean(), 0.05, f"{runs.sum()} of {len(runs)}")


def noise_alarms(weighted):
    for make in noise.NO_TIES:
        alarms = {}
        for seed in SEEDS:
            random = np.random.default_rng(seed)
            edges, first, second = make(random)
            options = {}
            if weighted:
                edges = edges.assign(weight=1 + random.pareto(1.2, len(edges)))
                options = {"weight_column": "weight"}
            graph = noise.graph(edges, first, second, **options)
            orders = [None, TIMED.get(make.__name__, "increasing")] if "time" in first else [None]
            for length in (1,) if graph.positions else (1, 2):
                for order in orders:
                    kind = f"{make.__name__}, length {length}{', in order of time' if order else ''}"
                    alarms.setdefault(kind, []).append(has_a_row(graph, length, time_order=order, random_seed=seed))
        yield from alarms.items()


def shuffle_alarms():
    cases = [(name, length, None) for name in graphs.REAL for length in (1, 2)]
    cases += [("physics-qa", 1, None), ("physics-qa", 1, "increasing"), ("physics-qa-askers", 2, None)]
    for name, length, order in cases:
        shuffled = (graphs.load(name).shuffled(1000 + seed) for seed in SEEDS)
        kind = f"{name}, length {length}{', in order of time' if order else ''}"
        yield kind, [has_a_row(graph, length, time_order=order, random_seed=1) for graph in shuffled]


def beside_real_ties(targets):
    """True pairs must not let false ones pass."""
    chains = (noise.real_then_noise(np.random.default_rng(seed)) for seed in SEEDS)
    alarms = [has_a_row(graph, 2, starts_with="a", min_lift=None) for graph in chains]
    targets.at_most("a real hop, then noise: share of runs with a row", np.mean(alarms), 0.05)
    for make in (noise.labels_and_tags, noise.planted_themes):
        results = (tspmg.discover(noise.graph(*make(np.random.default_rng(seed))), 1) for seed in SEEDS)
        tagged = [any("(t" in row["text"] for row in (*each.rows, *each.like_with_like)) for each in results]
        targets.at_most(f"{make.__name__}: share of runs with a random tag", np.mean(tagged), 0.1)


def power(targets):
    for name, least in ROWS.items():
        rows = tspmg.discover(graphs.load(name), 1).rows
        targets.at_least(f"{name}: rows at 1 hop", len(rows), least)
    kept = any({*row["pattern"]} == {("Classical",), ("Jazz",)} for row in rows)
    targets.holds("deezer-hungary keeps Classical with Jazz", kept)
    wanted = {((f"x{pair}",), (f"y{pair}",)) for pair in range(10)}
    for holders, lift, least in ((50, 5, 0.75), (150, 2, 0.6)):
        results = [tspmg.discover(planted_graph(lift, holders, seed), 1) for seed in range(20)]
        found = [{row["pattern"] for row in result.rows} for result in results]
        share = np.mean([len(rows & wanted) / len(wanted) for rows in found])
        others = f"{sum(len(rows - wanted) for rows in found)} other rows in 20 runs"
        targets.at_least(f"share found of pairs on {holders} vertices at lift {lift}", share, least, others)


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


def theme_of_each_item(result):
    return {item: row["rank"] for row in result.rows for item in row["items"]}


def themes(targets):
    agreements = []
    for seed in range(10):
        found = theme_of_each_item(tspmg.themes(noise.graph(*noise.planted_themes(np.random.default_rng(seed)))))
        planted = [f"a{theme}_{item}" for theme in range(12) for item in range(10)]
        own = [found.get(item, -place) for place, item in enumerate(planted)]
        agreements.append(adjusted_rand_score(np.arange(120) // 10, own))
    targets.at_least(
        "planted themes: mean adjusted Rand index", np.mean(agreements), 0.95, f"{min(agreements):.2f} at worst"
    )
    for name in ("arxiv-hepth-terms", "openflights", "physics-qa", "deezer-hungary", "python-peps"):
        whole = theme_of_each_item(tspmg.themes(graphs.load(name)))
        agreements = []
        for seed in range(5):
            thinned = theme_of_each_item(tspmg.themes(graphs.thinned(graphs.load(name), 0.05, seed)))
            both = sorted(whole.keys() & thinned.keys())
            agreements.append(adjusted_rand_score([whole[item] for item in both], [thinned[item] for item in both]))
        detail = f"{min(agreements):.2f} at worst; {len(whole)} items in {len({*whole.values()})} themes"
        targets.at_least(f"{name}: agreement without 5% of the edges", np.mean(agreements), 0.85, detail)


def speed(targets):
    cases = [(name, length, {}) for name in (*graphs.REAL, "cn2-seed-1") for length in (1, 2, 3)]
    cases += [("physics-qa", 1, {}), ("physics-qa", 1, {"time_order": "increasing"})]
    for name, length, options in cases:
        graph = graphs.load(name)
        plain = timed(partial(tspmg.mine, graph, length, **options), 2)[1]
        result, seconds = timed(partial(tspmg.discover, graph, length, **options), 2)
        share = seconds / max(1, 8 * plain) if result.exact else np.inf
        title = f"{name}, length {length}{', in order of time' if options else ''}: share of the time allowed"
        targets.at_most(title, share, 1, f"{seconds:.2f} s; plain {plain:.2f} s; {len(result)} rows")
    for name in ("arxiv-hepth-terms", "physics-qa", "deezer-hungary", "cn2-seed-1"):
        discovering, grouping = (
            timed(partial(ask, graphs.load(name), 1), 2)[1] for ask in (tspmg.discover, tspmg.themes)
        )
        targets.at_most(
            f"{name}: themes over discover", grouping / discovering, 2, f"{grouping:.2f} s; {discovering:.2f} s"
        )
    graph = noise.graph(*noise.passing_users(np.random.default_rng(1), n=57_500, edges=400_000))
    result, seconds = timed(partial(tspmg.discover, graph, 1, time_order="increasing"))
    targets.holds(f"{graph.read.transactions:,} transactions in order of time: exact", result.exact, f"{seconds:.1f} s")


PEAK = """
import sys
import tspmg_neo4j as tspmg
getattr(tspmg, sys.argv[1])(tspmg.Graph.open(sys.argv[2]), int(sys.argv[3]))
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def memory(targets):
    with TemporaryDirectory() as folder:
        for name in ("arxiv-hepth", "deezer-hungary", "cn2-seed-1"):
            graphs.load(name).save(f"{folder}/graph.tspmg")
            for length in "123":
                command = [sys.executable, "-c", PEAK]
                plain, own = (
                    int(subprocess.check_output([*command, question, f"{folder}/graph.tspmg", length]))
                    for question in ("mine", "discover")
                )
                detail = f"{own / 1000:.0f} MB; plain {plain / 1000:.0f} MB"
                targets.at_most(
                    f"{name}, length {length}: peak memory over the plain top 100's", own / plain, 1.5, detail
                )


PARTS = {
    "speed": speed,
    "memory": memory,
    "power": power,
    "themes": themes,
    "noise": lambda targets: judge_alarms(targets, "noise", noise_alarms(weighted=False)),
    "weights": lambda targets: judge_alarms(targets, "weighted noise", noise_alarms(weighted=True)),
    "beside": beside_real_ties,
    "shuffles": lambda targets: judge_alarms(targets, "shuffles", shuffle_alarms()),
}

if __name__ == "__main__":
    with Targets() as targets:
        for part in sys.argv[1:] or PARTS:
            PARTS[part](targets)
