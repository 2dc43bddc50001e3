"""Read a view's nodes in a few large records. A record costs the driver much the same whatever it holds."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from tspmg_neo4j.database.describing.checks import check_types
from tspmg_neo4j.database.describing.view_cypher import VertexLayout
from tspmg_neo4j.database.projecting.transaction_arrays import CellPage, cells_of
from tspmg_neo4j.database.session.batches import Batches
from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.graph.columns import TEXT
from tspmg_neo4j.runtime.arrays import Array, Floats

PAGE_NODES = 4_000


class UnreadableError(Exception):
    """A value has the wrong type, or is no weight. `faults_traced` finds its vertex or edge."""


class Page(NamedTuple):
    """Nodes are known by their places among the ids that were asked for."""

    nodes: Array  # those that are still there
    keys: pa.LargeStringArray
    cells: CellPage | None
    sources: Array
    targets: pa.LargeStringArray  # the key at the end of each outgoing relationship
    weights: Floats  # of those relationships, if they are read from a property

    @property
    def bytes(self) -> int:
        return self.keys.nbytes + self.targets.nbytes + self.weights.nbytes + (self.cells.bytes if self.cells else 0)


def element_ids(layout: VertexLayout) -> list[str]:
    """Return the ids of the nodes that are the layout's vertices now, if they have transactions."""
    return [*chain.from_iterable(ids for (ids,) in layout.read(layout.query("view/ids"), page=PAGE_NODES))]


def read_pages(
    layout: VertexLayout, ids: Sequence[str], *, cells: bool = True, holders: bool = False
) -> Iterator[Page]:
    """Read nodes with their keys, their edges as stored, their `cells`, and the ids of the `holders` of those."""
    storage = layout.storage
    extras = storage.extras(layout.holder)
    if holders:
        extras["holders"] = f"elementId({layout.holder})"
    query = layout.query(
        "view/page",
        key=layout.naming.key("n") if layout.naming.labels else "null",
        holders=layout.holders if cells else "WITH * LIMIT 0",
        values=collected(storage.cells(layout.holder) if cells else []),
        extras=collected(list(extras.values()) if cells else []),
        **_edge_fragments(layout),
    )

    def read(batch: range) -> Page:
        [page] = layout.read(query, ids=ids[batch.start : batch.stop])
        nodes = batch.start + numbers(page["rows"])
        found = None
        if cells:
            with as_unreadable():
                named = dict(zip(extras, page["extras"], strict=True))
                found = cells_of(storage, nodes[numbers(page["owners"])], page["values"], named)
        weights = np.array(page["weights"], np.float64)
        if (weights < 0).any():
            raise UnreadableError
        sources = nodes[numbers(page["sources"])]
        return Page(nodes, pa.array(page["keys"], TEXT), found, sources, pa.array(page["targets"], TEXT), weights)

    return Batches(PAGE_NODES).map(read, range(len(ids)))


def _edge_fragments(layout: VertexLayout) -> dict[str, str]:
    fragments = {"edges": "WITH *, n AS m LIMIT 0", "target": layout.naming.key("m"), "weight": "null"}
    if layout.edge:
        fragments["edges"] = f"MATCH (n){layout.stored_edge('r')}(m:{layout.labels})"
        if layout.edge.weight and layout.weight:
            fragments["weight"] = layout.weight
    return fragments


def collected(columns: Sequence[str]) -> str:
    """Write a list that has a list for each column. No entry may be null, which `collect` would drop."""
    return f"[{', '.join(f'collect({column})' for column in columns)}]" if columns else "collect(null)"


def numbers(values: list[Any]) -> Array:
    return np.fromiter(values, np.int32, len(values))


@contextmanager
def as_unreadable() -> Iterator[None]:
    try:
        yield
    except TypeError as error:
        raise UnreadableError from error


@contextmanager
def faults_traced(*layouts: VertexLayout) -> Iterator[None]:
    """Turn an `UnreadableError` into one that names the property and its vertex."""
    with suppress(UnreadableError):
        yield
        return
    for layout in layouts:
        check_types(layout)
    raise TspmgError("A property changed its type while it was read. Run again.")
