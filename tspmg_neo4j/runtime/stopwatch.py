"""The time that counts against a deadline."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class Stopwatch:
    """Tells the seconds since some moment, less those in which any thread has stopped it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._stops = 0
        self._stopped_at = 0.0
        self._lost = 0.0

    def __call__(self) -> float:
        with self._lock:
            moment = self._stopped_at if self._stops else time.monotonic()
            return moment - self._lost

    @contextmanager
    def stopped(self) -> Iterator[None]:
        with self._lock:
            if not self._stops:
                self._stopped_at = time.monotonic()
            self._stops += 1
        try:
            yield
        finally:
            with self._lock:
                self._stops -= 1
                if not self._stops:
                    self._lost += time.monotonic() - self._stopped_at


now = Stopwatch()  # stands still while a kernel is compiled, which a rare one may be in the middle of any search
