"""The cells of a column, as Python, pandas or Arrow hold them, become an Arrow array."""

import ast
import json
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import pandas as pd
import pyarrow as pa

from tspmg_neo4j.errors import TspmgError, listed
from tspmg_neo4j.graph.columns import TEXT, is_lists, lost_digits, whole
from tspmg_neo4j.reading.times import is_temporal

_SLICE_ROWS = 4096  # records are large as Python objects


def from_cells(cells: Any, label: str, column: str) -> pa.Array:
    """Return a column as an Arrow array. One that mixes types becomes text, in which a collection is a JSON array."""
    try:
        array = _array(cells)
    except (TypeError, UnicodeError) as error:
        raise TspmgError(f'A value under "{column}" in {label} is neither text nor a number: {error}.') from error
    kind = array.type.value_type if is_lists(array) else array.type
    if pa.types.is_struct(kind):
        names = listed(f"{column}.{field.name}" for field in kind)
        raise TspmgError(f'The column "{column}" in {label} holds records. Name one of their fields: {names}.')
    return array


def nested(cells: Any, path: Sequence[str], seen: set[str]) -> list[Any]:
    """Return what lies at `path` in each cell, as one flat list where lists are on the way. Adds to the keys `seen`."""

    def follow(value: Any, depth: int) -> Any:
        if depth == len(path):
            return value
        if isinstance(value, str) and value.startswith(("{", "[")):
            value = _parsed(value)
        if is_collection(value):
            found = (follow(element, depth) for element in value)
            return list(chain.from_iterable(each if is_collection(each) else [each] for each in found))
        if not isinstance(value, Mapping):
            if isinstance(value, str) and value:
                seen.add("")  # the column is not empty, though it has no fields
            return None
        if path[depth] in value and depth + 1 == len(path):
            seen.add(whole_path)
        elif whole_path not in seen:
            seen.update(".".join([*path[:depth], str(key)]) for key in value)
        return follow(value.get(path[depth]), depth + 1)

    whole_path = ".".join(path)
    if isinstance(cells, pa.Array | pa.ChunkedArray):
        slices = (cells.slice(start, _SLICE_ROWS) for start in range(0, len(cells), _SLICE_ROWS))
        return [follow(cell, 0) for part in slices for cell in part.to_pylist()]
    return [follow(cell, 0) for cell in cells]


def _parsed(text: str) -> Any:
    """Read records as JSON, or as pandas prints them into a CSV file. Other text stays as it is."""
    for parse in json.loads, ast.literal_eval:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return parse(text)
    return text


def is_collection(cell: Any) -> bool:
    return isinstance(cell, Collection) and not isinstance(cell, str | bytes | Mapping)


def _array(cells: Any) -> pa.Array:
    if isinstance(cells, pa.Array | pa.ChunkedArray):
        return whole(cells)
    with suppress(pa.ArrowException, OverflowError):
        array = whole(pa.array(cells, from_pandas=True))
        kind = getattr(cells, "dtype", None)
        if isinstance(kind, pd.PeriodDtype):
            return _array(pd.PeriodIndex(cells).start_time)
        # Among dates Arrow cuts the clock off a date-time, and takes a year for a count of days.
        mixes_times = kind == "object" and is_temporal(array) and len(set(map(type, cells.dropna()))) > 1
        if not mixes_times:
            return array
    return pa.array([_cell_text(cell) for cell in cells], TEXT)


def _cell_text(cell: Any) -> str:
    if is_collection(cell):
        return json.dumps([_text(value) for value in cell])
    return _text(cell)


def _text(value: Any) -> str:
    if not isinstance(value, str) and isinstance(value, Collection):
        raise TypeError(listed([value]))
    if pd.isna(value):
        return ""
    if isinstance(value, float) and value.is_integer():
        if abs(value) >= 2**53:
            raise lost_digits(value)
        return str(int(value))
    return str(value)
