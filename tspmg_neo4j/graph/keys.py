"""The keys by which a transaction is known wherever it stands."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j.graph.columns import TEXT, Column, as_names, coded_names
from tspmg_neo4j.runtime.arrays import Array, Ids, offsets_of


def number_keys(columns: Sequence[Column]) -> list[Ids]:
    """Number the keys of several tables alike, with -1 for a missing one.

    Keys are compared as names are. The numbers follow their order by length and then by text, so the order of the rows
    does not matter, and integers sort alike as numbers and as text.
    """
    names, codes = coded_names([pa.array([""], TEXT), *map(as_names, columns)])
    table = pa.table({"length": pc.binary_length(names), "text": names})
    order = pc.sort_indices(table, [("length", "ascending"), ("text", "ascending")]).to_numpy()
    ranks = np.argsort(order).astype(np.int32) - 1  # the empty key comes first
    numbers = ranks[codes[1:]]
    bounds = offsets_of(np.array([len(column) for column in columns], np.int64))
    return [numbers[start:end] for start, end in pairwise(bounds)]


def keys_of_parts(keys: Column, rows: Array) -> pa.LargeStringArray:
    """Return keys for the strings or sentences that were cut from `rows`, which ascend: the row's key and an index."""
    own = as_names(keys).take(rows)
    indices = pa.array(np.arange(len(rows)) - np.searchsorted(rows, rows)).cast(TEXT)
    return pc.if_else(pc.equal(own, ""), own, pc.binary_join_element_wise(own, indices, pa.scalar("\0", TEXT)))
