"""A crew whose prefix tasks run on the workers of a Dask cluster."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any
from uuid import uuid4

import numpy as np

from tspmg_neo4j.crew import POLL_SECONDS, Crew, Outcome
from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.monitor import Monitor


class ClusterCrew(Crew):
    """Indexing and the floor stay on this machine. Each task carries the floor as it is when the task is dealt."""

    local = False

    def __init__(self, client: Any, concurrency: int | None, monitor: Monitor) -> None:
        if not hasattr(client, "nthreads"):
            raise TspmgError(f"client must be a dask.distributed.Client, not {type(client).__name__}.")
        super().__init__(concurrency, monitor)
        self.client = client
        self._hands = sum(client.nthreads().values()) or 1

    @property
    def hands(self) -> int:
        return self._hands

    def share(self, data: Any) -> Any:
        return _Shared(data)

    def deal(self, function: Callable[..., Outcome], shared: Iterable[Any], tasks: Iterable[Any]) -> list[Outcome]:
        """Send shared data to each worker once. Dask runs a lost task again, but lost data has to be sent again."""
        from distributed import wait
        from distributed.client import FutureCancelledError

        shared, tasks, halt = list(shared), list(tasks), np.zeros(1, np.uint8)
        while True:
            for part in shared:
                if part.future is None or part.future.status != "finished":
                    part.future = self.client.scatter({uuid4().hex: part.data}, broadcast=True).popitem()[1]
            sent = [part.future for part in shared]
            futures = [self.client.submit(function, *sent, task, halt, pure=False) for task in tasks]
            try:
                while not all(future.done() for future in futures):
                    self.check()
                    with suppress(TimeoutError), self.client.as_current():
                        wait(futures, POLL_SECONDS)
                return self.client.gather(futures)
            except FutureCancelledError:
                self.check()
            finally:
                self.client.cancel(futures)


class _Shared:
    def __init__(self, data: Any) -> None:
        self.data = data
        self.future: Any = None
