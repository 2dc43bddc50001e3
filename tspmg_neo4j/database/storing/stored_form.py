"""A graph's transactions as `load` stores them: for each vertex, parallel lists of strings."""

from hashlib import blake2b
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j.database.describing.view_cypher import DEFAULT_PROPERTY, KEYS_PROPERTY, TIMES_PROPERTY
from tspmg_neo4j.graph import codec
from tspmg_neo4j.graph.columns import TEXT
from tspmg_neo4j.graph.data import GraphData
from tspmg_neo4j.graph.hierarchy import without_ancestors
from tspmg_neo4j.graph.transactions import NO_TIME
from tspmg_neo4j.runtime.arrays import Array, Mask, offsets_of

PROPERTIES = (DEFAULT_PROPERTY, TIMES_PROPERTY, KEYS_PROPERTY)

NodeLists = list[Any]  # for each of `PROPERTIES`: a list of strings, [] if nothing, or None if something else


class StoredForm:
    """`lists` has the transactions, and their times and keys if the graph has any. `scope` says where they go."""

    def __init__(self, graph: GraphData, scope: str) -> None:
        table = without_ancestors(graph.transactions)
        (offsets,) = graph.transaction_offsets
        columns = {DEFAULT_PROPERTY: codec.encode(table)}
        if table.times is not None and (table.times != NO_TIME).any():
            columns[TIMES_PROPERTY] = _iso(table.times)
        if table.keys is not None:
            columns[KEYS_PROPERTY] = _key_names(table.keys, [graph.names.take(graph.owners), *columns.values()], scope)
        self.lists = {name: pa.LargeListArray.from_arrays(offsets, column) for name, column in columns.items()}
        sizes: Any = sum(pc.binary_length(column).to_numpy() + 8 for column in columns.values())
        self.bulk = np.diff(offsets_of(sizes)[offsets])  # vertex → about how many bytes it has

    def of(self, vertices: Array) -> dict[str, list[list[str]]]:
        return {name: lists.take(vertices).to_pylist() for name, lists in self.lists.items()}

    def equals(self, vertices: Array, theirs: list[NodeLists]) -> Mask:
        """Tell which vertices have these transactions, with their times and keys. Order and spacing do not matter."""
        own = self.of(vertices)
        columns = [own.get(name) or [[]] * len(vertices) for name in PROPERTIES]
        ours = [list(lists) for lists in zip(*columns, strict=True)]
        equal = np.array([one == other for one, other in zip(ours, theirs, strict=True)], bool)
        doubtful = [at for at in np.flatnonzero(~equal) if None not in theirs[at]]
        strings = pa.array([*chain.from_iterable(theirs[at][0] for at in doubtful)], TEXT)
        tidy = iter(codec.encode(codec.decode(strings)).to_pylist())
        for at in doubtful:
            transactions, *beside = theirs[at]
            equal[at] = _rows(*ours[at]) == _rows([*islice(tidy, len(transactions))], *beside)
        return equal


def _rows(transactions: list[str], *beside: list[str]) -> list[tuple[str, ...]] | None:
    columns = [column or [""] * len(transactions) for column in beside]
    parallel = all(len(column) == len(transactions) for column in columns)
    return sorted(zip(transactions, *columns, strict=True)) if parallel else None


def _iso(times: Array) -> pa.Array:
    texts = pc.strftime(pa.array(times, pa.timestamp("us"), mask=times == NO_TIME), "%Y-%m-%dT%H:%M:%SZ")
    return pc.replace_substring(texts, ".000000", "").fill_null("").cast(TEXT)


def _key_names(keys: Array, columns: list[pa.Array], scope: str) -> pa.Array:
    """Name each key by a hash of its transactions and their vertices.

    A graph's numbers would collide with those of another load. These names do not, and yet they are the same whenever
    the same transactions are loaded, in any order and in any company.
    """
    keyed = np.flatnonzero(keys >= 0)
    rows = pc.binary_join_element_wise(*(column.take(keyed) for column in columns), pa.scalar("\0", TEXT))
    salt = blake2b(scope.encode(), digest_size=16).digest()
    digests = b"".join(blake2b(row.encode(), digest_size=8, salt=salt).digest() for row in rows.to_pylist())
    sums = np.zeros(keys.max() + 1, np.uint64)
    np.add.at(sums, keys[keyed], np.frombuffer(digests, "<u8"))
    order = np.argsort(sums)  # two keys can have the same of everything, and then take neighbouring names
    sums[order] += (np.arange(len(sums)) - np.searchsorted(sums[order], sums[order])).astype(np.uint64)
    return pa.array(["", *(f"{name:016x}" for name in sums.tolist())], TEXT).take(keys + 1)
