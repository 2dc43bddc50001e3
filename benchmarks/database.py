"""Loading, projecting and mining through a real Neo4j, against what a user would write in plain Cypher.

python -m benchmarks.database [PART ...] [--folder FOLDER]
"""

import argparse
from contextlib import contextmanager, nullcontext
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa

import tspmg_neo4j as tspmg
from benchmarks import graphs
from benchmarks.database_forms import FORMS, own_cypher, stored_view
from benchmarks.targets import Targets, timed
from tspmg_neo4j.graph import codec

LARGE, REAL = "cn2-seed-1", "arxiv-hepth"
PLAIN_BATCH = 10_000


def plain_load(driver, graph):
    """Batches of UNWIND … MERGE by a unique key, nodes then edges. Returns the seconds, without making the batches."""
    names = np.array(graph.names.to_pylist(), object)
    lists = pa.LargeListArray.from_arrays(graph.transaction_offsets[0], codec.encode(graph.transactions)).to_pylist()
    nodes = list(zip(names.tolist(), lists, strict=True))
    edges = np.c_[np.repeat(names, np.diff(graph.edges[0].offsets)), names[graph.edges[0].targets]].tolist()
    steps = [
        ("MERGE (n:Paper {id: row[0]}) SET n.transactions = row[1]", nodes),
        ("MATCH (a:Paper {id: row[0]}), (b:Paper {id: row[1]}) MERGE (a)-[:CITES]->(b)", edges),
    ]

    def work():
        driver.execute_query("CREATE CONSTRAINT FOR (n:Paper) REQUIRE n.id IS UNIQUE")
        for query, rows in steps:
            for start in range(0, len(rows), PLAIN_BATCH):
                driver.execute_query(f"UNWIND $rows AS row {query}", rows=rows[start : start + PLAIN_BATCH])

    return timed(work)[1]


@cache
def plain_read(db):
    """The seconds to fetch a record per node and a record per edge, not yet parsed."""
    queries = ("MATCH (n:Paper) RETURN n.id, n.transactions", "MATCH (a:Paper)-[:CITES]->(b:Paper) RETURN a.id, b.id")
    with db.connection.driver.session(fetch_size=-1) as session:
        return timed(lambda: [sum(1 for _ in session.run(query)) for query in queries])[1]


@contextmanager
def database(folder=None, **settings):
    with tspmg.local_server(folder, **settings) as server, tspmg.connect(server.uri, auth=server.auth) as db:
        yield db


def store(db):
    report = db.load(graphs.load(LARGE), label="Paper", relationship_type="CITES")
    db.connection.write("CREATE (:Stored {label: $label})", label="Paper")
    return report


def view_of(db):
    """Return the large graph's view, after loading it unless an earlier run has finished doing so."""
    if not db.connection.read("MATCH (done:Stored {label: $label}) RETURN done", label="Paper"):
        store(db)
    return db.view(node_labels="Paper", relationship_types="CITES")


def load(db, targets):
    """Each load has a new, empty server of its own, so neither warms the other's."""
    graph = graphs.load(LARGE)
    with database() as empty:
        plain = plain_load(empty.connection.driver, graph)
    with database() if db.connection.read("MATCH (n) RETURN n LIMIT 1") else nullcontext(db) as empty:
        report, ours = timed(lambda: store(empty))
    targets.holds("load: every edge is created", report.relationships_created == len(graph.edges[0].targets))
    targets.at_least("load: times faster than the plain load", plain / ours, 1.5, f"{ours:.1f} s, {plain:.1f} s")


def project(db, targets):
    graph, ours = timed(view_of(db).project, repeats=3)
    plain = plain_read(db)
    targets.holds("project: the whole graph is read", graph.read == graphs.load(LARGE).read)
    targets.at_least("project: times faster than the plain read", plain / ours, 7, f"{ours:.1f} s, {plain:.1f} s")


def auto(db, targets):
    """What `mine` spends on a view beyond projecting and mining it."""
    view = stored_view(db, graphs.load(REAL), "plain")
    graph = view.project()
    works = [view.project, lambda: tspmg.mine(graph, 1), lambda: tspmg.mine(view, 1)]
    rounds = np.array([[timed(work)[1] for work in works] for _ in range(25)])
    extra = np.median(rounds @ [-1, -1, 1])
    reading, mining, _ = np.median(rounds, axis=0)
    detail = f"beyond {reading:.3f} s and {mining:.3f} s"
    targets.at_most("auto on a view: seconds beyond projecting and mining", extra, 0.04, detail)


def sampled(db, targets):
    view = view_of(db)
    tspmg.mine(tspmg.datasets.demo_graph(), length=2, method="sample", samples=1000)  # loads the kernels
    plain = plain_read(db)
    db.clean()
    result, mining = timed(lambda: tspmg.mine(view, length=2, method="sample", random_seed=1))
    ours = mining + timed(lambda: db.write(result, "benchmark"))[1]
    hits = len({row["pattern"] for row in result.rows} & {*dict(graphs.answer(LARGE, 2)[0])})
    stages = ", ".join(f"{stage} {seconds:.1f}" for stage, seconds in result.timings.items())
    detail = f"{ours:.1f} s ({stages}), {plain:.1f} s; {hits} of the top 100"
    targets.at_most("sampled job at 2 hops: share of the plain read's time", ours / plain, 0.6, detail)
    db.clean()


def forms(db, targets):
    """On the real graph: at the large one's size, the two forms with item nodes would need 50 million relationships."""
    views = {form: stored_view(db, graphs.load(REAL), form) for form in FORMS}
    plain = {}
    for form, view in views.items():
        graph, seconds = timed(view.project, repeats=3)
        like, least = plain.setdefault(FORMS[form].single, (graph, seconds))
        if like is not graph:
            alike = graph.read == like.read and len(graph.transactions.members) == len(like.transactions.members)
            detail = f"{seconds:.2f} s, {least:.2f} s{'' if alike else ', but another graph'}"
            targets.at_most(f"{form}: times the plain layout's", seconds / least if alike else np.inf, 3, detail)


def own_queries(db, targets):
    """At the large size, where it matters that the server holds the rows."""
    plain, theirs = (timed(view.project, repeats=2)[1] for view in (view_of(db), own_cypher(db, "Paper")))
    targets.at_most("own Cypher, large: times the plain layout's", theirs / plain, 3, f"{theirs:.1f} s, {plain:.1f} s")


PARTS = {part.__name__.replace("_", "-"): part for part in (load, project, auto, sampled, forms, own_queries)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; all if none is named")
    parser.add_argument("--folder", type=Path, help="keep the server's data here, and reuse the graphs in it")
    arguments = parser.parse_args()
    if unknown := {*arguments.parts} - {*PARTS}:
        parser.error(f"no part is called {', '.join(unknown)}")
    with Targets() as targets, database(arguments.folder) as db:
        for part in arguments.parts or PARTS:
            PARTS[part](db, targets)


if __name__ == "__main__":
    main()
