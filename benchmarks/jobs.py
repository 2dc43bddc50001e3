"""How long a Cypher user waits for a worker, and what an idle one costs: `python -m benchmarks.jobs`."""

import json
import os
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from unittest.mock import patch

import tspmg_neo4j as tspmg
from benchmarks import graphs
from benchmarks.targets import Targets, timed
from tspmg_neo4j.database.session.connection import Connection
from tspmg_neo4j.jobs.worker import working

PAPERS = {"nodeLabels": ["Paper"], "relationshipTypes": ["CITES"]}
IDLE_SECONDS, REPEATS = 40, 10


@contextmanager
def worker(server, *flags):
    """Run a worker in a process of its own, from when it is ready."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NEO4J_")}
    environment |= {"NEO4J_URI": server.uri, "NEO4J_PASSWORD": server.auth[1]}
    command = [sys.executable, "-m", "tspmg_neo4j", "worker", *flags]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            next(line for line in process.stderr if "Waiting for jobs" in line)
            yield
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


def waits(targets):
    graph = graphs.load("arxiv-hepth")
    with tspmg.local_server() as server, tspmg.connect(server.uri, auth=server.auth) as db, worker(server):
        db.load(graph, label="Paper", relationship_type="CITES")
        for question, length in (("mine", 2), ("discover", 1)):
            twin, own = timed(partial(getattr(tspmg, question), graph, length), 5)
            keys = PAPERS | {"length": length}
            ask = partial(call, db, question, keys | {"maxAge": 3600})
            texts, fresh = timed(partial(call, db, question, keys), 3)
            targets.holds(f"{question}: the call has Python's rows", texts == [row["text"] for row in twin.rows])
            repeated = statistics.median(timed(ask)[1] for _ in range(REPEATS))
            detail = f"{repeated:.2f} s against {own:.2f} s; without maxAge {fresh:.2f} s"
            targets.at_most(f"{question}: seconds that a call with maxAge adds to a Graph", repeated - own, 0.2, detail)
            time.sleep(IDLE_SECONDS)
            targets.at_most(f"{question}: the same after {IDLE_SECONDS} idle seconds", timed(ask)[1] - own, 0.2)
        seconds = [timed(partial(job, db, "mine", PAPERS | {"length": 2, "maxAge": 3600}))[1] for _ in range(REPEATS)]
        print(f"A job node with maxAge takes {statistics.median(seconds):.2f} s, from CREATE to its rows.")


def idling(targets):
    with tspmg.local_server(plugin=False) as server, tspmg.connect(server.uri, auth=server.auth) as db, working(db):
        time.sleep(15)
        with patch.object(Connection, "session", autospec=True, side_effect=Connection.session) as sessions:
            time.sleep(IDLE_SECONDS)
        targets.at_most("queries a second of an idle worker, without the plugin", sessions.call_count / IDLE_SECONDS, 1)


if __name__ == "__main__":
    with Targets() as all_targets:
        waits(all_targets)
        idling(all_targets)
