"""Tables of transactions become arrays: the items, and each transaction's vertex, key and time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pyarrow as pa

from tspmg_neo4j.errors import Option, TspmgError, listed
from tspmg_neo4j.graph import codec
from tspmg_neo4j.graph.columns import TEXT, Coded, Column, as_names, as_text, coded_names, is_lists, united
from tspmg_neo4j.graph.keys import keys_of_parts, number_keys
from tspmg_neo4j.graph.transactions import NO_TIME, Transactions
from tspmg_neo4j.monitor import Advance, Monitor
from tspmg_neo4j.reading import validation
from tspmg_neo4j.reading.formats.table import ColumnRequest, Table, TableSource, fold
from tspmg_neo4j.reading.options import FrameOptions
from tspmg_neo4j.reading.spelling import Spelling
from tspmg_neo4j.reading.text.sentences import sentences_of
from tspmg_neo4j.reading.times import is_temporal, read_times
from tspmg_neo4j.runtime.arrays import Array, Ids, offsets_of

_NAMES = ("vertex_column", "transaction_column")  # no row may leave these empty
_OPTIONAL = {"transaction_key_column": "transaction_key", "time_column": "time"}


@dataclass
class Held:
    """One table, from when its rows are read until they are transactions."""

    label: str
    owners: Coded
    transactions: Transactions
    columns: dict[str, list[pa.Array]]  # option → the batches of its column
    unmet: dict[str, Table]  # option → a table that lacks its column
    keys: Column | None = None

    def take_edges(self) -> Iterator[list[pa.Array]]:
        """Yield the sources and targets that the rows name."""
        return map(list, zip(*(self.columns.pop(end, []) for end in ("source_column", "target_column")), strict=True))


def read_held(
    sources: Sequence[TableSource], options: FrameOptions, monitor: Monitor, advance: Advance, *, with_targets: bool
) -> list[Held]:
    """Read tables together, as their keys are compared with each other and their phrases are learnt from all."""
    spelling = Spelling(options.fold_case, options.synonyms, getattr(options, "encoding", None))
    tables = [_rows(source, options, advance, with_targets) for source in sources]
    for option in _OPTIONAL:
        if (name := getattr(options, option)) and all(option in held.unmet for held in tables):
            tables[0].unmet[option].field(name, option)  # refuses it
    if options.text_column:
        _split_sentences(tables, options, monitor)
    for held in tables:
        held.transactions = spelling.items(held.transactions)
        if options.text_column:
            held.transactions = replace(held.transactions, from_text=np.ones(len(held.transactions.items), bool))
        if options.fold_case:
            names, (codes,) = united([Coded(spelling.names(held.owners.names), held.owners.codes)])
            held.owners = Coded(names, codes)
    keyed = [held for held in tables if held.keys is not None]
    for held, keys in zip(keyed, number_keys([held.keys for held in keyed]), strict=True):
        held.transactions = replace(held.transactions, keys=keys)
    for held in tables:
        if "transaction_column" in held.columns:
            _merge_rows(held)
    return tables


def _rows(source: TableSource, options: FrameOptions, advance: Advance, with_targets: bool) -> Held:
    """Read one transaction from each row. A text stays in `columns`, and its row has no items yet."""
    content = "text_column" if options.text_column else "items_column"
    ends = {"source_column": options.source_column} if "source_column" in options.model_fields_set else {}
    ends = {**ends, "target_column": options.target_column} if with_targets else {}
    wanted = {option: [name] for option, name in ({"vertex_column": options.vertex_column} | ends).items()}
    wanted[content] = [name] if (name := getattr(options, content)) else ["items", "item"]
    columns: dict[str, list[pa.Array]] = defaultdict(list)
    unmet: dict[str, Table] = {}
    is_split = False

    def cells() -> Iterator[pa.Array]:
        nonlocal is_split
        for part in source.parts:
            with part(ColumnRequest(wanted)) as table:
                chosen = _columns(table, options, ends)
                unmet.update({option: table for option in _OPTIONAL if option not in chosen})
                fields, names = (
                    [table.field(name, option) for option, name in chosen.items()],
                    len(chosen.keys() & _NAMES),
                )
                if "time_column" in chosen and not options.time_column:
                    fields[-1] = fields[-1]._replace(only=is_temporal)
                is_long = "transaction_column" in chosen and fold(chosen["items_column"]) != "items"
                for batch in table.rows(fields[:names], fields[names:], advance):
                    own = dict(zip(chosen, batch, strict=True))
                    items = own.pop("items_column", pa.nulls(len(batch[0])))
                    if with_targets:
                        own["source_column"] = as_names(own.get("source_column", batch[0]))
                    for option in {*own, *_OPTIONAL}:
                        columns[option].append(own.get(option, pa.nulls(len(items))))
                    is_split |= not (is_long or is_lists(items))
                    yield pa.FixedSizeListArray.from_arrays(items, 1) if is_long and not is_lists(items) else items

    transactions = codec.from_batches(cells(), options.separator)
    if sum(map(len, columns.get("transaction_column", []))) not in (0, len(transactions)):
        raise TspmgError(f'Only some of {source.label} have a column "transaction". Give them all the same form.')
    if is_split and "separator" not in options.model_fields_set:
        validation.check_separator(transactions, source.label)
    if is_split and options.check_input:
        validation.check_items_recur(transactions, source.label)
    times, keys = (_joined(columns.pop(option, [])) for option in ("time_column", "transaction_key_column"))
    if times is not None:
        label = f'the column "{options.time_column or "time"}" of {source.label}'
        transactions = replace(transactions, times=read_times(times, label, options.time_format))
    return Held(source.label, coded_names(columns.pop("vertex_column", [])), transactions, columns, unmet, keys)


def _columns(table: Table, options: FrameOptions, ends: dict[str, str]) -> dict[str, str]:
    """Return the name of each column to read, by its option. Those of `_NAMES` come first, and the time last."""
    chosen = {"vertex_column": options.vertex_column}
    items = options.items_column or ("item" if table.has("item") and not table.has("items") else "items")
    if options.text_column:
        chosen["text_column"] = options.text_column
    elif options.transaction_column or (table.has("transaction") and fold(items) not in ("items", "transaction")):
        chosen |= {"transaction_column": options.transaction_column or "transaction", "items_column": items}
    elif items == "item" and not options.items_column:
        raise TspmgError(
            f'There is a column "item" in {table.label} but no "transaction". Set ',
            Option("transaction_column"),
            " to the column that groups the rows (the vertex, for one transaction each), or ",
            Option("items_column", "item"),
            " for one a row.",
        )
    else:
        chosen["items_column"] = items
    # Rows that are merged may well differ in a column that nobody asked for.
    defaults = {} if "transaction_column" in chosen else _OPTIONAL
    optional = {option: getattr(options, option) or defaults.get(option) for option in _OPTIONAL}
    return chosen | ends | {option: name for option, name in optional.items() if name and table.has(name)}


def _joined(batches: list[pa.Array]) -> Column | None:
    """Return batches as one column, which is text if they differ in type, or `None` if it is empty."""
    types = {batch.type for batch in batches if batch.null_count < len(batch)}
    if len(types) > 1:
        return pa.chunked_array(map(as_text, batches), TEXT)
    for kind in types:
        return pa.chunked_array([batch if batch.type == kind else pa.nulls(len(batch), kind) for batch in batches])
    return None


def _split_sentences(tables: list[Held], options: FrameOptions, monitor: Monitor) -> None:
    texts = [batch for held in tables for batch in held.columns.pop("text_column", [])]
    starts = offsets_of(np.array([len(held.owners.names) for held in tables]))
    owners = np.concatenate([start + held.owners.codes for start, held in zip(starts, tables, strict=False)])
    rows, items = sentences_of(texts, options.text_options, monitor, owners)
    firsts = offsets_of(np.array([len(held.transactions) for held in tables]))
    for held, first, (start, end) in zip(tables, firsts, pairwise(np.searchsorted(rows, firsts)), strict=False):
        own, times = rows[start:end] - first, held.transactions.times
        held.transactions = replace(codec.from_lists(items[start:end]), times=None if times is None else times[own])
        held.owners = Coded(held.owners.names, held.owners.codes[own])
        held.keys = None if held.keys is None else keys_of_parts(held.keys, own)


def _merge_rows(held: Held) -> None:
    """Make one transaction of the rows that agree in their vertex and their group."""
    rows, groups = held.transactions, coded_names(held.columns.pop("transaction_column"))
    pairs = pa.array(held.owners.codes.astype(np.int64) << 32 | groups.codes).dictionary_encode()
    merged: Ids = pairs.indices.to_numpy()

    def agreed(values: Array | None, missing: int, what: str) -> Array | None:
        if values is None:
            return None
        own = np.full(len(pairs.dictionary), missing, values.dtype)
        np.maximum.at(own, merged, values)
        for at in np.flatnonzero((values != missing) & (values != own[merged]))[:1]:
            group, vertex = (listed([column.names[column.codes[at]]]) for column in (groups, held.owners))
            raise TspmgError(
                f"The rows of the transaction {group} of {vertex} in {held.label} differ in their {what}. "
                "A transaction has only one: correct them, or choose another ",
                Option("transaction_column"),
                ".",
            )
        return own

    keys, times = agreed(rows.keys, -1, "key"), agreed(rows.times, NO_TIME, "time")
    held.transactions = replace(codec.merge_rows(rows, merged, len(pairs.dictionary)), keys=keys, times=times)
    held.owners = Coded(held.owners.names, (pairs.dictionary.to_numpy() >> 32).astype(np.int32))
