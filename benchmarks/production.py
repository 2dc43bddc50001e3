"""Large runs, and servers with little memory: `python -m benchmarks.production [PART ...]`."""

import sys
from functools import cache

import numpy as np
import pyarrow as pa

import tspmg_neo4j as tspmg
from benchmarks import graphs
from benchmarks.database import database
from benchmarks.targets import Targets, timed

LARGE, ROWS = "cn2-seed-1", 100_000
SMALL_MEMORY = {"dbms.memory.transaction.total.max": "250m"}
INTO = {"label": "Paper", "relationship_type": "CITES"}
VIEW = {"node_labels": "Paper", "relationship_types": "CITES"}


@cache
def large_result():
    return tspmg.mine(tspmg.datasets.cn1(seed=1), 1, ROWS)


def write_twice(db, targets, where):
    """Return the seconds that it takes to write the large run, and to write it again."""
    result = large_result()
    first, again = (timed(lambda: db.write(result, "large"))[1] for _ in range(2))
    stored, reading = timed(lambda: db.read("large"))
    [(patterns,)] = db.connection.read("MATCH (p:TspmgPattern) RETURN count(p)")
    detail = f"write {first:.1f} s, rewrite {again:.1f} s, read {reading:.1f} s"
    targets.holds(f"{where}: {ROWS:,} rows are written and rewritten", stored == result and patterns == ROWS, detail)
    return first, again


def write(targets):
    with database() as db:
        first, _ = write_twice(db, targets, "default server")
        db.delete("large")
        warm = timed(lambda: db.write(large_result(), "large"))[1]
    targets.at_least("thousands of rows written a second, on a new server", ROWS / first / 1000, 10)
    targets.at_least("thousands of rows written a second, once Java has warmed up", ROWS / warm / 1000, 10)


def small_memory(targets):
    graph = graphs.load(LARGE)
    with database(settings=SMALL_MEMORY) as db:
        report, seconds = timed(lambda: db.load(graph, **INTO))
        targets.holds("250 MB: CN2's size is loaded", report.relationships_created == report.edges, f"{seconds:.1f} s")
        report, seconds = timed(lambda: db.load(graph, **INTO))
        targets.holds(
            "250 MB: and loaded again, to no effect", not any([*vars(report).values()][2:]), f"{seconds:.1f} s"
        )
        projected, seconds = timed(db.view(**VIEW).project)
        targets.holds("250 MB: it is projected", projected.equals(graph), f"{seconds:.1f} s")
        result, seconds = timed(lambda: tspmg.mine(db.view(**VIEW), 2, method="sample", random_seed=1))
        hits = len({row["pattern"] for row in result.rows} & {*dict(graphs.answer(LARGE, 2)[0])})
        targets.holds("250 MB: it is sampled", hits >= 80, f"{seconds:.1f} s, {hits} of the top 100")
        targets.at_most(
            "250 MB: the error of the sample's total", abs(result.total / graphs.answer(LARGE, 2)[1] - 1), 0.01
        )
        write_twice(db, targets, "250 MB")
        report, seconds = timed(lambda: db.clean(runs=True))
        targets.holds("250 MB: all is cleaned away", report.tables and report.runs == 1, f"{seconds:.1f} s")


def large_nodes(targets, nodes=4000, held=50):
    """Each node has 50 kB of transactions."""
    words = pa.array([f"{word:049}" for word in range(1000)])
    members = np.random.default_rng(1).integers(50, size=(nodes * held, 20)) + np.arange(0, 1000, 50)
    items = pa.ListArray.from_arrays(np.arange(0, members.size + 1, 20), words.take(members.ravel()))
    edges = pa.table({"source": np.arange(nodes - 1), "target": np.arange(1, nodes)})
    graph = tspmg.Graph.from_frames(edges, pa.table({"vertex": np.arange(nodes).repeat(held), "items": items}))
    with database(heap="512m") as db:
        for name, work, good in (
            ("loaded", lambda: db.load(graph, **INTO), lambda report: report.nodes_created == nodes),
            ("loaded again", lambda: db.load(graph, **INTO), lambda report: not report.nodes_changed),
            ("projected", db.view(**VIEW).project, graph.equals),
            ("sampled", lambda: tspmg.mine(db.view(**VIEW), 1, method="sample"), len),
            ("cleaned", db.clean, lambda report: report.tables),
        ):
            outcome, seconds = timed(work)
            targets.holds(f"512 MB heap: {nodes:,} nodes of 50 kB are {name}", good(outcome), f"{seconds:.1f} s")


PARTS = {part.__name__.replace("_", "-"): part for part in (write, small_memory, large_nodes)}

if __name__ == "__main__":
    if not {*sys.argv[1:]} <= {*PARTS}:
        raise SystemExit(f"The parts are {', '.join(PARTS)}.")
    with Targets() as targets:
        for part in sys.argv[1:] or PARTS:
            PARTS[part](targets)
