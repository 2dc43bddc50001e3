"""An executor whose prefix tasks run on the workers of a Dask cluster."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

import numpy as np

from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.runtime.clock import Clock
from tspmg_neo4j.runtime.executor import POLL_SECONDS, Executor, Outcome

_ATTEMPTS = 8
_WORKER_SECONDS = 30


@dataclass
class _Shared:
    data: Any
    future: Any = None  # the copy on the workers


class ClusterExecutor(Executor):
    """Indexing and the floor stay on this machine. Each task carries the floor as it is when the task is dealt."""

    local = False

    def __init__(self, client: Any, concurrency: int | None, clock: Clock) -> None:
        if not hasattr(client, "nthreads"):
            raise TspmgError(f"client must be a dask.distributed.Client, not {type(client).__name__}.")
        super().__init__(concurrency, clock)
        self.client = client
        self.slots = sum(client.nthreads().values()) or 1

    def share(self, data: Any) -> _Shared:
        return _Shared(data)

    def deal(self, function: Callable[..., Outcome], shared: Iterable[Any], tasks: Iterable[Any]) -> list[Outcome]:
        """Dask runs a lost task again, but data that was lost with its workers has to be sent again."""
        from distributed import KilledWorker

        shared, tasks = list(shared), list(tasks)
        for _ in range(_ATTEMPTS):
            try:
                return self._gather(function, [self._send(part) for part in shared], tasks)
            except (CancelledError, KilledWorker, OSError) as error:
                fault = error
                for part in shared:
                    part.future = None
        raise TspmgError(f"The cluster keeps losing its workers or their data: {type(fault).__name__}.") from fault

    def _send(self, part: _Shared) -> Any:
        if part.future is None:
            self._await_a_worker()
            part.future = self.client.scatter({uuid4().hex: part.data}, broadcast=True).popitem()[1]
        return part.future

    def _await_a_worker(self) -> None:
        deadline = time.monotonic() + _WORKER_SECONDS
        while not self.client.nthreads():
            if time.monotonic() > deadline:
                raise TspmgError(f"The cluster has had no worker for {_WORKER_SECONDS} s.")
            self.clock.check()
            time.sleep(POLL_SECONDS)

    def _gather(self, function: Callable[..., Outcome], sent: list[Any], tasks: list[Any]) -> list[Outcome]:
        from distributed import wait

        futures = [self.client.submit(function, *sent, task, np.zeros(1, np.uint8), pure=False) for task in tasks]
        try:
            while not all(future.done() for future in futures):
                self.clock.check()
                with suppress(TimeoutError), self.client.as_current():
                    wait(futures, POLL_SECONDS)
            return self.client.gather(futures)
        finally:
            self.client.cancel(futures)
