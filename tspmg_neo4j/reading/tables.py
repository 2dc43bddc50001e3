"""A table of edges and a table of transactions become a `Graph`."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j.errors import Option, TspmgError, listed
from tspmg_neo4j.graph import codec
from tspmg_neo4j.graph.build import build_graph
from tspmg_neo4j.graph.columns import TEXT, Coded, as_names, coded_names, is_lists, united
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.graph.transactions import Transactions
from tspmg_neo4j.monitor import Advance, Monitor
from tspmg_neo4j.reading import validation
from tspmg_neo4j.reading.delimited import delimited_table
from tspmg_neo4j.reading.files import file_table, require_file
from tspmg_neo4j.reading.frames import frame_table
from tspmg_neo4j.reading.header import Wanted, find_dialect
from tspmg_neo4j.reading.options import FileOptions, FrameOptions, TextOptions
from tspmg_neo4j.reading.table import Table, fold
from tspmg_neo4j.reading.text import sentences_of

_FEW_NAMES = 10  # a frame this small may have been filtered until no edge meets a transaction


class _Held(NamedTuple):
    """Transactions with their vertices."""

    label: str
    owners: Coded
    transactions: Transactions


def read_frames(edges: Any, transactions: Any, options: FrameOptions, monitor: Monitor) -> GraphData:
    tables = frame_table(edges, "the edges"), frame_table(transactions, "the transactions")
    with monitor.stage("read frames") as advance:
        return _add_edges(
            tables[0], _read_transactions(tables[1], options, monitor, advance), options, advance, _FEW_NAMES
        )


def read_files(edges: Path, transactions: Path, options: FileOptions, monitor: Monitor) -> GraphData:
    def opened(path: Path, wanted: Wanted, option: str, vertices: Any = None) -> AbstractContextManager[Table]:
        def delimited(label: str, first: str, blocks: Iterator[str]) -> Table:
            dialect = find_dialect(label, first, wanted, getattr(options, option), option, vertices)
            return delimited_table(label, first, blocks, dialect)

        return file_table(path, options.encoding, delimited)

    require_file(edges)
    require_file(transactions)
    items = [named] if (named := options.items_column or options.text_column) else ["items", "item"]
    with monitor.stage("read files") as advance:
        with opened(transactions, [[options.vertex_column], items], "transactions_header") as table:
            held = _read_transactions(table, options, monitor, advance)
        ends = [[options.source_column], [options.target_column]]
        with opened(edges, ends, "edges_header", held.owners.names) as table:
            return _add_edges(table, held, options, advance, few=0)


def _read_text(table: Table, column: str, options: FrameOptions, monitor: Monitor, advance: Advance) -> _Held:
    keys, texts = [table.place(options.vertex_column, "vertex_column")], [table.place(column, "text_column")]
    batches = list(_named_rows(table, keys, texts, advance))
    owners = coded_names([batch[0] for batch in batches])
    rows, items = sentences_of(
        [batch[1] for batch in batches], TextOptions.parse({"items": options.text_items}), monitor
    )
    return _Held(table.label, Coded(owners.names, owners.codes[rows]), codec.from_lists(items))


def _read_transactions(table: Table, options: FrameOptions, monitor: Monitor, advance: Advance) -> _Held:
    if options.text_column:
        return _read_text(table, options.text_column, options, monitor, advance)
    items = options.items_column or ("item" if table.has("item") and not table.has("items") else "items")
    is_long = table.has("transaction") and fold(items) not in ("items", "transaction")
    group = options.transaction_column or ("transaction" if is_long else "")
    keys = [table.place(options.vertex_column, "vertex_column")]
    keys += [table.place(group, "transaction_column")] if group else []
    if items == "item" and not (group or options.items_column):
        raise TspmgError(
            f'There is a column "item" in {table.label} but no "transaction". Set ',
            Option("transaction_column"),
            " to the column that groups the rows (the vertex, for one transaction each), or ",
            Option("items_column", "item"),
            " for one a row.",
        )
    is_file = isinstance(options, FileOptions)
    one_item_a_row = group and fold(items) != "items"
    key_batches: list[list[pa.Array]] = [[] for _ in keys]

    def cells() -> Iterator[pa.Array]:
        for *names, column in _named_rows(table, keys, [table.place(items, "items_column")], advance):
            for batches, batch in zip(key_batches, names, strict=True):
                batches.append(batch)
            if one_item_a_row and not is_lists(column):
                yield pa.FixedSizeListArray.from_arrays(column, 1)
            else:
                yield validation.unprinted(column, options.separator) if is_file else column

    transactions = codec.from_batches(cells(), options.separator)
    owners = coded_names(key_batches[0])
    if group:
        pairs = owners.codes.astype(np.int64) << 32 | coded_names(key_batches[1]).codes
        groups = pa.array(pairs).dictionary_encode()
        transactions = codec.merge_rows(transactions, groups.indices.to_numpy(), len(groups.dictionary))
        owners = Coded(owners.names, (groups.dictionary.to_numpy() >> 32).astype(np.int32))
    elif is_file and "separator" not in options.model_fields_set and fold(items) == "items":
        validation.check_separator(transactions, table.label)
    return _Held(table.label, owners, transactions)


def _add_edges(table: Table, held: _Held, options: FrameOptions, advance: Advance, few: int) -> GraphData:
    ends = [table.place(options.source_column, "source_column"), table.place(options.target_column, "target_column")]
    batches = list(_named_rows(table, ends, [], advance))
    with ThreadPoolExecutor(2) as pool:
        coded = list(pool.map(lambda end: coded_names([batch[end] for batch in batches]), (0, 1)))
    batches.clear()
    names, (owners, sources, targets) = united([held.owners, *coded])
    in_edges = np.zeros(len(names), bool)
    in_edges[sources] = in_edges[targets] = True
    in_transactions = np.arange(len(names)) < len(held.owners.names)
    validation.check_names_meet(names, in_edges, in_transactions, (table.label, held.label), few)
    return build_graph(names, [(sources, targets)], [(owners, held.transactions)], options.orientation)


def _named_rows(table: Table, keys: list[int], others: list[int], advance: Advance) -> Iterator[Sequence[pa.Array]]:
    """Yield batches of the columns `keys`, as names, and `others`. Drops empty rows, and refuses half-empty ones."""
    rows_before = 0
    for batch in table.read(keys + others):
        names = [
            key if pa.types.is_integer(key.type) and not key.null_count else as_names(key) for key in batch[: len(keys)]
        ]
        columns = names + batch[len(keys) :]
        gaps = {place: pc.equal(key, "") for place, key in zip(keys, names, strict=True) if key.type == TEXT}
        gaps = {place: gap for place, gap in gaps.items() if gap.true_count}
        for place, gap in gaps.items():
            for column in columns:
                cells = column.filter(gap)
                filled = pc.list_value_length(cells) if is_lists(cells) else pc.binary_length(as_names(cells))
                if (at := pc.index(pc.greater(filled, 0), True).as_py()) >= 0:
                    raise TspmgError(
                        f"Row {rows_before + pc.indices_nonzero(gap)[at].as_py() + 1} of the data in {table.label} has "
                        f'{listed([cells[at]])} but nothing under "{table.columns[place]}". '
                        "Fill it in, or remove the row."
                    )
        yield [column.filter(pc.invert(gap)) for column in columns] if gaps else columns
        rows_before += len(batch[0])
        advance(len(batch[0]))
