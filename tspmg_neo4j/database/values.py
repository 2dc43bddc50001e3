"""Turn the values that Cypher returns for transactions into arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from tspmg_neo4j.database.checks import check_types
from tspmg_neo4j.database.layout import Layout
from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.graph import codec
from tspmg_neo4j.graph.columns import TEXT

LISTS = pa.large_list(TEXT)


def checked_array(values: Sequence[Any], layout: Layout) -> pa.Array:
    """Like `to_array`, but a value of the wrong type is traced to its vertex."""
    try:
        return to_array(values, layout.options.separator)
    except TypeError:
        check_types(layout)
        raise TspmgError(f'The property "{layout.property_name}" changed its type while it was read.') from None


def to_array(values: Sequence[Any], separator: str) -> pa.Array:
    """Return strings if all values are strings, else lists of strings. Raise `TypeError` if some are neither."""
    kinds = set(map(type, values))
    if kinds <= {str}:
        return pa.array(values, TEXT)
    if kinds == {list}:
        return pa.array(values, LISTS)
    if kinds != {str, list}:
        raise TypeError(kinds)
    is_list = np.array([isinstance(value, list) for value in values])
    order = np.argsort(is_list, kind="stable")
    ordered, strings = [values[at] for at in order], len(values) - is_list.sum()
    parts = [as_lists(pa.array(ordered[:strings], TEXT), separator), pa.array(ordered[strings:], LISTS)]
    return pa.concat_arrays(parts).take(np.argsort(order))


def as_lists(values: pa.Array, separator: str) -> pa.LargeListArray:
    return codec.split(values, separator).cast(LISTS)
