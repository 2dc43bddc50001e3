"""How long a Cypher user waits for a worker, and what a worker costs: `python -m benchmarks.jobs [PART...]`.

The parts are waits, idling, refreshes and memory.
"""

import json
import os
import statistics
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from unittest.mock import patch

import psutil

import tspmg_neo4j as tspmg
from benchmarks import graphs
from benchmarks.targets import Targets, timed
from tspmg_neo4j.database.session.connection import Connection
from tspmg_neo4j.database.session.queries import template
from tspmg_neo4j.jobs.worker import working

PAPERS = {"nodeLabels": ["Paper"], "relationshipTypes": ["CITES"]}
IDLE_SECONDS = 20
REPEATS = 10
STANDING_JOBS = 1000
REFRESHES = 1000


@contextmanager
def worker(server, *flags):
    """Run a worker in a process of its own, from when it is ready."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NEO4J_")}
    environment |= {"NEO4J_URI": server.uri, "NEO4J_PASSWORD": server.auth[1]}
    command = [sys.executable, "-m", "tspmg_neo4j", "worker", *flags]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            next(line for line in process.stderr if "Waiting for jobs" in line)
            threading.Thread(target=process.stderr.read, daemon=True).start()  # or a full pipe would stop it
            yield process
        finally:
            process.terminate()


def call(db, question, keys):
    """Return the texts of the rows that a procedure yields."""
    return [row["text"] for row in db.connection.write(f"CALL tspmg.{question}($keys)", keys=keys)]


def job(db, question, keys):
    """The same by a job node: create it, poll it, read its run, and delete it."""
    flat = {key: json.dumps(value) if isinstance(value, dict) else value for key, value in keys.items()}
    db.connection.write("CREATE (j:TspmgJob {name: 'job'}) SET j += $keys", keys=flat | {"question": question})
    while (state := db.connection.read("MATCH (j:TspmgJob {name: 'job'}) RETURN j.status, j.error")[0])[0] != "done":
        if state[0] == "failed":
            raise SystemExit(f"The job failed: {state[1]}")
        time.sleep(0.02)
    db.connection.write("MATCH (j:TspmgJob {name: 'job'}) DETACH DELETE j")
    return [row["text"] for row in db.read("job").rows]


def median_seconds(work):
    return statistics.median(timed(work)[1] for _ in range(REPEATS))


def waits(targets):
    graph = graphs.load("arxiv-hepth")
    with tspmg.local_server() as server, tspmg.connect(server.uri, auth=server.auth) as db, worker(server):
        db.load(graph, label="Paper", relationship_type="CITES")
        db.connection.write("CREATE (:Alone {transactions: ['a']})")
        nothing = {"nodeLabels": "Alone", "relationshipTypes": [], "length": 1, "maxAge": 3600}
        for question, length in (("mine", 2), ("discover", 1)):
            twin, own = timed(partial(getattr(tspmg, question), graph, length), 3)
            keys = PAPERS | {"length": length}
            texts, fresh = timed(partial(call, db, question, keys), 2)
            targets.holds(f"{question}: the call has Python's rows", texts == [row["text"] for row in twin.rows])
            keys |= {"maxAge": 3600}
            # Another seed is another question, so it is mined again.
            others = [timed(partial(call, db, question, keys | {"randomSeed": seed}))[1] for seed in range(5)]
            mined = statistics.median(others)
            detail = f"{mined:.2f} s against {own:.2f} s; without maxAge {fresh:.2f} s"
            targets.at_most(f"{question}: seconds that a call with maxAge adds to a Graph", mined - own, 0.2, detail)
            empty = median_seconds(partial(call, db, "mine", nothing))
            repeated = median_seconds(partial(call, db, question, keys))
            detail = f"{repeated:.3f} s against {empty:.3f} s"
            targets.at_most(
                f"{question}: seconds that a kept answer adds to an empty call", repeated - empty, 0.1, detail
            )
        time.sleep(IDLE_SECONDS)
        _, after_rest = timed(partial(call, db, question, keys))
        targets.at_most(f"{question}: the same after {IDLE_SECONDS} idle seconds", after_rest - empty, 0.1)
        seconds = median_seconds(partial(job, db, "mine", PAPERS | {"length": 2, "maxAge": 3600}))
        print(f"A job node with a kept answer takes {seconds:.2f} s, from CREATE to its rows.")


def idling(targets):
    with tspmg.local_server(plugin=False) as server, tspmg.connect(server.uri, auth=server.auth) as db:
        db.connection.write(
            """UNWIND range(1, $jobs) AS number
               CREATE (:TspmgJob {name: toString(number), every: '1d', status: 'done',
                                  nextAt: datetime() + duration('P1D')})""",
            jobs=STANDING_JOBS,
        )
        with working(db):
            time.sleep(15)
            with patch.object(Connection, "session", autospec=True, side_effect=Connection.session) as sessions:
                time.sleep(IDLE_SECONDS)
    name = f"queries a second of an idle worker with {STANDING_JOBS:,} standing jobs"
    targets.at_most(name, sessions.call_count / IDLE_SECONDS, 1)


def megabytes(process):
    return psutil.Process(process.pid).memory_info().rss / 1e6


def refresh(db, turns):
    """Let the standing jobs take so many turns in all, and then rest. Returns the ranks that a tile saw meanwhile."""
    write = db.connection.write
    jobs = len(write("MATCH (j:TspmgJob) SET j.every = '0.001s', j.nextAt = datetime() RETURN 1"))
    runs, tiles = set(), []
    while len(runs) * jobs <= turns:
        runs.update(id for (id,) in db.connection.read("MATCH (r:TspmgRun {name: 'topics'}) RETURN r.writeId"))
        if runs:
            tiles.append([row["rank"] for row in db.connection.read(template("jobs/tile"))])
        time.sleep(0.005)
    write("MATCH (j:TspmgJob) SET j.every = '1d'")
    resting = "MATCH (j:TspmgJob) WHERE j.nextAt > datetime() + duration('PT1H') RETURN 1"
    while len(db.connection.read(resting)) < jobs:
        time.sleep(0.1)
    return tiles


def refreshes(targets, turns=REFRESHES):
    """Five standing jobs refresh as fast as they can, while a tile reads one of them."""
    size = "RETURN COUNT { () }, COUNT { ()-->() }"
    with (
        tspmg.local_server() as server,
        tspmg.connect(server.uri, auth=server.auth) as db,
        worker(server, "--min-every", "0.001") as process,
    ):
        db.load(tspmg.datasets.paper_example(), label="Paper", relationship_type="CITES")
        db.connection.write(
            "UNWIND ['topics', 'b', 'c', 'd', 'e'] AS name CREATE (j:TspmgJob {name: name}) SET j += $keys",
            keys=PAPERS | {"length": 1, "k": 10, "every": "1d"},
        )
        refresh(db, turns // 10)  # which settles the sizes
        before, resident = tuple(db.connection.read(size)[0]), megabytes(process)
        tiles = refresh(db, turns)
        after, growth = tuple(db.connection.read(size)[0]), megabytes(process) / resident
    targets.holds(f"as many nodes and relationships after {turns:,} refreshes", before == after, f"{before}, {after}")
    targets.at_most("the worker's memory after them, over that before", growth, 1.05)
    broken = sum(ranks != list(range(1, 11)) for ranks in tiles)
    targets.at_most(f"tiles that were not one whole run, of {len(tiles):,}", broken, 0)


def memory(targets):
    with tspmg.local_server() as server, tspmg.connect(server.uri, auth=server.auth) as db:
        db.load(graphs.load("deezer-hungary"), label="Paper", relationship_type="CITES")
        with worker(server) as process, ThreadPoolExecutor(1) as pool:
            peaks = []
            for _ in range(20):
                running = pool.submit(call, db, "discover", PAPERS | {"length": 1})
                peak = 0
                while not running.done():
                    peak = max(peak, megabytes(process))
                    time.sleep(0.01)
                running.result()
                peaks.append(peak)
    detail = f"{max(peaks):,.0f} MB against {peaks[0]:,.0f} MB"
    targets.at_most("a worker's peak memory in twenty jobs, over that in the first", max(peaks) / peaks[0], 1.2, detail)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (waits, idling, refreshes, memory)}
    with Targets() as all_targets:
        for name in sys.argv[1:] or parts:
            parts[name](all_targets)
