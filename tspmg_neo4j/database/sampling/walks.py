"""A view as the sampler's source. The client holds the vertices that were drawn, and one batch of candidates."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j.answers import Origin, Record
from tspmg_neo4j.database.describing.view_cypher import VertexLayout
from tspmg_neo4j.database.projecting import transaction_arrays
from tspmg_neo4j.database.projecting.pages import PAGE_NODES, as_unreadable, collected, faults_traced, numbers
from tspmg_neo4j.database.projecting.projection import vertex_names
from tspmg_neo4j.database.sampling.degrees import DegreeTables
from tspmg_neo4j.database.session.batches import Batches, overlapped
from tspmg_neo4j.database.session.held_ids import ids_held
from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.graph.columns import TEXT
from tspmg_neo4j.graph.transactions import Transactions
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options.mining import Guide
from tspmg_neo4j.reading import pipeline
from tspmg_neo4j.runtime.arrays import Array, Ids
from tspmg_neo4j.sampling.source import Choices, WalkSource

BATCH_VALUES = 50_000  # about how many neighbours or transactions one query returns


@contextmanager
def walk_source(
    layout: VertexLayout, description: str, length: int, guide: Guide, reuse_degrees: bool, monitor: Monitor
) -> Iterator[WalkSource]:
    """Make the tables ready and sample from them. What was drawn holds only if the block ends without an error."""
    with ids_held(layout.connection), faults_traced(layout):
        tables = DegreeTables(layout, length, guide, reuse_degrees, monitor)
        yield ViewSource(tables, layout.origin(description), monitor)
        tables.check_kept()


class ViewSource:
    """The `WalkSource` of a view. It numbers a vertex when a walk first reaches it."""

    def __init__(self, tables: DegreeTables, origin: Origin, monitor: Monitor) -> None:
        self.length = len(tables.names) - 1
        self.guide = tables.guide
        self.read = tables.read
        self.page_totals = tables.page_totals
        self.repeats = True
        self.origin = origin
        self._tables = tables
        self._layout = tables.layout
        self._monitor = monitor
        self._numbers: dict[str, int] = {}
        self._handles: list[str] = []  # vertex → its key and its element id
        self._keys = 0  # that earlier calls of `fetch` have used up

    def starts(self, pages: Ids, hops: int) -> Iterator[Choices]:
        for record in self._tables.each_page(self._query("starts", hops), lambda _: self._monitor.check(), pages):
            yield self._choices(record | {"rows": np.zeros(len(record["handles"]), np.int32)}, 1)

    def steps(self, vertices: Ids, hops: int) -> Iterator[Choices]:
        query = self._query("steps", hops)
        memory = Batches(PAGE_NODES)
        size = 64  # vertices in a batch. It follows the degrees that are met

        def batches() -> Iterator[Ids]:
            rest = vertices
            while len(rest):
                batch = rest[:size]
                rest = rest[len(batch) :]
                yield batch

        for answers in overlapped(lambda batch: memory.split(lambda part: self._ask(query, part), batch), batches()):
            for record in answers:
                asked = len(record["vertices"])
                size = min(PAGE_NODES, 8 * asked, 1 + BATCH_VALUES * asked // (1 + len(record["rows"])))
                yield self._choices(record, asked)

    def sizes(self, paths: Ids, first: int = 0) -> Ids:
        query = self._query("sizes")
        sizes = np.zeros(len(self._handles), np.int32)
        distinct = np.flatnonzero(np.bincount(paths.ravel()))
        for record in Batches(PAGE_NODES).map(lambda batch: self._ask(query, batch), distinct):
            sizes[record["vertices"][record["rows"]]] = record["sizes"]
        return sizes[paths]

    def fetch(self, paths: Ids, places: Ids, first: int = 0) -> tuple[Transactions, Ids]:
        """The transactions have keys, which can be compared within one call. They have no times."""
        cells, extras = self._layout.picked()
        query = self._query("transactions", held=self._layout.held, columns=collected([*cells, *extras.values()]))
        wanted, drawn = np.unique(paths.astype(np.int64) << 32 | places, return_inverse=True)
        found = np.zeros(len(wanted), bool)
        storage = replace(self._layout.storage, form="items")

        def read(stretch: range) -> transaction_arrays.CellPage:
            own = wanted[stretch.start : stretch.stop]
            owners, starts = np.unique(own >> 32, return_index=True)
            asked = (own & 0xFFFFFFFF).tolist()
            bounds = np.append(starts, len(own))
            record = self._ask(query, owners, places=[asked[a:b] for a, b in pairwise(bounds.tolist())])
            # Places ascend, so those that a vertex no longer has are its last.
            ends = starts.copy()
            ends[record["rows"]] += numbers([*map(len, record["columns"][0])])
            there = np.arange(len(own)) < np.repeat(ends, np.diff(bounds))
            found[stretch.start : stretch.stop] = there
            columns = [[*chain.from_iterable(column)] for column in record["columns"]]
            with as_unreadable():
                named = dict(zip(extras, columns[len(cells) :], strict=True))
                return transaction_arrays.cells_of(storage, own[there] >> 32, columns[: len(cells)], named)

        pages = Batches(BATCH_VALUES // 2).map(read, range(len(wanted)))
        rows = transaction_arrays.gather(storage, pages, check=True)
        pipeline.finish([rows], self._monitor)
        table = rows.transactions
        if table.keys is not None:
            earlier = self._keys
            self._keys += int(table.keys.max(initial=-1)) + 1
            table = replace(table, keys=np.where(table.keys < 0, -1, table.keys + earlier).astype(np.int32))
        return table, np.where(found, np.cumsum(found) - 1, -1).astype(np.int32)[drawn]

    def identities(self) -> pa.Array:
        keys = (handle.rpartition(" ")[0] or handle for handle in self._handles)
        return vertex_names(pa.array(keys, TEXT), self._layout.naming)

    def _query(self, name: str, hops: int = 0, **fragments: str) -> str:
        handles = {"handle": self._handle("n"), "neighbour": self._handle("m")}
        return self._tables.query(f"walks/{name}", table=self._tables.names[hops], **handles, **fragments)

    def _handle(self, node: str) -> str:
        naming = self._layout.naming
        return f"{naming.key(node)} + ' ' + elementId({node})" if naming.keys else naming.key(node)

    def _number(self, handle: str) -> int:
        if handle not in self._numbers:
            self._numbers[handle] = len(self._handles)
            self._handles.append(handle)
        return self._numbers[handle]

    def _ask(self, query: str, vertices: Array, **parameters: Any) -> Record:
        """Return a query's record, whose `rows` are places in its `vertices`."""
        self._monitor.check()
        handles = [self._handles[vertex] for vertex in vertices.tolist()]
        ids = [handle.rpartition(" ")[2] for handle in handles]
        [record] = self._layout.read(query, ids=ids, handles=handles, **parameters)
        return dict(record.items()) | {"vertices": vertices, "rows": numbers(record["rows"])}

    def _choices(self, record: Record, lists: int) -> Choices:
        """Order each row by key, since the server's order depends on how it was written, and join repeats."""
        handles = record["handles"]
        listed = pa.table({"row": pa.array(record["rows"], pa.int32()), "handle": pa.array(handles, TEXT)})
        order = pc.sort_indices(listed, [("row", "ascending"), ("handle", "ascending")]).to_numpy()
        rows = listed["row"].to_numpy()[order]
        ordered = listed["handle"].take(order)
        first = np.diff(rows, prepend=-1) > 0
        first[1:] |= pc.not_equal(ordered[1:], ordered[:-1]).to_numpy().astype(bool)
        weights = None
        if record.get("weights"):
            if min(record["weights"]) < 0:
                raise TspmgError("The weight of an edge changed during the run, and is no longer valid. Run again.")
            weights = np.add.reduceat(np.array(record["weights"], float)[order], np.flatnonzero(first))
        order = order[first]

        def vertices(places: Array) -> Ids:
            own = np.zeros(len(order), np.int32)
            chosen = np.flatnonzero(np.bincount(places))
            own[chosen] = numbers([self._number(handles[place]) for place in order[chosen].tolist()])
            return own[places]

        offsets = np.searchsorted(rows[first], np.arange(lists + 1))
        return Choices(offsets, np.array(record["entries"], float)[order], vertices, weights)
