"""Cells become transactions. Files, frames, views and samples from the database all pass through here.

A reader gives its cells to `decoded` and puts the result in `TransactionRows`. `finish` then takes all its tables.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

from tspmg_neo4j.graph import codec
from tspmg_neo4j.graph.columns import Column
from tspmg_neo4j.graph.keys import keys_of_parts, number_keys
from tspmg_neo4j.graph.transactions import Transactions
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.reading import validation
from tspmg_neo4j.reading.options import TextOptions
from tspmg_neo4j.runtime.arrays import Array, offsets_of

if TYPE_CHECKING:
    from tspmg_neo4j.reading.spelling import Spelling


class Splitting(NamedTuple):
    """How a string becomes a list of items, and which signs of a wrong reading are refused."""

    separator: str
    check_separator: bool  # items that look like lists
    check_recurrence: bool  # items of which hardly any occurs twice
    stored: bool = False  # the strings are as `codec.encode` writes them


class Cells(NamedTuple):
    """A batch with a transaction in each cell, as a string to split or as a list."""

    values: Column
    has_strings: bool  # whether the user wrote any as a string, so that its separator could be wrong


@dataclass
class TransactionRows:
    """One table, from when its cells are decoded until `finish` has made them transactions."""

    owners: Array  # row → the number of its vertex
    transactions: Transactions  # one for each row. Beside `texts` they have only their times
    keys: Column | None = None
    spelling: Spelling | None = None
    text_options: TextOptions | None = None  # if each row is a text, of which each sentence is a transaction
    texts: Sequence[pa.Array] = ()


def decoded(batches: Iterable[Cells], splitting: Splitting, label: str) -> Transactions:
    """Read batches as they arrive. A message calls them `label`."""
    has_strings = False

    def columns() -> Iterable[Column]:
        nonlocal has_strings
        for batch in batches:
            has_strings |= batch.has_strings
            yield batch.values

    transactions = codec.from_batches(columns(), splitting.separator, stored=splitting.stored)
    if has_strings and splitting.check_separator:
        validation.check_separator(transactions, label)
    if has_strings and splitting.check_recurrence:
        validation.check_items_recur(transactions, label)
    return transactions


def finish(tables: Sequence[TransactionRows], monitor: Monitor) -> None:
    """Split texts into sentences, respell items and number keys.

    The tables are taken together, as their keys are compared with each other and their terms are learnt from all.
    """
    for options in dict.fromkeys(table.text_options for table in tables):
        if options is not None:
            _split_sentences([table for table in tables if table.text_options == options], options, monitor)
    for table in tables:
        if table.spelling:
            table.transactions = table.spelling.items(table.transactions)
        if table.text_options:
            table.transactions = replace(table.transactions, from_text=np.ones(len(table.transactions.items), bool))
    keyed = [table for table in tables if table.keys is not None]
    for table, keys in zip(keyed, number_keys([table.keys for table in keyed]), strict=True):
        table.transactions = replace(table.transactions, keys=keys)
        table.keys = None


def _split_sentences(tables: Sequence[TransactionRows], options: TextOptions, monitor: Monitor) -> None:
    from tspmg_neo4j.reading.text.sentences import sentences_of  # it imports pandas

    first_owners = offsets_of(np.array([table.owners.max(initial=-1) + 1 for table in tables]))
    owners = np.concatenate([first + table.owners for first, table in zip(first_owners, tables, strict=False)])
    rows, items = sentences_of([batch for table in tables for batch in table.texts], options, monitor, owners)
    first_rows = offsets_of(np.array([len(table.owners) for table in tables]))
    stretches = pairwise(np.searchsorted(rows, first_rows))
    for table, first, (start, end) in zip(tables, first_rows, stretches, strict=False):
        own = rows[start:end] - first
        times = table.transactions.times
        table.transactions = replace(codec.from_lists(items[start:end]), times=None if times is None else times[own])
        table.owners = table.owners[own]
        table.texts = ()
        if table.keys is not None:
            table.keys = keys_of_parts(table.keys, own)
