"""Rows of integers as keys, in Arrow's hash tables."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j.runtime.arrays import Array, Ids


def find_rows(wanted: Ids, among: Ids) -> Array:
    """Return the first place in `among` of each row of `wanted`, or -1."""
    return pc.index_in(_keys(wanted), value_set=_keys(among)).fill_null(-1).to_numpy()


def distinct_rows(rows: Ids) -> tuple[Array, Array]:
    """Return the place of one copy of each distinct row, and for every row which of those it equals."""
    encoded = pc.dictionary_encode(_keys(rows))
    groups = encoded.indices.to_numpy()
    places = np.empty(len(encoded.dictionary), np.int64)
    places[groups] = np.arange(len(rows))
    return places, groups


def _keys(rows: Ids) -> pa.Array:
    data = pa.py_buffer(np.ascontiguousarray(rows, np.int32).ravel())
    return pa.Array.from_buffers(pa.binary(4 * rows.shape[1]), len(rows), [None, data])
