"""One try at one job, on a thread of its own so that the worker can keep the lease meanwhile."""

import json
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import pyarrow as pa

from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.jobs.policy import Outcome, Policy
from tspmg_neo4j.jobs.queue import Lease, Report
from tspmg_neo4j.jobs.request import Request
from tspmg_neo4j.monitor import Advance, Monitor


class Attempt(Monitor):
    """Starts at once. When `thread` ends, `outcome` is the job's answer, or what was raised."""

    outcome: Outcome | Exception

    def __init__(self, lease: Lease, policy: Policy) -> None:
        super().__init__()
        self.lease = lease
        self.policy = policy
        self._started = time.monotonic()
        self._stage: str | None = None
        self._progress = 0.0
        self._begin(self._answer)

    def _begin(self, work: Callable[[], Outcome]) -> None:
        def run() -> None:
            try:
                self.outcome = work()
            except Exception as error:
                self.outcome = error

        self.outcome = RuntimeError("The attempt has not ended.")
        self.thread = threading.Thread(target=run, name="tspmg-job", daemon=True)
        self.thread.start()

    def link(self, outcome: Outcome) -> None:
        """Go on to link the run, which has been written."""

        def work() -> Outcome:
            assert outcome.link
            outcome.link(self)
            return outcome

        self._begin(work)

    def forget(self) -> None:
        """Let go of the outcome. An error's traceback holds both this attempt and its graph, in a cycle."""
        del self.outcome
        pa.default_memory_pool().release_unused()  # or Arrow keeps what the threads of each job have freed

    def _answer(self) -> Outcome:
        request = Request.parse(self.lease.asked())
        if request.run_name is not None:
            self.lease.check_name(request.run_name)
        elif self.lease.call is None:
            raise TspmgError("The job has lost its name. Give it one.")
        return self.policy.run(request, self)

    @contextmanager
    def display(self, name: str, total: float | None) -> Iterator[Advance]:
        done = 0.0

        def show(amount: float) -> None:
            nonlocal done
            done += amount
            self._stage = name
            self._progress = min(1.0, float(done / total)) if total else 0.0

        show(0)
        yield show

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def report(self) -> Report:
        timings = json.dumps({stage: round(seconds, 3) for stage, seconds in self.timings.copy().items()})
        return {"stage": self._stage, "progress": self._progress, "seconds": round(self.seconds, 3), "timings": timings}
