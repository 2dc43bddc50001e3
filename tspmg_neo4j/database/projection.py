"""A view becomes a `Graph`."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j.database.checks import VertexError
from tspmg_neo4j.database.layout import Layout
from tspmg_neo4j.database.pages import Page, element_ids, read_pages
from tspmg_neo4j.errors import Option
from tspmg_neo4j.graph import codec
from tspmg_neo4j.graph.build import build_graph
from tspmg_neo4j.graph.columns import TEXT, whole
from tspmg_neo4j.graph.transactions import Transactions
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.reading.graph import Graph
from tspmg_neo4j.runtime.arrays import Array

# The client's peak bytes for each, and the characters that an item in a list is taken to have.
VERTEX_BYTES, EDGE_BYTES, TRANSACTION_BYTES, CHARACTER_BYTES = 200, 80, 50, 2.5
ITEM_CHARACTERS = 8
MEASURED_VERTICES = 2_000


def project(layout: Layout, monitor: Monitor) -> Graph:
    """Read the view. Vertices are in the order of their keys, wherever the server keeps them."""
    pages_of_ids = element_ids(layout)
    pages: list[Page] = []
    with monitor.stage("project", sum(map(len, pages_of_ids))) as advance:

        def values() -> Iterator[pa.Array]:
            for page in read_pages(layout, pages_of_ids, edges=True):
                pages.append(page._replace(values=None))
                advance(len(page.keys))
                yield page.values

        if layout.is_text:
            texts = pa.chunked_array([*values()], TEXT)
        else:
            transactions = codec.from_batches(values(), layout.options.separator)
        keys = whole(pa.chunked_array([page.keys for page in pages], TEXT))
        names, vertices = _number(keys, layout)
        owners = np.repeat(vertices, _joined(page.sizes for page in pages))
        sources = np.repeat(vertices, _joined(page.degrees for page in pages))
        ends = pa.chunked_array([page.targets for page in pages], TEXT)
        targets = pc.index_in(ends, names).fill_null(-1).to_numpy()  # -1: a node that came too late to be read
    if layout.is_text:
        owners, transactions = _sentences(owners, texts, layout, monitor)
    with monitor.stage("project"):
        if (owners < 0).any():
            owners, transactions = owners[owners >= 0], transactions.take(np.flatnonzero(owners >= 0))
        known = (sources >= 0) & (targets >= 0)
        names = vertex_names(names, layout)
        data = build_graph(
            names, [(sources[known], targets[known])], [(owners, transactions)], layout.options.orientation
        )
        return Graph.of(data, layout.description)


def vertex_names(keys: pa.Array, layout: Layout) -> pa.Array:
    """Return the names for values of `Layout.key`: the user's own keys, as `Label:key` if two labels share one."""
    if len(layout.options.node_labels) == 1:
        return keys
    bare = pc.replace_substring_regex(keys, r"^\d+/", "", max_replacements=1)
    if len(pc.unique(bare)) == len(pc.unique(keys)):
        return bare
    names = keys
    for number, label in enumerate(layout.keys):
        labelled = pc.binary_replace_slice(keys, 0, len(f"{number}/"), f"{label}:")
        names = pc.if_else(pc.starts_with(keys, f"{number}/"), labelled, names)
    return names


def missing_items(layout: Layout, names: Iterable[str]) -> list[str]:
    """Read until all of `names` have been seen, holding one page at a time."""
    missing = pa.array(list(names), TEXT)
    for page in read_pages(layout, element_ids(layout) if len(missing) else [], edges=False):
        seen = codec.from_batches([page.values], layout.options.separator).items
        missing = missing.filter(pc.invert(pc.is_in(missing, seen)))
        if not len(missing):
            break
    return missing.to_pylist()


def memory_needed(layout: Layout) -> int:
    """Guess the peak of `project` from the number of nodes and a random sample of them."""
    query = layout.query("view/bulk", edge=layout.edge(orientation="NATURAL"))
    [mean] = layout.connection.read(query, sample=MEASURED_VERTICES, item=ITEM_CHARACTERS)
    edges = mean["edges"] * (2 if layout.options.orientation == "UNDIRECTED" else 1)
    own = mean["transactions"] * TRANSACTION_BYTES + mean["characters"] * CHARACTER_BYTES
    return int(mean["nodes"] * (VERTEX_BYTES + edges * EDGE_BYTES + own))


def _joined(counts: Iterable[Array]) -> Array:
    return np.concatenate([np.zeros(0, np.int64), *counts])


def _number(keys: pa.Array, layout: Layout) -> tuple[pa.Array, Array]:
    """Return the distinct keys in order, and each node's place among them, or -1 if its key was read before."""
    order = pc.sort_indices(keys).to_numpy()
    ordered = keys.take(order)
    first = np.ones(len(keys), bool)
    first[1:] = pc.not_equal(ordered[1:], ordered[:-1])
    if not first.all():
        _refuse_shared_keys(layout, dict.fromkeys(ordered.filter(~first).to_pylist(), True))
    vertices = np.empty(len(keys), np.int32)
    vertices[order] = np.where(first, np.cumsum(first) - 1, -1)
    return ordered.filter(first), vertices


def _refuse_shared_keys(layout: Layout, keys: dict[str, bool]) -> None:
    """A key is also met twice if its node was deleted and made again meanwhile. Only a lasting twin is a fault."""
    query = layout.query("view/shared_keys")
    before, after = ({key: {*ids} for key, ids in layout.connection.read(query, keys=keys)} for _ in range(2))
    for key, nodes in sorted(after.items()):
        if before.get(key) == nodes:
            properties = " or ".join(sorted({f'"{name}"' for name in layout.keys.values()}))
            rest = f" as their {properties}. Give a ", Option("key_property"), " that tells them apart."
            raise VertexError(f"{len(nodes)} nodes have {layout.bare(key)!r}", "Nodes have one value", *rest)


def _sentences(owners: Array, texts: pa.ChunkedArray, layout: Layout, monitor: Monitor) -> tuple[Array, Transactions]:
    from tspmg_neo4j.reading.options import TextOptions
    from tspmg_neo4j.reading.text import sentences_of

    order = np.argsort(owners, kind="stable")
    rows, items = sentences_of(
        [whole(texts).take(order)], TextOptions.parse({"items": layout.options.text_items}), monitor
    )
    return owners[order][rows], codec.from_lists(items)
