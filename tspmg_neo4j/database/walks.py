"""A view as the sampler's source. The client holds the vertices that were drawn, and one batch of candidates."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from neo4j import Record

from tspmg_neo4j.answers import Origin
from tspmg_neo4j.database.batches import overlapped
from tspmg_neo4j.database.degrees import Tables
from tspmg_neo4j.database.layout import Layout
from tspmg_neo4j.database.pages import PAGE_NODES, lengths
from tspmg_neo4j.database.projection import vertex_names
from tspmg_neo4j.database.values import checked_array
from tspmg_neo4j.graph import codec
from tspmg_neo4j.graph.columns import TEXT
from tspmg_neo4j.graph.transactions import Transactions
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.options import Guide
from tspmg_neo4j.runtime.arrays import Array, Ids
from tspmg_neo4j.sampling.source import Choices, Source

BATCH_VALUES = 50_000  # about how many neighbours or transactions one query returns


@contextmanager
def walk_source(layout: Layout, length: int, guide: Guide, reuse_degrees: bool, monitor: Monitor) -> Iterator[Source]:
    """Make the tables ready and sample from them. What was drawn holds only if the block ends without an error."""
    tables = Tables(layout, length, guide, reuse_degrees, monitor)
    yield ViewSource(tables, monitor)
    tables.check_kept()


class ViewSource:
    """The `Source` of a view. It numbers a vertex when a walk first reaches it."""

    def __init__(self, tables: Tables, monitor: Monitor) -> None:
        self.length, self.guide, self.read = len(tables.names) - 1, tables.guide, tables.read
        self.page_totals, self.repeats, self.origin = tables.page_totals, True, Origin.now(tables.layout.description)
        self._tables, self._layout, self._monitor = tables, tables.layout, monitor
        self._numbers: dict[str, int] = {}
        self._handles: list[str] = []  # vertex → its key and its element id

    def starts(self, pages: Ids, hops: int) -> Iterator[Choices]:
        query = self._query("starts", hops)
        for [record] in overlapped(lambda page: self._layout.connection.read(query, ids=self._tables.ids(page)), pages):
            yield self._choices(record, 1)

    def steps(self, vertices: Ids, hops: int) -> Iterator[Choices]:
        query, size = self._query("steps", hops), 64

        def batches() -> Iterator[Ids]:
            rest = vertices
            while len(rest):
                batch, rest = rest[:size], rest[size:]
                yield batch

        for count, record in overlapped(lambda batch: (len(batch), self._ask(query, batch)), batches()):
            choices = self._choices(record, count)
            size = min(PAGE_NODES, 8 * count, 1 + BATCH_VALUES * count // (1 + len(record["rows"])))
            yield choices

    def sizes(self, paths: Ids, first: int = 0) -> Ids:
        query, distinct = self._query("sizes"), np.flatnonzero(np.bincount(paths.ravel()))
        batches = [distinct[start : start + PAGE_NODES] for start in range(0, len(distinct), PAGE_NODES)]
        sizes = np.zeros(len(self._handles), np.int32)
        for batch, record in overlapped(lambda batch: (batch, self._ask(query, batch)), batches):
            sizes[batch[record["rows"]]] = record["sizes"]
        return sizes[paths]

    def fetch(self, paths: Ids, places: Ids, first: int = 0) -> tuple[Transactions, Ids]:
        query = self._query("transactions")
        wanted, drawn = np.unique(paths.astype(np.int64) << 32 | places, return_inverse=True)
        found = np.zeros(len(wanted), bool)

        def read(stretch: tuple[int, int]) -> pa.Array:
            first, end = stretch
            owners, starts = np.unique(wanted[first:end] >> 32, return_index=True)
            asked, bounds = (wanted[first:end] & 0xFFFFFFFF).tolist(), np.append(starts, end - first)
            record = self._ask(query, owners, places=[asked[a:b] for a, b in pairwise(bounds.tolist())])
            # Places ascend, so those that a vertex no longer has are its last.
            ends = starts.copy()
            ends[record["rows"]] += lengths(record["transactions"])
            found[first:end] = np.arange(end - first) < np.repeat(ends, np.diff(bounds))
            return checked_array([*chain.from_iterable(record["transactions"])], self._layout)

        stretches = pairwise([*range(0, len(wanted), BATCH_VALUES // 2), len(wanted)])
        transactions = codec.from_batches(overlapped(read, stretches), self._layout.options.separator)
        return transactions, np.where(found, np.cumsum(found) - 1, -1).astype(np.int32)[drawn]

    def identities(self) -> pa.Array:
        keys = (handle.rpartition(" ")[0] or handle for handle in self._handles)
        return vertex_names(pa.array(keys, TEXT), self._layout)

    def _query(self, name: str, hops: int = 0) -> str:
        key = self._layout.key
        own, other = (f"{key(v)} + ' ' + elementId({v})" if self._layout.keys else key(v) for v in "nm")
        return self._layout.query(f"walks/{name}", handle=own, neighbour=other, table=self._tables.names[hops])

    def _ask(self, query: str, vertices: Array, **parameters: Any) -> Record:
        self._monitor.check()
        handles = [self._handles[vertex] for vertex in vertices.tolist()]
        ids = [handle.rpartition(" ")[2] for handle in handles]
        return self._layout.connection.read(query, ids=ids, handles=handles, **parameters)[0]

    def _choices(self, record: Record, count: int) -> Choices:
        """Order each row by key, since the server's order depends on how it was written, and drop repeats."""
        handles = record["handles"]
        listed = pa.table({"row": pa.array(record["rows"], pa.int32()), "handle": pa.array(handles, TEXT)})
        order = pc.sort_indices(listed, [("row", "ascending"), ("handle", "ascending")]).to_numpy()
        rows, ordered = listed["row"].to_numpy()[order], listed["handle"].take(order)
        first = np.diff(rows, prepend=-1) > 0
        first[1:] |= pc.not_equal(ordered[1:], ordered[:-1]).to_numpy().astype(bool)
        order, rows = order[first], rows[first]

        def vertices(places: Array) -> Ids:
            numbers = np.zeros(len(order), np.int32)
            chosen = np.flatnonzero(np.bincount(places))
            numbers[chosen] = [self._number(handles[place]) for place in order[chosen].tolist()]
            return numbers[places]

        return Choices(np.searchsorted(rows, np.arange(count + 1)), np.array(record["entries"], float)[order], vertices)

    def _number(self, handle: str) -> int:
        number = self._numbers.setdefault(handle, len(self._handles))
        if number == len(self._handles):
            self._handles.append(handle)
        return number
