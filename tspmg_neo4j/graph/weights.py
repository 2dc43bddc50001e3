"""The weights that a user gives to edges."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j.errors import Option, Private, TspmgError, listed
from tspmg_neo4j.graph.columns import TEXT, Column, whole
from tspmg_neo4j.runtime.arrays import Floats

_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


def checked_weights(values: Column, edge_at: Callable[[int], tuple[str, str]], label: str) -> Floats:
    """Return numbers, or numbers as text, as weights. `edge_at` names the ends of the edge in a row of `label`."""
    values = whole(values)
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    weights = _as_floats(values)
    wrong = np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))
    if len(wrong):
        row = int(wrong[0])
        raise weight_error(values[row].as_py(), edge_at(row), label)
    return weights


def weight_error(value: object, ends: tuple[str, str], label: str) -> TspmgError:
    """Return the error for an edge whose weight is `value`."""
    if value is None or value == "":
        found = "none"
    else:
        found = Private(listed([value]) if isinstance(value, str | list | dict) else str(value), "another value")
    edge = Private(f"the edge from {listed(ends[:1])} to {listed(ends[1:])}", "one edge")
    return TspmgError("A weight must be a number from 0 up, but ", edge, " has ", found, f" in {label}.")


def unasked_weight_note(label: str, option: str) -> str:
    """Return what to tell a user whose edges have a `weight` that is not read."""
    return f'The edges in {label} have a "weight", which is not used. To weigh them, set {Option(option, "weight")}.'


def _as_floats(values: pa.Array) -> Floats:
    """Return NaN for whatever is no number."""
    if values.type in (pa.string(), TEXT, pa.string_view()):
        text = pc.utf8_trim_whitespace(values.cast(TEXT))
        values = pc.if_else(pc.match_substring_regex(text, _NUMBER), text, None)
    elif not any(test(values.type) for test in (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)):
        return np.full(len(values), np.nan)
    return values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
