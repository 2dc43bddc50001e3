"""A cell of text becomes a list. What it holds decides, never the cells beside it, so batches may be of any size."""

import ast
import csv
import io
import json
import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from tspmg_neo4j.graph.columns import TEXT, Column, any_opens, as_text, is_lists, matches, whole
from tspmg_neo4j.runtime.arrays import Mask

_LONG_JSON = 500_000  # Arrow refuses a document of a megabyte

_SPACE = r"[ \t\r\n]*"
_PLAIN_CODE = r"[0-9a-cef][0-9a-f]{3}|d[0-7][0-9a-f]{2}"
_CODE_POINT = rf"(?i:{_PLAIN_CODE}|d[89ab][0-9a-f]{{2}}(?-i:\\u)d[c-f][0-9a-f]{{2}})"
_STRING = rf'{_SPACE}"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u{_CODE_POINT})*"{_SPACE}'
_JSON_STRINGS = rf"^{_SPACE}\[(?:{_STRING}(?:,{_STRING})*|{_SPACE})\]{_SPACE}$"

# Lists as Python and numpy print them.
_ESCAPE = rf"""\\(?:[\\'"nrt]|x[0-9a-f]{{2}}|u(?:{_PLAIN_CODE})|U000[1-9a-f][0-9a-f]{{4}})"""
_QUOTED = rf"""'(?:[^'\\\r\n\x00]|{_ESCAPE})*'|"(?:[^"\\\r\n\x00]|{_ESCAPE})*\""""
_NUMBER = r"-?\d+(?:\.\d*)?(?:[eE][+-]?\d+)?"
_VALUE = rf"(?:u?(?:{_QUOTED})|{_NUMBER}|nan|NaN|None|null|<NA>)"
_ELEMENT = rf"(?:{_VALUE}|np\.\w+\({_VALUE}\))"
_MORE = rf"(?:(?:\s*,\s*|\s+){_ELEMENT})*\s*,?\s*"
_PRINTED = rf"^\s*(?:\[\s*{_ELEMENT}{_MORE}\]|[({{](?:{_QUOTED}){_MORE}[)}}])\s*$"
_PRINTED_VALUES = re.compile(rf"np\.\w+|({_QUOTED})|({_NUMBER})")

_R_VECTOR = r"(?s)^\s*(?:c\((.*)\)|character\(0\))\s*$"
_BRACKETED = r"^\s*(?:\[[^\[\]]*\]|\{[^{}]*\})\s*$"
_ENDS = {"><": "<>", "][": "[]"}  # a separator → the brackets that it stands between


def split(column: Column, separator: str, *, stored: bool = False, most: int | None = None) -> pa.Array:
    """Return a column of strings, or of lists, as lists. A string is split at `separator`, `most` times at most.

    A JSON array of strings is that array. Unless the strings are `stored` ones, as `encode` writes them, so is a list
    as Python prints it, and with another separator than `|` the brackets around a list are dropped. With a
    comma, so is the `c(…)` of R.
    """
    column = whole(column)
    if is_lists(column):
        return column
    strings = as_text(column)
    if not stored and separator.strip() == "," and any_opens(strings, b"c "):
        strings = pc.replace_substring_regex(strings, _R_VECTOR, r"[\1]")
    forms: list[tuple[str, bytes, Callable[[pa.Array], pa.Array]]] = [(_JSON_STRINGS, b"[ \t\r\n", _parse_json)]
    if not stored:
        forms.append((_PRINTED, b"[({ ", lambda cells: _each(cells, _parse_printed)))
    if not stored and separator != "|":
        forms.append((_BRACKETED, b"[{ ", lambda cells: _parse_bracketed(cells, separator)))
    if separator in _ENDS:
        forms = forms[:1]
        strings = pc.utf8_trim(strings, _ENDS[separator] + " ")
    left = np.ones(len(strings), bool)
    places, parts = [], []
    for pattern, openings, parse in forms:
        if not left.any():
            break
        own = left & matches(strings, pattern, openings)
        if own.any():
            parts.append(parse(strings.filter(own)).cast(pa.list_(TEXT)))
            places.append(np.flatnonzero(own))
            left &= ~own
    plain = pc.split_pattern(strings.filter(left) if parts else strings, separator, max_splits=most)
    if not parts:
        return plain
    return pa.concat_arrays([*parts, plain]).take(np.argsort(np.concatenate([*places, np.flatnonzero(left)])))


def are_lists(strings: pa.LargeStringArray) -> Mask:
    """Tell which strings `split` would not simply cut at `|`."""
    return matches(strings, f"{_JSON_STRINGS}|{_PRINTED}", b"[({ \t\r\n")


def _each(cells: pa.Array, parse: Callable[[str], list[str]]) -> pa.ListArray:
    return pa.array([*map(parse, cells.to_pylist())], pa.list_(TEXT))


def _parse_json(arrays: pa.LargeStringArray) -> pa.ListArray:
    if pc.max(pc.binary_length(arrays)).as_py() > _LONG_JSON:
        return _each(arrays, json.loads)
    opening, closing, nothing = (pa.scalar(text, TEXT) for text in ('{"items":', "}\n", ""))
    lines = pc.binary_join_element_wise(opening, arrays, closing, nothing)
    size = pc.sum(pc.binary_length(lines)).as_py()
    table = pa.json.read_json(
        io.BytesIO(lines.buffers()[2][:size]),
        pa.json.ReadOptions(use_threads=False, block_size=size + 1),
        pa.json.ParseOptions(pa.schema({"items": pa.list_(TEXT)}), newlines_in_values=True),
    )
    return whole(table["items"])


def _parse_printed(cell: str) -> list[str]:
    values = []
    for quoted, number in _PRINTED_VALUES.findall(cell):
        if number:
            values.append(number.removesuffix(".0").rstrip("."))
        elif "\\" in quoted:
            values.append(ast.literal_eval(quoted))
        elif quoted:
            values.append(quoted[1:-1])
    return values


def _parse_bracketed(cells: pa.LargeStringArray, separator: str) -> pa.ListArray:
    """Read Neo4j Browser's `[a, b]` and PostgreSQL's `{a,"b, c"}`."""
    inner = pc.utf8_slice_codeunits(pc.utf8_trim_whitespace(cells), 1, -1)

    def parse(cell: str) -> list[str]:
        if separator.strip() == "," and '"' in cell and len(cell) < csv.field_size_limit():
            return next(csv.reader([" ".join(cell.splitlines())], skipinitialspace=True))
        return cell.split(separator)

    return _each(inner, parse)
