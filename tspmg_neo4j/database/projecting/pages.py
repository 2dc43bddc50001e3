"""Read a view's nodes in a few large records. A record costs the driver much the same whatever it holds."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from tspmg_neo4j.database.describing.checks import check_types
from tspmg_neo4j.database.describing.view_cypher import Layout
from tspmg_neo4j.database.projecting.transaction_arrays import Cells, cells_of
from tspmg_neo4j.database.session.batches import Batches
from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.graph.columns import TEXT
from tspmg_neo4j.runtime.arrays import Array

PAGE_NODES = 4_000


class UnreadableError(Exception):
    """A value has the wrong type. `faults_traced` finds its vertex."""


class Page(NamedTuple):
    """Nodes are known by their places among the ids that were asked for."""

    nodes: Array  # those that are still there
    keys: pa.LargeStringArray
    cells: Cells | None
    sources: Array
    targets: pa.LargeStringArray  # the key at the end of each outgoing relationship


def element_ids(layout: Layout) -> list[str]:
    """Return the ids of the nodes that are the layout's vertices now, if they have transactions."""
    return [*chain.from_iterable(ids for (ids,) in layout.read(layout.query("view/ids"), page=PAGE_NODES))]


def read_pages(layout: Layout, ids: Sequence[str], *, cells: bool = True, holders: bool = False) -> Iterator[Page]:
    """Read nodes with their keys, their edges as stored, their `cells`, and the ids of the `holders` of those."""
    contents, holder = layout.contents, layout.holder
    extras = contents.extras(holder) | ({"holders": f"elementId({holder})"} if holders else {})
    edge = layout.edge and layout.edge._replace(orientation="NATURAL").arrow()
    query = layout.query(
        "view/page",
        key=layout.naming.key("n") if layout.naming.labels else "null",
        holders=layout.holders if cells else "WITH * LIMIT 0",
        values=collected(contents.cells(holder) * cells),
        extras=collected([*extras.values()] * cells),
        edges=f"MATCH (n){edge}(m:{layout.labels})" if edge else "WITH *, n AS m LIMIT 0",
        target=layout.naming.key("m"),
    )

    def read(batch: range) -> Page:
        [page] = layout.read(query, ids=ids[batch.start : batch.stop])
        nodes = batch.start + numbers(page["rows"])
        found = None
        if cells:
            with as_unreadable():
                named = dict(zip(extras, page["extras"], strict=True))
                found = cells_of(contents, nodes[numbers(page["owners"])], page["values"], named)
        keys, targets = pa.array(page["keys"], TEXT), pa.array(page["targets"], TEXT)
        return Page(nodes, keys, found, nodes[numbers(page["sources"])], targets)

    return Batches(PAGE_NODES).map(read, range(len(ids)))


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
def faults_traced(*layouts: Layout) -> Iterator[None]:
    """Turn an `UnreadableError` into one that names the property and its vertex."""
    with suppress(UnreadableError):
        yield
        return
    for layout in layouts:
        check_types(layout)
    raise TspmgError("A property changed its type while it was read. Run again.")
