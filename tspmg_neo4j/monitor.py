"""Progress, timings and cancellation of one piece of work."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tspmg_neo4j.errors import CancelledError

Advance = Callable[[float], None]


class Monitor:
    """Times the stages of a run, draws their progress if standard error is a terminal, and can stop the run.

    Override `display` and `note` to send progress elsewhere.
    """

    def __init__(self) -> None:
        self.timings: dict[str, float] = {}
        self._cancelled = threading.Event()
        self._searched = 0.0
        self._show_search: Advance | None = None

    @contextmanager
    def stage(self, name: str, total: float | None = None) -> Iterator[Advance]:
        """Time a stage under `name`. Yields a function that takes the amount just done, and raises once cancelled."""
        self.check()
        started = time.perf_counter()
        outer = self._show_search
        try:
            with self.display(name, total) as show:

                def advance(amount: float) -> None:
                    self.check()
                    show(amount)

                self._show_search = None
                if name == "search":
                    self._searched = 0.0
                    self._show_search = show
                yield advance
        finally:
            self._show_search = outer
            self.timings[name] = self.timings.get(name, 0.0) + time.perf_counter() - started

    @contextmanager
    def display(self, name: str, total: float | None) -> Iterator[Advance]:
        """Show a stage while it runs. Yields a function that takes the amount just done."""
        if not sys.stderr.isatty():
            yield lambda amount: None
            return
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
            task = bars.add_task(name, total=total)
            yield lambda amount: bars.advance(task, amount)

    def expect(self, share: float) -> None:
        """Learn what share of the search seems to be done. Its progress never moves back."""
        if self._show_search and share > self._searched:
            self._show_search(share - self._searched)
            self._searched = share

    def note(self, message: str) -> None:
        """Tell the user why the work takes longer than usual."""
        print(message, file=sys.stderr)

    def cancel(self) -> None:
        """Make the work raise `CancelledError` soon. Any thread may call this."""
        self._cancelled.set()

    def check(self) -> None:
        """Raise if the work has been cancelled."""
        if self._cancelled.is_set():
            raise CancelledError("The run was cancelled.")
