"""The guides' tables, computed by Cypher a page of nodes at a time and stored on the vertices."""

from __future__ import annotations

import operator
import zlib
from collections.abc import Iterable, Iterator
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from neo4j import Transaction

from tspmg_neo4j.answers import ReadReport, Record
from tspmg_neo4j.database.describing.checks import check_types
from tspmg_neo4j.database.describing.view_cypher import VertexLayout
from tspmg_neo4j.database.projecting.pages import PAGE_NODES
from tspmg_neo4j.database.projecting.projection import vertex_names
from tspmg_neo4j.database.session.batches import Batches, overlapped
from tspmg_neo4j.database.session.queries import quote
from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.graph.columns import TEXT
from tspmg_neo4j.monitor import Advance, Monitor
from tspmg_neo4j.options.mining import Guide

if TYPE_CHECKING:
    import pandas as pd

_EACH_ONCE = "WITH DISTINCT m, 1.0 AS weight"


class DegreeTables:
    """One guide's tables for 0 to `length` hops, ready to sample from.

    An entry depends on the view, the guide and the hops alone, so runs that share a table write the same values.
    """

    def __init__(self, layout: VertexLayout, length: int, guide: Guide, reuse: bool, monitor: Monitor) -> None:
        assert layout.edge
        self.layout = layout
        self.guide = guide
        self.names = [quote(layout.table_property(f"{guide}_{hops}")) for hops in range(length + 1)]
        self._edge = layout.edge
        self._own_entry = "size" if guide == "sequences" else "sign(size)"
        self._summed = min(length + 1, 2) if guide == "distance" else length + 1  # tables that are plain sums
        with monitor.stage("degrees"):
            self._pages = layout.connection.transact(self._read_pages, read_only=True)
        fresh = self._check(monitor) if reuse else None
        if reuse and fresh is None:
            monitor.note("The degree tables are missing or older than the graph, so they are computed afresh.")
            check_types(layout)
        counts, totals = (fresh, fresh) if fresh else self._compute(monitor)
        self.page_totals = np.array([page["total"] for page in totals], np.float64)
        nodes, vertices, held = (sum(page[name] for page in counts) for name in ("nodes", "vertices", "transactions"))
        self.read = ReadReport(vertices, None, held, None, None, None, nodes - vertices)

    def query(self, path: str, /, **fragments: str | int) -> str:
        """Fill a template. Its `edge` leaves out relationships of weight 0, and calls the others `r` if they weigh."""
        weight = self.layout.weight
        if weight is None:
            return self.layout.query(path, each_neighbour=_EACH_ONCE, weight="null", **fragments)
        # A value that is no weight counts as -1. So a kept table stops fitting, and the value is then refused.
        before, bracket, after = self._edge.arrow("r").rpartition("]")
        edge = f"{before} WHERE {weight} <> 0{bracket}{after}"
        each = _EACH_ONCE if self.guide == "distance" else f"WITH m, sum({weight}) AS weight"
        return self.layout.query(path, edge=edge, each_neighbour=each, weight=weight, **fragments)

    def ids(self, page: int) -> list[str]:
        """The element ids that the nodes of a page had when the run began."""
        return zlib.decompress(self._pages[page]).decode().split(" ")

    def each_page(
        self, query: str, advance: Advance, pages: Iterable[int] | None = None, write: bool = False, **parameters: Any
    ) -> Iterator[Record]:
        """Yield the one record that `query` returns for each page's `$ids`. Its columns must be sums or lists."""
        # A transaction that commits by itself holds no lock while its client is frozen.
        run = self.layout.connection.auto_commit if write else self.layout.connection.read
        batches = Batches(PAGE_NODES)
        parameters |= self.layout.parameters()

        def whole(page: int) -> Record:
            parts = batches.split(lambda ids: dict(run(query, ids=ids, **parameters)[0]), self.ids(page))
            return {name: reduce(operator.add, (part[name] for part in parts)) for name in parts[0]}

        for record in overlapped(whole, range(len(self._pages)) if pages is None else pages):
            advance(1)
            yield record

    def check_kept(self) -> None:
        """Raise if the tables were removed meanwhile, which a walk would have taken for dead ends."""
        query = self.layout.query("degrees/kept", stored=self.stored("n"))
        if self._pages and not self.layout.connection.read(query)[0]["kept"]:
            raise TspmgError("The degree tables were removed, or their nodes replaced, during the run. Run again.")

    def stored(self, node: str) -> str:
        return ", ".join(f"{node}.{name}" for name in self.names)

    def _read_pages(self, tx: Transaction) -> list[bytes]:
        """Neighbouring ids differ in a few digits, so a page shrinks to a few bytes a node."""
        pages = tx.run(self.layout.query("degrees/pages"), page=PAGE_NODES)
        return [zlib.compress(" ".join(ids).encode(), 1) for (ids,) in pages]

    def _check(self, monitor: Monitor) -> list[Record] | None:
        """Return each page's counts and total, or `None` if any entry does not fit the graph as it is now."""
        onward = (
            ", ".join(f"sum(weight * m.{name})" for name in self.names[:-1]) or "count(m)"
        )  # one row, at length 0 too
        query = self.query("degrees/check", onward=onward, stored=self.stored("n"), own_entry=self._own_entry)
        pages = []
        with monitor.stage("check degrees", len(self._pages)) as advance:
            for page in self.each_page(query, advance, summed=self._summed):
                if page["stale"]:
                    return None
                pages.append(page)
        return pages

    def _compute(self, monitor: Monitor) -> tuple[list[Record], list[Record]]:
        """Write the tables hop by hop. Return each page's counts, and its total in the last table."""
        own = self.names[0]
        with monitor.stage("degrees", len(self._pages) * len(self.names)) as advance:
            query = self.query("degrees/own", table=own, own_entry=self._own_entry)
            counts = list(self.each_page(query, advance, write=True))
            totals = counts
            inside = self._inside() if self._summed < len(self.names) else ""
            for hops in range(1, len(self.names)):
                query = self.query(
                    "degrees/sum" if hops < self._summed else "degrees/distance",
                    own=own,
                    previous=self.names[hops - 1],
                    table=self.names[hops],
                    hops=hops,
                    edges=self._edge.arrow(hops=f"*0..{hops}"),
                    inside=inside,
                )
                totals = list(self.each_page(query, advance, write=True))
        return counts, totals

    def _inside(self) -> str:
        """The condition that keeps a `path` in the view. It triples the cost, so it is left out if it can be."""
        conditions = []
        vertex = f"m:{self.layout.labels} AND coalesce(m.{self.names[0]}, 0) > 0"
        if self.layout.read(self.query("degrees/leaks", inside=vertex))[0]["leaks"]:
            conditions.append(f"all(m IN nodes(path) WHERE {vertex})")
        if self._edge.weight:
            conditions.append(f"all(r IN relationships(path) WHERE {self.layout.weight} > 0)")
        return " AND ".join(conditions) or "true"


def degree_frame(layout: VertexLayout, length: int, guide: Guide, monitor: Monitor) -> pd.DataFrame:
    """Compute and store the tables, and return them: `vertex`, then `degree_0` and on, the largest last entry first."""
    import pandas as pd

    tables = DegreeTables(layout, length, guide, False, monitor)
    query = layout.query("degrees/show", own=tables.names[0], stored=tables.stored("n"))
    keys = []
    entries = [np.zeros((0, length + 1))]
    with monitor.stage("degrees", len(tables.page_totals)) as advance:
        for page in tables.each_page(query, advance):
            keys += page["keys"]
            entries.append(np.array(page["entries"], np.float64).reshape(-1, length + 1))
    frame = pd.DataFrame(np.concatenate(entries)).add_prefix("degree_")
    frame.insert(0, "vertex", vertex_names(pa.array(keys, TEXT), layout.naming).to_pylist())
    return frame.sort_values([f"degree_{length}", "vertex"], ascending=[False, True], ignore_index=True)
