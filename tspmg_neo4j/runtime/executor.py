"""The threads of one question."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, Self, TypeVar

import numpy as np

from tspmg_neo4j.runtime.clock import Clock
from tspmg_neo4j.runtime.cores import usable_cores

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

POLL_SECONDS = 0.05


class Executor:
    """Runs tasks on threads while the calling thread stays awake for Ctrl-C, cancellation and the deadline."""

    local = True  # whether prefix tasks run on these threads too

    def __init__(self, concurrency: int | None = None, clock: Clock | None = None) -> None:
        self.threads = concurrency or usable_cores()
        self.slots = self.threads  # the prefix tasks that can run at once
        self.clock = clock or Clock()
        self.halt = np.zeros(1, np.uint8)  # long kernels return early once this is set
        self._pool = ThreadPoolExecutor(self.threads, "tspmg")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.halt[0] = 1
        self._pool.shutdown(wait=False, cancel_futures=True)

    def map(self, function: Callable[[Task], Outcome], tasks: Iterable[Task]) -> list[Outcome]:
        """Run `function` on each task, on this machine. The outcomes are in the tasks' order."""
        self.clock.check()
        futures = [self._pool.submit(function, task) for task in tasks]
        while wait(futures, POLL_SECONDS).not_done:
            self.clock.check()
        try:
            return list(map(Future.result, futures))
        finally:
            futures.clear()  # a failed one holds its error, whose traceback holds this frame and all its callers

    def starmap(self, function: Callable[..., Outcome], tasks: Iterable[tuple[Any, ...]]) -> list[Outcome]:
        return self.map(lambda task: function(*task), tasks)

    def share(self, data: Any) -> Any:
        """Make data that many prefix tasks read available to them, and return what stands for it in `deal`."""
        return data

    def deal(self, function: Callable[..., Outcome], shared: Iterable[Any], tasks: Iterable[Any]) -> list[Outcome]:
        """Run the prefix tasks `function(*shared, task, halt)`, wherever this executor runs them."""
        return self.map(lambda task: function(*shared, task, self.halt), tasks)
