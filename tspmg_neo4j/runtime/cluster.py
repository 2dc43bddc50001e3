"""An executor whose prefix tasks run on the workers of a Dask cluster."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from functools import partial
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
    sent: Any = None  # the future of the data in the cluster
    copies: dict[str, Any] = field(default_factory=dict)  # worker → the future of the same data there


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
        """Run the tasks on the workers that there are now. If one of them is lost, send the data again and repeat."""
        from distributed import KilledWorker

        shared = list(shared)
        tasks = list(tasks)
        for _ in range(_ATTEMPTS):
            workers = self._await_workers()
            try:
                keys = [self._send(part, workers) for part in shared]
                return self._gather(partial(_run, function, keys), tasks, workers)
            except (CancelledError, KilledWorker, OSError) as error:
                fault = error
                for part in shared:
                    part.sent = None
                    part.copies = {}
        raise TspmgError(f"The cluster keeps losing its workers or their data: {type(fault).__name__}.") from fault

    def _send(self, part: _Shared, workers: list[str]) -> str:
        """Give each worker the data under a key of its own. Dask's memory manager would drop replicas of one key."""
        if part.sent is None:
            name = uuid4().hex
            part.sent = self.client.scatter({name: part.data})[name]
        for worker in set(workers) - set(part.copies):
            key = _key_at(worker, part.sent.key)
            part.copies[worker] = self.client.submit(_same, part.sent, key=key, workers=[worker])
        self._await([part.copies[worker] for worker in workers], workers)
        return part.sent.key

    def _await_workers(self) -> list[str]:
        deadline = time.monotonic() + _WORKER_SECONDS
        while not (workers := list(self.client.nthreads())):
            if time.monotonic() > deadline:
                raise TspmgError(f"The cluster has had no worker for {_WORKER_SECONDS} s.")
            self.clock.check()
            time.sleep(POLL_SECONDS)
        return workers

    def _gather(self, run: Callable[[Any], Outcome], tasks: list[Any], workers: list[str]) -> list[Outcome]:
        futures = [self.client.submit(run, task, pure=False, workers=workers) for task in tasks]
        try:
            self._await(futures, workers)
            return self.client.gather(futures)
        finally:
            self.client.cancel(futures)

    def _await(self, futures: list[Any], workers: list[str]) -> None:
        from distributed import wait

        while not all(future.done() for future in futures):
            self.clock.check()
            try:
                with self.client.as_current():
                    wait(futures, POLL_SECONDS)
            except TimeoutError:
                if not set(workers) <= set(self.client.nthreads()):  # what is meant for it would wait for ever
                    raise ConnectionError("A worker has left.") from None


def _key_at(worker: str, key: str) -> str:
    return f"tspmg-{key}-{worker}"


def _same(data: Any) -> Any:
    return data


def _run(function: Callable[..., Outcome], keys: list[str], task: Any) -> Outcome:
    from distributed import get_worker

    worker = get_worker()
    try:
        shared = [worker.data[_key_at(worker.address, key)] for key in keys]
    except KeyError:
        raise ConnectionError("A worker has started anew.") from None
    return function(*shared, task, np.zeros(1, np.uint8))
