"""How soon an idle worker ends a small job: `python -m benchmarks.jobs`."""

import os
import statistics
import subprocess
import sys
import time

import tspmg_neo4j as tspmg
from benchmarks.targets import Targets, timed

JOBS = 20
SUBMIT = "CREATE (:TspmgJob {name: $name, nodeLabels: ['Paper'], relationshipTypes: ['CITES'], length: 2, k: 100})"
STATUS = "MATCH (job:TspmgJob {name: $name}) RETURN job.status, job.error"


def run_job(db, name):
    db.connection.write(SUBMIT, name=name)
    deadline = time.monotonic() + 60
    while (state := tuple(db.connection.read(STATUS, name=name)[0]))[0] != "done":
        if state[0] == "failed" or time.monotonic() > deadline:
            raise SystemExit(f"The job did not end well: {state}")
        time.sleep(0.02)


def main():
    with tspmg.local_server() as server, tspmg.connect(server.uri, auth=server.auth) as db, Targets() as targets:
        graph = tspmg.datasets.demo_graph()
        db.load(graph, label="Paper", relationship_type="CITES")
        environment = {name: value for name, value in os.environ.items() if not name.startswith("NEO4J_")}
        environment |= {"NEO4J_URI": server.uri, "NEO4J_PASSWORD": server.auth[1]}
        command = [sys.executable, "-m", "tspmg_neo4j", "worker"]
        with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as worker:
            try:
                next(line for line in worker.stderr if "Waiting for jobs" in line)
                seconds = []
                for number in range(1 + JOBS):
                    time.sleep(0.3 + 0.01 * number)  # meet the worker at every phase of its polling
                    seconds.append(timed(lambda name=str(number): run_job(db, name))[1])
            finally:
                worker.terminate()
        first, *later = seconds
        targets.holds("the job's rows are those of mine", db.read(str(JOBS)).rows == tspmg.mine(graph, 2, 100).rows)
        print(f"The first job, whose queries the new server has yet to plan, took {first:.2f} s.")
        targets.at_most(
            f"seconds from CREATE to done, slowest of {JOBS}", max(later), 1, f"median {statistics.median(later):.2f}"
        )


if __name__ == "__main__":
    main()
