"""Catches input that can be read, but almost surely not as its author meant."""

import ast
import json
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j.errors import TspmgError, listed
from tspmg_neo4j.graph.columns import TEXT, matches
from tspmg_neo4j.graph.transactions import Transactions
from tspmg_neo4j.runtime.arrays import Mask

_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?$"
_THOUSANDS = r"^[1-9]\d{0,2}([,.' ]\d{3})+$"
_FULL_WIDTH = "[\uff10-\uff19]"
_PLAIN_INTEGER = r"^(0|-?[1-9]\d*)$"
_ESCAPE = r"""\\(?:[\\'"nrt]|x[0-9a-f]{2}|u[0-9a-f]{4}|U000[0-9a-f]{5})"""
_QUOTED = rf"""(?:'(?:[^'\\\n\x00]|{_ESCAPE})*'|"(?:[^"\\\n\x00]|{_ESCAPE})*'(?:[^"\\\n\x00]|{_ESCAPE})*")"""
_PRINTED_LIST = rf"^\s*[\[({{]{_QUOTED}(?:,?\s*{_QUOTED})*,?[\])}}]\s*$"


def check_names_meet(names: pa.Array, in_edges: Mask, in_transactions: Mask, labels: tuple[str, str], few: int) -> None:
    """Refuse tables that spell one number in two ways, or have no name in common and more than `few` names each."""
    lost, alone = names.filter(in_edges & ~in_transactions), names.filter(in_transactions & ~in_edges)
    # R and Excel write 100000 as 1e+05, in some rows only, so such a name is suspect even if its twin is in both.
    lost_floats, alone_powers = (
        _matching(lost, rf"\d[.,eE]|{_FULL_WIDTH}"),
        _matching(alone, rf"\d[eE][+-]|{_FULL_WIDTH}"),
    )
    for left, right in (
        (lost, alone),
        (lost_floats, names.filter(in_transactions)),
        (names.filter(in_edges), alone_powers),
    ):
        if len(left) and len(right) and (twins := _same_number(left, right)):
            raise TspmgError(
                f"The vertex names do not meet: {labels[0]} has {listed(twins[:1])} where {labels[1]} has "
                f"{listed(twins[1:])}. Names are compared as text, so write them the same way."
            )
    if len(lost) > few and (len(alone) > few or not few) and not (in_edges & in_transactions).any():
        raise TspmgError(
            f"The vertex names do not meet: {labels[0]} has {listed(lost[:4], 3)}, but {labels[1]} has "
            f"{listed(alone[:4], 3)}. Check the columns, and write the names the same way."
        )


def check_separator(transactions: Transactions, label: str) -> None:
    """Refuse items that were never split, when most of them look like lists with members in common."""
    if np.diff(transactions.offsets).max(initial=0) > 1:
        return
    for mark in ";,":
        lists = _matching(transactions.items, mark)
        parts = pc.utf8_trim(pc.split_pattern(transactions.items, mark).flatten(), " []{}")
        if 2 * len(lists) > len(transactions.items) and pc.count_distinct(parts).as_py() < len(parts):
            raise TspmgError(
                f'No items in {label} are joined by "|", but most look like {listed(lists[:1])}. Set separator to '
                f'"{mark}" if that is a list, or to "|" if it is one item.'
            )


def unprinted(cells: pa.Array, separator: str) -> pa.Array:
    """Rewrite lists as other programs print them to a file, so that the codec reads them.

    pandas writes `['a', 'b']` or `['a' 'b']`. Neo4j Browser's `[a, b]` and PostgreSQL's `{a,b}` could be single items,
    so they count as lists only when the separator is a comma.
    """
    if cells.type != TEXT:
        return cells
    if separator.strip() == ",":
        cells = pc.replace_substring_regex(cells, r"""^\s*[\[{]((?:[^"'].*)?)[\]}]\s*$""", r"\1")
    printed = matches(cells, _PRINTED_LIST, b"[({ ")
    if not printed.any():
        return cells
    lists = [
        json.dumps([ast.literal_eval(item) if "\\" in item else item[1:-1] for item in re.findall(_QUOTED, cell)])
        for cell in cells.filter(printed).to_pylist()
    ]
    return pc.replace_with_mask(cells, printed, pa.array(lists, TEXT))


def _matching(texts: pa.Array, pattern: str) -> pa.Array:
    return texts.filter(pc.match_substring_regex(texts, pattern))


def _same_number(left: pa.Array, right: pa.Array) -> list[pa.Scalar]:
    """Return a name from each side such that the two are one number, if there are any."""
    twins = right.take(pc.index_in(_numbers(left), _numbers(right), skip_nulls=True))
    differ = pc.and_(
        *(pc.match_substring_regex(side, _PLAIN_INTEGER) for side in (left, twins))
    )  # though not as floats
    at = pc.index(differ, False).as_py()
    return [left[at], twins[at]] if at >= 0 else []


def _numbers(names: pa.Array) -> pa.Array:
    names = pc.utf8_normalize(names, "NFKC")
    names = pc.if_else(pc.match_substring_regex(names, _THOUSANDS), pc.replace_substring_regex(names, r"\D", ""), names)
    return pc.if_else(pc.match_substring_regex(names, _NUMBER), names, None).cast(pa.float64())
