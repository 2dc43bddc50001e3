"""Turn the values that Cypher returns for transactions into arrays."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j.database.describing.checks import VertexError
from tspmg_neo4j.database.describing.expressions import BETWEEN_STRINGS
from tspmg_neo4j.database.describing.transaction_cypher import Contents
from tspmg_neo4j.errors import Option, TspmgError
from tspmg_neo4j.graph import codec
from tspmg_neo4j.graph.columns import TEXT, whole
from tspmg_neo4j.graph.keys import keys_of_parts, number_keys
from tspmg_neo4j.graph.transactions import NO_TIME, Transactions
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.reading.validation import check_separator
from tspmg_neo4j.runtime.arrays import Array, entry_rows, offsets_of

LISTS = pa.large_list(TEXT)


class Cells(NamedTuple):
    """What one query returned, with an entry for each transaction, or for each text."""

    owners: Array
    values: list[pa.Array]  # for each property, strings to split or lists of items
    keys: pa.Array | None = None
    times: "Times | None" = None
    written: tuple[bool, ...] = ()  # for each property, whether the user wrote any as a string

    @property
    def bytes(self) -> int:
        return self.owners.nbytes + sum(column.nbytes for column in (*self.values, self.keys) if column is not None)


class Times(NamedTuple):
    instants: Array  # those that Neo4j keeps as times, else `NO_TIME`
    written: pa.Array  # the others, else ""


@dataclass
class Held:
    """Transactions and their owners. In the form `text` these are still texts, until `finish` has split them."""

    contents: Contents
    owners: Array
    transactions: Transactions
    keys: pa.Array | None
    texts: pa.Array | None


def cells_of(contents: Contents, owners: Array, values: list[list[Any]], extras: dict[str, list[Any]]) -> Cells:
    """Read the answer to `Contents.cells` and `extras`, which may also have the ids of the `holders`.

    Raises `TypeError` if a value does not meet the `demands`.
    """
    holders = pa.array(extras["holders"], TEXT) if "holders" in extras else None
    if contents.form == "items":
        columns, sizes = [to_array(column, contents.separator) for column in values], np.ones(len(owners), np.int64)
    else:
        lists = _mixed(values[0], lambda strings: pc.split_pattern(strings, BETWEEN_STRINGS).cast(LISTS), split=True)
        columns, sizes = [lists.flatten()], pc.list_value_length(lists).to_numpy()
        owners, holders = np.repeat(owners, sizes), holders and keys_of_parts(holders, entry_rows(sizes))
    keys = holders
    if "keys" in extras:
        keys = pa.array(_beside(extras["keys"], sizes), TEXT)
        keys = pc.if_else(pc.equal(keys, ""), holders, keys) if holders else keys
    times = to_times(_beside(extras["times"], sizes)) if "times" in extras else None
    return Cells(owners, columns, keys, times, tuple(any_written(column, contents.separator) for column in values))


def gather(contents: Contents, pages: Iterable[Cells], check: bool = False) -> Held:
    """Decode pages as they arrive, so that their text need not all be held at once. `check` the separator, if asked."""
    kept: list[Cells] = []

    def first_property() -> Iterator[pa.Array]:
        for page in pages:
            kept.append(page._replace(values=page.values[1:]))
            yield page.values[0]

    texts = joined_text(first_property()) if contents.form == "text" else None
    columns = [first_property() if texts is None else iter(())]
    columns += [map(itemgetter(at), (page.values for page in kept)) for at in range(len(contents.properties) - 1)]
    tables = [codec.from_batches(column, contents.separator, stored=contents.is_stored_form) for column in columns]
    for at, (name, table) in enumerate(zip(contents.properties, tables, strict=True)):
        if check and not contents.is_separator_given and any(page.written[at] for page in kept):
            _check_separator(table, f'the property "{name}"')
    transactions = _respelt(_renamed(tables, contents) if contents.named or contents.bands else tables[0], contents)
    times = [page.times for page in kept if page.times]
    if times:
        label = f'the property "{contents.time_property}"'
        transactions = replace(transactions, times=read_times(times, label, contents.time_format))
    keys = [page.keys for page in kept if page.keys is not None]
    return Held(
        contents, joined(page.owners for page in kept), transactions, joined_text(keys) if keys else None, texts
    )


def finish(tables: Sequence[Held], monitor: Monitor) -> None:
    """Split texts, with phrases that are learnt from all the tables, and number the keys of all alike."""
    texts = {id(held): (held.contents.text_items, held.contents.language, held.contents.stop_words) for held in tables}
    for alike in dict.fromkeys(texts[id(held)] for held in tables if held.texts is not None):
        _split([held for held in tables if held.texts is not None and texts[id(held)] == alike], monitor)
    keyed = [held for held in tables if held.keys is not None]
    for held, keys in zip(keyed, number_keys([held.keys for held in keyed]) if keyed else (), strict=True):
        held.transactions, held.keys = replace(held.transactions, keys=keys), None


def to_array(values: Sequence[Any], separator: str) -> pa.Array:
    """Return strings if all values are strings, else lists of strings. Raise `TypeError` if some are neither."""
    return _mixed(values, lambda strings: as_lists(strings, separator), split=False)


def as_lists(values: pa.Array, separator: str) -> pa.LargeListArray:
    return codec.split(values, separator).cast(LISTS)


def any_written(values: Sequence[Any], separator: str) -> bool:
    """Whether some value is a string, other than the lists that `expressions.packed` has joined."""
    return any(type(value) is str and value and not value.startswith(separator) for value in values)


def to_times(values: Sequence[Any]) -> Times:
    """Read values of `expressions.time`. Raise `TypeError` if some are none."""
    kinds = {*map(type, values)}
    if not kinds <= {int, str}:
        raise TypeError(kinds)
    if kinds == {str}:
        return Times(np.full(len(values), NO_TIME), pa.array(values, TEXT))
    instants = np.array([value if type(value) is int else NO_TIME for value in values], np.int64)
    return Times(instants, pa.array([value if type(value) is str else "" for value in values], TEXT))


def read_times(pages: Sequence[Times], label: str, time_format: str | None) -> Array | None:
    """Return the times of all pages in microseconds, or `None` if there is none."""
    times, written = joined(page.instants for page in pages), joined_text(page.written for page in pages)
    if pc.any(pc.not_equal(written, "")).as_py():
        from tspmg_neo4j.reading import times as reading  # this imports pandas

        try:
            times = np.maximum(times, reading.read_times(written, label, time_format))
        except TspmgError as error:
            anonymous = TspmgError(f"Some values of {label} cannot be read as times. Try ", Option("time_format"), ".")
            raise VertexError(*error.args, anonymous=anonymous) from None
    return times if (times != NO_TIME).any() else None


def joined(arrays: Iterable[Array]) -> Array:
    return np.concatenate([np.zeros(0, np.int32), *arrays])


def joined_text(columns: Iterable[pa.Array]) -> pa.Array:
    return whole(pa.chunked_array([*columns], TEXT))


def _mixed(values: Sequence[Any], to_lists: Callable[[pa.Array], pa.Array], split: bool) -> pa.Array:
    """Read strings and lists of strings as lists. Strings alone stay strings, unless they are to be `split`."""
    kinds = set(map(type, values))
    if kinds <= {str}:
        return to_lists(pa.array(values, TEXT)) if split else pa.array(values, TEXT)
    if kinds == {list}:
        return pa.array(values, LISTS)
    if kinds != {str, list}:
        raise TypeError(kinds)
    is_list = np.array([isinstance(value, list) for value in values])
    order = np.argsort(is_list, kind="stable")
    ordered, strings = [values[at] for at in order], len(values) - is_list.sum()
    parts = [to_lists(pa.array(ordered[:strings], TEXT)), pa.array(ordered[strings:], LISTS)]
    return pa.concat_arrays(parts).take(np.argsort(order))


def _beside(cells: list[Any], sizes: Array) -> list[Any]:
    """Return a value for each transaction, from each holder's one value for all or its list of one for each."""
    if list not in {*map(type, cells)} and (sizes == 1).all():
        return cells
    lists = [cell if type(cell) is list else [cell] * size for cell, size in zip(cells, sizes.tolist(), strict=True)]
    if [*map(len, lists)] != sizes.tolist():
        raise TypeError("A list has another length than the transactions.")
    return [*chain.from_iterable(lists)]


def _renamed(tables: list[Transactions], contents: Contents) -> Transactions:
    """Merge the items of each property, as `plan=pro` or as their bands."""
    renamed = []
    for name, table in zip(contents.properties, tables, strict=True):
        if name in dict(contents.bands):
            items = pa.array(contents.band_names(name), TEXT).take(table.items.cast(pa.int32()))
        else:
            items = pc.binary_replace_slice(table.items, 0, 0, f"{name}=")
        renamed.append(codec.renamed(table, items))
    count = len(tables[0])
    return codec.merge_rows(codec.concatenate(renamed), np.tile(np.arange(count, dtype=np.int32), len(tables)), count)


def _respelt(transactions: Transactions, contents: Contents) -> Transactions:
    if not (contents.fold_case or contents.synonyms):
        return transactions
    from tspmg_neo4j.reading.spelling import Spelling

    synonyms = contents.synonyms
    return Spelling(contents.fold_case, synonyms if isinstance(synonyms, Path) else dict(synonyms)).items(transactions)


def _check_separator(transactions: Transactions, label: str) -> None:
    try:
        check_separator(transactions, label)
    except TspmgError as error:
        anonymous = TspmgError(
            f'The items in {label} are not joined by "|", but look like lists. Set ', *error.args[1:]
        )
        raise VertexError(*error.args, anonymous=anonymous) from None


def _split(tables: list[Held], monitor: Monitor) -> None:
    from tspmg_neo4j.reading.options import TextOptions
    from tspmg_neo4j.reading.text.sentences import sentences_of

    like = tables[0].contents
    options = TextOptions.parse({"items": like.text_items, "language": like.language, "stop_words": like.stop_words})
    rows, items = sentences_of([held.texts for held in tables], options, monitor)
    firsts = offsets_of(np.array([len(held.owners) for held in tables]))
    for held, first, (start, end) in zip(tables, firsts, pairwise(np.searchsorted(rows, firsts)), strict=False):
        own, times = rows[start:end] - first, held.transactions.times
        sentences = _respelt(codec.from_lists(items[start:end]), held.contents)
        held.transactions = replace(sentences, times=None if times is None else times[own])
        held.owners, held.keys, held.texts = held.owners[own], held.keys and keys_of_parts(held.keys, own), None
