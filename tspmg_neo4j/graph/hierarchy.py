"""Items with parents. A transaction then also holds all ancestors of its items."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array, eye_array
from scipy.sparse.csgraph import connected_components

from tspmg_neo4j import limits
from tspmg_neo4j.errors import Private, TooLargeError, TspmgError, listed
from tspmg_neo4j.graph.codec import check_sizes
from tspmg_neo4j.graph.columns import TEXT, Column, as_names
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.graph.transactions import Ancestors, Transactions
from tspmg_neo4j.runtime import memory
from tspmg_neo4j.runtime.arrays import Array, Ids, Mask, Offsets

Data = TypeVar("Data", bound=GraphData)
_MEMBER_BYTES = 12  # at the peak, for each item in a transaction


def broadened(graph: Data, children: Column | Sequence[str], parents: Column | Sequence[str]) -> Data:
    """Return the graph whose transactions also hold the ancestors of their items, at every position.

    The two columns pair an item with one of its parents. A row with an empty cell says nothing. Only the graph's own
    items and their ancestors are kept, but a cycle or too great a depth is refused wherever it is.
    """
    table = graph.transactions
    names, parents_of = _parent_matrix(table.items, _as_column(children), _as_column(parents))
    _refuse_cycles(parents_of, names)
    _refuse_depth(parents_of, names)
    own = pc.index_in(table.items, names).to_numpy()
    kept = np.flatnonzero(_with_all_above(own, parents_of))
    ancestors = _closure(parents_of[kept][:, kept])
    if not ancestors.nnz:
        return graph
    table = _with_ancestors(table, names.take(kept), np.searchsorted(kept, own).astype(np.int32), ancestors)
    return replace(graph, transactions=table, read=replace(graph.read, items=len(table.items)))


def _as_column(names: Column | Sequence[str]) -> pa.LargeStringArray:
    return as_names(names if isinstance(names, pa.Array | pa.ChunkedArray) else pa.array(names, TEXT))


def _parent_matrix(items: pa.Array, children: pa.Array, parents: pa.Array) -> tuple[pa.Array, csr_array]:
    """Return all names in order, and a matrix with a row for each that marks its parents."""
    is_pair = pc.and_(pc.not_equal(children, ""), pc.not_equal(parents, ""))
    children = children.filter(is_pair)
    parents = parents.filter(is_pair)
    names = pc.unique(pa.concat_arrays([items, children, parents])).sort()
    pairs = pc.index_in(children, names).to_numpy(), pc.index_in(parents, names).to_numpy()
    return names, csr_array((np.ones(len(children), bool), pairs), (len(names), len(names)))


def _refuse_cycles(parents_of: csr_array, names: pa.Array) -> None:
    _, parts = connected_components(parents_of, connection="strong")
    in_cycles = np.flatnonzero((np.bincount(parts)[parts] > 1) | parents_of.diagonal())
    if not len(in_cycles):
        return
    item = int(in_cycles[0])
    places: dict[int, int] = {}
    while item not in places:
        places[item] = len(places)
        above = parents_of.indices[parents_of.indptr[item] : parents_of.indptr[item + 1]]
        item = int(above[parts[above] == parts[item]][0])
    cycle = names.take([*list(places)[places[item] :], item])
    raise TspmgError(
        "An item cannot be its own ancestor, but the broader items go round in a cycle",
        Private(f": {listed(cycle, 12)}"),
        ".",
    )


def _refuse_depth(parents_of: csr_array, names: pa.Array) -> None:
    is_deeper = np.ones(len(names), bool)
    for _ in range(limits.MAX_HIERARCHY_DEPTH + 1):
        is_deeper = parents_of @ is_deeper
        if not is_deeper.any():
            return
    raise TooLargeError(
        Private(f"The item {listed([names[int(is_deeper.argmax())]])}", "One item"),
        f" has more than {limits.MAX_HIERARCHY_DEPTH} levels of broader items above it, which is the limit.",
    )


def _with_all_above(items: Ids, parents_of: csr_array) -> Mask:
    reached = np.zeros(parents_of.shape[0], bool)
    while len(items):
        reached[items] = True
        above = np.unique(parents_of[items].indices)
        items = above[~reached[above]]
    return reached


def _closure(parents_of: csr_array) -> csr_array:
    """Return a matrix with a row for each item that marks all its ancestors."""
    ancestors = newest = parents_of
    while newest.nnz:
        if ancestors.nnz + _product_entries(newest.indices, parents_of) > limits.MAX_ANCESTORS:
            raise TooLargeError(
                f"The items have more than {limits.MAX_ANCESTORS:,} ancestors in all, which is the limit. "
                "Give them fewer parents or fewer levels."
            )
        newest = (newest @ parents_of) > ancestors
        ancestors = ancestors + newest
    ancestors.sort_indices()
    return ancestors


def _product_entries(columns: Array, right: csr_array) -> int:
    """Return the most entries that a product can have, if its left matrix has entries in these `columns`."""
    return int(np.bincount(columns, minlength=right.shape[0]) @ np.diff(right.indptr).astype(np.int64))


def _with_ancestors(table: Transactions, items: pa.Array, ids: Ids, ancestors: csr_array) -> Transactions:
    """Add the ancestors to each transaction. `ids` are the places of the table's own items among `items`."""
    members = ids[table.members]
    with_itself = ancestors + eye_array(len(items), dtype=bool, format="csr")
    entries = _product_entries(members, with_itself)
    if entries * _MEMBER_BYTES > memory.available_bytes():
        raise TooLargeError(
            f"With their broader items, the transactions would hold up to {entries:,} items, which do not fit in "
            "memory. Give them fewer parents or fewer levels."
        )
    held = _marks(table.offsets, members, len(items)) @ with_itself
    held.sort_indices()
    from_text = None
    if table.from_text is not None:
        from_text = np.zeros(len(items), bool)
        from_text[ids] = table.from_text
    broad = replace(
        table,
        items=items,
        offsets=held.indptr.astype(np.int64),
        members=held.indices.astype(np.int32),
        from_text=from_text,
        ancestors=Ancestors(ancestors.indptr.astype(np.int64), ancestors.indices.astype(np.int32)),
        own_sizes=table.sizes.astype(np.int32),
    )
    check_sizes(broad)
    return broad


def without_ancestors(table: Transactions) -> Transactions:
    """Return the transactions without the items that are above another of theirs. `broadened` would add those again."""
    if table.ancestors is None:
        return table
    items = len(table.items)
    held = _marks(table.offsets, table.members, items)
    narrowest = held > held @ _marks(*table.ancestors, items)
    narrowest.sort_indices()
    offsets = narrowest.indptr.astype(np.int64)
    return replace(table, offsets=offsets, members=narrowest.indices.astype(np.int32), ancestors=None, own_sizes=None)


def _marks(offsets: Offsets, members: Ids, items: int) -> csr_array:
    return csr_array((np.ones(len(members), bool), members, offsets), (len(offsets) - 1, items))
