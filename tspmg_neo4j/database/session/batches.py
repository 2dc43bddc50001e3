"""Work in batches: two in flight, each as large as the server's memory allows."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from typing import Protocol, Self, TypeVar

from tspmg_neo4j.database.session.connection import ServerMemoryError, no_waiting_for_memory

THREADS = 2
CAUTIOUS_GROWTH = 1.05  # near a size that has failed, so that about one batch in fifteen is lost


class Sliceable(Protocol):
    """A list, a range or an array."""

    def __len__(self) -> int: ...

    def __getitem__(self, part: slice, /) -> Self: ...


Batch = TypeVar("Batch")
Entries = TypeVar("Entries", bound=Sliceable)
Answer = TypeVar("Answer")


class Batches:
    """Cuts the work of one kind of query into batches of at most `most` entries. Threads may share it.

    A batch for which the server lacks memory is tried again at half the size, and the size then grows back. A single
    entry waits for other clients to free memory, as any query does, before `ServerMemoryError` is raised. So `run` must
    change nothing when it fails, and its answers must mean the same wherever the cuts fall.
    """

    def __init__(self, most: int) -> None:
        self.most = most
        self._size = float(most)
        self._safe = float(most)  # the size doubles up to this, and creeps on from there
        self._failing = False
        self._lock = threading.Lock()

    @property
    def size(self) -> int:
        return int(self._size)

    def map(self, run: Callable[[Entries], Answer], entries: Entries) -> Iterator[Answer]:
        """Yield `run(batch)` for consecutive slices of `entries`, in order, with two in flight."""

        def slices() -> Iterator[Entries]:
            start = 0
            while start < len(entries):
                stop = start + self.size
                yield entries[start:stop]
                start = stop

        for answers in overlapped(lambda batch: self.split(run, batch), slices()):
            yield from answers

    def split(self, run: Callable[[Entries], Answer], entries: Entries) -> list[Answer]:
        """Return `run(batch)` for consecutive slices of `entries`, one after another on this thread."""
        answers = []
        start = 0

        def take(size: int) -> int:
            answers.append(run(entries[start : start + size]))
            return size

        while start < len(entries):
            start += self.fit(take, len(entries) - start)
        return answers

    def drain(self, run: Callable[[int], int]) -> int:
        """Call `run(limit)`, which returns how many entries it has removed, until none is left. Returns the sum."""
        total = 0
        while removed := self.fit(run):
            total += removed
        return total

    def fit(self, run: Callable[[int], Answer], most: int | None = None) -> Answer:
        """Return `run(size)` for the first size that the server has the memory for."""
        while True:
            size = min(self.size, most or self.most)
            try:
                with no_waiting_for_memory() if size > 1 else nullcontext():
                    answer = run(size)
            except ServerMemoryError:
                if size == 1:
                    raise
                self._shrink(size)
            else:
                self._grow(size)
                return answer

    def _shrink(self, failed: int) -> None:
        with self._lock:
            self._size = min(self._size, failed // 2)
            if not self._failing:  # failures that follow at once are likely another client's doing, and will pass
                self._safe = self._size
                self._failing = True

    def _grow(self, done: int) -> None:
        with self._lock:
            self._failing = False
            if done >= self.size:
                doubled = min(2 * self._size, self._safe)
                self._size = min(self.most, max(doubled, CAUTIOUS_GROWTH * self._size))


def overlapped(run: Callable[[Batch], Answer], batches: Iterable[Batch]) -> Iterator[Answer]:
    """Yield `run(batch)` in order. Only a few batches are begun ahead, so stopping early is quick."""
    pool = ThreadPoolExecutor(THREADS)
    begun: deque[Future[Answer]] = deque()
    try:
        for batch in batches:
            begun.append(pool.submit(run, batch))
            if len(begun) > THREADS:
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
