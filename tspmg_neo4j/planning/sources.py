"""What a question is asked of: a graph in memory, or one that is not yet."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Protocol, runtime_checkable

import pyarrow as pa

from tspmg_neo4j.errors import Option, TspmgError, did_you_mean
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options.mining import Guide
from tspmg_neo4j.sampling.source import WalkSource
from tspmg_neo4j.search.constraints import item_ids


@runtime_checkable
class StoredGraph(Protocol):
    """A graph that is not in memory yet: a `View`.

    Before `project` is called, `memory_needed` decides whether the question is refused. So a view that keeps its last
    read needs to change only those two.
    """

    @property
    def positions(self) -> tuple[str, ...]: ...

    @property
    def samples_in_place(self) -> bool: ...

    def project(self, monitor: Monitor | None = None) -> GraphData: ...

    def memory_needed(self) -> int: ...

    def missing_items(self, names: Iterable[str]) -> list[str]: ...

    def walk_source(
        self, length: int, guide: Guide, reuse_degrees: bool = False, monitor: Monitor | None = None
    ) -> AbstractContextManager[WalkSource]: ...


Minable = GraphData | StoredGraph


def length_of(graphs: Sequence[Minable], length: int | None) -> int | None:
    """Return the length of a question. A graph with named positions has its own, and another one is an error."""
    for graph in graphs:
        if not isinstance(graph, GraphData | StoredGraph):
            raise TspmgError(f"Expected a Graph or a view, not {type(graph).__name__}.")
        if graph.positions:
            own = len(graph.positions) - 1
            if length not in (None, own):
                path = " → ".join(graph.positions)
                raise TspmgError(
                    f"The path {path} has ", Option("length", own), f", so it has no pattern of {length} hops."
                )
            length = own
    return length


def check_items(names: list[str], graphs: Sequence[Minable], seen: Sequence[pa.Array]) -> None:
    """Refuse an item that no graph has. `seen` are each graph's items so far: a sample may just have missed one."""
    for graph, items in zip(graphs, seen, strict=True):
        names = [name for name, item in zip(names, item_ids(names, items), strict=True) if item < 0]
        if names and not isinstance(graph, GraphData):
            names = graph.missing_items(names)
    if names:
        hint = did_you_mean(names[0], (name for items in seen for name in items.to_pylist()))
        raise TspmgError(f'No transaction holds the item "{names[0]}".{hint}')
