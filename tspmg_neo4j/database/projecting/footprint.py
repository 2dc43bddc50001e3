"""The client's memory for a projection: guessed before the read, and watched during it."""

from tspmg_neo4j.database.describing.view_cypher import VertexLayout, ViewDefinition
from tspmg_neo4j.errors import Option, TooLargeError, Words
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.runtime import memory

# The client's peak bytes for each.
VERTEX_BYTES = 200
EDGE_BYTES = 80
TRANSACTION_BYTES = 50
CHARACTER_BYTES = 2.5

MEASURED_VERTICES = 200
MEASURED_HOLDERS = 100
_STILL_NEEDED = 2  # making a graph of what was read takes about this many times its bytes, on top of them
_FIRST_LOOK = 4e6


class Footprint:
    """Counts the bytes that have been read, and stops the read when a graph could no longer be made of them."""

    def __init__(self, monitor: Monitor, can_sample: bool = False) -> None:
        self._monitor = monitor
        self._can_sample = can_sample
        self._bytes = 0
        self._next_look = _FIRST_LOOK

    def add(self, read: int) -> None:
        self._monitor.check()
        self._bytes += read
        if self._bytes > self._next_look:  # asking the system takes milliseconds
            self._next_look = 1.2 * self._bytes
            if not self.has_room(0):
                raise self.refusal()

    def has_room(self, more: int) -> bool:
        return _STILL_NEEDED * self._bytes + more <= memory.available_bytes()

    def refusal(self) -> TooLargeError:
        sample: Words = [", or sample it in the database with ", Option("method", "sample")] if self._can_sample else []
        return TooLargeError(
            f"The view does not fit the client's memory: {self._bytes / 1e6:,.0f} MB of it have been read, and "
            f"{memory.available_bytes() / 1e6:,.0f} MB are free. Narrow the view",
            *sample,
            ".",
        )


def memory_needed(definition: ViewDefinition) -> int:
    """Guess the peak of a projection from the number of nodes and a few of them. In doubt, guess low."""
    both_ways = 2 if definition.orientation == "UNDIRECTED" else 1
    return sum(_needed(layout, both_ways * EDGE_BYTES) for layout in {*definition.layouts} if layout.vertex.names)


def _needed(layout: VertexLayout, edge_bytes: int) -> int:
    storage = layout.storage
    is_quick = len(storage.items_via) < 2  # a longer route could meet a hub
    query = layout.query(
        "view/bulk",
        edges=f"COUNT {{ (n){layout.stored_edge()}() }}" if layout.edge else "0",
        holders=layout.holders if is_quick else "WITH *",
        most=MEASURED_HOLDERS,
        cells=", ".join(storage.cells(layout.holder)) if is_quick else "",
        count="1" if storage.form == "items" else f"size([] + {storage.values(layout.holder)[0]})",
    )
    [(nodes, drawn)] = layout.read(query, sample=MEASURED_VERTICES)
    sizes = sorted(
        VERTEX_BYTES + edges * edge_bytes + count * TRANSACTION_BYTES + characters * CHARACTER_BYTES if is_vertex else 0
        for is_vertex, edges, count, characters in drawn
    )
    # The largest stands only for itself, as it may be a hub that was drawn by luck.
    return int(sum(sizes[-1:]) + sum(sizes[:-1]) * (nodes - 1) / max(1, len(sizes) - 1))
