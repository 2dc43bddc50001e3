"""Catches input that can be read, but almost surely not as its author meant."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j.errors import Option, TspmgError, Words, either, listed
from tspmg_neo4j.graph.columns import folded, lost_digits
from tspmg_neo4j.graph.transactions import Transactions
from tspmg_neo4j.runtime.arrays import Mask

GO_ON: Words = [" If the input is as you mean it, set ", Option("check_input", False), "."]
MANY_ROWS, NEARLY_ALL = 100, 0.95
_TWINS_SHARE = 0.01
_FOLD: Words = ["Set ", Option("fold_case", True), " to make them one, or ", Option("fold_case", False), " not to."]
_MARKS = ("><", ";", "\n", "\t", ",", " ")  # what else lists are joined by, the surest first
_BRACKETS = " []{}<>"
_ENCLOSED = r"^[\[{<].*[\]}>]$"
_RECORDS = r"""^(\[\s*)?\{\s*["'][^"']*["']\s*:"""

_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?$"
_ROUNDED = r"^\d[.,]\d+[eE]\+?(1[1-9]|2\d)$"  # as Excel shows a long number
_THOUSANDS = r"^[1-9]\d{0,2}([,.' ]\d{3})+$"
_FULL_WIDTH = "[\uff10-\uff19]"
_PLAIN_INTEGER = r"^(0|-?[1-9]\d*)$"


def check_separator(transactions: Transactions, label: str) -> None:
    """Refuse items that were hardly ever split at `|`, but look like lists. For text whose separator was not set."""
    sizes, items = np.diff(transactions.offsets), transactions.items
    if (sizes > 1).sum() > (1 - NEARLY_ALL) * (sizes > 0).sum():
        return
    if 2 * len(records := _matching(items, _RECORDS)) > len(items):
        raise TspmgError(
            f"The items in {label} look like records: {listed(records[:1])}. Name one of their fields after a dot, as "
            "in concepts.name, or set ",
            Option("separator", "|"),
            " if each is one item.",
        )
    for mark in _MARKS:
        if len(lists := items.filter(pc.match_substring(items, mark))) and _are_lists(lists, items, mark):
            raise TspmgError(
                f'The items in {label} are not joined by "|", but look like {listed(lists[:1])}. Set ',
                Option("separator", mark),
                " if that is a list, or ",
                Option("separator", "|"),
                " if it is one item.",
            )


def _are_lists(lists: pa.Array, items: pa.Array, mark: str) -> bool:
    split = pc.split_pattern(pc.utf8_trim(lists, _BRACKETS), mark)
    parts = pc.utf8_trim_whitespace(split.flatten())
    are_most, recur = 2 * len(lists) > len(items), pc.count_distinct(parts).as_py() < len(parts)
    if mark != " ":
        are_most |= len(_matching(items, _ENCLOSED)) == len(items)  # the others are lists of one
        is_sure = mark != "," or recur or len(_matching(lists, r"^[\[{].*[\]}]$")) == len(lists)
        return (are_most and is_sure) or 2 * pc.is_in(parts, items).true_count > len(parts)
    # Names of several words are no lists: their words are plain ones, and keep to the front or the back.
    are_codes = 10 * len(_matching(parts, r"\w[-._:]\w|^#\w|\pL\d|\d\pL|^\d+$")) > 9 * len(parts)
    places = pa.concat_arrays([items, pc.list_element(split, 0)]), pc.list_slice(split, 1).flatten()
    move = pc.and_(*(pc.is_in(parts, place) for place in places))
    return are_most and recur and (are_codes or 2 * move.true_count > len(parts))


def check_targets_split(lost: pa.Array, vertices: pa.Array, label: str) -> None:
    """Refuse targets that name no vertex, but would if they were split at a mark that no vertex has in its name."""
    for mark in ("|", *_MARKS):
        lists = lost.filter(pc.match_substring(lost, mark))
        if len(lists) and not pc.match_substring(vertices, mark).true_count:
            split = pc.split_pattern(lists, mark)
            hits = pc.is_in(pc.utf8_trim(split.flatten(), _BRACKETS), vertices)
            if hits.true_count > (mark in ", "):
                example = lists.take(pc.list_parent_indices(split).filter(hits)[:1])
                raise TspmgError(
                    f"The target {listed(example)} in {label} names no vertex, but a part of it does. Set ",
                    Option("target_separator", mark),
                    " if that is a list.",
                    *GO_ON,
                )


def check_items_recur(transactions: Transactions, label: str) -> None:
    """Refuse many rows of which nearly all hold a single item that occurs nowhere else."""
    sizes = np.diff(transactions.offsets)
    single, enough = sizes == 1, NEARLY_ALL * np.count_nonzero(sizes)
    if np.count_nonzero(sizes) > MANY_ROWS and single.sum() > enough:
        own = transactions.members[transactions.offsets[:-1][single]]
        alone = own[np.bincount(transactions.members)[own] == 1]
        if len(alone) > enough:
            raise TspmgError(
                f"{len(alone):,} of the {np.count_nonzero(sizes):,} cells of items in {label} are one item that occurs "
                f"nowhere else, such as {listed(transactions.items.take(alone[:1]))}. Check ",
                *either("items_column", "separator", joint=" and "),
                ", or read sentences with ",
                Option("text_column"),
                ".",
                *GO_ON,
            )


def check_items_case(transactions: Transactions, label: str) -> None:
    """Refuse items that differ only in case, if they are a fair share of all occurrences."""
    groups = folded(transactions.items).dictionary_encode().indices.to_numpy()
    is_twin = np.bincount(groups)[groups] > 1
    if is_twin.any():
        counts = np.bincount(transactions.members, minlength=len(groups)) * is_twin
        if (share := counts.sum() / len(transactions.members)) > _TWINS_SHARE:
            twins = transactions.items.filter(groups == groups[counts.argmax()])
            raise TspmgError(
                f"{share:.0%} of the items in {label} are spelt in ways that differ only in case, such as "
                f"{listed(twins, 3)}. ",
                *_FOLD,
            )


def check_names_case(lost: pa.Array, vertices: pa.Array, labels: tuple[str, str]) -> None:
    """Refuse an edge whose end is a vertex in all but its case."""
    twins = vertices.take(pc.index_in(folded(lost), folded(vertices))) if len(lost) else lost
    if (at := pc.index(twins.is_valid(), True).as_py()) >= 0:
        raise TspmgError(
            f"An edge in {labels[0]} names {listed([lost[at]])} where {labels[1]} has {listed([twins[at]])}. ", *_FOLD
        )


def check_numbers(names: pa.Array, in_edges: Mask, in_transactions: Mask, labels: tuple[str, str]) -> None:
    """Refuse tables that spell one number in two ways, or that have rounded a long one."""
    for name in _matching(names, _ROUNDED)[:1]:
        raise TspmgError(*lost_digits(name).args, *GO_ON)
    lost, alone = names.filter(in_edges & ~in_transactions), names.filter(in_transactions & ~in_edges)
    # R and Excel write 100000 as 1e+05, in some rows only, so such a name is suspect even if its twin is in both.
    for left, right in (
        (lost, alone),
        (_matching(lost, rf"\d[.,eE]|{_FULL_WIDTH}"), names.filter(in_transactions)),
        (names.filter(in_edges), _matching(alone, rf"\d[eE][+-]|{_FULL_WIDTH}")),
    ):
        if len(left) and len(right) and (twins := _same_number(left, right)):
            raise TspmgError(
                f"One number is written in two ways: {labels[0]} has {listed(twins[:1])} where {labels[1]} has "
                f"{listed(twins[1:])}. Names are compared as text, so write them the same way.",
                *GO_ON,
            )


def _matching(texts: pa.Array, pattern: str) -> pa.Array:
    return texts.filter(pc.match_substring_regex(texts, pattern))


def _same_number(left: pa.Array, right: pa.Array) -> list[str]:
    """Return a name from each side such that the two are one number, if there are any."""
    twins = right.take(pc.index_in(_numbers(left), _numbers(right), skip_nulls=True))
    are_long = pc.and_(*(pc.match_substring_regex(side, _PLAIN_INTEGER) for side in (left, twins)))  # equal as floats
    pairs = [*zip(*(side.filter(pc.invert(are_long)).to_pylist() for side in (left, twins)), strict=True)]
    # Versions and sections are numbered 3.1 and 3.10, so fractions count only where more than a few others do not meet.
    sure = [pair for pair in pairs if not all(re.fullmatch(r"\d+\.\d*[1-9]\d*", name) for name in pair)]
    return [*(sure or (pairs if len(pairs) > 2 else [()]))[0]]


def _numbers(names: pa.Array) -> pa.Array:
    names = pc.utf8_normalize(names, "NFKC")
    names = pc.if_else(pc.match_substring_regex(names, _THOUSANDS), pc.replace_substring_regex(names, r"\D", ""), names)
    return pc.if_else(pc.match_substring_regex(names, _NUMBER), names, None).cast(pa.float64())
