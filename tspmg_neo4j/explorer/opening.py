"""Reads a graph in the background, so that the page can show the progress and stop it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from tspmg_neo4j.database.views.view import View
from tspmg_neo4j.errors import CancelledError, TspmgError
from tspmg_neo4j.explorer.inquiry import Inquiry
from tspmg_neo4j.explorer.options import ExploreOptions
from tspmg_neo4j.monitor import Advance, Monitor
from tspmg_neo4j.planning.warmup import compile_kernels
from tspmg_neo4j.reading.graph import Graph


class PageMonitor(Monitor):
    """Keeps its progress for the page, and writes nothing to the terminal."""

    def __init__(self) -> None:
        super().__init__()
        self.stage_name = ""
        self.done = 0.0
        self.total: float | None = None
        self.notes: list[str] = []

    @contextmanager
    def display(self, name: str, total: float | None) -> Iterator[Advance]:
        def advance(amount: float) -> None:
            self.done += amount

        self.stage_name = name
        self.done = 0.0
        self.total = total
        yield advance

    def note(self, message: str) -> None:
        self.notes.append(message)


class Opening:
    """One attempt to read a graph. It ends with an `inquiry`, or with a `problem`."""

    def __init__(self, source: Graph | View, options: ExploreOptions) -> None:
        self.source = source
        self.view = source if isinstance(source, View) else None
        self.monitor = PageMonitor()
        self.inquiry: Inquiry | None = None
        self.problem = ""
        self._options = options
        self._reader = threading.Thread(target=self._read, name="tspmg explorer's read", daemon=True)
        self._reader.start()

    @cached_property
    def property_names(self) -> list[str]:
        """The properties by which a view's nodes can be shown."""
        if self.view is None:
            return []
        positions = range(len(self.view.positions) or 1)
        return sorted({name for position in positions for name in self.view.property_names(position)})

    def wait(self, seconds: float) -> None:
        self._reader.join(seconds)

    def cancel(self) -> None:
        if self.inquiry is None:
            self.problem = "Reading was cancelled."
        self.monitor.cancel()

    def finished(self) -> Inquiry:
        if self.inquiry is None:
            raise TspmgError(self.problem or "The graph is still being read.")
        return self.inquiry

    def _read(self) -> None:
        try:
            graph = self.source.project(self.monitor) if isinstance(self.source, View) else self.source
            compile_kernels(self.monitor)
            self.monitor.check()
            self.inquiry = Inquiry(graph, self._options)
        except CancelledError:
            pass
        except TspmgError as refusal:
            self.problem = str(refusal)
        except BaseException as fault:
            self.problem = f"Reading failed with a {type(fault).__name__}. The terminal has the details."
            raise
