"""The job nodes as a queue: claimed under a lock, and held by a lease on the database's clock.

A worker may freeze at any moment, and must not block the others then. So each step is one query that the server
commits by itself, but for the switch to a new run, whose transaction the server ends after a timeout.
"""

import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from neo4j import Query, Record

from tspmg_neo4j.database.session.connection import Connection
from tspmg_neo4j.database.session.queries import DIALECT, template
from tspmg_neo4j.database.storing import runs
from tspmg_neo4j.database.storing.drafts import NO_ANNOTATIONS, Annotations, Ask
from tspmg_neo4j.errors import CancelledError, TspmgError
from tspmg_neo4j.jobs import calls, standing
from tspmg_neo4j.jobs.request import Keys
from tspmg_neo4j.monitor import Advance
from tspmg_neo4j.result import Result

JOBS_PER_STEP = 1000
STEP_SECONDS = 5  # bounds the wait for a lock
STATE = {
    *("status", "cancel", "stage", "progress", "error", "seconds", "timings"),
    *("queuedAt", "startedAt", "finishedAt", "nextAt", "attempts", "worker", "lease", "leaseUntil"),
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
    passed: set[str] = field(default_factory=set)  # the ids of standing jobs that this worker is to leave alone

    def run(self, name: str, /, **parameters: Any) -> list[Record]:
        query = Query(_query(name), timeout=STEP_SECONDS)
        with self.connection.session(read_only=False) as session:
            return list(session.run(query, parameters, milliseconds=round(1000 * self.lease_seconds)))

    def waiting(self) -> list[str]:
        """Bring the status of all jobs up to date, and return the ids of those to claim, oldest first."""
        steps = dict(map(tuple, self.run("pending", limit=JOBS_PER_STEP, passed=list(self.passed))))
        waiting = steps.pop("claim", [])
        if steps:
            self.run("tidy", ids=sorted(id for ids in steps.values() for id in ids))  # one order, so no deadlock
        return waiting + steps.get("admit", [])

    def claim(self) -> "Lease | None":
        """Take the oldest job that waits or whose lease has run out."""
        for id in self.waiting():
            token = str(uuid.uuid4())
            claimed = self.run("claim", id=id, lease=token, worker=self.worker)
            if claimed:
                [(attempts, call, every)] = claimed
                return Lease(self, id, token, attempts, call, every)
        return None


@dataclass(frozen=True)
class Lease:
    """The right to work on one job. Every change is made only if the job still carries `token`."""

    queue: Queue
    id: str
    token: str
    attempts: int  # this one included
    call: Any = None  # the plugin's token, if a caller waits for the job
    every: str | None = None  # as a standing job gives it
    interval: float | None = None  # its seconds, once they have been accepted

    def asked(self) -> Keys:
        """Return the keys that the job's author gave."""
        connection = self.queue.connection
        if self.call is None:
            jobs = connection.read(_query("options"), id=self.id, lease=self.token)
            if not jobs:
                raise LostLeaseError
            return {key: value for key, value in jobs[0]["properties"].items() if key not in STATE}
        keys = calls.take(connection, self.call)
        if keys is None:  # the server was restarted under its caller
            connection.auto_commit(_query("drop"), id=self.id, lease=self.token)
            raise LostLeaseError
        return keys

    def check_name(self, name: str) -> None:
        """Raise now if the job could not write the run `name` later."""
        connection = self.queue.connection
        runs.check_name(name)
        _check_own(connection.read(_query("foreign_run"), id=self.id, name=name), name)
        runs.prepare(connection)
        runs.check_write(connection, name)

    def renew(self, report: Report) -> None:
        """Prolong the lease. Raises if it is lost, or the job is cancelled."""
        _check_held(self.queue.run("renew", id=self.id, lease=self.token, report=report))

    def release(self, report: Report) -> None:
        """End the job, or hand it back, with the `status` in `report`. Does nothing if the lease is lost."""
        self.queue.run("release", id=self.id, lease=self.token, report=report, interval=self.interval)

    def complete(self, result: Result, name: str, report: Callable[[], Report] | None, advance: Advance) -> None:
        """Write the run and, given its last `report`, end the job: both or neither. `advance` has to keep the lease."""
        completion = _Completion(self, name, report, self._movement(result, name))
        runs.write_as(completion, self.queue.connection, result, name, advance)

    def answer(self, rows: list[Keys]) -> None:
        """Give the caller its rows. The plugin then deletes the job."""
        self.queue.connection.auto_commit(template("jobs/plugin/answer"), token=self.call, rows=rows)

    def _movement(self, result: Result, name: str) -> Annotations:
        if self.call is not None:
            return NO_ANNOTATIONS
        earlier = self.queue.connection.read(_query("earlier"), id=self.id, name=name)
        if not earlier:
            return standing.movement(result, None)
        return standing.movement(result, [standing.EarlierRow(*row) for row in earlier[0]["rows"]])


class _Completion(runs.Writer):
    """Checks a job in the transaction that switches its run in, and may end it there."""

    def __init__(self, lease: Lease, name: str, report: Callable[[], Report] | None, movement: Annotations) -> None:
        self.seconds = lease.queue.lease_seconds
        self.annotations = movement
        self.keeps_replaced = lease.interval is not None
        self._name = name
        self._report = report
        self._job = {"id": lease.id, "lease": lease.token, "name": name, "interval": lease.interval}

    def before_switch(self, ask: Ask, existed: bool) -> None:
        _check_held(ask(_query("renew"), **self._job, report={}, milliseconds=0))  # the lock holds the job from here on
        if existed:
            _check_own(ask(_query("foreign_run"), **self._job), self._name)

    def after_switch(self, ask: Ask) -> None:
        ask(_query("link"), **self._job)
        if self._report:
            ask(_query("release"), **self._job, report=self._report())


def _check_held(rows: list[Record]) -> None:
    if not rows:
        raise LostLeaseError
    if rows[0]["cancel"]:
        raise CancelledError("The job was cancelled.")


def _check_own(foreign: list[Record], name: str) -> None:
    if foreign:
        whose = "No job wrote it. Delete it" if foreign[0]["byHand"] else "Another job has produced it. Delete that job"
        raise TspmgError(f'The run "{name}" is not this job\'s to replace. {whose}, or choose another name.')
