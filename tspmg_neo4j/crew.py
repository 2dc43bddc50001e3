"""The threads of one search, and its clock."""

import math
import os
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, Self, TypeVar

import numpy as np

from tspmg_neo4j.errors import TimeLimitError
from tspmg_neo4j.monitor import Monitor

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

POLL_SECONDS = 0.05
_SETTLING = 1 / 40  # the share of the time limit that passes before a forecast is trusted


def usable_cores() -> int:
    """Return the number of cores that this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Crew:
    """Runs tasks on threads while the calling thread stays awake for Ctrl-C, cancellation and the time limit."""

    local = True  # whether prefix tasks run on these threads too

    def __init__(self, concurrency: int | None = None, monitor: Monitor | None = None) -> None:
        self.threads = concurrency or usable_cores()
        self.hands = self.threads  # prefix tasks that can run at once
        self.monitor = monitor or Monitor()
        self.halt = np.zeros(1, np.uint8)  # long kernels return early once this is set
        self._pool = ThreadPoolExecutor(self.threads, "tspmg")
        self.start_clock(None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.halt[0] = 1
        self._pool.shutdown(wait=False, cancel_futures=True)

    def start_clock(self, time_limit: float | None, patience: float = math.inf) -> None:
        """Allow `time_limit` seconds from now. Give up early if a forecast passes `patience` times that."""
        self._started, self._time_limit, self._patience = time.monotonic(), time_limit, patience

    def check(self, seconds_to_go: float = 0) -> None:
        """Raise if the work was cancelled, or is out of time given a forecast of what remains."""
        self.monitor.check()
        if (limit := self._time_limit) is None:
            return
        spent = time.monotonic() - self._started
        if spent > limit:
            raise TimeLimitError(f"The search did not finish in its time limit of {limit:g} s.")
        if spent > _SETTLING * limit and seconds_to_go > self._patience * limit:
            raise TimeLimitError(f"The search was on course to overrun its time limit of {limit:g} s.")

    def map(self, function: Callable[[Task], Outcome], tasks: Iterable[Task]) -> list[Outcome]:
        """Run `function` on each task, on this machine. The outcomes are in the tasks' order."""
        self.check()
        futures = [self._pool.submit(function, task) for task in tasks]
        while wait(futures, POLL_SECONDS).not_done:
            self.check()
        return [future.result() for future in futures]

    def starmap(self, function: Callable[..., Outcome], tasks: Iterable[tuple[Any, ...]]) -> list[Outcome]:
        return self.map(lambda task: function(*task), tasks)

    def share(self, data: Any) -> Any:
        """Make data that many prefix tasks read available to them, and return what stands for it in `deal`."""
        return data

    def deal(self, function: Callable[..., Outcome], shared: Iterable[Any], tasks: Iterable[Any]) -> list[Outcome]:
        """Run the prefix tasks `function(*shared, task, halt)`, wherever this crew runs them."""
        return self.map(lambda task: function(*shared, task, self.halt), tasks)
