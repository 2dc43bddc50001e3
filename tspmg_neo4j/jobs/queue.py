"""The job nodes as a queue: claimed under a lock, and held by a lease on the database's clock.

A worker may freeze at any moment, and must not block the others then. So each step is one query that the server
commits by itself, but for the writing of a run, whose transaction the server ends after a timeout.
"""

import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from neo4j import Query, Record

from tspmg_neo4j.database import runs
from tspmg_neo4j.database.connection import Connection
from tspmg_neo4j.database.queries import DIALECT, template
from tspmg_neo4j.errors import CancelledError, TspmgError
from tspmg_neo4j.result import Result

JOBS_PER_STEP = 1000
STEP_SECONDS = 5  # bounds the wait for a lock
WRITE_SECONDS_PER_ITEM = 0.0005  # ten times what it takes, as this only bounds the wait for a frozen worker
STATE = {
    *("status", "cancel", "stage", "progress", "error", "seconds", "timings"),
    *("queuedAt", "startedAt", "finishedAt", "attempts", "worker", "lease", "leaseUntil"),
}

Report = dict[str, Any]  # properties to set on a job


class LostLeaseError(Exception):
    """The job was taken over, queued again or deleted, so this worker has no more say in it."""


def _query(name: str) -> str:
    return template(f"jobs/worker/{name}", step=template("jobs/worker/step").removeprefix(DIALECT))


@dataclass(frozen=True)
class Queue:
    """One worker's access to the jobs."""

    connection: Connection
    worker: str
    lease_seconds: float

    def run(self, name: str, /, **parameters: Any) -> list[Record]:
        query = Query(_query(name), timeout=STEP_SECONDS)
        with self.connection.session(read_only=False) as session:
            return list(session.run(query, parameters, milliseconds=round(1000 * self.lease_seconds)))

    def waiting(self) -> list[str]:
        """Bring the status of all jobs up to date, and return the ids of those to claim, oldest first."""
        steps = dict(map(tuple, self.run("pending", limit=JOBS_PER_STEP)))
        waiting = steps.pop("claim", [])
        if steps:
            self.run("tidy", ids=sorted(id for ids in steps.values() for id in ids))  # one order, so no deadlock
        return waiting + steps.get("admit", [])

    def claim(self) -> "Lease | None":
        """Take the oldest job that waits or whose lease has run out."""
        for id in self.waiting():
            token = str(uuid.uuid4())
            for (attempts,) in self.run("claim", id=id, lease=token, worker=self.worker):
                return Lease(self, id, token, attempts)
        return None


@dataclass(frozen=True)
class Lease:
    """The right to work on one job. Every change is made only if the job still carries `token`."""

    queue: Queue
    id: str
    token: str
    attempts: int  # this one included

    def asked(self) -> dict[str, Any]:
        """Return the properties that the job's author gave."""
        for (properties,) in self.queue.run("options", id=self.id, lease=self.token):
            return {key: value for key, value in properties.items() if key not in STATE}
        raise LostLeaseError

    def check_name(self, name: str) -> None:
        """Raise now if the job could not write the run `name` later."""
        runs.check_name(name)
        _check_own(self.queue.run("foreign_run", id=self.id, name=name), name)

    def renew(self, report: Report) -> None:
        """Prolong the lease. Raises if it is lost, or the job is cancelled."""
        _check_held(self.queue.run("renew", id=self.id, lease=self.token, report=report))

    def release(self, report: Report) -> None:
        """End the job, or hand it back, with the `status` in `report`. Does nothing if the lease is lost."""
        self.queue.run("release", id=self.id, lease=self.token, report=report)

    def complete(self, result: Result, name: str, report: Callable[[], Report]) -> None:
        """Write the run and end the job, both or neither."""
        connection, seconds = self.queue.connection, self.queue.lease_seconds
        timeout = seconds + WRITE_SECONDS_PER_ITEM * sum(sum(map(len, row["pattern"])) for row in result.rows)
        runs.prepare(connection)
        with connection.session(read_only=False) as session, session.begin_transaction(timeout=timeout) as tx:

            def run(step: str, **parameters: Any) -> list[Record]:
                return list(tx.run(_query(step), parameters, id=self.id, lease=self.token, name=name))

            _check_held(run("renew", report={}, milliseconds=0))  # the lock holds the job from here on
            runs.write_run(
                tx, result, name, guard=lambda existed: _check_own(run("foreign_run") if existed else [], name)
            )
            run("link")
            run("release", report=report())


def _check_held(rows: list[Record]) -> None:
    if not rows:
        raise LostLeaseError
    if rows[0]["cancel"]:
        raise CancelledError("The job was cancelled.")


def _check_own(foreign: list[Record], name: str) -> None:
    if foreign:
        raise TspmgError(f'The run "{name}" is not this job\'s to replace. Choose another name, or delete that run.')
