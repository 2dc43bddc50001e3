"""Tables of transactions become arrays: the items, and each transaction's vertex, key and time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from tspmg_neo4j.errors import Option, TspmgError, listed
from tspmg_neo4j.graph import codec
from tspmg_neo4j.graph.columns import TEXT, Coded, Column, as_text, coded_names, is_lists, united
from tspmg_neo4j.graph.edges import pair_keys
from tspmg_neo4j.graph.transactions import NO_TIME, Transactions
from tspmg_neo4j.monitor import Advance, Monitor
from tspmg_neo4j.reading import pipeline
from tspmg_neo4j.reading.formats.table import ColumnRequest, Table, TableSource, fold
from tspmg_neo4j.reading.options import FrameOptions
from tspmg_neo4j.reading.spelling import Spelling
from tspmg_neo4j.reading.times import is_temporal, read_times
from tspmg_neo4j.runtime.arrays import Array, Ids

_NAMES = ("vertex_column", "transaction_column")  # no row may leave these empty
_OPTIONAL = {"transaction_key_column": "transaction_key", "time_column": "time"}


def read_transactions(
    sources: Sequence[TableSource], options: FrameOptions, monitor: Monitor, advance: Advance
) -> list["TransactionTable"]:
    """Read all the tables of a graph."""
    spelling = Spelling(options.fold_case, options.synonyms, getattr(options, "encoding", None))
    tables = [TransactionTable(source, options, spelling, advance) for source in sources]
    for option in _OPTIONAL:
        name = getattr(options, option)
        if name and all(option in table.lacking for table in tables):
            tables[0].lacking[option].field(name, option)  # refuses it
    pipeline.finish([table.rows for table in tables], monitor)
    for table in tables:
        if options.fold_case:
            table.respell_vertices(spelling)
        table.merge_rows()
    return tables


class TransactionTable:
    """A table with a transaction in each row, or in each group of rows."""

    def __init__(self, source: TableSource, options: FrameOptions, spelling: Spelling, advance: Advance) -> None:
        self.label = source.label
        self.lacking: dict[str, Table] = {}  # option → a part of the table that lacks its column
        self._options = options
        self._columns: dict[str, list[pa.Array]] = defaultdict(list)  # option → the batches of its column
        splitting = pipeline.Splitting(
            options.separator,
            check_separator="separator" not in options.model_fields_set,
            check_recurrence=options.check_input,
        )
        transactions = pipeline.decoded(self._cells(source, advance), splitting, self.label)
        if sum(map(len, self._columns.get("transaction_column", []))) not in (0, len(transactions)):
            raise TspmgError(f'Only some of {self.label} have a column "transaction". Give them all the same form.')
        times = _joined(self._columns.pop("time_column", []))
        if times is not None:
            label = f'the column "{options.time_column or "time"}" of {self.label}'
            transactions = replace(transactions, times=read_times(times, label, options.time_format))
        self._vertices, owners = coded_names(self._columns.pop("vertex_column", []))
        self.rows = pipeline.TransactionRows(
            owners,
            transactions,
            keys=_joined(self._columns.pop("transaction_key_column", [])),
            spelling=spelling,
            text_options=options.text_options if options.text_column else None,
            texts=self._columns.pop("text_column", []),
        )

    @property
    def owners(self) -> Coded:
        return Coded(self._vertices, self.rows.owners)

    @property
    def transactions(self) -> Transactions:
        return self.rows.transactions

    def respell_vertices(self, spelling: Spelling) -> None:
        self._vertices, [self.rows.owners] = united([Coded(spelling.names(self._vertices), self.rows.owners)])

    def merge_rows(self) -> None:
        """Make one transaction of the rows that agree in their vertex and their group, if they have groups."""
        if "transaction_column" not in self._columns:
            return
        groups = coded_names(self._columns.pop("transaction_column"))
        pairs = pa.array(pair_keys(self.rows.owners, groups.codes)).dictionary_encode()
        merged: Ids = pairs.indices.to_numpy()
        count = len(pairs.dictionary)

        def agreed(values: Array | None, missing: int, what: str) -> Array | None:
            if values is None:
                return None
            own = np.full(count, missing, values.dtype)
            np.maximum.at(own, merged, values)
            differing = np.flatnonzero((values != missing) & (values != own[merged]))
            if len(differing):
                group = groups.names[groups.codes[differing[0]]]
                vertex = self._vertices[self.rows.owners[differing[0]]]
                raise TspmgError(
                    f"The rows of the transaction {listed([group])} of {listed([vertex])} in {self.label} differ in "
                    f"their {what}. A transaction has only one: correct them, or choose another ",
                    Option("transaction_column"),
                    ".",
                )
            return own

        keys = agreed(self.transactions.keys, -1, "key")
        times = agreed(self.transactions.times, NO_TIME, "time")
        self.rows.transactions = replace(codec.merge_rows(self.transactions, merged, count), keys=keys, times=times)
        self.rows.owners = (pairs.dictionary.to_numpy() >> 32).astype(np.int32)

    def _cells(self, source: TableSource, advance: Advance) -> Iterator[pipeline.Cells]:
        """Yield the items of each batch of rows, and keep its other columns. A row with a text has no items yet."""
        options = self._options
        for part in source.parts:
            with part(ColumnRequest(self._wanted())) as table:
                chosen = self._chosen(table)
                self.lacking |= {option: table for option in _OPTIONAL if option not in chosen}
                fields = [table.field(name, option) for option, name in chosen.items()]
                if "time_column" in chosen and not options.time_column:
                    fields[-1] = fields[-1]._replace(only=is_temporal)
                names = len(chosen.keys() & _NAMES)
                is_long = "transaction_column" in chosen and fold(chosen["items_column"]) != "items"
                for batch in table.rows(fields[:names], fields[names:], advance):
                    columns = dict(zip(chosen, batch, strict=True))
                    nothing = pa.nulls(len(batch[0]))
                    items = columns.pop("items_column", nothing)
                    for option in {*columns, *_OPTIONAL}:
                        self._columns[option].append(columns.get(option, nothing))
                    if is_long and not is_lists(items):
                        items = pa.FixedSizeListArray.from_arrays(items, 1)
                    yield pipeline.Cells(items, has_strings=not is_lists(items))

    def _wanted(self) -> dict[str, list[str]]:
        """Return, by option, the names under which each necessary column may stand."""
        options = self._options
        wanted = {"vertex_column": [options.vertex_column]}
        if options.text_column:
            wanted["text_column"] = [options.text_column]
        else:
            wanted["items_column"] = [options.items_column] if options.items_column else ["items", "item"]
        return wanted

    def _chosen(self, table: Table) -> dict[str, str]:
        """Return the name of each column to read, by its option. Those of `_NAMES` come first, and the time last."""
        options = self._options
        chosen = {"vertex_column": options.vertex_column} | _item_columns(table, options)
        for option, default in _OPTIONAL.items():
            name = getattr(options, option)
            if not name and "transaction_column" not in chosen:  # merged rows may well differ in such a column
                name = default
            if name and table.has(name):
                chosen[option] = name
        return chosen


def _item_columns(table: Table, options: FrameOptions) -> dict[str, str]:
    if options.text_column:
        return {"text_column": options.text_column}
    usual = "item" if table.has("item") and not table.has("items") else "items"
    items = options.items_column or usual
    if options.transaction_column or (table.has("transaction") and fold(items) not in ("items", "transaction")):
        return {"transaction_column": options.transaction_column or "transaction", "items_column": items}
    if items == "item" and not options.items_column:
        raise TspmgError(
            f'There is a column "item" in {table.label} but no "transaction". Set ',
            Option("transaction_column"),
            " to the column that groups the rows (the vertex, for one transaction each), or ",
            Option("items_column", "item"),
            " for one a row.",
        )
    return {"items_column": items}


def _joined(batches: list[pa.Array]) -> Column | None:
    """Return batches as one column, which is text if they differ in type, or `None` if it is empty."""
    types = {batch.type for batch in batches if batch.null_count < len(batch)}
    if not types:
        return None
    if len(types) > 1:
        return pa.chunked_array(map(as_text, batches), TEXT)
    [kind] = types
    return pa.chunked_array([batch if batch.type == kind else pa.nulls(len(batch), kind) for batch in batches])
