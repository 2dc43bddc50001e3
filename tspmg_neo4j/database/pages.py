"""Read a view's nodes in a few large records. A record costs the driver much the same whatever it holds."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tspmg_neo4j.database.batches import overlapped
from tspmg_neo4j.database.layout import Layout
from tspmg_neo4j.database.values import checked_array
from tspmg_neo4j.errors import TooLargeError
from tspmg_neo4j.graph.columns import TEXT
from tspmg_neo4j.runtime.arrays import Array

PAGE_NODES = 4_000


class Page(NamedTuple):
    keys: pa.LargeStringArray  # node → its key
    sizes: Array  # node → how many of `values` are its own
    values: pa.Array  # a string or a list of strings for each transaction
    degrees: Array  # node → how many of `targets` are its own
    targets: pa.LargeStringArray  # the key at the end of each outgoing relationship


def element_ids(layout: Layout) -> list[list[str]]:
    """Return the ids of the nodes that have the view's labels now, in pages."""
    return [ids for (ids,) in layout.connection.read(layout.query("view/ids"), page=PAGE_NODES)]


def read_pages(layout: Layout, pages_of_ids: list[list[str]], *, edges: bool) -> Iterator[Page]:
    """Read those nodes that are still there. Edges are as stored, whatever the view's orientation."""
    targets = f"[(n){layout.edge(orientation='NATURAL')}(m:{layout.labels}) | {layout.key('m')}]"
    query = layout.query("view/page", targets=targets if edges else "[]")

    def read(ids: list[str]) -> list[Page]:
        try:
            [(keys, transactions, targets)] = layout.connection.read(query, ids=ids)
        except TooLargeError:
            if len(ids) == 1:
                raise
            return read(ids[: len(ids) // 2]) + read(ids[len(ids) // 2 :])
        values = checked_array([*chain.from_iterable(transactions)], layout)
        ends = pa.array([*chain.from_iterable(targets)], TEXT)
        return [Page(pa.array(keys, TEXT), lengths(transactions), values, lengths(targets), ends)]

    for pages in overlapped(read, pages_of_ids):
        yield from pages


def lengths(lists: list[list[object]]) -> Array:
    return np.fromiter(map(len, lists), np.int64, len(lists))
