"""One try at one job, on a thread of its own so that the worker can keep the lease meanwhile."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.jobs.policy import Policy
from tspmg_neo4j.jobs.queue import Lease, Report
from tspmg_neo4j.jobs.request import Request
from tspmg_neo4j.monitor import Advance, Monitor
from tspmg_neo4j.result import Result


class Attempt(Monitor):
    """Starts at once. When `thread` ends, `outcome` is the run's name, if any, and the result, or what was raised."""

    def __init__(self, lease: Lease, policy: Policy) -> None:
        super().__init__()
        self.lease, self.policy = lease, policy
        self.outcome: tuple[str | None, Result] | Exception = RuntimeError("The attempt has not ended.")
        self._started = time.monotonic()
        self._stage: str | None = None
        self._progress = 0.0
        self.thread = threading.Thread(target=self._run, name="tspmg-job", daemon=True)
        self.thread.start()

    def _run(self) -> None:
        try:
            request = Request.parse(self.lease.asked())
            if request.run_name is not None:
                self.lease.check_name(request.run_name)
            elif self.lease.call is None:
                raise TspmgError("The job has lost its name. Give it one.")
            self.outcome = request.run_name, self.policy.run(request, self)
        except Exception as error:
            self.outcome = error

    @contextmanager
    def display(self, name: str, total: float | None) -> Iterator[Advance]:
        def show(amount: float) -> None:
            self._stage = name
            self._progress = min(1.0, self._progress + float(amount / total)) if total else 0.0

        self._stage, self._progress = name, 0.0
        yield show

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def report(self) -> Report:
        timings = json.dumps({stage: round(seconds, 3) for stage, seconds in self.timings.copy().items()})
        return {"stage": self._stage, "progress": self._progress, "seconds": round(self.seconds, 3), "timings": timings}
