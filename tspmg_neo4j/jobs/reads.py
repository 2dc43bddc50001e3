"""The graphs that a worker has read lately, for jobs that accept a read of some age."""

import time
from dataclasses import dataclass
from typing import Any

from tspmg_neo4j.database.describing.view_cypher import Shape
from tspmg_neo4j.database.views.view import DeclaredView, View
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.planning.plan import shortage, too_large_to_read
from tspmg_neo4j.reading.graph import Graph
from tspmg_neo4j.runtime import memory

_SHARE_OF_MEMORY = 0.25  # the most that is kept, of what is free when the worker starts


@dataclass(frozen=True)
class Read:
    graph: Graph
    keys: set[str]  # the properties that name its vertices
    started: float


class BoundView(DeclaredView):
    """A view that is checked against the database once, so that its keys are those that it is then read with."""

    def __init__(self, view: DeclaredView) -> None:
        super().__init__(view.declared)
        self.description, self._bound = view.description, view.shape()

    def shape(self) -> Shape:
        return self._bound


def with_keys(view: View) -> tuple[View, set[str]]:
    """Return the view, and the properties that name its vertices."""
    if not isinstance(view, DeclaredView):
        return view, set()
    bound = BoundView(view)
    return bound, {name for layout in bound.shape().layouts for name in layout.naming.properties}


class Reads:
    """Keeps the latest read of each view, and forgets those that were used longest ago."""

    def __init__(self, most_bytes: float) -> None:
        self._most_bytes = min(most_bytes, _SHARE_OF_MEMORY * memory.available_bytes())
        self._kept: dict[str, Read] = {}

    def of(self, view: View, asked: dict[str, Any], max_age: float, monitor: Monitor) -> Read:
        """Return a read of a view that has been allowed. `asked` is all that the job said of it, values included."""
        name = repr(_ordered(asked))
        read = self._kept.pop(name, None)
        if read is None or time.time() - read.started >= max_age or read.started > time.time():
            read, started, needed = None, time.time(), view.memory_needed()  # the wall clock runs on in a suspension
            if 2 * needed > memory.available_bytes():
                self._kept.clear()
            if short := shortage("Reading this view", needed):
                raise too_large_to_read(short, view.samples_in_place)
            view, keys = with_keys(view)
            read = Read(view.project(monitor), keys, started)
        self._kept[name] = read
        return read

    def trim(self) -> None:
        """Keep within the limit. A graph grows by what questions derive from it, so it is measured after each."""
        room = self._most_bytes
        for name, read in [*self._kept.items()][::-1]:
            if (size := _bytes_in(read.graph, set())) > room:
                del self._kept[name]
            else:
                room -= size


def _ordered(value: Any) -> Any:
    """Cypher's maps have no order."""
    return {key: _ordered(value[key]) for key in sorted(value)} if isinstance(value, dict) else value


def _bytes_in(value: Any, seen: set[int]) -> int:
    if id(value) in seen:
        return 0
    seen.add(id(value))
    if hasattr(value, "nbytes"):
        return value.nbytes
    parts = value if isinstance(value, tuple | list) else getattr(value, "__dict__", {}).values()
    return sum(_bytes_in(part, seen) for part in parts)
