"""Keep two queries in flight, so that the server works while the client packs or unpacks."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

THREADS = 2

Batch = TypeVar("Batch")
Answer = TypeVar("Answer")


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
