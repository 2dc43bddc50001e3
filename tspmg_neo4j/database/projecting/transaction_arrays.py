"""Turns the values that Cypher returns for transactions into the cells that the readers' pipeline takes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j.database.describing.checks import quoting_privately
from tspmg_neo4j.database.describing.expressions import BETWEEN_STRINGS
from tspmg_neo4j.database.describing.transaction_cypher import TransactionStorage
from tspmg_neo4j.errors import Option, TspmgError
from tspmg_neo4j.graph import codec
from tspmg_neo4j.graph.columns import TEXT, whole
from tspmg_neo4j.graph.keys import keys_of_parts
from tspmg_neo4j.graph.transactions import NO_TIME, Transactions
from tspmg_neo4j.reading import pipeline
from tspmg_neo4j.runtime.arrays import Array, entry_rows

if TYPE_CHECKING:
    from tspmg_neo4j.reading.spelling import Spelling

LISTS = pa.large_list(TEXT)
_OPTIONS_OF_VIEWS = {Option("items_column"): Option("items_property"), Option("text_column"): Option("text_property")}


class Times(NamedTuple):
    instants: Array  # those that Neo4j keeps as times, else `NO_TIME`
    written: pa.Array  # the others, else ""


class CellPage(NamedTuple):
    """What one query returned, with an entry for each transaction, or for each text."""

    owners: Array
    properties: list[pipeline.Cells]
    keys: pa.Array | None = None
    times: Times | None = None

    @property
    def bytes(self) -> int:
        keys = 0 if self.keys is None else self.keys.nbytes
        return self.owners.nbytes + keys + sum(cells.values.nbytes for cells in self.properties)


def cells_of(
    storage: TransactionStorage, owners: Array, values: list[list[Any]], extras: dict[str, list[Any]]
) -> CellPage:
    """Read the answer to `TransactionStorage.cells` and `extras`, which may also have the ids of the `holders`.

    Raises `TypeError` if a value does not meet the `demands`.
    """
    holders = pa.array(extras["holders"], TEXT) if "holders" in extras else None
    if storage.form == "items":
        properties = [item_cells(column, storage.separator) for column in values]
        sizes = np.ones(len(owners), np.int64)
    else:
        lists = _string_lists(values[0])
        properties = [pipeline.Cells(lists.flatten(), _any_written(values[0], storage.separator))]
        sizes = pc.list_value_length(lists).to_numpy()
        owners = np.repeat(owners, sizes)
        if holders is not None:
            holders = keys_of_parts(holders, entry_rows(sizes))
    keys = holders
    if "keys" in extras:
        keys = pa.array(_beside(extras["keys"], sizes), TEXT)
        if holders is not None:
            keys = pc.if_else(pc.equal(keys, ""), holders, keys)
    times = to_times(_beside(extras["times"], sizes)) if "times" in extras else None
    return CellPage(owners, properties, keys, times)


def gather(
    storage: TransactionStorage, pages: Iterable[CellPage], check: bool = False, is_whole: bool = False
) -> pipeline.TransactionRows:
    """Decode pages as they arrive, so that their text need not all be held at once. `pipeline.finish` does the rest.

    With `check`, refuse a separator that looks wrong. `is_whole` says that the pages have every transaction of every
    vertex, so that items which hardly recur are refused too.
    """
    kept: list[CellPage] = []

    def first_property() -> Iterator[pipeline.Cells]:
        for page in pages:
            kept.append(page._replace(properties=page.properties[1:]))
            yield page.properties[0]

    def decoded(name: str, batches: Iterable[pipeline.Cells]) -> Transactions:
        splitting = pipeline.Splitting(
            storage.separator,
            check_separator=check and not storage.is_separator_given,
            check_recurrence=is_whole and storage.checks_items,
            stored=storage.is_stored_form,
        )
        label = f'the property "{name}"'
        try:
            with quoting_privately(f"The strings in {label} do not look like items joined by their separator."):
                return pipeline.decoded(batches, splitting, label)
        except TspmgError as error:
            error.args = tuple(_OPTIONS_OF_VIEWS.get(part, part) for part in error.args)
            raise

    first, *others = storage.properties
    texts = [cells.values for cells in first_property()] if storage.text_options else []
    tables = [decoded(first, () if storage.text_options else first_property())]
    tables += [decoded(name, [page.properties[at] for page in kept]) for at, name in enumerate(others)]
    transactions = _labelled(tables, storage) if storage.named or storage.bands else tables[0]
    times = [page.times for page in kept if page.times]
    if times:
        label = f'the property "{storage.time_property}"'
        transactions = replace(transactions, times=read_times(times, label, storage.time_format))
    keys = [page.keys for page in kept if page.keys is not None]
    return pipeline.TransactionRows(
        joined(page.owners for page in kept),
        transactions,
        keys=joined_text(keys) if keys else None,
        spelling=spelling_of(storage) if storage.fold_case or storage.synonyms else None,
        text_options=storage.text_options,
        texts=texts,
    )


def spelling_of(storage: TransactionStorage) -> "Spelling":
    from tspmg_neo4j.reading.spelling import Spelling  # it imports the readers of files

    synonyms = storage.synonyms if isinstance(storage.synonyms, Path) else dict(storage.synonyms)
    with quoting_privately("The synonyms cannot be used."):
        return Spelling(storage.fold_case, synonyms)


def item_cells(values: Sequence[Any], separator: str) -> pipeline.Cells:
    """Return strings if all values are strings, else lists of strings. Raise `TypeError` if some are neither."""
    strings, lists, order = _by_kind(values)
    cells = pa.concat_arrays([as_lists(strings, separator), lists]).take(order) if len(lists) else strings
    return pipeline.Cells(cells, _any_written(values, separator))


def as_lists(values: pa.Array, separator: str) -> pa.LargeListArray:
    return codec.split(values, separator).cast(LISTS)


def to_times(values: Sequence[Any]) -> Times:
    """Read values of `expressions.time`. Raise `TypeError` if some are none."""
    kinds = set(map(type, values))
    if not kinds <= {int, str}:
        raise TypeError(kinds)
    if kinds == {str}:
        return Times(np.full(len(values), NO_TIME), pa.array(values, TEXT))
    instants = np.array([value if type(value) is int else NO_TIME for value in values], np.int64)
    return Times(instants, pa.array([value if type(value) is str else "" for value in values], TEXT))


def read_times(pages: Sequence[Times], label: str, time_format: str | None) -> Array | None:
    """Return the times of all pages in microseconds, or `None` if there is none."""
    times = joined(page.instants for page in pages)
    written = joined_text(page.written for page in pages)
    if pc.not_equal(written, "").true_count:
        from tspmg_neo4j.reading.times import read_times as read_written  # it imports pandas

        with quoting_privately(f"Some values of {label} cannot be read as times."):
            times = np.maximum(times, read_written(written, label, time_format))
    return times if (times != NO_TIME).any() else None


def joined(arrays: Iterable[Array]) -> Array:
    return np.concatenate([np.zeros(0, np.int32), *arrays])


def joined_text(columns: Iterable[pa.Array]) -> pa.Array:
    return whole(pa.chunked_array(list(columns), TEXT))


def _string_lists(values: Sequence[Any]) -> pa.LargeListArray:
    """Read values of `expressions.strings`."""
    strings, lists, order = _by_kind(values)
    split = pc.split_pattern(strings, BETWEEN_STRINGS).cast(LISTS)
    return pa.concat_arrays([split, lists]).take(order) if len(lists) else split


def _by_kind(values: Sequence[Any]) -> tuple[pa.Array, pa.Array, Array]:
    """Return the strings, the lists of strings, and if there are lists, each value's place among both together."""
    kinds = set(map(type, values))
    if kinds <= {str}:
        return pa.array(values, TEXT), pa.array([], LISTS), np.zeros(0, int)
    if not kinds <= {str, list}:
        raise TypeError(kinds)
    strings = pa.array([value for value in values if type(value) is str], TEXT)
    lists = pa.array([value for value in values if type(value) is list], LISTS)
    is_list = np.array([type(value) is list for value in values])
    return strings, lists, np.argsort(np.argsort(is_list, kind="stable"))


def _any_written(values: Sequence[Any], separator: str) -> bool:
    """Whether some value is a string, other than the lists that `expressions.packed` has joined."""
    return any(type(value) is str and value and not value.startswith(separator) for value in values)


def _beside(cells: list[Any], sizes: Array) -> list[Any]:
    """Return a value for each transaction, from each holder's one value for all or its list of one for each."""
    if list not in set(map(type, cells)) and (sizes == 1).all():
        return cells
    lists = [cell if type(cell) is list else [cell] * size for cell, size in zip(cells, sizes.tolist(), strict=True)]
    if list(map(len, lists)) != sizes.tolist():
        raise TypeError("A list has another length than the transactions.")
    return list(chain.from_iterable(lists))


def _labelled(tables: list[Transactions], storage: TransactionStorage) -> Transactions:
    """Merge the items of each property, as `plan=pro` or as their bands."""
    renamed = []
    for name, table in zip(storage.properties, tables, strict=True):
        if name in dict(storage.bands):
            items = pa.array(storage.band_names(name), TEXT).take(table.items.cast(pa.int32()))
        else:
            items = pc.binary_replace_slice(table.items, 0, 0, f"{name}=")
        renamed.append(codec.renamed(table, items))
    count = len(tables[0])
    return codec.merge_rows(codec.concatenate(renamed), np.tile(np.arange(count, dtype=np.int32), len(tables)), count)
