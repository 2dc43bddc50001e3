"""The worker: claims jobs one after another, and outlives the faults of both the jobs and the database."""

import itertools
import logging
import os
import socket
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TypeVar

import tspmg_neo4j as tspmg
from tspmg_neo4j.database.database import Database
from tspmg_neo4j.errors import CancelledError, TimeLimitError, TspmgError
from tspmg_neo4j.jobs import standing
from tspmg_neo4j.jobs.attempt import Attempt
from tspmg_neo4j.jobs.calls import Listener, rows_of
from tspmg_neo4j.jobs.caps import cap_in_words
from tspmg_neo4j.jobs.faults import is_passing, public_message, was_terminated
from tspmg_neo4j.jobs.options import WorkerOptions
from tspmg_neo4j.jobs.policy import Outcome, Policy
from tspmg_neo4j.jobs.queue import Lease, LostLeaseError, Queue, Report
from tspmg_neo4j.result import Result

T = TypeVar("T")

POLL_SECONDS = 0.1
IDLE_SECONDS = 1.1  # the pause between looks grows to this. A call ends it at once
BEAT_SECONDS = 0.5
EXIT_SECONDS = 5  # for a job that was handed back to notice
ONCE_PATIENCE_SECONDS = 60  # how long `once` waits for a database that is away

log = logging.getLogger("tspmg_neo4j.jobs")


def run_worker(
    db: Database, options: WorkerOptions | None = None, *, once: bool = False, stop: threading.Event | None = None
) -> int:
    """Run jobs until `stop` is set or, with `once`, until none waits. Returns the number of jobs taken.

    With `once`, a standing job that is due has one turn. On `stop` and on Ctrl-C, the job in hand goes back to
    the queue.
    """
    return Worker(db, options or WorkerOptions.parse({}), once, stop or threading.Event()).run()


@contextmanager
def working(
    db: Database, options: WorkerOptions | None = None, on_fault: Callable[[], object] = lambda: None
) -> Iterator[None]:
    """Run a worker on another thread for as long as the block lasts.

    If it dies, that is logged at once and `on_fault` is called, which may end the block. Its error is raised there.
    """
    worker = Worker(db, options or WorkerOptions.parse({}), False, threading.Event())

    def run() -> None:
        try:
            worker.run()
        except Exception as error:
            log.error("The worker has stopped, so no job or call is answered: %s", error)
            on_fault()
            raise

    with ThreadPoolExecutor(1, "tspmg-worker") as pool:
        running = pool.submit(run)
        try:
            yield
        finally:
            worker.stop.set()
        running.result()


class _StoppedError(Exception):
    """The worker was told to stop."""


class Worker:
    def __init__(self, db: Database, options: WorkerOptions, once: bool, stop: threading.Event) -> None:
        self.options = options
        self.once = once
        self.stop = stop
        self.policy = Policy(db, options)
        self.queue = Queue(db.connection, f"{socket.gethostname()}:{os.getpid()}", options.lease_seconds)
        self.listener = Listener(db.connection)

    def run(self) -> int:
        taken = 0
        pause = POLL_SECONDS
        warm = False
        with suppress(_StoppedError), self.listener:
            while not self.stop.is_set():
                self.listener.woken.clear()
                lease = self._patiently(self.queue.claim)
                if lease:
                    taken += 1
                    pause = POLL_SECONDS
                    self._take(lease)
                elif self.once:
                    if not self._patiently(self.queue.waiting):  # the claim may only have lost every race
                        break
                elif warm:
                    self._rest(pause)
                    pause = min(1.2 * pause, IDLE_SECONDS)
                else:
                    _warm_up()
                    warm = True
                    log.info("Waiting for jobs.")
        return taken

    def _rest(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while not self.stop.is_set():
            left = until - time.monotonic()
            if left <= 0 or self.listener.woken.wait(min(left, POLL_SECONDS)):
                return

    def _take(self, lease: Lease) -> None:
        if lease.call is not None:
            self.listener.try_now()
        if lease.every is not None:
            try:
                lease = replace(lease, interval=standing.interval(lease.every, self.options.min_every))
            except TspmgError as error:
                self._release(lease, {"status": "failed", "error": public_message(error)})
                return
        most = self.options.max_attempts
        if lease.attempts > most:
            why = "Each time the worker died or stalled, or Neo4j was away or out of memory."
            error_text = f"Gave up after {most} tries. {why}"
            self._release(lease, {"status": "failed", "error": error_text, "attempts": lease.attempts - 1})
            return
        attempt = Attempt(lease, self.policy)
        self._see_through(attempt)
        while attempt.thread.is_alive() and not self.stop.is_set():  # never two jobs' memory at once
            attempt.thread.join(POLL_SECONDS)
        attempt.forget()

    def _see_through(self, attempt: Attempt) -> None:
        """Deliver the attempt's outcome, or else end the job as its fault demands."""
        lease = attempt.lease
        try:
            self._deliver(attempt, self._await(attempt))
        except LostLeaseError:
            log.info("Job %s is no longer this worker's.", lease.id)
        except (_StoppedError, KeyboardInterrupt):
            attempt.cancel()
            self.stop.set()
            self._release(lease, {"status": "queued", "attempts": lease.attempts - 1, "stage": None, "progress": 0.0})
            attempt.thread.join(EXIT_SECONDS)
            raise
        except CancelledError:
            attempt.cancel()
            self._release(lease, attempt.report() | {"status": "cancelled"})
        except Exception as error:
            attempt.cancel()
            log.warning("Job %s: %r", lease.id, str(error), exc_info=not isinstance(error, TspmgError))
            if is_passing(error):
                self._release(lease, attempt.report() | {"status": "queued"})
            else:
                self._release(lease, attempt.report() | {"status": "failed", "error": public_message(error)})
        finally:
            attempt.cancel()

    def _await(self, attempt: Attempt) -> Outcome:
        """Keep the lease until the attempt ends, and return its outcome."""
        while True:
            attempt.thread.join(min(BEAT_SECONDS, self.options.lease_seconds / 4))
            if not attempt.thread.is_alive():
                if isinstance(attempt.outcome, Exception):
                    raise attempt.outcome
                return attempt.outcome
            if self.stop.is_set():
                raise _StoppedError
            if attempt.seconds > self.options.max_seconds:
                raise TimeLimitError(f"The job took more seconds than {cap_in_words(self.options, 'seconds')}")
            self._patiently(lambda: attempt.lease.renew(attempt.report()))
            with suppress(TspmgError):
                self.queue.waiting()  # so that other jobs show as queued or cancelled meanwhile

    def _deliver(self, attempt: Attempt, outcome: Outcome) -> None:
        lease = attempt.lease
        name = outcome.request.run_name

        def done() -> Report:
            return attempt.report() | {"status": "done", "stage": None, "progress": 1.0}

        if name is not None:
            ends_with_write = outcome.link is None and lease.call is None
            self._write(attempt, outcome.result, name, done if ends_with_write else None)
        if outcome.link:
            attempt.link(outcome)
            self._await(attempt)
        if lease.call is not None:
            lease.answer(rows_of(outcome.result, outcome.request.job.reason_if_empty))
        elif outcome.link:
            self._patiently(lambda: lease.release(done()))
        self._end_turn(lease)
        where = f" in the run {name!r}" if name else ""
        log.info("Job %s is done: %d rows%s.", lease.id, len(outcome.result), where)

    def _write(self, attempt: Attempt, result: Result, name: str, last_report: Callable[[], Report] | None) -> None:
        with attempt.stage("write", len(result)) as show:

            def advance(rows: float) -> None:
                if self.stop.is_set():
                    raise _StoppedError
                show(rows)
                self._patiently(lambda: attempt.lease.renew(attempt.report()))

            advance(0)
            attempt.lease.complete(result, name, last_report, advance)

    def _release(self, lease: Lease, report: Report) -> None:
        self._patiently(lambda: lease.release(report))
        if report["status"] != "queued":
            self._end_turn(lease)
        log.info("Job %s: %s.", lease.id, report["status"])

    def _end_turn(self, lease: Lease) -> None:
        """With `once`, a standing job has only this turn, however soon its next is due."""
        if self.once and lease.interval is not None:
            self.queue.passed.add(lease.id)

    def _patiently(self, step: Callable[[], T]) -> T:
        """Take a step, again and again while the database is away. Terminating a step stops no worker."""
        started = time.monotonic()
        for tries in itertools.count():
            try:
                return step()
            except TspmgError as error:
                passing = is_passing(error) or was_terminated(error)
                if not passing or (self.once and time.monotonic() - started > ONCE_PATIENCE_SECONDS):
                    raise
                if not tries:
                    log.warning("%s Trying again until it answers.", error)
            if self.stop.is_set():
                break
            time.sleep(BEAT_SECONDS)
        raise _StoppedError


def _warm_up() -> None:
    """Import the libraries and load the compiled kernels, so that the first job need not wait for them."""
    from tspmg_neo4j.datasets import paper_example

    for method in ("exact", "sample"):
        tspmg.mine(paper_example(), length=2, method=method, samples=100)
    tspmg.discover(paper_example(), length=1)
