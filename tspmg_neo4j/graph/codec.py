"""Transactions to and from strings and lists. Files, projections and samples all pass through here."""

import json
from collections import deque
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j import limits
from tspmg_neo4j.errors import Private, TooLargeError, listed
from tspmg_neo4j.graph.cells import are_lists
from tspmg_neo4j.graph.cells import split as split
from tspmg_neo4j.graph.columns import TEXT, Column, as_names, as_text, coded_names, distinct
from tspmg_neo4j.graph.edges import Edges
from tspmg_neo4j.graph.transactions import NO_TIME, Ancestors, Transactions
from tspmg_neo4j.runtime.arrays import Array, Ids, Mask, offsets_of

BATCH_ROWS = 1 << 18  # the text of only a few batches is split at a time, which keeps the peak of memory low
_CACHED_ROWS = 1 << 12  # so few are sorted within the cache of a core
_MANY_BATCHES = 32  # beyond which it pays to hand the memory of each back to the system


class _Batch(NamedTuple):
    """Transactions that still have a dictionary of their own, and may hold repeats and empty items."""

    names: pa.LargeStringArray
    lengths: Array
    codes: Ids


def decode(strings: Column, separator: str = "|") -> Transactions:
    """Read the stored form: a JSON array of strings is that array, and any other string is split."""
    return from_batches([strings], separator, stored=True)


def from_lists(lists: Column) -> Transactions:
    """Read one transaction from each list of strings or numbers."""
    return from_batches([lists])


def from_batches(columns: Iterable[Column], separator: str = "|", *, stored: bool = False) -> Transactions:
    """Read columns of strings or of lists as they arrive. Items are trimmed, and empty or missing ones dropped."""
    threads = pa.cpu_count()
    with ThreadPoolExecutor(threads) as pool:
        batches: deque[Future[_Batch]] = deque()
        for column in columns:
            for start in range(0, len(column), BATCH_ROWS):
                batches.append(pool.submit(_batch, column.slice(start, BATCH_ROWS), separator, stored))
                if len(batches) > threads:
                    batches[-threads - 1].result()  # read no further ahead than the threads can work
        return _merge(deque(batches.popleft().result() for _ in range(len(batches))), pool)


def merge_rows(rows: Transactions, groups: Ids, count: int) -> Transactions:
    """Return `count` transactions, each the union of the rows that `groups` assigns to it."""
    sizes, members = _as_sets(groups, np.diff(rows.offsets), rows.members, count)
    merged = Transactions(rows.items, offsets_of(sizes), members)
    check_sizes(merged)
    return merged


def check_sizes(transactions: Transactions) -> None:
    """Refuse a transaction that has more items than the limit."""
    sizes = np.diff(transactions.offsets)
    if sizes.max(initial=0) > limits.MAX_TRANSACTION_ITEMS:
        first = transactions.members[transactions.offsets[sizes.argmax()]]
        raise _too_many(transactions.items[first])


def renamed(transactions: Transactions, names: pa.LargeStringArray) -> Transactions:
    """Give each item a new name. Items of one name become one, and those named `""` are dropped.

    The new items are not from text and have no ancestors.
    """
    batch = _Batch(names, np.diff(transactions.offsets), transactions.members)
    with ThreadPoolExecutor(1) as pool:
        return replace(_merge(deque([batch]), pool), keys=transactions.keys, times=transactions.times)


def concatenate(tables: Sequence[Transactions]) -> Transactions:
    """Put tables end to end, under one dictionary of items. Their keys must be numbered alike."""
    if len(tables) == 1:
        return tables[0]
    items = pc.unique(pa.concat_arrays([table.items for table in tables])).sort()
    ids = [pc.index_in(table.items, items).to_numpy() for table in tables]

    def joined(columns: list[Array | None], missing: np.generic) -> Array | None:
        if all(own is None for own in columns):
            return None
        pairs = zip(tables, columns, strict=True)
        return np.concatenate([np.full(len(table), missing) if own is None else own for table, own in pairs])

    ancestors = _joined_ancestors(tables, ids, len(items))
    return Transactions(
        items,
        offsets_of(np.concatenate([np.diff(table.offsets) for table in tables])),
        np.concatenate([own[table.members] for table, own in zip(tables, ids, strict=True)]),
        keys=joined([table.keys for table in tables], np.int32(-1)),
        times=joined([table.times for table in tables], np.int64(NO_TIME)),
        from_text=_joined_from_text(tables, ids, len(items)),
        ancestors=ancestors,
        own_sizes=np.concatenate([table.sizes for table in tables], dtype=np.int32) if ancestors else None,
    )


def _joined_from_text(tables: Sequence[Transactions], ids: list[Ids], items: int) -> Mask | None:
    from_text = np.zeros(items, bool)
    for table, own in zip(tables, ids, strict=True):
        if table.from_text is not None:
            from_text[own[table.from_text]] = True
    return from_text if from_text.any() else None


def _joined_ancestors(tables: Sequence[Transactions], ids: list[Ids], items: int) -> Ancestors | None:
    """Unite the ancestors of tables that were taken from one graph."""
    children, above = [], []
    for table, own in zip(tables, ids, strict=True):
        if table.ancestors is not None:
            children.append(np.repeat(own, np.diff(table.ancestors.offsets)))
            above.append(own[table.ancestors.members])
    if not children:
        return None
    pairs = Edges.between(np.concatenate(children), np.concatenate(above), items)
    return Ancestors(pairs.offsets, pairs.targets)


def to_lists(transactions: Transactions) -> pa.LargeListArray:
    """Return each transaction as the sorted list of its items."""
    return pa.LargeListArray.from_arrays(transactions.offsets, transactions.items.take(transactions.members))


def encode(transactions: Transactions) -> pa.LargeStringArray:
    """Return the stored form: items joined by `|`, or a JSON array where that would read back as something else."""
    joined = pc.binary_join(to_lists(transactions), pa.scalar("|", TEXT))
    has_separator = pc.match_substring(transactions.items, "|").to_numpy(zero_copy_only=False)
    unsafe = are_lists(joined)
    if has_separator.any():
        places = np.flatnonzero(has_separator[transactions.members])
        unsafe[np.searchsorted(transactions.offsets, places, side="right") - 1] = True
    if not unsafe.any():
        return joined
    arrays = to_lists(transactions.take(np.flatnonzero(unsafe))).to_pylist()
    return pc.replace_with_mask(joined, unsafe, pa.array([json.dumps(row, ensure_ascii=False) for row in arrays], TEXT))


def _batch(column: Column, separator: str, stored: bool) -> _Batch:
    lists = split(column, separator, stored=stored, most=limits.MAX_TRANSACTION_ITEMS)
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    if lengths.max() > limits.MAX_TRANSACTION_ITEMS:
        raise _too_many(as_names(lists[lengths.argmax()].values[:1])[0])
    values = lists.flatten()
    if values.type != pa.string() or values.null_count:
        values = as_text(values)
    coded = values.dictionary_encode()
    return _Batch(as_names(coded.dictionary), lengths, coded.indices.to_numpy())


def _too_many(item: pa.Scalar) -> TooLargeError:
    return TooLargeError(
        "A transaction",
        Private(f" with the item {listed([item])}"),
        f" lists more than {limits.MAX_TRANSACTION_ITEMS:,} items, which is the limit. Split it into several.",
    )


def _merge(batches: deque[_Batch], pool: ThreadPoolExecutor) -> Transactions:
    """Give all batches one sorted dictionary. Empties `batches` as it goes, to free them."""
    # The empty item is always entered, so that it sorts first and gets the id -1.
    names, codes = coded_names([pa.array([""], TEXT), *(batch.names for batch in batches)])
    order = pc.sort_indices(names).to_numpy()
    ids = (np.argsort(order).astype(np.int32) - 1)[codes]
    starts = 1 + offsets_of(np.array([len(batch.names) for batch in batches], np.int64))
    members = np.empty(sum(len(batch.codes) for batch in batches), np.int32)

    def renumbered(batch: _Batch, start: int) -> tuple[Array, Ids]:
        offsets = offsets_of(batch.lengths)
        parts = []
        for row in range(0, len(batch.lengths) or 1, _CACHED_ROWS):
            lengths = batch.lengths[row : row + _CACHED_ROWS]
            own = ids[start:].take(batch.codes[offsets[row] : offsets[row + len(lengths)]])
            parts.append(_as_sets(np.arange(len(lengths)), lengths, own, len(lengths)))
        sizes, sets = map(np.concatenate, zip(*parts, strict=True))
        return sizes, sets

    lengths = [np.zeros(0, np.int32)]
    end = 0
    for sizes, part in pool.map(renumbered, (batches.popleft() for _ in starts[1:]), starts):
        lengths.append(sizes)
        members[end : end + len(part)] = part
        end += len(part)
        if len(starts) > _MANY_BATCHES:
            pa.default_memory_pool().release_unused()
    return Transactions(names.take(order[1:]), offsets_of(np.concatenate(lengths)), members[:end])


def _as_sets(groups: Array, lengths: Array, members: Ids, count: int) -> tuple[Array, Ids]:
    """Return the sizes and members of `count` transactions, each the union of its rows: sorted, and with no -1."""
    keys = np.repeat(groups.astype(np.int64) << 32, lengths)
    keys |= members  # an empty item makes its key -1
    keys = distinct(keys)
    if len(keys) == len(members):
        return np.bincount(groups, lengths, count).astype(np.int32), keys.astype(np.int32)
    return np.bincount(keys >> 32, minlength=count).astype(np.int32), keys.astype(np.int32)
